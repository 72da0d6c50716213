/* After the header come the sessions, a table of ACLs, each znode after its parent, the path "/", and an Adler-32 of
 * all that. What later releases add behind it is passed over. */
#include "zkfiles/tree_file.h"

#include "zkfiles/unpack.h"

#include <zlib.h>

enum { SESSION_SIZE = 12, OPEN_ACL_ID = -1 };

struct numbered_acl {
    int64_t id;
    const struct acl *acl;
};

struct reading {
    struct arena *arena;
    struct jute in;
    int64_t zxid;
    VEC(struct numbered_acl) acls;
    struct tree_node *last;
    struct tree_file *out;
};

static int compare_ids(const void *a, const void *b)
{
    return COMPARE(((const struct numbered_acl *)a)->id, ((const struct numbered_acl *)b)->id);
}

static void take_acls(struct reading *reading)
{
    struct jute *in = &reading->in;
    VEC_PUSH(reading->arena, &reading->acls, (struct numbered_acl){OPEN_ACL_ID, open_acl()});
    for (size_t left = jute_count(in); left > 0 && !in->fault; left--) {
        struct numbered_acl entry = {.id = jute_long(in)};
        entry.acl = jute_decode_acl(reading->arena, jute_acl(in));
        VEC_PUSH(reading->arena, &reading->acls, entry);
    }
    VEC_SORT(&reading->acls, compare_ids);
}

/* The file is in depth-first order, so the parent is the znode before, or an ancestor of that. */
static struct tree_node *find_parent(const struct reading *reading, struct span path)
{
    struct span wanted = parent_path(path);
    struct tree_node *node = reading->last;
    while (node && node->path.length > wanted.length)
        node = node->parent;
    if (node && node->path.length == wanted.length && memcmp(node->path.bytes, wanted.bytes, wanted.length) == 0)
        return node;
    return data_tree_find(reading->out->tree, wanted);
}

/* A server sets /zookeeper/config at each start, outside any transaction, so its stat tells nothing. */
static void note_age(struct reading *reading, const struct tree_node *node, int64_t children_zxid)
{
    static const char own[] = "/zookeeper/";
    if (node->path.length >= strlen(own) && memcmp(node->path.bytes, own, strlen(own)) == 0)
        return;
    struct tree_file *out = reading->out;
    const int64_t zxids[] = {node->changed_zxid, children_zxid};
    for (size_t i = 0; i < COUNT_OF(zxids); i++) {
        if (zxids[i] > out->newest.zxid)
            out->newest.zxid = zxids[i];
        if (zxids[i] > out->newest_before && zxids[i] <= reading->zxid)
            out->newest_before = zxids[i];
    }
    if (node->changed_ms > out->newest.ms)
        out->newest.ms = node->changed_ms;
}

/* ZooKeeper's own znodes can have -1. */
static int64_t take_zxid(struct jute *in)
{
    int64_t zxid = jute_long(in);
    return zxid < 0 ? 0 : zxid;
}

static void take_znode(struct reading *reading, struct span path)
{
    struct jute *in = &reading->in;
    struct data_tree *tree = reading->out->tree;
    struct tree_node *parent = path.length > 0 ? find_parent(reading, path) : NULL;
    if (path.length > 0 && !parent)
        jute_fail(in, "a znode comes before its parent");
    else if (data_tree_find(tree, path))
        jute_fail(in, "a znode comes twice");
    if (in->fault)
        return;
    struct tree_node *node = reading->last = data_tree_add(tree, parent, path);
    struct span data = jute_buffer(in);
    node->data = (char *)data.bytes;
    node->length = node->capacity = (uint32_t)data.length;
    /* An ACL that came into use after the table was written is not in it. The log then brings it. */
    struct numbered_acl key = {.id = jute_long(in)};
    const struct numbered_acl *entry = VEC_SEARCH(&reading->acls, &key, compare_ids);
    node->acl = entry ? entry->acl : NULL;
    node->created_zxid = take_zxid(in);
    node->changed_zxid = take_zxid(in);
    node->created_ms = jute_time(in);
    node->changed_ms = jute_time(in);
    node->version = jute_int(in);
    jute_int(in); /* the version of its children */
    node->acl_version = jute_int(in);
    int64_t owner = jute_long(in);
    data_tree_set_owner(tree, node, parent ? owner : 0);
    note_age(reading, node, take_zxid(in));
}

static void take_znodes(struct reading *reading)
{
    /* The root comes first as "", and then "/" marks the end. jute_path gives "" for both. */
    take_znode(reading, jute_path(&reading->in));
    for (struct span path; (path = jute_path(&reading->in)).length > 0;)
        take_znode(reading, path);
}

bool tree_file_parse(struct arena *arena, const char *file, int64_t zxid, struct text content, struct tree_file *out,
                     struct error *err)
{
    bool packed = is_packed(&content);
    if (packed && !unpack(arena, &content, TREE_FILE_LIMIT, err))
        return error_place(err, "%s", file);
    const char *start = text_string(&content);
    *out = (struct tree_file){.tree = data_tree_new(arena)};
    struct reading reading = {
        .arena = arena, .in = {.at = start, .end = start + content.count}, .zxid = zxid, .out = out};
    struct jute *in = &reading.in;
    jute_file_header(in, "ZKSN");
    jute_take(in, jute_count(in) * SESSION_SIZE);
    take_acls(&reading);
    take_znodes(&reading);
    uLong checksum = adler32_z(1, (const Bytef *)start, (size_t)(in->at - start));
    if (jute_long(in) != (int64_t)checksum)
        jute_fail(in, "the checksum does not fit what comes before it");
    if (!in->fault)
        return true;
    error_set(err, ERR_INPUT, "%s: at byte %td%s: %s", file, in->at - start, packed ? " after unpacking" : "",
              in->fault);
    return error_hint(err, HINT_OTHER_SERVER);
}
