#include "check/advice.h"
#include "check/racks.h"

#include <inttypes.h>

static const struct partition *partition_of(const struct inspection *in, const struct move *move)
{
    return cluster_partition(in->cluster, move->topic, move->partition);
}

void find_unknown_topics(struct inspection *in)
{
    struct names topics = plan_topics(in->arena, in->preflight->plan);
    struct examples unknown = {0};
    VEC_EACH (name, &topics)
        if (!cluster_topic(in->cluster, *name) && !cluster_unreadable(in->cluster, TOPIC_PATH, *name))
            ADD_EXAMPLE(in, &unknown, "%s", *name);
    add_examples(in, &unknown, "topic", "unknown to this cluster", "check the spelling and the chroot, or plan again");
}

void find_unknown_partitions(struct inspection *in)
{
    struct examples unknown = {0};
    VEC_EACH (move, in->preflight->plan) {
        const struct topic *topic = cluster_topic(in->cluster, move->topic);
        if (topic && !topic_partition(topic, move->partition))
            ADD_EXAMPLE(in, &unknown, "%s-%d (the topic has %zu)", move->topic, move->partition,
                        topic->partitions.count);
    }
    add_examples(in, &unknown, "partition", "unknown to this cluster", "partitions count from 0; correct the plan");
}

/* An election needs only its winner, and so does a new order of the same replicas from Kafka 2.4. */
struct broker_list awaited_brokers(const struct inspection *in, const struct move *move)
{
    const struct partition *partition = partition_of(in, move);
    bool only_leader = partition && move->target.count > 0 &&
                       (brokers_equal(partition->replicas, move->target) ||
                        (topic_reorders_at_once(in->cluster, cluster_topic(in->cluster, move->topic)) &&
                         brokers_same_set(partition->replicas, move->target)));
    return only_leader ? (struct broker_list){move->target.items, 1} : move->target;
}

static void add_dead_target(struct inspection *in, broker_id dead, const char *others)
{
    struct examples moves = {0};
    VEC_EACH (move, in->preflight->plan)
        if (brokers_contain(awaited_brokers(in, move), dead))
            ADD_EXAMPLE(in, &moves, "%s-%d", move->topic, move->partition);
    add_finding(in, moves.count,
                arena_printf(in->arena, "start broker %d with any data that it had, or plan again without it", dead),
                "broker %d is not registered, and the move would never end: %s%s", dead, examples_text(in, &moves),
                others);
}

void find_dead_targets(struct inspection *in)
{
    VEC(broker_id) all = {0};
    VEC_EACH (move, in->preflight->plan) {
        struct broker_list awaited = awaited_brokers(in, move);
        VEC_EACH (id, &awaited)
            if (!cluster_broker(in->cluster, *id))
                VEC_PUSH(in->arena, &all, *id);
    }
    struct broker_list dead = brokers_sorted_unique(in->arena, (struct broker_list){all.items, all.count});
    for (size_t i = 0; i < dead.count && i < MOST_EXAMPLES; i++) {
        size_t rest = i + 1 == MOST_EXAMPLES ? dead.count - MOST_EXAMPLES : 0;
        add_dead_target(in, dead.items[i], rest ? arena_printf(in->arena, " (and %zu more like it)", rest) : "");
    }
}

static void find_targets_with_life(struct inspection *in, enum life life, const char *remark, const char *remedy)
{
    struct broker_list silent =
        brokers_silent(in->arena, in->cluster, plan_brokers(in->arena, in->preflight->plan), life);
    VEC_EACH (id, &silent) {
        struct examples moves = {0};
        VEC_EACH (move, in->preflight->plan)
            if (broker_life(in->cluster, *id) == life && brokers_contain(awaited_brokers(in, move), *id))
                ADD_EXAMPLE(in, &moves, "%s-%d", move->topic, move->partition);
        if (moves.count > 0)
            add_finding(in, moves.count, remedy, "%s%s, and the plan needs it for %s",
                        broker_absence_text(in->arena, in->cluster, *id), remark, examples_text(in, &moves));
    }
}

void find_silent_targets(struct inspection *in)
{
    find_targets_with_life(in, LIFE_SILENT, "",
                           "it may have crashed, and then leaves when its session ends: try again in half a minute");
}

void find_overdue_targets(struct inspection *in)
{
    find_targets_with_life(in, LIFE_OVERDUE, ", though its session would have ended by now", OVERDUE_HINT);
}

void find_topics_being_deleted(struct inspection *in)
{
    struct names topics = plan_topics(in->arena, in->preflight->plan);
    struct examples deleting = {0};
    VEC_EACH (name, &topics) {
        const struct topic *topic = cluster_topic(in->cluster, *name);
        if (topic && topic->deleting)
            ADD_EXAMPLE(in, &deleting, "%s", *name);
    }
    add_examples(in, &deleting, "topic", "being deleted", "plan again without these topics");
}

/* From Kafka 2.4 the controller subtracts one list from the other, and deletes the replica of the entry that is left.
 */
void find_repeats_in_sources(struct inspection *in)
{
    struct examples repeated = {0};
    VEC_EACH (move, in->preflight->plan) {
        const struct partition *partition = partition_of(in, move);
        if (partition && brokers_repeated(partition->replicas) != NO_BROKER)
            ADD_EXAMPLE(in, &repeated, "%s-%d [%s]", move->topic, move->partition,
                        brokers_text(in->arena, partition->replicas));
    }
    add_examples(in, &repeated, "partition", "with a broker listed twice now, whose copy a reassignment would delete",
                 "plan again without these partitions; `zkadmin check` says how to repair them");
}

void find_leaderless_moves(struct inspection *in)
{
    struct examples leaderless = {0};
    struct suspects last_in_sync = {0};
    VEC_EACH (move, in->preflight->plan) {
        const struct partition *partition = partition_of(in, move);
        if (partition && note_if_offline(in, cluster_topic(in->cluster, move->topic), partition, &last_in_sync))
            ADD_EXAMPLE(in, &leaderless, "%s-%d (on %s)", move->topic, move->partition,
                        brokers_text(in->arena, partition->replicas));
    }
    add_examples(
        in, &leaderless, "partition", "with no leader to copy from",
        arena_printf(in->arena, "plan again without these partitions, or %s", advice_for_no_leader(in, &last_in_sync)));
}

void find_copies_in_leader_phase(struct inspection *in)
{
    if (in->preflight->guards.phases != PHASE_LEADERS)
        return;
    struct examples copying = {0};
    VEC_EACH (move, in->preflight->plan) {
        /* A run that is resumed waits for the copies of its batch in flight. */
        const struct partition *partition = partition_of(in, move);
        if (partition && !brokers_contain_all(in->preflight->continues_run ? partition->replicas
                                                                           : transit_unmarked(in->arena, partition),
                                              move->target))
            ADD_EXAMPLE(in, &copying, "%s-%d", move->topic, move->partition);
    }
    add_examples(in, &copying, "partition", "that --phase leaders would have to copy",
                 "run --phase data first, or leave --phase out");
}

void find_changed_factors(struct inspection *in)
{
    struct examples changed = {0};
    VEC_EACH (move, in->preflight->plan) {
        const struct partition *partition = partition_of(in, move);
        size_t before =
            partition ? transit_origin_of_run(in->arena, in->cluster, in->run, move->topic, partition).count : 0;
        if (before > 0 && move->target.count > 0 && before != move->target.count)
            ADD_EXAMPLE(in, &changed, "%s-%d (%zu to %zu)", move->topic, move->partition, before, move->target.count);
    }
    add_examples(in, &changed, "partition", "whose replication factor changes",
                 "if you do not want that, list as many replicas as there are now");
}

void find_worse_rack_spread(struct inspection *in)
{
    struct racks racks = racks_of(in->arena, in->cluster);
    struct examples worse = {0};
    VEC_EACH (move, in->preflight->plan) {
        size_t crowding = racks_crowding(&racks, move->target);
        const struct partition *partition = crowding ? partition_of(in, move) : NULL;
        if (partition &&
            crowding > racks_crowding(&racks,
                                      transit_origin_of_run(in->arena, in->cluster, in->run, move->topic, partition)) &&
            !topic_has_placement_constraints(in->cluster, move->topic))
            ADD_EXAMPLE(in, &worse, "%s-%d", move->topic, move->partition);
    }
    add_examples(in, &worse, "partition", "with more replicas in one rack than now",
                 "choose brokers in different racks, as `zkadmin plan` does");
}

void find_moves_out_of_sync(struct inspection *in)
{
    struct examples behind = {0};
    struct suspects absent = {0};
    VEC_EACH (move, in->preflight->plan) {
        const struct partition *partition = partition_of(in, move);
        if (!partition || partition_leader(in->cluster, partition) == NO_BROKER ||
            partition_is_moving(in->cluster, move->topic, partition))
            continue;
        size_t in_sync = partition_count_in_sync(in->cluster, partition, partition->replicas);
        struct broker_list awaited = awaited_brokers(in, move);
        bool waits_for_none =
            awaited.count < move->target.count && partition_all_in_sync(in->cluster, partition, awaited);
        if (in_sync == partition->replicas.count || waits_for_none ||
            topic_has_placement_constraints(in->cluster, move->topic))
            continue;
        ADD_EXAMPLE(in, &behind, "%s-%d (%zu of %zu in sync)", move->topic, move->partition, in_sync,
                    partition->replicas.count);
        suspect_absent(in, &absent, partition, partition->replicas);
    }
    add_examples(
        in, &behind, "partition",
        arena_printf(in->arena, "already out of sync on %s", brokers_named(in, suspects_distinct(in, &absent))),
        "a move ends only when all replicas that the plan keeps are in sync; `zkadmin check` gives likely causes");
}

void find_constrained_topics(struct inspection *in)
{
    struct names topics = plan_topics(in->arena, in->preflight->plan);
    struct examples constrained = {0};
    VEC_EACH (name, &topics)
        if (topic_has_placement_constraints(in->cluster, *name))
            ADD_EXAMPLE(in, &constrained, "%s", *name);
    add_examples(in, &constrained, "topic", "with confluent.placement.constraints, which this plan may break",
                 "zkadmin does not know their racks and observers: move such topics with Confluent's own tools");
}

static int64_t load_of(struct usage usage, bool of_leaders)
{
    return of_leaders ? usage.leaders : usage.replicas;
}

/* A pile is half as much again as an even share, and more than any broker has now. On a tiny cluster that is a matter
 * of one or two partitions, so there it counts only if a broker gets everything. */
static void find_pile(struct inspection *in, const struct plan_cost *plan_cost, bool of_leaders)
{
    enum { SMALLEST_EXCESS = 5, SMALLEST_TOTAL = 3 };
    int64_t total = 0, most_now = 0, brokers = (int64_t)in->cluster->brokers.count;
    VEC_EACH (broker, &plan_cost->brokers) {
        int64_t now = load_of(broker->before, of_leaders);
        total += load_of(broker->after, of_leaders);
        most_now = now > most_now ? now : most_now;
    }
    int64_t share = (total + brokers - 1) / brokers;
    struct examples piles = {0};
    VEC_EACH (broker, &plan_cost->brokers) {
        int64_t load = load_of(broker->after, of_leaders);
        if (load > most_now && load - load_of(broker->before, of_leaders) > 1 && 2 * load >= 3 * share &&
            (load - share >= SMALLEST_EXCESS || (load == total && total >= SMALLEST_TOTAL)))
            ADD_EXAMPLE(in, &piles, "broker %d (%" PRId64 ")", broker->id, load);
    }
    add_examples(in, &piles, "broker",
                 arena_printf(in->arena, "left with far more %s than the even share of %" PRId64,
                              of_leaders ? "leaders" : "replicas", share),
                 of_leaders ? "the first replica of each partition leads: vary it, as `zkadmin plan` does"
                            : "if you do not want this uneven load, use more brokers, as `zkadmin plan` does");
}

/* The planner's own result is as even as its goal allows. */
void find_piles(struct inspection *in)
{
    const struct plan *plan = in->preflight->plan;
    if (!plan->file || in->cluster->brokers.count == 0)
        return;
    struct plan_cost plan_cost =
        plan_cost_of(in->arena, &(struct plan_cost_input){.cluster = in->cluster, .plan = plan, .run = in->run});
    find_pile(in, &plan_cost, false);
    find_pile(in, &plan_cost, true);
}
