#include "progress/copies.h"

#include "base/clock.h"

#include <math.h>

void flow_add(struct flow *flow, double bytes, double ms, double memory_ms)
{
    double kept = exp(-ms / memory_ms);
    *flow = (struct flow){flow->bytes * kept + bytes, flow->ms * kept + ms};
}

double flow_rate(struct flow flow)
{
    return flow.ms > 0 ? flow.bytes * SECOND_MS / flow.ms : 0;
}

static int compare_copies(const void *left, const void *right)
{
    int order = move_compare(left, right);
    return order ? order : COMPARE(((const struct copy *)left)->to, ((const struct copy *)right)->to);
}

const struct copy *copies_find(const struct copies *copies, const struct copy *like)
{
    return copies ? VEC_SEARCH(copies, like, compare_copies) : NULL;
}

void copies_add(struct arena *arena, struct copies *copies, const struct cluster *cluster, const struct move *move,
                const struct partition *partition, struct broker_list newcomers, broker_id leader,
                enum copy_stage stage)
{
    size_t in_sync = partition ? partition_count_in_sync(cluster, partition, partition->replicas) : 0;
    int32_t followers = in_sync > 0 ? (int32_t)in_sync - 1 : 0;
    newcomers = newcomers.count > 1 ? brokers_sorted_unique(arena, newcomers) : newcomers;
    VEC_EACH (id, &newcomers) {
        struct copy copy = {.topic = move->topic,
                            .partition = move->partition,
                            .to = *id,
                            .from = partition ? partition_leader(cluster, partition) : leader,
                            .stage = partition && replica_is_in_sync(cluster, partition, *id) ? COPY_DONE : stage,
                            .bytes = SIZE_UNKNOWN};
        if (copy.stage == COPY_RUNNING) {
            copy.in_sync_followers = followers;
            followers = 0;
        }
        VEC_PUSH(arena, copies, copy);
    }
}

static const struct move_record *record_in(const struct run *run, const struct move *move)
{
    const struct move *planned = run && run->body ? plan_find(&run->body->plan, move->topic, move->partition) : NULL;
    return planned ? &run->body->records[planned - run->body->plan.items] : NULL;
}

struct copies copies_of_progress(struct arena *arena, const struct progress *progress, const struct run *run,
                                 const struct cluster *cluster, const struct copies *earlier)
{
    static const enum copy_stage stages[] = {[MOVE_PENDING] = COPY_WAITING,
                                             [MOVE_IN_PROGRESS] = COPY_RUNNING,
                                             [MOVE_DONE] = COPY_DONE,
                                             [MOVE_FAILED] = COPY_UNASKED};
    struct copies copies = {0};
    for (size_t i = 0; i < progress->plan->count; i++) {
        const struct move *move = &progress->plan->items[i];
        const struct partition *partition = cluster_partition(cluster, move->topic, move->partition);
        if (!partition || move_unreadable(move, cluster))
            continue;
        const struct move_record *record = record_in(run, move);
        enum copy_stage stage = stages[progress->statuses[i]];
        VEC(broker_id) ids = {0};
        VEC_EACH (id, &move->target)
            if (!brokers_contain(partition->replicas, *id) || brokers_contain(partition->adding, *id) ||
                (stage == COPY_RUNNING && !replica_is_in_sync(cluster, partition, *id)) ||
                (record && !brokers_contain(record->original, *id)) ||
                copies_find(earlier, &(struct copy){.topic = move->topic, .partition = move->partition, .to = *id}))
                VEC_PUSH(arena, &ids, *id);
        copies_add(arena, &copies, cluster, move, partition, (struct broker_list){ids.items, ids.count}, NO_BROKER,
                   stage);
    }
    return copies;
}

size_t copies_count(const struct copies *copies, enum copy_stage stage)
{
    size_t count = 0;
    VEC_EACH (copy, copies)
        count += copy->stage == stage;
    return count;
}

void copies_list_partitions(struct arena *arena, const struct copies *copies, enum copy_stage stage, size_t most,
                            struct plan *partitions)
{
    VEC_EACH (copy, copies)
        if (copy->stage == stage && partitions->count < most)
            plan_add(arena, partitions, copy->topic, copy->partition);
}

bool tells_sizes(const struct cluster_view *view)
{
    for (size_t i = 0; view && i < view->brokers.count; i++)
        if (view->brokers.items[i].log_dirs_answer.status == ANSWER_OK)
            return true;
    return false;
}

/* Under retention a follower keeps segments that the leader has deleted, so only the offsets tell how far it is behind.
 * In a compacted log the offsets say little of the bytes. */
int64_t bytes_lacking(const struct broker_view *leader_broker, const struct replica_view *leader,
                      const struct replica_view *follower)
{
    if (!follower)
        return leader->bytes;
    const char *policy = config_get(view_topic_config(leader_broker, leader->topic), KEY_CLEANUP_POLICY);
    if (leader->start_offset <= 0 || leader->end_offset <= leader->start_offset ||
        follower->end_offset == OFFSET_UNKNOWN || (policy && strstr(policy, "compact")))
        return leader->bytes > follower->bytes ? leader->bytes - follower->bytes : 0;
    double share =
        (double)(leader->end_offset - follower->end_offset) / (double)(leader->end_offset - leader->start_offset);
    return share >= 1 ? leader->bytes : share <= 0 ? 0 : (int64_t)(share * (double)leader->bytes);
}

static int compare_sides(const void *left, const void *right)
{
    const struct broker_side *a = left, *b = right;
    return a->broker != b->broker ? COMPARE(a->broker, b->broker) : COMPARE(a->sends, b->sends);
}

struct broker_side *sides_find(const struct broker_sides *sides, broker_id broker, bool sends)
{
    const struct broker_side key = {.broker = broker, .sends = sends};
    return VEC_SEARCH(sides, &key, compare_sides);
}

double side_load(const struct broker_side *side)
{
    return side->produced + side->upkeep;
}

static void add_copy(struct broker_side *side, const struct copy *copy)
{
    double produced = flow_rate(copy->produced);
    if (side && copy->stage == COPY_WAITING) {
        side->waiting++;
        side->waiting_bytes += (double)copy->left;
        side->waiting_produced += produced;
        side->waiting_growth += copy->log_grows ? produced : 0;
    } else if (side && copy->stage == COPY_RUNNING) {
        side->running++;
        side->left += (double)copy->left;
        side->received += flow_rate(copy->received);
        side->produced += produced;
        side->upkeep += side->sends ? produced * copy->in_sync_followers : 0;
        side->last_received += copy->last_received;
        side->grew_ms = copy->grew_ms > side->grew_ms ? copy->grew_ms : side->grew_ms;
    }
}

static int64_t throttle_in(const struct config *config, const char *key)
{
    int64_t rate;
    return config_get_number(config, key, &rate) && rate > 0 ? rate : THROTTLE_OFF;
}

struct broker_sides sides_of(struct arena *arena, const struct cluster *cluster, const struct copies *copies)
{
    struct broker_sides sides = {0};
    VEC_EACH (broker, &cluster->brokers) {
        const struct config *config = cluster_loaded_config(cluster, broker_entity(arena, broker->id));
        VEC_PUSH(arena, &sides,
                 (struct broker_side){broker->id, false, .throttle = throttle_in(config, KEY_FOLLOWER_RATE)});
        VEC_PUSH(arena, &sides,
                 (struct broker_side){broker->id, true, .throttle = throttle_in(config, KEY_LEADER_RATE)});
    }
    VEC_EACH (copy, copies) {
        add_copy(sides_find(&sides, copy->to, false), copy);
        add_copy(sides_find(&sides, copy->from, true), copy);
    }
    return sides;
}
