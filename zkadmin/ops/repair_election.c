#include "ops/repair_election.h"

#include "base/clock.h"
#include "model/paths.h"
#include "safety/controller_trap.h"
#include "steps/depose_controller.h"
#include "store/lost_load.h"
#include "store/repair_write.h"
#include "store/write.h"
#include "watcher/wait.h"

/* From Kafka 3.3 a broker ignores a state whose znode has a lower version than the last one, which it does not tell.
 * Each step up costs a write, so the margin grows only for the partitions whose brokers show that it fell short. */
enum { VERSION_MARGIN = 1000, MARGIN_GROWTH = 10, MOST_ELECTIONS = 3 };
enum { LOOK_EVERY_MS = 500, TIME_TO_TAKE_MS = 5000, PATIENCE_MS = 10 * 60 * 1000 };

enum election_stage { TO_RAISE, TO_ELECT, TO_CONFIRM, TO_CLOSE, CLOSED };

struct election {
    struct task *task;
    const struct cluster *saved;
    struct waiting wait;
    struct plan behind; /* the partitions whose states not all replicas are known to have */
    enum election_stage stage;
    int32_t margin, deposed_epoch;
    int elections, setbacks;
    int64_t stage_began_ms, announced_ms; /* on the steady clock; the second is 0 until a broker has the new metadata */
};

static void enter(struct election *e, enum election_stage stage)
{
    e->stage = stage;
    e->stage_began_ms = clock_steady_ms();
    e->announced_ms = 0;
}

static struct znode *read_states(struct task *task, struct arena *arena, const struct plan *partitions)
{
    struct znode *nodes = ARENA_NEW(arena, struct znode, partitions->count + 1);
    for (size_t i = 0; i < partitions->count; i++)
        nodes[i].path = arena_printf(arena, STATE_PATH, partitions->items[i].topic, partitions->items[i].partition);
    struct read read = {.nodes = nodes, .count = partitions->count, .parts = READ_DATA};
    return read.count == 0 || source_read(arena, task->source, &read, task->err) ? nodes : NULL;
}

static bool find_new_states(struct task *task, struct plan *partitions)
{
    struct znode open;
    struct plan all = {0};
    const struct cluster *cluster = task_load(task, (struct load){0});
    if (!cluster || !source_read_one(task->arena, task->source, PATH_OPEN_REPAIR, READ_DATA, &open, task->err))
        return false;
    CLUSTER_EACH_PARTITION (topic, partition, cluster)
        plan_add(task->arena, &all, topic->name, partition->id);
    const struct znode *states = read_states(task, task->arena, &all);
    for (size_t i = 0; states && open.status == ZNODE_FOUND && i < all.count; i++)
        if (states[i].created_zxid > open.created_zxid)
            VEC_PUSH(task->arena, partitions, all.items[i]);
    return states != NULL;
}

static bool brokers_compare_versions(const struct cluster *cluster)
{
    VEC_EACH (broker, &cluster->brokers) {
        int32_t release = broker_release(cluster, broker->id);
        if (release ? release >= RELEASE(3, 3) : broker->format >= FORMAT_OF_2_7)
            return true;
    }
    return false;
}

/* Goes on to `next` once the write is applied. */
static void after_commit(struct election *e, enum commit result, enum election_stage next)
{
    commit_again(&e->setbacks, result, e->task->err);
    if (result == COMMIT_APPLIED)
        enter(e, next);
}

static void raise_states(struct election *e, const struct cluster *cluster)
{
    const struct znode *states = read_states(e->task, e->wait.scratch, &e->behind);
    int32_t *wanted = ARENA_NEW(e->wait.scratch, int32_t, e->behind.count + 1);
    for (size_t i = 0; states && brokers_compare_versions(cluster) && i < e->behind.count; i++) {
        const struct partition *old =
            cluster_partition(e->saved, e->behind.items[i].topic, e->behind.items[i].partition);
        if (states[i].status == ZNODE_FOUND)
            wanted[i] = (old && old->state ? old->state->version : 0) + e->margin;
    }
    if (states)
        after_commit(e, raise_versions(e->task->source->zk, states, wanted, e->behind.count, e->task->err), TO_ELECT);
}

static void elect(struct election *e, struct cluster *cluster)
{
    struct arena *arena = e->wait.scratch;
    const struct unreadable *trap = cluster_controller_trap(cluster);
    if (trap) {
        error_fill(e->task->err, ERR_REFUSED, "%s", controller_trap_text(arena, trap));
        return;
    }
    if (until_controller_idle_ms(cluster, watcher_quiet_ms(&e->wait.watcher, cluster),
                                 clock_steady_ms() - e->stage_began_ms) > 0)
        return;
    struct txn txn = {0};
    cluster->reassignment.exists = false; /* the next controller goes on with it */
    txn_depose_controller(arena, &txn, cluster);
    e->deposed_epoch = cluster->controller.epoch;
    enum commit result = txn.count > 0 ? store_commit(arena, e->task->source->zk, &txn, e->task->err) : COMMIT_APPLIED;
    e->elections += result == COMMIT_APPLIED;
    after_commit(e, result, TO_CONFIRM);
}

/* A replica that is down gets the state when it starts, and one before Kafka 2.2 cannot tell. */
static bool has_been_taken(const struct cluster *cluster, const struct cluster_view *view, const struct move *move)
{
    const struct partition *partition = cluster_partition(cluster, move->topic, move->partition);
    for (size_t i = 0; partition && partition->state && i < partition->replicas.count; i++) {
        broker_id id = partition->replicas.items[i];
        const struct replica_view *replica = view_replica(view_broker(view, id), move->topic, move->partition);
        bool must_tell = id == partition->state->leader && broker_is_alive(cluster, id) && view;
        if (!replica || replica->end_offset == OFFSET_UNKNOWN
                ? must_tell
                : broker_release(cluster, id) >= RELEASE(2, 3) &&
                      replica->leader_epoch < partition->state->leader_epoch)
            return false;
    }
    return true;
}

/* A controller sends a broker the metadata after the states. */
static bool is_announced(const struct election *e, const struct cluster *cluster)
{
    const struct move *move = e->behind.items;
    const struct partition *partition = cluster_partition(cluster, move->topic, move->partition);
    const struct cluster_view *view = ask_for_served_topics(e->wait.scratch, e->task->asker, cluster, 1);
    const struct served_topic *topic =
        view && view->brokers.count > 0 ? VEC_SEARCH(&view->brokers.items->served, move, compare_by_name) : NULL;
    const struct served_partition *served = topic ? VEC_FIND_ID(&topic->partitions, move->partition) : NULL;
    return served && served->leader_epoch >= partition->state->leader_epoch;
}

static void confirm(struct election *e, const struct cluster *cluster)
{
    struct task *task = e->task;
    if (cluster->controller.id == NO_BROKER || cluster->controller.epoch <= e->deposed_epoch)
        return;
    struct question question = {VIEW_FOLLOWER_OFFSETS | VIEW_LEADER_EPOCHS, task->asking.timeout_ms,
                                .wait_for_all = true, .partitions = &e->behind};
    const struct cluster_view *view = asker_ask(e->wait.scratch, task->asker, cluster, question);
    VEC_KEEP_IF(move, &e->behind, !has_been_taken(cluster, view, move));
    int64_t now_ms = clock_steady_ms();
    if (e->behind.count == 0) {
        enter(e, TO_CLOSE);
    } else if (!e->announced_ms) {
        e->announced_ms = is_announced(e, cluster) ? now_ms : 0;
    } else if (now_ms - e->announced_ms > TIME_TO_TAKE_MS && e->elections < MOST_ELECTIONS) {
        task_say(task, "the brokers have not taken the state of %s; raising its version further",
                 plan_text(e->wait.scratch, &e->behind));
        e->margin *= MARGIN_GROWTH;
        enter(e, TO_RAISE);
    } else if (now_ms - e->announced_ms > TIME_TO_TAKE_MS) {
        error_fill(task->err, ERR_REFUSED, "the znodes are back, but the brokers do not take the state of %s",
                   plan_text(e->wait.scratch, &e->behind));
        error_fill_hint(task->err, "their state-change.log says why; a broker takes it when it is restarted");
    }
}

static void close_repair(struct election *e)
{
    struct znode open;
    struct txn txn = {0};
    if (!source_read_one(e->wait.scratch, e->task->source, PATH_OPEN_REPAIR, READ_DATA, &open, e->task->err))
        return;
    txn_delete(e->wait.scratch, &txn, open.path, open.version);
    after_commit(e,
                 open.status == ZNODE_FOUND ? store_commit(e->wait.scratch, e->task->source->zk, &txn, e->task->err)
                                            : COMMIT_APPLIED,
                 CLOSED);
}

bool make_brokers_take_states(struct task *task, const struct cluster *saved, int32_t repairs)
{
    int64_t patience_ms = task->order.max_wait_ms > 0 ? task->order.max_wait_ms : PATIENCE_MS;
    struct election e = {task, saved,
                         wait_new(task->arena, task->source->zk, clock_steady_ms() + patience_ms, task->job.observer),
                         .margin = repairs * VERSION_MARGIN};
    if (!find_new_states(task, &e.behind))
        return false;
    enter(&e, e.behind.count > 0 ? TO_RAISE : TO_CLOSE);
    while (e.stage != CLOSED && wait_more(&e.wait, task->err)) {
        enum election_stage stage = e.stage;
        struct load load = {.parts = LOAD_STATES | (stage == TO_ELECT ? LOAD_ALL_TOPICS : 0), .partitions = &e.behind};
        struct cluster *cluster = cluster_load(e.wait.scratch, task->source, load, task->err);
        if (!cluster)
            continue;
        if (stage == TO_RAISE)
            raise_states(&e, cluster);
        else if (stage == TO_ELECT)
            elect(&e, cluster);
        else if (stage == TO_CONFIRM)
            confirm(&e, cluster);
        else
            close_repair(&e);
        if (e.stage == stage && task->err->kind == ERR_NONE)
            wait_for_change(&e.wait, LOOK_EVERY_MS);
    }
    if (e.stage == CLOSED || task->err->kind != ERR_NONE)
        return e.stage == CLOSED;
    error_fill(task->err, ERR_BUSY, "the znodes are back, but the brokers have yet to take the state of %s",
               plan_text(task->arena, &e.behind));
    return error_hint(task->err, "restart no broker, and run the same command again");
}
