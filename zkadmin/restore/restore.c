/* While a restore is under way, /cluster/id holds a sentence in place of its JSON. No broker starts on that, so none
 * can run on half a cluster. The first transaction writes the sentence, each further one sets it again by version,
 * which fences a second restore and a repeated write, and the last one puts the id there. */
#include "restore/restore.h"

#include "format/znodes/znodes.h"
#include "model/paths.h"
#include "restore/content.h"
#include "restore/guards.h"
#include "restore/losses.h"

#include <string.h>

enum { MOST_OPS = 1000 }; /* in a transaction; keeps room for their ACLs and the chroot */

/* In the order of writing: configs before the topics that they protect, and a request after those that it moves. */
enum stage { STAGE_NEVER, STAGE_SETTINGS, STAGE_TOPICS, STAGE_REQUEST };

/* The first row that fits a path counts. What no row fits is never written. */
static const struct {
    const char *path;
    bool below; /* all that is below the path, rather than the path itself */
    enum stage stage;
} stages[] = {
    {PATH_TOPICS, true, STAGE_TOPICS},        {PATH_REASSIGNMENT, false, STAGE_REQUEST},
    {PATH_CONFIG_CHANGES, true, STAGE_NEVER}, {PATH_TOKENS "/token_changes", true, STAGE_NEVER},
    {PATH_CONFIG, true, STAGE_SETTINGS},      {PATH_TOKENS, true, STAGE_SETTINGS},
    {PATH_KAFKA_ACLS, true, STAGE_SETTINGS},  {PATH_PREFIXED_KAFKA_ACLS, true, STAGE_SETTINGS},
};

static const char *const single_settings[] = {
    PATH_ADMIN,          PATH_DELETIONS, "/brokers",      PATH_BROKERS,
    PATH_BROKER_COUNTER, PATH_TOPICS,    PATH_CONFIG,     PATH_CONTROLLER_EPOCH,
    PATH_TOKENS,         PATH_FEATURES,  PATH_KAFKA_ACLS, PATH_PREFIXED_KAFKA_ACLS,
    PATH_PRODUCER_BLOCK,
};

struct restorer {
    struct arena *arena;
    const struct restore_order *order;
    struct restoration *result;
    struct error *err;
    struct txn writes;
    struct topic topic;   /* the one whose states come next, as it will be */
    struct names rebuilt; /* topics that were lost, and are or will be as they were saved */
};

static enum stage stage_of(const struct znode *node)
{
    if (node->ephemeral)
        return STAGE_NEVER;
    for (size_t i = 0; i < COUNT_OF(stages); i++)
        if (path_within(node->path, stages[i].path) && stages[i].below != text_equal(node->path, stages[i].path))
            return stages[i].stage;
    for (size_t i = 0; i < COUNT_OF(single_settings); i++)
        if (text_equal(node->path, single_settings[i]))
            return STAGE_SETTINGS;
    return STAGE_NEVER;
}

static struct znode look_up(struct arena *arena, const struct snapshot *snapshot, const char *path)
{
    const struct znode *listed = snapshot_find(snapshot, path);
    struct znode node = {.path = path};
    if (!listed)
        snapshot_answer(arena, snapshot, &node, READ_DATA);
    return listed ? *listed : node;
}

const struct acl *restore_acl(struct arena *arena, const struct snapshot *saved, const char *path)
{
    const struct acl *acl = snapshot_acl(arena, saved, path);
    return acl_is_masked(acl) ? NULL : acl;
}

static struct op write_op(struct restorer *restorer, const struct znode *wanted, const struct znode *now)
{
    struct op op = {
        .kind = OP_SET, .path = wanted->path, .version = now->version, .data = wanted->data, .length = wanted->length};
    if (now->status == ZNODE_MISSING) {
        op.kind = OP_CREATE;
        op.acl = restore_acl(restorer->arena, restorer->order->saved, op.path);
    }
    return op;
}

/* Says whether the znode will hold what is wanted. */
static bool act_on(struct restorer *restorer, const struct judged *znode, enum verdict verdict)
{
    struct restoration *result = restorer->result;
    if (verdict == VERDICT_KEEP) {
        result->unchanged += znode->now.status == ZNODE_FOUND;
        return true;
    }
    if (verdict == VERDICT_CONFLICT) {
        VEC_PUSH(restorer->arena, &result->conflicts, znode->wanted.path);
        if (restorer->order->missing_only)
            return false;
    }
    txn_add(restorer->arena, &restorer->writes, write_op(restorer, &znode->wanted, &znode->now));
    *(znode->now.status == ZNODE_MISSING ? &result->created : &result->replaced) += 1;
    return true;
}

/* The counter is the znode's version, which only writing raises. */
static void restore_broker_counter(struct restorer *restorer, const struct judged *znode)
{
    int32_t wanted = znode->wanted.version + BROKER_ID_MARGIN;
    bool high_enough = znode_survived(&znode->wanted, &znode->now) || znode->now.version >= wanted;
    act_on(restorer, znode, high_enough ? VERDICT_KEEP : VERDICT_WRITE);
    int32_t version = znode->now.status == ZNODE_MISSING ? 0 : znode->now.version + 1;
    for (; !high_enough && version < wanted; version++)
        txn_set(restorer->arena, &restorer->writes, PATH_BROKER_COUNTER, version, "");
}

static void restore_config(struct restorer *restorer, struct judged *znode)
{
    enum verdict verdict = judge_config(restorer->arena, restorer->order, znode);
    if (verdict == VERDICT_CONFLICT && restorer->order->overwrite)
        verdict = spare_config_keys(restorer->arena, restorer->order, znode, restorer->result);
    act_on(restorer, znode, verdict);
}

static void restore_setting(struct restorer *restorer, struct judged *znode)
{
    const char *path = znode->wanted.path;
    if (text_equal(path, PATH_BROKER_COUNTER))
        restore_broker_counter(restorer, znode);
    else if (text_equal(path, PATH_CONTROLLER_EPOCH))
        act_on(restorer, znode, judge_controller_epoch(restorer->arena, restorer->order, znode));
    else if (text_equal(path, PATH_PRODUCER_BLOCK))
        act_on(restorer, znode, judge_producer_block(restorer->arena, znode));
    else if (text_starts_with(path, PATH_CONFIG "/"))
        restore_config(restorer, znode);
    else
        act_on(restorer, znode, judge_verbatim(znode));
}

static void restore_topic(struct restorer *restorer, const char *name, const struct judged *znode)
{
    enum verdict verdict = judge_verbatim(znode);
    bool spared = verdict == VERDICT_CONFLICT && restorer->order->overwrite &&
                  spare_topic(restorer->arena, restorer->order, name, znode, restorer->result);
    bool as_saved = !spared && act_on(restorer, znode, verdict);
    struct error ignored;
    restorer->topic = (struct topic){0};
    if (!decode_topic(restorer->arena, as_saved ? &znode->wanted : &znode->now, &restorer->topic, &ignored))
        restorer->topic = (struct topic){0};
    if (as_saved && !znode_survived(&znode->wanted, &znode->now))
        VEC_PUSH(restorer->arena, &restorer->rebuilt, name);
}

static void restore_below_topics(struct restorer *restorer, struct judged *znode)
{
    const char *name = znode->wanted.path + strlen(PATH_TOPICS "/"), *rest = strchr(name, '/');
    if (!rest) {
        restore_topic(restorer, name, znode);
    } else if (text_starts_with(rest, "/partitions/") && text_equal(strrchr(rest, '/'), "/state")) {
        const struct partition *partition =
            topic_partition(&restorer->topic, (int32_t)strtol(rest + strlen("/partitions/"), NULL, 10));
        struct broker_list replicas = partition ? partition->replicas : (struct broker_list){0};
        act_on(restorer, znode, judge_state(restorer->arena, restorer->order, replicas, znode));
    } else {
        act_on(restorer, znode, judge_verbatim(znode));
    }
}

/* Unions need their request, or before Kafka 2.4 they stay for good. Topics that lived on have moved on without it. */
static void restore_request(struct restorer *restorer, const struct judged *znode)
{
    const struct plan *moves = &restorer->order->saved_cluster->reassignment.moves;
    names_sort_unique(&restorer->rebuilt);
    bool needed = false;
    VEC_EACH (move, moves)
        needed |= names_contain(&restorer->rebuilt, move->topic);
    if (needed)
        act_on(restorer, znode, judge_verbatim(znode));
}

/* No controller can start beside an unreadable topic, so neither it nor its states come back. */
static bool is_of_unreadable_topic(const struct cluster *saved, const char *path)
{
    const char *name = path + strlen(PATH_TOPICS "/");
    return cluster_unreadable(saved, PATH_TOPICS "/%.*s", (int)strcspn(name, "/"), name) != NULL;
}

static bool restore_znode(struct restorer *restorer, const struct znode *saved, enum stage stage)
{
    if (stage_of(saved) != stage || saved->status == ZNODE_DENIED)
        return true;
    if (stage == STAGE_TOPICS && is_of_unreadable_topic(restorer->order->saved_cluster, saved->path))
        return true;
    struct judged znode = {*saved, look_up(restorer->arena, restorer->order->present, saved->path)};
    if (znode.now.status == ZNODE_DENIED)
        return restore_denied(saved->path, restorer->err);
    if (stage == STAGE_SETTINGS)
        restore_setting(restorer, &znode);
    else if (stage == STAGE_TOPICS)
        restore_below_topics(restorer, &znode);
    else
        restore_request(restorer, &znode);
    return true;
}

/* The ancestors of `path` that the snapshot does not list, and that no earlier path brought in. */
static bool restore_parents(struct restorer *restorer, const char *path, const char *previous, enum stage stage)
{
    const char *parent = path_parent(restorer->arena, path);
    if (!parent || path_within(previous, parent))
        return true;
    return restore_parents(restorer, parent, previous, stage) &&
           restore_znode(restorer, &(struct znode){.path = parent, .status = ZNODE_FOUND}, stage);
}

static bool restore_stage(struct restorer *restorer, enum stage stage)
{
    const char *previous = "/";
    VEC_EACH (node, &restorer->order->saved->znodes) {
        bool elsewhere =
            stage != STAGE_TOPICS && path_within(previous, PATH_TOPICS) && path_within(node->path, PATH_TOPICS);
        if (!elsewhere &&
            !(restore_parents(restorer, node->path, previous, stage) && restore_znode(restorer, node, stage)))
            return false;
        previous = node->path;
    }
    return true;
}

static struct znode unfinished_notice(struct arena *arena, const struct snapshot *saved)
{
    const char *text =
        arena_printf(arena, "zkadmin restore is unfinished: run it again before any broker starts (cluster %s)",
                     saved->cluster_id ? saved->cluster_id : "without id");
    return (struct znode){.path = PATH_CLUSTER_ID, .data = text, .length = strlen(text)};
}

static void judge_cluster_id(struct restorer *restorer, const struct znode *now)
{
    const struct restore_order *order = restorer->order;
    struct restoration *result = restorer->result;
    const char *id = order->present->cluster_id;
    result->unfinished = text_equal(now->data, unfinished_notice(restorer->arena, order->saved).data);
    if (now->status == ZNODE_MISSING || result->unfinished) {
        result->created += snapshot_find(order->saved, PATH_CLUSTER_ID) != NULL;
    } else if (id && text_equal(id, order->saved->cluster_id)) {
        result->unchanged++;
    } else {
        result->other_cluster = id ? id : arena_printf(restorer->arena, "\"%.200s\"", now->data ? now->data : "");
        VEC_PUSH(restorer->arena, &result->conflicts, PATH_CLUSTER_ID);
        result->replaced++;
    }
}

/* Ends `txn` and goes on in a new one if `op` would make it too large. `fence` is /cluster/id after `txn`. */
static void add_fenced(struct restorer *restorer, struct txn *txn, struct znode *fence, struct op op)
{
    if (txn->count >= MOST_OPS || txn->bytes + op.length > TXN_BYTE_LIMIT) {
        VEC_PUSH(restorer->arena, &restorer->result->txns, *txn);
        *txn = (struct txn){0};
        txn_add(restorer->arena, txn, write_op(restorer, fence, fence));
        fence->version++;
    }
    txn_add(restorer->arena, txn, op);
}

/* The id is created anew at the end, since its zxid tells other commands that the topics' zxids have changed. */
static void make_transactions(struct restorer *restorer, const struct znode *id_now)
{
    struct arena *arena = restorer->arena;
    const struct restore_order *order = restorer->order;
    struct txn txn = {0};
    struct znode parent = look_up(arena, order->present, "/cluster");
    if (parent.status == ZNODE_MISSING)
        txn_add(arena, &txn, write_op(restorer, &parent, &parent));
    struct znode fence = unfinished_notice(arena, order->saved);
    txn_add(arena, &txn, write_op(restorer, &fence, id_now));
    fence.status = ZNODE_FOUND;
    fence.version = id_now->status == ZNODE_FOUND ? id_now->version + 1 : 0;

    VEC_EACH (op, &restorer->writes)
        add_fenced(restorer, &txn, &fence, *op);
    txn_delete(arena, &txn, PATH_CLUSTER_ID, fence.version);
    const struct znode *id = snapshot_find(order->saved, PATH_CLUSTER_ID);
    if (id)
        txn_add(arena, &txn, write_op(restorer, id, &(struct znode){.status = ZNODE_MISSING}));
    VEC_PUSH(arena, &restorer->result->txns, txn);
}

struct restoration *restore_plan(struct arena *arena, const struct restore_order *order, struct error *err)
{
    if (!restore_guard(arena, order, err))
        return NULL;
    struct restoration *result = ARENA_NEW(arena, struct restoration, 1);
    struct restorer restorer = {.arena = arena, .order = order, .result = result, .err = err};
    struct znode id_now = look_up(arena, order->present, PATH_CLUSTER_ID);
    judge_cluster_id(&restorer, &id_now);
    for (enum stage stage = STAGE_SETTINGS; stage <= STAGE_REQUEST; stage++)
        if (!restore_stage(&restorer, stage))
            return NULL;
    if (result->created + result->replaced > 0 || result->unfinished)
        make_transactions(&restorer, &id_now);
    return result;
}
