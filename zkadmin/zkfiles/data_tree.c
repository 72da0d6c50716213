#include "zkfiles/data_tree.h"

#include "model/paths.h"

enum { FIRST_BUCKET_COUNT = 256, SESSION_BUCKETS = 4096, ALL_PERMISSIONS = 31 };

const struct acl *open_acl(void)
{
    static struct acl_entry anyone = {"world", "anyone", ALL_PERMISSIONS};
    static const struct acl acl = {&anyone, 1, 1};
    return &acl;
}

/* Eight bytes at a time, each mixed in by a multiplication with 2^64 over the golden ratio. */
static uint32_t hash_of(struct span key)
{
    uint64_t hash = key.length;
    for (size_t at = 0; at < key.length; at += sizeof hash) {
        uint64_t word = 0;
        if (key.length >= sizeof word)
            memcpy(&word, key.bytes + (at + sizeof word <= key.length ? at : key.length - sizeof word), sizeof word);
        else
            memcpy(&word, key.bytes, key.length);
        hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
        hash ^= hash >> 32;
    }
    return (uint32_t)((hash * UINT64_C(0x9e3779b97f4a7c15)) >> 32);
}

static bool span_equal(struct span a, struct span b)
{
    return a.length == b.length && memcmp(a.bytes, b.bytes, a.length) == 0;
}

static struct tree_node **bucket_of(const struct data_tree *tree, uint32_t hash)
{
    return &tree->buckets[hash & (tree->bucket_count - 1)];
}

static void put_in_bucket(struct data_tree *tree, struct tree_node *node)
{
    struct tree_node **bucket = bucket_of(tree, node->hash);
    node->next_in_bucket = *bucket;
    *bucket = node;
}

static void resize(struct data_tree *tree, size_t bucket_count)
{
    struct tree_node **old = tree->buckets;
    size_t old_count = tree->bucket_count;
    tree->buckets = ARENA_NEW(tree->arena, struct tree_node *, bucket_count);
    tree->bucket_count = bucket_count;
    for (size_t i = 0; i < old_count; i++) {
        for (struct tree_node *node = old[i], *next; node; node = next) {
            next = node->next_in_bucket;
            put_in_bucket(tree, node);
        }
    }
}

struct data_tree *data_tree_new(struct arena *arena)
{
    struct data_tree *tree = ARENA_NEW(arena, struct data_tree, 1);
    tree->arena = arena;
    tree->ephemerals = ARENA_NEW(arena, struct tree_node *, SESSION_BUCKETS);
    resize(tree, FIRST_BUCKET_COUNT);
    return tree;
}

struct data_tree *data_tree_of_new_server(struct arena *arena)
{
    struct data_tree *tree = data_tree_new(arena);
    struct tree_node *root = data_tree_add(tree, NULL, (struct span){"", 0});
    root->data = arena_strdup(arena, "");
    root->acl = open_acl();
    return tree;
}

struct tree_node *data_tree_find(const struct data_tree *tree, struct span path)
{
    uint32_t hash = hash_of(path);
    struct tree_node *node = *bucket_of(tree, hash);
    while (node && !(node->hash == hash && span_equal(node->path, path)))
        node = node->next_in_bucket;
    return node;
}

struct span parent_path(struct span path)
{
    const char *slash = memrchr(path.bytes, '/', path.length);
    return (struct span){path.bytes, slash ? (size_t)(slash - path.bytes) : 0};
}

static void note_chroot(struct data_tree *tree, struct span path)
{
    size_t tail = strlen(PATH_TOPICS);
    if (path.length < tail || memcmp(path.bytes + path.length - tail, PATH_TOPICS, tail) != 0)
        return;
    const char *chroot = arena_strndup(tree->arena, path.bytes, path.length - tail);
    VEC_EACH (known, &tree->chroots)
        if (text_equal(*known, chroot))
            return;
    VEC_PUSH(tree->arena, &tree->chroots, chroot);
}

struct tree_node *data_tree_add(struct data_tree *tree, struct tree_node *parent, struct span path)
{
    if (++tree->count > tree->bucket_count)
        resize(tree, 4 * tree->bucket_count);
    struct tree_node *node = ARENA_NEW(tree->arena, struct tree_node, 1);
    *node = (struct tree_node){.path = path, .hash = hash_of(path), .parent = parent};
    put_in_bucket(tree, node);
    if (!parent)
        return tree->root = node;
    node->next_sibling = parent->first_child;
    if (node->next_sibling)
        node->next_sibling->previous_sibling = node;
    parent->first_child = node;
    parent->child_count++;
    note_chroot(tree, path);
    return node;
}

static void remove_leaf(struct data_tree *tree, struct tree_node *node)
{
    struct tree_node **link = bucket_of(tree, node->hash);
    while (*link != node)
        link = &(*link)->next_in_bucket;
    *link = node->next_in_bucket;
    tree->count--;
    node->owner = 0;
    *(node->previous_sibling ? &node->previous_sibling->next_sibling : &node->parent->first_child) = node->next_sibling;
    if (node->next_sibling)
        node->next_sibling->previous_sibling = node->previous_sibling;
    node->parent->child_count--;
}

/* It has children only if the snapshot holds a later znode of that name. The log creates those again. */
static void remove_subtree(struct data_tree *tree, struct tree_node *top)
{
    for (struct tree_node *node = top; node != top->parent;) {
        if (node->first_child) {
            node = node->first_child;
        } else {
            remove_leaf(tree, node);
            node = node->parent;
        }
    }
}

static struct tree_node **ephemerals_of(const struct data_tree *tree, int64_t session)
{
    return &tree->ephemerals[hash_of((struct span){(const char *)&session, sizeof session}) % SESSION_BUCKETS];
}

void data_tree_set_owner(struct data_tree *tree, struct tree_node *node, int64_t session)
{
    node->owner = session;
    if (session == 0)
        return;
    node->next_ephemeral = *ephemerals_of(tree, session);
    *ephemerals_of(tree, session) = node;
}

/* Those that were deleted before have no owner any more, and leave the list here. */
static void close_session(struct data_tree *tree, int64_t session)
{
    for (struct tree_node **link = ephemerals_of(tree, session); *link;) {
        if ((*link)->owner == session)
            remove_subtree(tree, *link);
        if ((*link)->owner == 0)
            *link = (*link)->next_ephemeral;
        else
            link = &(*link)->next_ephemeral;
    }
}

/* The room is used again, so that memory follows the size of the tree rather than that of the log. */
static void set_data(struct data_tree *tree, struct tree_node *node, struct span data, struct stamp stamp)
{
    if (data.bytes && (!node->data || data.length > node->capacity)) {
        node->capacity = (uint32_t)(node->data ? data.length + data.length / 4 : data.length);
        node->data = arena_alloc(tree->arena, node->capacity, 1);
    }
    node->data = data.bytes ? memcpy(node->data, data.bytes, data.length) : NULL;
    node->length = (uint32_t)data.length;
    node->changed_zxid = stamp.zxid;
    node->changed_ms = stamp.ms;
}

static struct span copy_span(struct arena *arena, struct span span)
{
    return (struct span){arena_copy(arena, span.bytes, span.length, 1), span.length};
}

static const struct acl *shared_acl(struct data_tree *tree, struct span encoded)
{
    if (!tree->last_acl || !span_equal(encoded, tree->last_acl_encoded)) {
        tree->last_acl_encoded = copy_span(tree->arena, encoded);
        tree->last_acl = jute_decode_acl(tree->arena, encoded);
    }
    return tree->last_acl;
}

static void create(struct data_tree *tree, const struct logged_txn *txn, const struct logged_write *write)
{
    struct tree_node *parent = data_tree_find(tree, parent_path(write->path));
    if (!parent)
        return;
    struct tree_node *node = data_tree_add(tree, parent, copy_span(tree->arena, write->path));
    node->created_zxid = txn->stamp.zxid;
    node->created_ms = txn->stamp.ms;
    node->acl = shared_acl(tree, write->acl);
    set_data(tree, node, write->data, txn->stamp);
    data_tree_set_owner(tree, node, write->ephemeral ? txn->session : 0);
}

/* Whatever the snapshot holds from after a write is overwritten here, and comes back with the writes that follow. So
 * the tree is exact once the log has passed the moment when the snapshot was finished. */
void data_tree_apply(struct data_tree *tree, const struct logged_txn *txn, const struct logged_write *write,
                     struct tree_node *node)
{
    if (node && (write->kind == WRITE_DELETE || write->kind == WRITE_CREATE))
        remove_subtree(tree, node);
    if (write->kind == WRITE_CREATE) {
        create(tree, txn, write);
    } else if (write->kind == WRITE_CLOSE_SESSION && txn->session != 0) {
        close_session(tree, txn->session);
    } else if (write->kind == WRITE_DATA && node) {
        set_data(tree, node, write->data, txn->stamp);
        node->version = write->version;
    } else if (write->kind == WRITE_ACL && node) {
        node->acl = shared_acl(tree, write->acl);
        node->acl_version = write->version;
    }
}

/* A container and a znode with a TTL keep a mark where the session would be. */
static bool is_ephemeral(const struct tree_node *node)
{
    enum { TTL_MARK = 0xff0000, TTL_BITS = 40 };
    return node->owner != 0 && node->owner != INT64_MIN && (uint64_t)node->owner >> TTL_BITS != TTL_MARK;
}

static void answer(struct arena *arena, const struct tree_node *found, unsigned parts, struct znode *node)
{
    *node = (struct znode){.path = node->path,
                           .status = ZNODE_FOUND,
                           .ephemeral = is_ephemeral(found),
                           .version = found->version,
                           .child_count = found->child_count,
                           .created_zxid = found->created_zxid,
                           .changed_zxid = found->changed_zxid,
                           .created_ms = found->created_ms,
                           .changed_ms = found->changed_ms,
                           .acl = parts & READ_ACL ? found->acl : NULL};
    if (parts & READ_DATA && found->data) {
        node->data = arena_strndup(arena, found->data, found->length);
        node->length = found->length;
    }
    if (!(parts & READ_CHILDREN))
        return;
    size_t skipped = found->path.length + 1;
    for (const struct tree_node *child = found->first_child; child; child = child->next_sibling)
        VEC_PUSH(arena, &node->children,
                 arena_strndup(arena, child->path.bytes + skipped, child->path.length - skipped));
    names_sort_unique(&node->children);
}

void data_tree_read(struct arena *arena, const struct data_tree *tree, const char *chroot, const struct read *read)
{
    struct text path = {0};
    for (size_t i = 0; i < read->count; i++) {
        struct znode *node = &read->nodes[i];
        path.count = 0;
        text_append(arena, &path, chroot, strlen(chroot));
        text_append(arena, &path, node->path, node->path[1] ? strlen(node->path) : 0);
        const struct tree_node *found = data_tree_find(tree, (struct span){text_string(&path), path.count});
        if (found)
            answer(arena, found, read->parts, node);
        else
            *node = (struct znode){.path = node->path, .status = ZNODE_MISSING};
        if (read->on_answer)
            read->on_answer(read->context, i);
    }
}
