/* Drained and demoted brokers, and a roll. */
#include "check/advice.h"
#include "model/activity.h"
#include "model/maintenance.h"
#include "model/transit.h"

/* Those that an open run is still working on are left out, and those that are down have a finding of their own. */
static struct broker_list settled_brokers(const struct inspection *in, enum maintenance_kind kind)
{
    struct broker_list brokers = maintenance_brokers(in->arena, in->cluster->maintenance, kind);
    if (run_is_open(in->run)) {
        const struct run_head *head = &in->run->head;
        if (head->kind != RUN_EXECUTE)
            return (struct broker_list){0};
        brokers = brokers_without(in->arena, brokers, kind == BROKER_DRAINED ? head->goal.emptied : head->goal.demoted);
    }
    return brokers_without(in->arena, brokers,
                           brokers_without(in->arena, brokers, cluster_broker_ids(in->arena, in->cluster)));
}

static const char *advice_to_repeat(const struct inspection *in, const char *option, struct broker_list brokers,
                                    const char *release_words)
{
    const char *ids = brokers_text(in->arena, brokers);
    return arena_printf(in->arena, "%s. If %s back in service, run `%s` instead",
                        run_when_possible(in, suggest_rebalance(in, arena_printf(in->arena, " %s %s", option, ids))),
                        brokers.count == 1 ? "it is" : "they are",
                        suggest_rebalance(in, arena_printf(in->arena, " --release %s%s", ids, release_words)));
}

/* Kafka knows nothing of a drain, and puts new partitions on every registered broker. */
void find_drained_in_use(struct inspection *in)
{
    struct broker_list drained = settled_brokers(in, BROKER_DRAINED);
    if (drained.count == 0)
        return;
    struct examples held = {0};
    struct suspects holders = {0};
    CLUSTER_EACH_PARTITION (topic, partition, in->cluster) {
        size_t before = holders.count;
        VEC_EACH (id, &partition->replicas)
            if (brokers_contain(drained, *id) && !topic->deleting &&
                !partition_is_moving(in->cluster, topic->name, partition))
                VEC_PUSH(in->arena, &holders, *id);
        if (holders.count > before)
            ADD_EXAMPLE(in, &held, "%s-%d", topic->name, partition->id);
    }
    struct broker_list brokers = suspects_distinct(in, &holders);
    add_examples(in, &held, "partition",
                 arena_printf(in->arena, "with a replica on the drained %s", brokers_named(in, brokers)),
                 advice_to_repeat(in, "--drain", brokers, ""));
}

/* A demoted broker has to lead where no other can. */
static bool has_successor(const struct cluster *cluster, const struct partition *partition)
{
    VEC_EACH (id, &partition->replicas)
        if (!maintenance_in_force(cluster->maintenance, *id, BROKER_DEMOTED) &&
            replica_is_in_sync(cluster, partition, *id))
            return true;
    return false;
}

void find_demoted_leaders(struct inspection *in)
{
    const struct cluster *cluster = in->cluster;
    struct broker_list demoted = settled_brokers(in, BROKER_DEMOTED);
    if (demoted.count == 0)
        return;
    struct examples led = {0};
    struct suspects leaders = {0};
    CLUSTER_EACH_PARTITION (topic, partition, cluster) {
        broker_id preferred = brokers_first(partition->replicas), leader = partition_leader(cluster, partition);
        bool stands_in = broker_is_restarting(in, preferred);
        broker_id id = brokers_contain(demoted, preferred) || stands_in ? preferred : leader;
        if (!brokers_contain(demoted, id) || topic->deleting || !has_successor(cluster, partition) ||
            is_in_transit(cluster, in->run, topic->name, partition) ||
            topic_has_placement_constraints(cluster, topic->name))
            continue;
        ADD_EXAMPLE(in, &led, "%s-%d", topic->name, partition->id);
        VEC_PUSH(in->arena, &leaders, id);
    }
    struct broker_list brokers = suspects_distinct(in, &leaders);
    add_examples(
        in, &led, "partition",
        arena_printf(in->arena, "with the demoted %s as leader or preferred leader", brokers_named(in, brokers)),
        advice_to_repeat(in, "--demote", brokers, " --leaders-only"));
}

static bool roll_has_stopped(const struct activity *activity)
{
    return activity && activity->roll.exists &&
           (activity->roll_state == ROLL_INTERRUPTED || activity->roll_state == ROLL_FAILED);
}

void find_interrupted_roll(struct inspection *in)
{
    const struct activity *activity = in->cluster->activity;
    if (!roll_has_stopped(activity))
        return;
    const struct roll *roll = &activity->roll;
    bool would_cancel_moves = run_is_open(in->run) || cluster_moves_in_flight(in->arena, in->cluster).count > 0;
    add_finding(
        in, 1,
        arena_printf(
            in->arena, "to go on, give `zkadmin roll` the same brokers and command again; to give it up, %srun `%s`",
            would_cancel_moves ? "wait until the present reassignment has ended, and " : "", suggest(in, "cancel")),
        "a roll by %s %s at %s, with %s left", roll->started_by,
        activity->roll_state == ROLL_FAILED ? "failed" : "stopped", clock_text(in->arena, roll->updated_ms),
        brokers_named(in, brokers_without(in->arena, roll->brokers, roll->done)));
}

static void add_moves(struct inspection *in, const struct examples *moves, const struct suspects *suspects,
                      const char *what, const char *release_words)
{
    struct broker_list brokers = suspects_distinct(in, suspects);
    add_examples(
        in, moves, "partition", arena_printf(in->arena, "getting %s %s", what, brokers_named(in, brokers)),
        arena_printf(in->arena,
                     "if that is not meant, plan again. If it is, run `%s` afterwards, or check "
                     "will advise undoing it",
                     suggest(in, "rebalance --release %s%s", brokers_text(in->arena, brokers), release_words)));
}

/* A file cannot say that it releases a broker, so this is no refusal. */
void find_moves_against_maintenance(struct inspection *in)
{
    const struct maintenance *maintenance = in->cluster->maintenance;
    if (!maintenance || maintenance->count == 0)
        return;
    struct broker_list demoted = maintenance_brokers(in->arena, maintenance, BROKER_DEMOTED);
    struct examples filling = {0}, promoting = {0};
    struct suspects filled = {0}, promoted = {0};
    VEC_EACH (move, in->preflight->plan) {
        const struct partition *partition = cluster_partition(in->cluster, move->topic, move->partition);
        if (!partition)
            continue;
        size_t before = filled.count;
        VEC_EACH (id, &move->target)
            if (maintenance_in_force(maintenance, *id, BROKER_DRAINED) && !brokers_contain(partition->replicas, *id))
                VEC_PUSH(in->arena, &filled, *id);
        if (filled.count > before)
            ADD_EXAMPLE(in, &filling, "%s-%d", move->topic, move->partition);
        broker_id first = brokers_first(move->target);
        if (brokers_contain(demoted, first) && first != brokers_first(partition->replicas)) {
            ADD_EXAMPLE(in, &promoting, "%s-%d", move->topic, move->partition);
            VEC_PUSH(in->arena, &promoted, first);
        }
    }
    add_moves(in, &filling, &filled, "a replica on the drained", "");
    add_moves(in, &promoting, &promoted, "a leader on the demoted", " --leaders-only");
}

/* A broker that was shut down for good is not worth a line in each check for ever. */
struct names maintenance_notes(const struct inspection *in)
{
    const struct activity *activity = in->cluster->activity;
    struct broker_list registered = cluster_broker_ids(in->arena, in->cluster);
    struct names notes = maintenance_sentences(in->arena, in->cluster->maintenance, &registered);
    if (activity_window_text(in->arena, activity))
        VEC_PUSH(in->arena, &notes, activity_window_text(in->arena, activity));
    if (activity_is_rolling(activity))
        VEC_PUSH(in->arena, &notes, activity_roll_text(in->arena, activity));
    return notes;
}
