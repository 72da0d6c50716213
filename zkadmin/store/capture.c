#include "store/capture.h"

#include "base/clock.h"
#include "format/znodes/credentials.h"
#include "model/paths.h"
#include "model/transit.h"
#include "store/load.h"
#include "store/run_load.h"
#include "zkfiles/data_tree.h"

enum {
    MOST_ATTEMPTS = 4, /* each reads all topics, and beside a run with quick batches none may ever find them at rest */
    ALL_LEVELS = 64,   /* far deeper than any tree of Kafka's */
};

struct subtree {
    const char *path;
    int levels;     /* below it */
    bool every_acl; /* else leaves are taken to have their parent's, which halves the requests */
};

/* These explain each other: a run or a request accounts for unions and throttles, so it is read before them. */
static const struct subtree changing[] = {
    {PATH_RUN, 0, false},           {PATH_LOCK, 0, false},   {PATH_OVERRIDES, ALL_LEVELS, false},
    {PATH_DELETIONS, 1, false},     {PATH_TOPICS, 1, false}, {PATH_TOPIC_CONFIGS, 1, false},
    {PATH_BROKER_CONFIGS, 1, true}, {PATH_HOLDS, 1, false},  {PATH_MAINTENANCE, 0, false},
    {PATH_ROLL, 0, false},
};

static const struct subtree steady[] = {
    {PATH_BROKERS, 1, false},       {"/config/clients", 1, false},        {"/config/ips", 1, false},
    {PATH_USERS, ALL_LEVELS, true}, {PATH_KAFKA_ACLS, ALL_LEVELS, false}, {PATH_PREFIXED_KAFKA_ACLS, ALL_LEVELS, false},
};

static const char *const single_znodes[] = {
    "/",
    PATH_ADMIN,
    PATH_ELECTION,
    "/brokers",
    PATH_BROKER_COUNTER,
    "/cluster",
    PATH_CLUSTER_ID,
    PATH_CONFIG,
    PATH_CONFIG_CHANGES,
    PATH_CONSUMERS,
    PATH_CONTROLLER,
    PATH_CONTROLLER_EPOCH,
    PATH_FEATURES,
    PATH_PRODUCER_BLOCK,
};

struct capture {
    struct arena *arena;
    struct zk *zk; /* one of these two */
    const struct past_cluster *past;
    enum capture_scope scope;
    struct error *err;
    struct snapshot *snapshot;
    size_t read_count; /* the znodes from here on are wanted, and not yet read */
};

static bool read_znodes(struct capture *capture, const struct read *read)
{
    if (!capture->past)
        return zk_read(capture->zk, capture->arena, read, capture->err);
    data_tree_read(capture->arena, capture->past->tree, capture->past->chroot, read);
    return true;
}

static void want(struct capture *capture, const char *path)
{
    VEC_PUSH(capture->arena, &capture->snapshot->znodes, (struct znode){.path = path});
}

/* Those that turn out to be missing are dropped. */
static bool read_wanted(struct capture *capture, unsigned parts)
{
    size_t wanted = capture->snapshot->znodes.count - capture->read_count;
    if (wanted == 0)
        return true;
    struct znode *all = capture->snapshot->znodes.items;
    struct read read = {.nodes = all + capture->read_count, .count = wanted, .parts = parts};
    if (!read_znodes(capture, &read))
        return false;
    for (size_t i = 0; i < wanted; i++)
        if (read.nodes[i].status != ZNODE_MISSING)
            all[capture->read_count++] = read.nodes[i];
    capture->snapshot->znodes.count = capture->read_count;
    return true;
}

/* Lists the znodes from `first` on that have children, and takes their ACLs. */
static bool want_children(struct capture *capture, size_t first)
{
    VEC(struct znode) parents = {0};
    VEC(size_t) indexes = {0};
    for (size_t i = first; i < capture->read_count; i++) {
        const struct znode *node = &capture->snapshot->znodes.items[i];
        if (node->child_count > 0) {
            VEC_PUSH(capture->arena, &parents, (struct znode){.path = node->path});
            VEC_PUSH(capture->arena, &indexes, i);
        }
    }
    struct read read = {.nodes = parents.items, .count = parents.count, .parts = READ_CHILDREN | READ_ACL};
    if (parents.count > 0 && !read_znodes(capture, &read))
        return false;
    for (size_t i = 0; i < parents.count; i++) {
        const struct znode *parent = &parents.items[i];
        struct znode *node = &capture->snapshot->znodes.items[indexes.items[i]];
        node->acl = parent->acl;
        if (parent->status == ZNODE_DENIED)
            *node = *parent;
        VEC_EACH (name, &parent->children)
            want(capture, path_of_child(capture->arena, parent->path, *name));
    }
    return true;
}

static bool read_subtree(struct capture *capture, struct subtree subtree)
{
    want(capture, subtree.path);
    for (int level = 0; capture->read_count < capture->snapshot->znodes.count; level++) {
        size_t first = capture->read_count;
        if (!read_wanted(capture, level == 0 || subtree.every_acl ? READ_DATA | READ_ACL : READ_DATA))
            return false;
        if (level < subtree.levels && !want_children(capture, first))
            return false;
    }
    return true;
}

static bool read_subtrees(struct capture *capture, const struct subtree *subtrees, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct subtree subtree = subtrees[i];
        if (capture->scope == CAPTURE_EXHAUSTIVE && subtree.levels > 0)
            subtree.levels = ALL_LEVELS;
        if (!read_subtree(capture, subtree))
            return false;
    }
    return true;
}

/* Whether no request came and our run stood still while the rest was read. A request that stays only shrinks. */
static bool check_settled(struct capture *capture)
{
    struct znode now[] = {{.path = PATH_REASSIGNMENT}, {.path = PATH_RUN}};
    struct read read = {.nodes = now, .count = COUNT_OF(now), .parts = READ_DATA};
    if (!read_znodes(capture, &read))
        return false;
    snapshot_sort(capture->snapshot);
    const struct znode *request = snapshot_find(capture->snapshot, PATH_REASSIGNMENT);
    const struct znode *run = snapshot_find(capture->snapshot, PATH_RUN);
    bool request_came = request ? now[0].created_zxid != request->created_zxid : zk_wait(capture->zk, 0);
    capture->snapshot->unsettled = request_came || now[1].changed_zxid != (run ? run->changed_zxid : 0);
    return true;
}

static bool read_changing_once(struct capture *capture)
{
    want(capture, PATH_REASSIGNMENT);
    return read_wanted(capture, READ_DATA | READ_WATCH) && read_subtrees(capture, changing, COUNT_OF(changing));
}

/* ZooKeeper has no atomic read of many znodes. The watch reveals even a request that came and went meanwhile. */
static bool read_changing(struct capture *capture)
{
    if (capture->past) {
        capture->snapshot->taken_ms = capture->past->ms;
        return read_changing_once(capture);
    }
    struct znode topics = {.path = PATH_TOPICS};
    if (!read_znodes(capture, &(struct read){.nodes = &topics, .count = 1}) ||
        !zk_prepare_reads(capture->zk, (size_t)topics.child_count, capture->err))
        return false;
    for (int attempt = 1;; attempt++) {
        capture->snapshot->znodes.count = capture->read_count = 0;
        capture->snapshot->taken_ms = clock_wall_ms();
        zk_wait(capture->zk, 0);
        if (!read_changing_once(capture) || !check_settled(capture))
            return false;
        if (!capture->snapshot->unsettled || attempt == MOST_ATTEMPTS)
            return true;
    }
}

static bool read_steady(struct capture *capture)
{
    for (size_t i = 0; i < COUNT_OF(single_znodes); i++)
        want(capture, single_znodes[i]);
    struct subtree tokens = {PATH_TOKENS, capture->scope == CAPTURE_USUAL ? 1 : ALL_LEVELS, true};
    return read_wanted(capture, READ_DATA | READ_ACL) && read_subtrees(capture, steady, COUNT_OF(steady)) &&
           read_subtree(capture, tokens);
}

static struct source read_so_far(struct capture *capture)
{
    snapshot_sort(capture->snapshot);
    return (struct source){.snapshot = capture->snapshot, .tolerant = true};
}

/* A run record that we cannot understand is no reason to have no snapshot. */
static bool read_open_run(struct capture *capture)
{
    struct source source = read_so_far(capture);
    struct error ignored;
    const struct run *run = run_load(capture->arena, &source, &ignored);
    if (!run_is_open(run))
        return true;
    const char *path = arena_printf(capture->arena, RUN_PATH, run->head.id);
    return read_subtree(capture, (struct subtree){path, ALL_LEVELS, false});
}

/* The topic znodes say which states there are, which spares listing them. Not so for a malformed topic. */
static bool read_states(struct capture *capture, const struct cluster *cluster)
{
    CLUSTER_EACH_PARTITION (topic, partition, cluster)
        want(capture, path_of_state(capture->arena, topic->name, partition->id));
    if (!read_wanted(capture, READ_DATA))
        return false;
    VEC_EACH (entry, &cluster->unreadable) {
        if (entry->denied || !path_within(entry->path, PATH_TOPICS))
            continue;
        const char *partitions = arena_printf(capture->arena, "%s/partitions", entry->path);
        if (!read_subtree(capture, (struct subtree){partitions, ALL_LEVELS, false}))
            return false;
    }
    return true;
}

static void leave_out(struct capture *capture)
{
    VEC_EACH (node, &capture->snapshot->znodes) {
        bool left_out = text_equal(node->path, PATH_CONSUMERS) && node->child_count > 0;
        if (capture->scope == CAPTURE_USUAL && path_within(node->path, PATH_USERS))
            left_out = remove_credentials(capture->arena, node);
        else if (capture->scope == CAPTURE_USUAL && text_starts_with(node->path, PATH_TOKENS "/"))
            left_out = node->child_count > 0;
        if (left_out)
            VEC_PUSH(capture->arena, &capture->snapshot->left_out, node->path);
    }
}

static struct snapshot *take(struct capture *capture)
{
    struct arena *arena = capture->arena;
    struct snapshot *snapshot = capture->snapshot = ARENA_NEW(arena, struct snapshot, 1);
    snapshot->file = "ZooKeeper";
    if (!read_changing(capture) || !read_steady(capture) || !read_open_run(capture))
        return NULL;

    struct source source = read_so_far(capture);
    const struct cluster *cluster = cluster_load(arena, &source, (struct load){0}, capture->err);
    if (!cluster || (capture->scope != CAPTURE_EXHAUSTIVE && !read_states(capture, cluster)))
        return NULL;
    snapshot->cluster_id = cluster->id;
    struct plan moving = cluster_moves_in_flight(arena, cluster);
    VEC_EACH (move, &moving)
        VEC_PUSH(arena, &snapshot->moving, move_name(arena, move));
    leave_out(capture);
    snapshot_sort(snapshot);
    return snapshot;
}

struct snapshot *snapshot_capture(struct arena *arena, struct zk *zk, enum capture_scope scope, struct error *err)
{
    return take(&(struct capture){.arena = arena, .zk = zk, .scope = scope, .err = err});
}

struct snapshot *snapshot_capture_past(struct arena *arena, const struct past_cluster *past, enum capture_scope scope,
                                       struct error *err)
{
    return take(&(struct capture){.arena = arena, .past = past, .scope = scope, .err = err});
}
