#include "progress/batch_status.h"

#include "model/topic_identity.h"
#include "progress/progress.h"

const struct unreadable *run_unreadable(const struct run *run, const struct cluster *cluster, size_t move)
{
    return move_unreadable(&run->body->plan.items[move], cluster);
}

const struct partition *run_partition(const struct run *run, const struct cluster *cluster, size_t move)
{
    const struct move *planned = &run->body->plan.items[move];
    const struct topic *topic = cluster_topic(cluster, planned->topic);
    if (!topic ||
        topic_was_recreated((struct topic_identity){.created_zxid = run->body->records[move].topic_zxid}, topic))
        return NULL;
    return topic_partition(topic, planned->partition);
}

static bool copies_caught_up(const struct cluster *cluster, const struct partition *partition,
                             const struct batch_entry *entry)
{
    VEC_EACH (id, &entry->to)
        if (!brokers_contain(entry->from, *id) && !replica_is_listed_in_sync(cluster, partition, *id))
            return false;
    return true;
}

/* With no request left, only the partition tells: a dropped request looks just like a finished one. */
static enum entry_status status_without_request(enum batch_kind kind, const struct cluster *cluster,
                                                const struct partition *partition, const struct batch_entry *entry)
{
    bool untouched = brokers_equal(partition->replicas, entry->from);
    if (partition_is_marked(partition))
        return kind == BATCH_REVERT && untouched ? ENTRY_DROPPED : ENTRY_IN_PROGRESS;
    if (untouched && !brokers_equal(entry->from, entry->to)) {
        /* Starting a move raises the leader epoch. */
        bool was_started =
            kind == BATCH_DATA && partition->state && partition->state->leader_epoch > entry->leader_epoch;
        return was_started ? ENTRY_CHANGED_BY_OTHERS : ENTRY_DROPPED;
    }
    if (!brokers_contain_all(partition->replicas, entry->to))
        return ENTRY_CHANGED_BY_OTHERS;
    /* Before 2.4 the request can vanish while copying goes on. */
    return copies_caught_up(cluster, partition, entry) ? ENTRY_DONE : ENTRY_IN_PROGRESS;
}

enum entry_status entry_status(const struct run *run, const struct cluster *cluster, const struct batch_entry *entry)
{
    const struct move *move = &run->body->plan.items[entry->move];
    const struct partition *partition = run_partition(run, cluster, entry->move);
    if (run_unreadable(run, cluster, entry->move)) {
        const struct request *request =
            run->head.batch.kind == BATCH_ELECTION ? &cluster->election : &cluster->reassignment;
        return plan_find(&request->moves, move->topic, move->partition) ? ENTRY_IN_PROGRESS : FATE_UNKNOWN;
    }
    if (!partition)
        return ENTRY_TOPIC_GONE;
    if (run->head.batch.kind == BATCH_ELECTION) {
        if (plan_find(&cluster->election.moves, move->topic, move->partition))
            return ENTRY_IN_PROGRESS;
        return partition_leader(cluster, partition) == brokers_first(entry->to) ? ENTRY_DONE : ENTRY_DROPPED;
    }
    if (plan_find(&cluster->reassignment.moves, move->topic, move->partition))
        return ENTRY_IN_PROGRESS;
    return status_without_request(run->head.batch.kind, cluster, partition, entry);
}

bool entry_hands_over(const struct run *run, const struct batch_entry *entry)
{
    return run->body->records[entry->move].source != NO_BROKER &&
           !brokers_contain_all(entry->to, run->body->plan.items[entry->move].target);
}

size_t batch_count(const struct run *run, const struct cluster *cluster, enum entry_status status)
{
    size_t count = 0;
    VEC_EACH (entry, &run->head.batch)
        count += run->head.batch.submitted && entry_status(run, cluster, entry) == status;
    return count;
}

bool batch_left_request_stuck(const struct run *run, const struct cluster *cluster)
{
    const struct plan *requested = &cluster->reassignment.moves;
    size_t orphans = 0;
    VEC_EACH (entry, &run->head.batch) {
        const struct move *move = &run->body->plan.items[entry->move];
        orphans +=
            entry_status(run, cluster, entry) == ENTRY_TOPIC_GONE && plan_find(requested, move->topic, move->partition);
    }
    return run->head.batch.submitted && orphans > 0 && orphans == requested->count;
}

struct plan batch_plan(struct arena *arena, const struct run *run, const struct batch *batch)
{
    struct plan plan = {0};
    VEC_EACH (entry, batch) {
        struct move move = run->body->plan.items[entry->move];
        move.target = entry->to;
        VEC_PUSH(arena, &plan, move);
    }
    plan_sort(&plan);
    return plan;
}

struct run_head reopened_head(const struct run *run, const struct cluster *cluster)
{
    struct run_head head = run->head;
    bool nothing_flies = batch_count(run, cluster, ENTRY_IN_PROGRESS) == 0;
    if (nothing_flies && batch_left_request_stuck(run, cluster))
        head.deposing = DEPOSING_NEEDED;
    /* What made it fail is judged afresh. */
    if (nothing_flies && (head.state == RUN_FAILED || head.deposing == DEPOSING_NEEDED))
        head.batch = (struct batch){0};
    if (head.state == RUN_FAILED)
        head.edits_made = 0; /* some may have been held back; each is made only if its key is still as before */
    head.state = RUN_RUNNING;
    head.note = NULL;
    return head;
}
