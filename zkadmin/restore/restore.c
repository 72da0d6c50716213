/* While a restore is under way, /cluster/id holds a sentence in place of its JSON. No broker starts on that, so none
 * can run on half a cluster. The first transaction writes the sentence, each further one sets it again by version,
 * which fences a second restore and a repeated write, and the last one puts the id there. */
#include "restore/restore.h"

#include "format/znodes/credentials.h"
#include "format/znodes/run_record.h"
#include "format/znodes/znodes.h"
#include "model/paths.h"
#include "restore/content.h"
#include "restore/guards.h"
#include "restore/losses.h"
#include "restore/survey.h"
#include "restore/topic_config.h"
#include "restore/wanted.h"

#include <string.h>

#define UNFINISHED "zkadmin restore is unfinished: run it again before any broker starts"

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
    const struct snapshot *wanted;
    struct restoration *result;
    struct error *err;
    struct txn writes;
    struct topic topic;     /* the one whose states come next, as it will be */
    bool topic_is_found;    /* on the disks */
    struct cluster brokers; /* holds only their configs, as they will be */
    bool broker_configs_are_known, has_holds_folder;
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

static void note_what_comes_back(struct restorer *restorer, struct znode node)
{
    struct arena *arena = restorer->arena;
    struct restoration *result = restorer->result;
    const char *parent = path_parent(arena, node.path), *name = strrchr(node.path, '/') + 1;
    struct config config = {0};
    struct error ignored;
    if (text_equal(parent, PATH_TOPICS))
        VEC_PUSH(arena, &result->topics, name);
    else if (node.length > 0 && text_starts_with(node.path, PATH_KAFKA_ACLS))
        VEC_PUSH(arena, &result->acls, node.path);
    else if (text_equal(parent, PATH_TOKENS "/tokens"))
        VEC_PUSH(arena, &result->users, arena_printf(arena, "token %s", name));
    else if (text_equal(parent, PATH_USERS) && remove_credentials(arena, &node))
        VEC_PUSH(arena, &result->users, name);
    bool may_be_quota = text_starts_with(node.path, PATH_CONFIG "/") && !path_within(node.path, PATH_TOPIC_CONFIGS) &&
                        !path_within(node.path, PATH_BROKER_CONFIGS);
    if (may_be_quota && decode_config(arena, &node, &config, &ignored) && config.entries.count > 0)
        VEC_PUSH(arena, &result->quotas, node.path + strlen(PATH_CONFIG "/"));
}

static bool takes_wanted(const struct restorer *restorer, enum decision decision)
{
    return decision == DECISION_WRITE || (decision == DECISION_CONFLICT && !restorer->order->missing_only);
}

/* Says whether the znode will hold what is wanted. */
static bool act_on(struct restorer *restorer, const struct judged *znode, enum decision decision)
{
    struct restoration *result = restorer->result;
    if (decision == DECISION_KEEP) {
        result->unchanged += znode->now.status == ZNODE_FOUND;
        return true;
    }
    if (decision == DECISION_CONFLICT) {
        VEC_PUSH(restorer->arena, &result->conflicts, znode->wanted.path);
        if (restorer->order->missing_only)
            return false;
    }
    txn_add(restorer->arena, &restorer->writes, write_op(restorer, &znode->wanted, &znode->now));
    if (znode->now.status == ZNODE_MISSING)
        note_what_comes_back(restorer, znode->wanted);
    *(znode->now.status == ZNODE_MISSING ? &result->created : &result->replaced) += 1;
    return true;
}

/* The counter is the znode's version, which only writing raises. */
static void restore_broker_counter(struct restorer *restorer, const struct judged *znode)
{
    int32_t wanted = znode->wanted.version + BROKER_ID_MARGIN;
    bool high_enough = znode->now.version >= wanted;
    act_on(restorer, znode, high_enough ? DECISION_KEEP : DECISION_WRITE);
    int32_t version = znode->now.status == ZNODE_MISSING ? 0 : znode->now.version + 1;
    for (; !high_enough && version < wanted; version++)
        txn_set(restorer->arena, &restorer->writes, PATH_BROKER_COUNTER, version, "");
}

static enum decision judge_whole_config(struct restorer *restorer, struct judged *znode)
{
    enum decision decision = judge_config(restorer->arena, restorer->order, znode);
    if (decision == DECISION_CONFLICT && restorer->order->overwrite)
        decision = spare_config_keys(restorer->arena, restorer->order, znode, restorer->result);
    return decision;
}

static void restore_config(struct restorer *restorer, struct judged *znode)
{
    enum decision decision = judge_whole_config(restorer, znode);
    act_on(restorer, znode, decision);
    struct config config = {.entity = znode->wanted.path + strlen(PATH_CONFIG "/")};
    struct error ignored;
    if (!text_starts_with(znode->wanted.path, PATH_BROKER_CONFIGS "/") || !takes_wanted(restorer, decision) ||
        !decode_config(restorer->arena, &znode->wanted, &config, &ignored))
        return;
    VEC_KEEP_IF(other, &restorer->brokers.configs, !text_equal(other->entity, config.entity));
    VEC_PUSH(restorer->arena, &restorer->brokers.configs, config);
    cluster_sort(&restorer->brokers);
}

/* Whoever may write below /zkadmin can have messages deleted, so it gets the ACL of /admin. */
static void write_own(struct restorer *restorer, const char *path, const char *text)
{
    struct znode now = look_up(restorer->arena, restorer->order->present, path), wanted = {.path = path};
    if (text)
        znode_set_text(&wanted, text);
    else if (now.status != ZNODE_MISSING)
        return;
    struct op op = write_op(restorer, &wanted, &now);
    op.acl = op.kind == OP_CREATE ? restore_acl(restorer->arena, restorer->order->saved, PATH_ADMIN) : NULL;
    txn_add(restorer->arena, &restorer->writes, op);
}

static void write_held_config(struct restorer *restorer, const struct judged *znode, const struct held_topic *held)
{
    struct arena *arena = restorer->arena;
    if (!restorer->has_holds_folder) {
        write_own(restorer, PATH_ZKADMIN, NULL);
        write_own(restorer, PATH_HOLDS, NULL);
    }
    restorer->has_holds_folder = true;
    act_on(restorer, znode, DECISION_WRITE);
    write_own(
        restorer, arena_printf(arena, HOLD_PATH, held->topic),
        encode_override(arena, &(struct override){.entity = topic_entity(arena, held->topic), .keys = held->keys}));
}

static void restore_topic_config(struct restorer *restorer, const char *name, struct judged *znode)
{
    struct arena *arena = restorer->arena;
    const struct restore_order *order = restorer->order;
    struct restoration *result = restorer->result;
    struct hold_question question = {.order = order,
                                     .survey = &result->survey,
                                     .topic = survey_topic(&result->survey, name),
                                     .brokers = &restorer->brokers,
                                     .broker_configs_are_known = restorer->broker_configs_are_known};
    question.config_is_known = !question.topic || topic_config_is_known(arena, order, &result->survey, question.topic);
    if (!question.config_is_known && !topic_is_kafkas_own(name))
        VEC_PUSH(arena, &result->unknown_configs, name);

    struct judged with_hold = {.now = znode->now};
    struct config_edits saved_keys, keys = lift_holds(arena, order, znode, &saved_keys);
    enum decision decision = judge_whole_config(restorer, znode);
    with_hold.wanted = takes_wanted(restorer, decision) ? znode->wanted : znode->now;
    for (size_t i = 0; takes_wanted(restorer, decision) && i < saved_keys.count; i++)
        VEC_PUSH(arena, &keys, saved_keys.items[i]);
    struct held_topic held = put_hold(arena, question, keys, &with_hold.wanted);
    if (held.keys.count == 0) {
        act_on(restorer, znode, decision);
        return;
    }
    VEC_PUSH(arena, &result->held, held);
    if (decision == DECISION_CONFLICT)
        VEC_PUSH(arena, &result->conflicts, znode->wanted.path);
    if (takes_wanted(restorer, decision) || !same_config(arena, &with_hold.wanted, &with_hold.now))
        write_held_config(restorer, &with_hold, &held);
    else
        result->unchanged++;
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
    else if (text_equal(path_parent(restorer->arena, path), PATH_TOPIC_CONFIGS))
        restore_topic_config(restorer, path + strlen(PATH_TOPIC_CONFIGS "/"), znode);
    else if (text_starts_with(path, PATH_CONFIG "/"))
        restore_config(restorer, znode);
    else
        act_on(restorer, znode, judge_verbatim(znode));
}

static void restore_topic(struct restorer *restorer, const char *name, const struct judged *znode)
{
    enum decision decision = judge_verbatim(znode);
    restorer->topic_is_found = survey_topic(&restorer->result->survey, name) != NULL;
    if (decision == DECISION_CONFLICT && restorer->order->overwrite && !restorer->topic_is_found)
        warn_of_moved_logs(restorer->arena, restorer->order, name, znode, restorer->result);
    bool as_saved = act_on(restorer, znode, decision);
    if (!as_saved && restorer->topic_is_found)
        remark_add(restorer->arena, &restorer->result->not_restored, arena_printf(restorer->arena, "topic %s", name),
                   "its znode is not what the disks hold, so brokers that start on it can lose messages; restore it "
                   "with --overwrite first");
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
        act_on(restorer, znode,
               restorer->topic_is_found ? judge_found_state(restorer->arena, replicas, znode)
                                        : judge_state(restorer->arena, restorer->order, replicas, znode));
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

/* The request may be older than the topic that the disks hold now. */
static void withdraw_deletions(struct restorer *restorer)
{
    struct arena *arena = restorer->arena;
    VEC_EACH (deletion, &restorer->order->present_cluster->deletions) {
        const struct found_topic *topic = survey_topic(&restorer->result->survey, deletion->topic);
        const char *path = arena_printf(arena, PATH_DELETIONS "/%s", deletion->topic);
        if (!topic || topic->fate == FATE_DELETED)
            continue;
        txn_delete(arena, &restorer->writes, path, look_up(arena, restorer->order->present, path).version);
        restorer->result->replaced++;
        remark_add(arena, &restorer->result->warnings, arena_printf(arena, "topic %s", topic->name),
                   "the request to delete it is withdrawn; delete it again if it should go");
    }
}

static bool restore_znode(struct restorer *restorer, const struct znode *saved, enum stage stage)
{
    if (stage_of(saved) != stage || saved->status == ZNODE_DENIED)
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
    VEC_EACH (node, &restorer->wanted->znodes) {
        bool elsewhere =
            stage != STAGE_TOPICS && path_within(previous, PATH_TOPICS) && path_within(node->path, PATH_TOPICS);
        if (!elsewhere &&
            !(restore_parents(restorer, node->path, previous, stage) && restore_znode(restorer, node, stage)))
            return false;
        previous = node->path;
    }
    return true;
}

/* Else the next `rebalance` would fill a drained broker again. A record that has survived is the newer one. */
static void restore_maintenance(struct restorer *restorer)
{
    const struct restore_order *order = restorer->order;
    const struct znode *saved = snapshot_find(order->saved, PATH_MAINTENANCE);
    if (!saved || saved->status != ZNODE_FOUND || !saved->data || order->topics ||
        !order_wants(order, ONLY_PLACEMENT | ONLY_TOPICS) ||
        look_up(restorer->arena, order->present, PATH_MAINTENANCE).status != ZNODE_MISSING)
        return;
    if (!restorer->has_holds_folder)
        write_own(restorer, PATH_ZKADMIN, NULL);
    write_own(restorer, PATH_MAINTENANCE, saved->data);
    restorer->result->created++;
}

static struct znode unfinished_notice(struct arena *arena, const struct snapshot *saved)
{
    const char *text =
        arena_printf(arena, UNFINISHED " (cluster %s)", saved->cluster_id ? saved->cluster_id : "without id");
    return (struct znode){.path = PATH_CLUSTER_ID, .data = text, .length = strlen(text)};
}

static void judge_cluster_id(struct restorer *restorer, const struct znode *now)
{
    const struct snapshot *wanted = restorer->wanted;
    struct restoration *result = restorer->result;
    const char *id = restorer->order->present->cluster_id;
    result->cluster_id = wanted->cluster_id;
    result->unfinished = text_equal(now->data, unfinished_notice(restorer->arena, wanted).data) ||
                         (!wanted->cluster_id && now->data && text_starts_with(now->data, UNFINISHED));
    if (now->status == ZNODE_MISSING || result->unfinished) {
        result->created += snapshot_find(wanted, PATH_CLUSTER_ID) != NULL;
    } else if (id && text_equal(id, wanted->cluster_id)) {
        result->unchanged++;
    } else {
        result->other_cluster = id ? id : arena_printf(restorer->arena, "\"%.200s\"", now->data ? now->data : "");
        VEC_PUSH(restorer->arena, &result->conflicts, PATH_CLUSTER_ID);
        result->replaced++;
    }
}

/* Ends `txn` and goes on in a new one if `op` would make it too large. `fence` is /cluster/id after `txn`. The record
 * of a hold stays with its config. */
static void add_fenced(struct restorer *restorer, struct txn *txn, struct znode *fence, struct op op)
{
    if ((txn->count >= MOST_OPS || txn->bytes + op.length > TXN_BYTE_LIMIT) && !path_within(op.path, PATH_HOLDS)) {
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
    struct znode fence = unfinished_notice(arena, restorer->wanted);
    txn_add(arena, &txn, write_op(restorer, &fence, id_now));
    fence.status = ZNODE_FOUND;
    fence.version = id_now->status == ZNODE_FOUND ? id_now->version + 1 : 0;

    VEC_EACH (op, &restorer->writes)
        add_fenced(restorer, &txn, &fence, *op);
    txn_delete(arena, &txn, PATH_CLUSTER_ID, fence.version);
    const struct znode *id = snapshot_find(restorer->wanted, PATH_CLUSTER_ID);
    if (id)
        txn_add(arena, &txn, write_op(restorer, id, &(struct znode){.status = ZNODE_MISSING}));
    VEC_PUSH(arena, &restorer->result->txns, txn);
}

static bool lacks_broker_configs(const struct snapshot *snapshot)
{
    VEC_EACH (node, &snapshot->znodes)
        if (node->status == ZNODE_DENIED && path_within(node->path, PATH_BROKER_CONFIGS))
            return true;
    return false;
}

static void note_broker_configs(struct restorer *restorer)
{
    const struct restore_order *order = restorer->order;
    VEC_EACH (config, &order->present_cluster->configs)
        if (!entity_topic(config->entity))
            VEC_PUSH(restorer->arena, &restorer->brokers.configs, *config);
    restorer->broker_configs_are_known = !lacks_broker_configs(order->saved) && !lacks_broker_configs(order->present);
}

struct restoration *restore_plan(struct arena *arena, const struct restore_order *order, struct error *err)
{
    if (!restore_guard(arena, order, err))
        return NULL;
    struct restoration *result = ARENA_NEW(arena, struct restoration, 1);
    struct restorer restorer = {.arena = arena, .order = order, .result = result, .err = err};
    if (!survey_disks(arena, order, &result->survey, err))
        return NULL;
    restorer.wanted = wanted_znodes(arena, order, &result->survey);
    note_broker_configs(&restorer);
    struct znode id_now = look_up(arena, order->present, PATH_CLUSTER_ID);
    judge_cluster_id(&restorer, &id_now);
    for (enum stage stage = STAGE_SETTINGS; stage <= STAGE_REQUEST; stage++)
        if (!restore_stage(&restorer, stage))
            return NULL;
    withdraw_deletions(&restorer);
    restore_maintenance(&restorer);
    if (result->created + result->replaced > 0 || result->unfinished)
        make_transactions(&restorer, &id_now);
    return result;
}

bool restore_is_allowed(struct arena *arena, const struct restore_order *order, const struct restoration *restoration,
                        struct error *err)
{
    const struct names *conflicts = &restoration->conflicts;
    if (order_touches_logs(order) && !order->guards->allow_data_loss &&
        !require_all_logs(arena, order, &restoration->survey, err))
        return false;
    if (order->overwrite || conflicts->count == 0)
        return true;
    if (restoration->other_cluster) {
        error_set(err, ERR_REFUSED, "%s is of cluster %s, but this ZooKeeper has the cluster id %s", order->saved->file,
                  restoration->cluster_id ? restoration->cluster_id : "(no id)", restoration->other_cluster);
        return error_hint(err,
                          "usually a broker was restarted on the empty ZooKeeper and made a new cluster id: then add "
                          "--overwrite. If this is another cluster, check --zookeeper and the file");
    }
    if (order->missing_only)
        return true;
    error_set(err, ERR_REFUSED, "%zu znode%s from what is to be restored: %s", conflicts->count,
              conflicts->count == 1 ? " differs" : "s differ", names_text(arena, conflicts, 5));
    return error_hint(err, "add --missing-only to leave what is there, or --overwrite to replace it");
}
