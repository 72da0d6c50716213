#include "store/changes.h"

#include "format/znodes/access.h"
#include "format/znodes/differences.h"
#include "format/znodes/znodes.h"
#include "model/paths.h"
#include "model/snapshot.h"
#include "zkfiles/replay.h"

#include <fnmatch.h>

/* When one of these is deleted, it stands for all that the same job deleted below it. */
static const char *const trees[] = {
    "/",
    PATH_ADMIN,
    "/brokers",
    PATH_BROKERS,
    PATH_TOPICS,
    "/cluster",
    PATH_CLUSTER_ID,
    PATH_CONFIG,
    PATH_CONFIG "/*",
    PATH_CONTROLLER_EPOCH,
    PATH_KAFKA_ACLS,
    PATH_KAFKA_ACLS "/*",
    PATH_PREFIXED_KAFKA_ACLS,
    PATH_PREFIXED_KAFKA_ACLS "/*",
    PATH_PREFIXED_KAFKA_ACLS "/*/*",
    PATH_PRODUCER_BLOCK,
};

struct entry {
    struct change change;
    const char *path;
    int64_t recorded_zxid;
    bool withdrawn; /* another entry stands for it */
};

/* A topic is deleted in many writes. Its znode's note leads to these, which count from 1; 0 is none. */
struct topic_entries {
    size_t deletion, config_deletion;
};

struct deleted_znode {
    const struct tree_node *node;
    int64_t session;
    struct stamp stamp;
};

struct search {
    struct arena *arena, *scratch;
    const char *chroot;
    struct changes *out;
    VEC(struct entry) entries; /* these three are of the present stretch */
    VEC(struct topic_entries) topics;
    VEC(struct deleted_znode) deletions;

    const struct data_tree *tree; /* these are of the present write */
    const struct logged_txn *txn;
    const struct logged_write *write;
    struct tree_node *node;
    struct text path; /* below the chroot */
};

/* What follows `parent` and its slash, or NULL. */
static const char *below(const char *path, const char *parent)
{
    size_t length = strlen(parent);
    return strncmp(path, parent, length) == 0 && path[length] == '/' ? path + length + 1 : NULL;
}

static struct tree_node *find(const struct search *search, const char *parent, const char *name)
{
    const char *path = arena_printf(search->scratch, "%s%s%s%s", search->chroot, parent, *name ? "/" : "", name);
    return data_tree_find(search->tree, (struct span){path, strlen(path)});
}

static struct znode content(const struct search *search, const char *data, size_t length)
{
    return (struct znode){
        .status = ZNODE_FOUND, .data = arena_strndup(search->scratch, data ? data : "", length), .length = length};
}

static struct znode content_of(const struct search *search, const struct tree_node *node)
{
    return node ? content(search, node->data, node->length) : (struct znode){0};
}

static struct znode content_after(const struct search *search)
{
    const struct logged_write *write = search->write;
    return write->kind == WRITE_DELETE ? (struct znode){0} : content(search, write->data.bytes, write->data.length);
}

/* The pointer holds until the next entry is recorded. */
static struct change *record(struct search *search, enum change_subject subject, enum change_action action,
                             const char *name, const char *topic)
{
    struct arena *arena = search->arena;
    struct entry entry = {.change = {.subject = subject,
                                     .action = action,
                                     .name = arena_strdup(arena, name),
                                     .began = search->txn->stamp,
                                     .session = search->txn->session},
                          .path = arena_strdup(arena, search->path.items),
                          .recorded_zxid = search->txn->stamp.zxid};
    if (topic)
        VEC_PUSH(arena, &entry.change.topics, arena_strdup(arena, topic));
    VEC_PUSH(arena, &search->entries, entry);
    return &search->entries.items[search->entries.count - 1].change;
}

static void keep_details(struct arena *arena, struct change *change, const struct change_details *details)
{
    VEC_EACH (detail, details)
        VEC_PUSH(arena, &change->details,
                 (struct change_detail){arena_strdup(arena, detail->key), arena_strdup(arena, detail->before),
                                        arena_strdup(arena, detail->after)});
}

static void absorb(struct change *whole, struct entry *part)
{
    if (part->change.began.zxid < whole->began.zxid)
        whole->began = part->change.began;
    part->withdrawn = true;
}

static struct topic_entries *entries_of(struct search *search, struct tree_node *topic)
{
    if (topic->note == 0) {
        VEC_PUSH(search->arena, &search->topics, (struct topic_entries){0});
        topic->note = search->topics.count;
    }
    return &search->topics.items[topic->note - 1];
}

static struct entry *numbered(const struct search *search, size_t number)
{
    return number > 0 ? &search->entries.items[number - 1] : NULL;
}

/* Each step of a deletion replaces the entry of the step before, and keeps its beginning. */
static struct change *advance_deletion(struct search *search, struct tree_node *topic, const char *name,
                                       enum change_action action)
{
    struct topic_entries *entries = entries_of(search, topic);
    size_t earlier = entries->deletion;
    if (earlier && numbered(search, earlier)->change.action == action)
        return &numbered(search, earlier)->change;
    struct change *change = record(search, SUBJECT_TOPIC, action, name, name);
    if (earlier)
        absorb(change, numbered(search, earlier));
    entries->deletion = search->entries.count;
    return change;
}

static void see_mark(struct search *search, const char *name)
{
    struct tree_node *topic = find(search, PATH_TOPICS, name);
    if (!topic)
        return;
    struct topic_entries *entries = entries_of(search, topic);
    struct entry *earlier = numbered(search, entries->deletion);
    if (search->write->kind == WRITE_CREATE && !earlier) {
        advance_deletion(search, topic, name, ACTION_MARKED);
    } else if (search->write->kind == WRITE_DELETE && earlier && earlier->change.action == ACTION_MARKED) {
        earlier->withdrawn = true;
        entries->deletion = 0;
    }
}

static void see_below_topic(struct search *search, const char *name)
{
    struct tree_node *topic = find(search, PATH_TOPICS, name);
    if (topic && search->write->kind == WRITE_DELETE) {
        advance_deletion(search, topic, name, ACTION_PARTLY_DELETED);
    } else if (topic && topic->note) {
        struct topic_entries *entries = entries_of(search, topic);
        const struct entry *earlier = numbered(search, entries->deletion);
        if (earlier && earlier->change.action == ACTION_PARTLY_DELETED)
            entries->deletion = 0; /* it is being repaired, so a later deletion is another one */
    }
}

static void see_topic(struct search *search, const char *name)
{
    struct znode before = content_of(search, search->node), after = content_after(search);
    bool moved;
    struct change_details details = topic_differences(search->scratch, &before, &after, &moved);
    if (search->write->kind == WRITE_DELETE) {
        struct change *change = advance_deletion(search, search->node, name, ACTION_DELETED);
        keep_details(search->arena, change, &details);
        struct entry *config = numbered(search, entries_of(search, search->node)->config_deletion);
        if (config && search->txn->stamp.ms - config->change.began.ms <= SAME_JOB_MS)
            absorb(change, config);
    } else if (details.count > 0 || moved) {
        keep_details(search->arena,
                     record(search, SUBJECT_TOPIC, details.count ? ACTION_CHANGED : ACTION_MOVED, name, name),
                     &details);
    }
}

static enum change_subject subject_of_config(const char *entity, const struct change_details *details)
{
    if (below(entity, "topics") || below(entity, "brokers"))
        return SUBJECT_CONFIG;
    VEC_EACH (detail, details)
        if (is_credential_key(detail->key))
            return SUBJECT_USER;
    return SUBJECT_QUOTA;
}

static void see_config(struct search *search, const char *entity)
{
    const char *name = below(entity, "topics");
    struct tree_node *topic = name ? find(search, PATH_TOPICS, name) : NULL;
    /* Kafka writes a topic's config before the topic, and deletes it after. */
    if (name && (!topic || topic->created_zxid == search->txn->stamp.zxid))
        return;
    struct znode before = content_of(search, search->node), after = content_after(search);
    struct change_details details = config_differences(search->scratch, &before, &after);
    bool deleted = search->write->kind == WRITE_DELETE, only_throttles = !deleted;
    if (details.count == 0 && !(deleted && topic))
        return;
    VEC_EACH (detail, &details)
        only_throttles &= is_throttle_key(detail->key);
    enum change_action action = deleted ? ACTION_DELETED : only_throttles ? ACTION_THROTTLED : ACTION_CHANGED;
    struct change *change = record(search, subject_of_config(entity, &details), action, entity, name);
    if (!only_throttles)
        keep_details(search->arena, change, &details);
    if (deleted && topic)
        entries_of(search, topic)->config_deletion = search->entries.count;
}

static void see_acl(struct search *search, const char *name)
{
    struct znode before = content_of(search, search->node), after = content_after(search);
    struct change_details details = acl_differences(search->scratch, &before, &after);
    if (details.count == 0)
        return;
    const char *topics = text_starts_with(name, "Topic:") ? strchr(name, ':') + 1 : NULL;
    enum change_action action = search->write->kind == WRITE_DELETE ? ACTION_DELETED : ACTION_CHANGED;
    keep_details(search->arena, record(search, SUBJECT_ACL, action, name, topics), &details);
}

static bool lies_within(const struct tree_node *node, const struct tree_node *top)
{
    while (node && node != top)
        node = node->parent;
    return node != NULL;
}

static void see_tree_deleted(struct search *search)
{
    int64_t session = search->txn->session, job_ms = search->txn->stamp.ms;
    struct stamp first = search->txn->stamp;
    for (size_t i = search->deletions.count; i-- > 0 && job_ms - search->deletions.items[i].stamp.ms <= SAME_JOB_MS;) {
        const struct deleted_znode *deletion = &search->deletions.items[i];
        if (deletion->session != session)
            continue;
        job_ms = deletion->stamp.ms;
        if (lies_within(deletion->node, search->node))
            first = deletion->stamp;
    }
    struct change *whole = record(search, SUBJECT_TREE, ACTION_DELETED, search->path.items, NULL);
    whole->began = first;
    for (size_t i = search->entries.count - 1; i-- > 0 && search->entries.items[i].recorded_zxid >= first.zxid;) {
        struct entry *part = &search->entries.items[i];
        if (part->withdrawn || part->change.session != session || !change_is_deletion(&part->change) ||
            !path_within(part->path, whole->name))
            continue;
        absorb(whole, part);
        VEC_EACH (topic, &part->change.topics)
            VEC_PUSH(search->arena, &whole->topics, *topic);
    }
    names_sort_unique(&whole->topics);
}

static bool is_tree(const char *path)
{
    if (below(path, PATH_TOPICS)) /* nearly all that a cluster ever deletes */
        return false;
    for (size_t i = 0; i < COUNT_OF(trees); i++)
        if (fnmatch(trees[i], path, FNM_PATHNAME) == 0)
            return true;
    return false;
}

static void note_cluster_id(struct search *search, const struct tree_node *node)
{
    struct znode found = content_of(search, node);
    struct error ignored;
    const char *id;
    if (node && decode_cluster_id(search->arena, &found, &id, &ignored))
        search->out->cluster_id = id;
}

static void see_write(struct search *search)
{
    const char *path = search->path.items, *rest;
    enum write_kind kind = search->write->kind;
    if (kind == WRITE_DELETE) {
        VEC_PUSH(search->arena, &search->deletions,
                 (struct deleted_znode){search->node, search->txn->session, search->txn->stamp});
        if (text_equal(path, PATH_CLUSTER_ID))
            note_cluster_id(search, search->node);
    }
    if (kind == WRITE_DELETE && is_tree(path)) {
        see_tree_deleted(search);
    } else if ((rest = below(path, PATH_TOPICS))) {
        const char *slash = strchr(rest, '/');
        if (slash && kind != WRITE_DATA)
            see_below_topic(search, arena_strndup(search->scratch, rest, (size_t)(slash - rest)));
        else if (!slash && kind != WRITE_CREATE)
            see_topic(search, rest);
    } else if ((rest = below(path, PATH_DELETIONS))) {
        see_mark(search, rest);
    } else if ((rest = below(path, PATH_CONFIG)) && strchr(rest, '/') && !below(path, PATH_CONFIG_CHANGES)) {
        see_config(search, rest);
    } else if ((rest = acl_name(search->scratch, path))) {
        see_acl(search, rest);
    }
}

static bool has_chroot(struct search *search, const struct data_tree *tree)
{
    search->tree = tree;
    if (!search->chroot && tree->chroots.count > 0)
        search->chroot = arena_strdup(search->arena, tree->chroots.items[0]);
    return search->chroot != NULL;
}

static void on_write(void *context, const struct stretch *stretch, const struct logged_txn *txn,
                     const struct logged_write *write, struct tree_node *node)
{
    struct search *search = context;
    if (write->kind == WRITE_ACL || write->kind == WRITE_CLOSE_SESSION || !has_chroot(search, stretch->tree))
        return;
    size_t length = strlen(search->chroot);
    struct span path = write->path;
    if (path.length < length || memcmp(path.bytes, search->chroot, length) != 0 ||
        (path.length > length && path.bytes[length] != '/'))
        return;
    /* Where the snapshot is ahead of the log, what was there before is not known. */
    if (write->kind == WRITE_CREATE ? node != NULL : !node || node->changed_zxid > txn->stamp.zxid)
        return;
    search->path.count = 0;
    text_append(search->arena, &search->path, path.length > length ? path.bytes + length : "/",
                path.length > length ? path.length - length : 1);
    search->txn = txn;
    search->write = write;
    search->node = node;
    see_write(search);
    arena_reset(search->scratch);
}

static void on_end(void *context, const struct stretch *stretch)
{
    struct search *search = context;
    struct changes *out = search->out;
    VEC_EACH (entry, &search->entries) {
        entry->change.has_before = change_zxid_before(&entry->change) >= stretch->exact_from;
        if (!entry->withdrawn)
            VEC_PUSH(search->arena, &out->list, entry->change);
    }
    search->entries.count = search->topics.count = search->deletions.count = 0;
    out->first = out->first.zxid ? out->first : stretch->first;
    out->last = stretch->first.zxid ? stretch->last : out->last;
    VEC_EACH (chroot, &stretch->tree->chroots)
        VEC_PUSH(search->arena, &out->chroots, arena_strdup(search->arena, *chroot));
    if (!has_chroot(search, stretch->tree))
        return;
    note_cluster_id(search, find(search, PATH_CLUSTER_ID, ""));
    struct znode listing = {.path = PATH_TOPICS};
    data_tree_read(search->arena, stretch->tree, search->chroot,
                   &(struct read){.nodes = &listing, .count = 1, .parts = READ_CHILDREN});
    VEC_EACH (topic, &listing.children)
        VEC_PUSH(search->arena, &out->topics, *topic);
}

static int compare_changes(const void *a, const void *b)
{
    const struct change *first = a, *second = b;
    int order = COMPARE(first->began.zxid, second->began.zxid);
    return order ? order : strcmp(first->name, second->name);
}

/* An ACL on * or on a prefix concerns every topic that it matches. */
static void expand_patterns(struct arena *arena, struct changes *changes)
{
    VEC_EACH (change, &changes->list)
        VEC_EACH (topic, &change->topics)
            if (!strchr(*topic, '*'))
                VEC_PUSH(arena, &changes->topics, *topic);
    names_sort_unique(&changes->topics);
    VEC_EACH (change, &changes->list) {
        struct names given = change->topics;
        change->topics = (struct names){0};
        VEC_EACH (name, &given) {
            size_t length = strcspn(*name, "*");
            if (!(*name)[length]) {
                VEC_PUSH(arena, &change->topics, *name);
                continue;
            }
            VEC_EACH (topic, &changes->topics)
                if (strncmp(*topic, *name, length) == 0)
                    VEC_PUSH(arena, &change->topics, *topic);
        }
        names_sort_unique(&change->topics);
    }
}

bool changes_read(struct data_dir *dir, const char *chroot, struct changes *out, struct error *err)
{
    *out = (struct changes){0};
    struct search search = {.arena = dir->arena, .scratch = arena_child(dir->arena), .chroot = chroot, .out = out};
    bool whole = replay_all(dir, &(struct follower){on_write, on_end, &search}, err);
    VEC_SORT(&out->list, compare_changes);
    names_sort_unique(&out->chroots);
    expand_patterns(dir->arena, out);
    return whole;
}
