/* Planning with no more partition states than it takes, since they cost 25 times the rest. A plan that is made without
 * them is right if all of its own partitions turn out to be in sync. */
#include "ops/plan/solve.h"

#include "balance/weights.h"
#include "base/clock.h"
#include "logs/offline.h"
#include "model/choice.h"
#include "store/load.h"

enum { FIRST_LEADER_POLLS = 10, FIRST_LEADER_POLL_MS = 200 };

struct reader {
    struct arena *arena;
    const struct source *source;
    const struct goal *goal;
    struct error *err;
};

enum which { THOSE_IN_DOUBT, ALL_CHOSEN };

static bool is_in_doubt(const struct cluster *cluster, const struct goal *goal, const char *topic,
                        const struct partition *partition)
{
    VEC_EACH (id, &partition->replicas)
        if (goal->view && replica_is_on_failed_disk(cluster, goal->view, topic, partition, *id))
            return true;
    const struct partition_size *size =
        goal->balance == BALANCE_LOAD ? sizes_entry(goal->sizes, topic, partition->id) : NULL;
    return (size && replica_sizes_are_far_apart(goal->sizes, size, partition)) || goal_needs_state(goal, partition);
}

static struct plan chosen_partitions(struct arena *arena, const struct cluster *cluster, const struct goal *goal,
                                     enum which which)
{
    struct plan partitions = {0};
    VEC_EACH (topic, &cluster->topics)
        if (goal_covers(goal, topic))
            VEC_EACH (partition, &topic->partitions)
                if (partition_is_chosen(goal->only_partitions, topic->name, partition->id) &&
                    (which == ALL_CHOSEN || is_in_doubt(cluster, goal, topic->name, partition)))
                    plan_add(arena, &partitions, topic->name, partition->id);
    return partitions;
}

static struct plan without_state(struct arena *arena, const struct cluster *cluster, const struct plan *partitions)
{
    struct plan unread = {0};
    VEC_EACH (move, partitions)
        if (!cluster_partition(cluster, move->topic, move->partition)->state)
            VEC_PUSH(arena, &unread, *move);
    return unread;
}

static bool any_is_starting(const struct cluster *cluster, const struct plan *partitions)
{
    VEC_EACH (move, partitions) {
        const struct topic *topic = cluster_topic(cluster, move->topic);
        if (!topic->deleting && partition_is_starting(cluster, topic, topic_partition(topic, move->partition)))
            return true;
    }
    return false;
}

/* A new partition has no state until its first election. A file can count on that; a run that begins now cannot. */
static bool settle_new_partitions(const struct reader *reader, struct cluster *cluster, const struct plan *partitions)
{
    struct plan missing = without_state(reader->arena, cluster, partitions);
    for (int poll = 0; poll < FIRST_LEADER_POLLS && any_is_starting(cluster, &missing); poll++) {
        clock_sleep(FIRST_LEADER_POLL_MS);
        if (!cluster_load_more(reader->arena, reader->source, cluster,
                               (struct load){.parts = LOAD_STATES, .partitions = &missing}, reader->err))
            return false;
        missing = without_state(reader->arena, cluster, &missing);
    }
    struct partition_state *leaderless = ARENA_NEW(reader->arena, struct partition_state, 1);
    leaderless->leader = NO_BROKER;
    VEC_EACH (move, &missing)
        cluster_partition(cluster, move->topic, move->partition)->state = leaderless;
    return true;
}

static bool has_other_leader(const struct goal *goal, const struct partition *partition, const struct move *move)
{
    return partition->state && partition->state->leader != brokers_first(partition->replicas) &&
           move->target.count > 0 && move_relies_on_leader(goal, partition, move);
}

static bool are_as_guessed(const struct cluster *cluster, const struct goal *goal, const struct plan *partitions)
{
    VEC_EACH (move, partitions) {
        const struct topic *topic = cluster_topic(cluster, move->topic);
        const struct partition *partition = topic_partition(topic, move->partition);
        if (topic->deleting ||
            (partition->state ? !partition_all_in_sync(cluster, partition, partition->replicas)
                              : cluster->unreadable.count > 0) ||
            has_other_leader(goal, partition, move))
            return false;
    }
    return true;
}

/* `*surprised` tells whether the planner would have guessed any of them wrong. */
static bool read_states(const struct reader *reader, struct cluster *cluster, const struct plan *partitions,
                        enum plan_use use, bool *surprised)
{
    struct plan unread = without_state(reader->arena, cluster, partitions);
    if (unread.count > 0 &&
        !(cluster_load_more(reader->arena, reader->source, cluster,
                            (struct load){.parts = LOAD_STATES, .partitions = &unread}, reader->err) &&
          (use == PLAN_FOR_LATER || settle_new_partitions(reader, cluster, &unread))))
        return false;
    *surprised = !are_as_guessed(cluster, reader->goal, &unread);
    return true;
}

static struct plan moves_to_confirm(struct arena *arena, const struct cluster *cluster, const struct goal *goal,
                                    const struct planned *planned, enum plan_use use)
{
    if (use != PLAN_FOR_LATER || goal_keeps_replicas(goal) || goal->replication_factor > 0 ||
        planned->left_out.count > 0 || planned->plan.count <= MOST_STATES_FOR_LATER)
        return planned->plan;
    struct plan moves = {0};
    if (goal->guards.copy_within_racks || planned->only_followers > 0)
        VEC_EACH (move, &planned->plan)
            if (move_relies_on_leader(goal, cluster_partition(cluster, move->topic, move->partition), move))
                VEC_PUSH(arena, &moves, *move);
    return moves;
}

struct planned *planning_solve(struct arena *arena, const struct source *source, struct cluster *cluster,
                               const struct goal *goal, enum plan_use use, struct error *err)
{
    struct reader *reader = &(struct reader){arena, source, goal, err};
    bool surprised;
    struct plan needed = chosen_partitions(arena, cluster, goal, THOSE_IN_DOUBT);
    if (!cluster_load_more(arena, source, cluster, (struct load){.parts = LOAD_CONFIGS, .topics = goal->topics}, err) ||
        !read_states(reader, cluster, &needed, use, &surprised))
        return NULL;
    for (int round = 0; round < 2; round++) {
        struct planned *planned = plan_moves(arena, cluster, goal, err);
        if (!planned)
            return NULL;
        needed = round == 0 ? moves_to_confirm(arena, cluster, goal, planned, use) : planned->plan;
        if (!read_states(reader, cluster, &needed, use, &surprised))
            return NULL;
        if (!surprised)
            return planned;
    }
    needed = chosen_partitions(arena, cluster, goal, ALL_CHOSEN);
    return read_states(reader, cluster, &needed, use, &surprised) ? plan_moves(arena, cluster, goal, err) : NULL;
}
