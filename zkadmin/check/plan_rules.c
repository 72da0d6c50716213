#include "base/units.h"
#include "check/racks.h"
#include "check/rules.h"

static const struct partition *partition_of(const struct inspection *in, const struct move *move)
{
    return cluster_partition(in->cluster, move->topic, move->partition);
}

/* Where a partition stood before the open run, which may have left it one replica too many for now. */
static struct broker_list starting_replicas(const struct inspection *in, const struct move *move,
                                            const struct partition *partition)
{
    const struct move_record *record = open_run_record(in->run, move->topic, move->partition);
    return record ? record->original : settled_replicas(in->arena, in->cluster, in->run, move->topic, partition);
}

void find_unknown_topics(struct inspection *in)
{
    struct names topics = plan_topics(in->arena, in->preflight->plan);
    struct examples unknown = {0};
    VEC_EACH (name, &topics)
        if (!cluster_topic(in->cluster, *name))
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

static void add_dead_target(struct inspection *in, broker_id dead, const char *others)
{
    struct examples moves = {0};
    VEC_EACH (move, in->preflight->plan)
        if (brokers_contain(move->target, dead))
            ADD_EXAMPLE(in, &moves, "%s-%d", move->topic, move->partition);
    add_finding(in, moves.count, arena_printf(in->arena, "start broker %d, or plan again without it", dead),
                "broker %d is not registered, and the move would wait for it for ever: %s%s", dead,
                examples_text(in, &moves), others);
}

void find_dead_targets(struct inspection *in)
{
    VEC(broker_id) all = {0};
    VEC_EACH (move, in->preflight->plan)
        VEC_EACH (id, &move->target)
            if (!cluster_broker(in->cluster, *id))
                VEC_PUSH(in->arena, &all, *id);
    struct broker_list dead = brokers_sorted_unique(in->arena, (struct broker_list){all.items, all.count});
    for (size_t i = 0; i < dead.count && i < MOST_EXAMPLES; i++) {
        size_t rest = i + 1 == MOST_EXAMPLES ? dead.count - MOST_EXAMPLES : 0;
        add_dead_target(in, dead.items[i], rest ? arena_printf(in->arena, " (and %zu more like it)", rest) : "");
    }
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
    add_examples(in, &deleting, "topic", "being deleted", "plan again without what is being deleted");
}

void find_leaderless_moves(struct inspection *in)
{
    struct examples leaderless = {0};
    VEC_EACH (move, in->preflight->plan) {
        const struct partition *partition = partition_of(in, move);
        if (partition && partition_leader(in->cluster, partition) == NO_BROKER)
            ADD_EXAMPLE(in, &leaderless, "%s-%d (on %s)", move->topic, move->partition,
                        brokers_text(in->arena, partition->replicas));
    }
    add_examples(in, &leaderless, "partition", "with no leader to copy from",
                 "start a broker that was last in sync, or plan again without these partitions");
}

void find_targets_below_min_isr(struct inspection *in)
{
    struct examples short_of_it = {0};
    VEC_EACH (move, in->preflight->plan) {
        const struct partition *partition = partition_of(in, move);
        size_t factor = move->target.count;
        /* A partition that is below the minimum already may still move. */
        if (!partition || factor == 0 || factor >= starting_replicas(in, move, partition).count)
            continue;
        int32_t minimum = cluster_min_isr(in->cluster, move->topic, in->preflight->min_isr);
        if (factor < (size_t)minimum)
            ADD_EXAMPLE(in, &short_of_it, "%s-%d (%zu of %d)", move->topic, move->partition, factor, minimum);
    }
    add_examples(in, &short_of_it, "partition", "left with fewer replicas than " KEY_MIN_ISR,
                 "producers with acks=all would fail: keep more replicas, or lower " KEY_MIN_ISR " first");
}

void find_copies_in_leader_phase(struct inspection *in)
{
    if (in->preflight->phases != PHASE_LEADERS)
        return;
    struct examples copying = {0};
    VEC_EACH (move, in->preflight->plan) {
        const struct partition *partition = partition_of(in, move);
        if (partition &&
            !brokers_contain_all(brokers_without(in->arena, partition->replicas, partition->adding), move->target))
            ADD_EXAMPLE(in, &copying, "%s-%d", move->topic, move->partition);
    }
    add_examples(in, &copying, "partition", "that --phase leaders would have to copy",
                 "run --phase data first, or leave --phase out");
}

/* Without a capacity the sizes decide nothing here, and the summary of the plan names what they lack. */
static struct comparison disk_use(const struct inspection *in)
{
    const struct preflight *preflight = in->preflight;
    if (!preflight->sizes || preflight->capacity == 0)
        return (struct comparison){0};
    struct comparison_input input = {
        .cluster = in->cluster, .plan = preflight->plan, .run = in->run, .sizes = preflight->sizes};
    return comparison_of(in->arena, &input);
}

void find_overfilled_brokers(struct inspection *in)
{
    struct comparison comparison = disk_use(in);
    struct examples full = {0};
    VEC_EACH (broker, &comparison.brokers)
        if (change_overfills(broker, in->preflight->capacity))
            ADD_EXAMPLE(in, &full, "broker %d (%s)", broker->id, bytes_text(in->arena, broker->peak.bytes));
    add_examples(in, &full, "broker",
                 arena_printf(in->arena, "past the capacity of %s while old and new replicas coexist",
                              bytes_text(in->arena, in->preflight->capacity)),
                 "move less at a time (--max-copies, --topics), or add brokers");
}

void find_unsized_partitions(struct inspection *in)
{
    struct comparison comparison = disk_use(in);
    struct examples unsized = {0};
    VEC_EACH (move, &comparison.unsized)
        ADD_EXAMPLE(in, &unsized, "%s-%d", move->topic, move->partition);
    add_examples(in, &unsized, "partition", "of unknown size, not counted against --capacity",
                 "make the sizes file again with kafka-log-dirs.sh --describe, for all topics");
}

void find_changed_factors(struct inspection *in)
{
    struct examples changed = {0};
    VEC_EACH (move, in->preflight->plan) {
        const struct partition *partition = partition_of(in, move);
        size_t before = partition ? starting_replicas(in, move, partition).count : 0;
        if (before > 0 && move->target.count > 0 && before != move->target.count)
            ADD_EXAMPLE(in, &changed, "%s-%d (%zu to %zu)", move->topic, move->partition, before, move->target.count);
    }
    add_examples(in, &changed, "partition", "whose replication factor changes",
                 "if that is not meant, list as many replicas as there are now");
}

void find_worse_rack_spread(struct inspection *in)
{
    struct racks racks = racks_of(in->arena, in->cluster);
    struct examples worse = {0};
    VEC_EACH (move, in->preflight->plan) {
        size_t crowding = racks_crowding(&racks, move->target);
        const struct partition *partition = crowding ? partition_of(in, move) : NULL;
        if (partition && crowding > racks_crowding(&racks, starting_replicas(in, move, partition)))
            ADD_EXAMPLE(in, &worse, "%s-%d", move->topic, move->partition);
    }
    add_examples(in, &worse, "partition", "spread worse over racks than now",
                 "choose brokers in different racks, as `zkadmin plan` does");
}

void find_moves_out_of_sync(struct inspection *in)
{
    struct examples behind = {0};
    VEC_EACH (move, in->preflight->plan) {
        const struct partition *partition = partition_of(in, move);
        if (!partition || partition_leader(in->cluster, partition) == NO_BROKER ||
            partition_is_moving(in->cluster, move->topic, partition))
            continue;
        size_t in_sync = partition_count_in_sync(in->cluster, partition, partition->replicas);
        if (in_sync < partition->replicas.count)
            ADD_EXAMPLE(in, &behind, "%s-%d (%zu of %zu in sync)", move->topic, move->partition, in_sync,
                        partition->replicas.count);
    }
    add_examples(in, &behind, "partition", "already out of sync",
                 "a move ends only when all of its target is in sync; `zkadmin check` shows who is behind");
}
