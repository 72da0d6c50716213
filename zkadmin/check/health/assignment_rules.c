#include "base/units.h"
#include "check/advice.h"
#include "check/health/health.h"
#include "model/activity.h"
#include "model/maintenance.h"
#include "progress/batch_status.h"
#include "safety/min_isr.h"

enum { MOST_MOVES_IN_COMMAND = 20 };

/* The replicas on brokers that are not registered. */
struct stranded {
    struct suspects brokers;
    size_t leaderless, movable; /* partitions */
    size_t largest_factor;
    bool only_targets; /* all are new replicas of moves in flight */
};

static struct stranded stranded_in(struct inspection *in, bool deleting)
{
    const struct cluster *cluster = in->cluster;
    struct stranded stranded = {.only_targets = true};
    CLUSTER_EACH_PARTITION (topic, partition, cluster) {
        if (topic->deleting != deleting || cluster_first_dead(cluster, partition->replicas) == NO_BROKER)
            continue;
        size_t before = stranded.brokers.count;
        VEC_EACH (id, &partition->replicas)
            if (!cluster_broker(cluster, *id) && !broker_is_restarting(in, *id))
                VEC_PUSH(in->arena, &stranded.brokers, *id);
        if (stranded.brokers.count == before)
            continue;
        struct broker_list settled = settled_replicas(in->arena, cluster, in->run, topic->name, partition);
        bool leaderless = partition_leader(cluster, partition) == NO_BROKER;
        stranded.only_targets &= cluster_first_dead(cluster, settled) == NO_BROKER;
        stranded.leaderless += leaderless;
        stranded.movable += !leaderless && !topic_has_placement_constraints(cluster, topic->name);
        if (settled.count > stranded.largest_factor)
            stranded.largest_factor = settled.count;
    }
    return stranded;
}

/* " --release 4", if there are too few brokers without those that are drained; else "". */
static const char *release_needed(const struct inspection *in, size_t factor)
{
    struct broker_list registered = cluster_broker_ids(in->arena, in->cluster),
                       in_service =
                           brokers_without(in->arena, registered,
                                           maintenance_brokers(in->arena, in->cluster->maintenance, BROKER_DRAINED)),
                       drained = brokers_without(in->arena, registered, in_service);
    if (factor <= in_service.count)
        return "";
    drained.count = factor - in_service.count < drained.count ? factor - in_service.count : drained.count;
    return arena_printf(in->arena, " --release %s", brokers_text(in->arena, drained));
}

static const char *advice_if_gone(struct inspection *in, const struct stranded *stranded, struct broker_list missing)
{
    VEC_EACH (id, &missing)
        if (activity_restart(in->cluster->activity, *id))
            return arena_printf(in->arena, "stop the roll with `%s`, and check again", suggest(in, "cancel"));
    if (stranded->only_targets)
        return arena_printf(in->arena, "take the move back with `%s`", suggest(in, "cancel"));
    const char *step;
    if (stranded->movable == 0 || stranded->largest_factor > in->cluster->brokers.count)
        step = arena_printf(in->arena, "start a new broker with the same broker.id%s",
                            stranded->leaderless ? "; partitions that still have no leader lose their messages" : "");
    else
        step = arena_printf(
            in->arena, "%s%s",
            run_when_possible(
                in, suggest_rebalance(in, arena_printf(in->arena, " --drain %s%s", brokers_text(in->arena, missing),
                                                       release_needed(in, stranded->largest_factor)))),
            stranded->leaderless ? ", which cannot repair partitions that still have no leader" : "");
    return once_empty_is_safe(in, missing, step);
}

static void add_missing_brokers(struct inspection *in, struct broker_list missing, const char *held,
                                const char *if_gone)
{
    const char *named = brokers_named(in, missing);
    VEC_EACH (id, &missing) {
        const struct restart *restart = activity_restart(in->cluster->activity, *id);
        if (restart)
            held = arena_printf(in->arena, "%s; a roll began to restart broker %d %s ago", held, *id,
                                duration_text(in->arena, in->cluster->seen_at_ms - restart->since_ms));
    }
    add_finding(in, missing.count,
                arena_printf(in->arena, "start %s%s. If %s gone for good, %s", named, only_with_data(in, missing),
                             missing.count == 1 ? "it is" : "they are", if_gone),
                "%s %s not registered, with %s%s", named, missing.count == 1 ? "is" : "are", held,
                in->checkup->kraft ? "; a migration waits for every broker that has one" : "");
}

/* A drain leaves alone what is being deleted, and the deletion waits for an answer from that very broker id. */
void find_missing_brokers(struct inspection *in)
{
    struct stranded in_use = stranded_in(in, false), deleting = stranded_in(in, true);
    struct broker_list missing = suspects_distinct(in, &in_use.brokers);
    if (missing.count > 0)
        add_missing_brokers(
            in, missing,
            arena_printf(in->arena, "%zu replica%s", in_use.brokers.count, text_plural(in_use.brokers.count)),
            advice_if_gone(in, &in_use, missing));
    struct broker_list awaited = brokers_without(in->arena, suspects_distinct(in, &deleting.brokers), missing);
    if (awaited.count > 0 && !in->checkup->kraft) /* a migration leaves such topics behind */
        add_missing_brokers(
            in, awaited, "replicas only of topics that are being deleted",
            once_empty_is_safe(
                in, awaited, "start an empty broker with the same broker.id, and stop it when the deletion has ended"));
}

void find_repeated_replicas(struct inspection *in)
{
    struct examples repeated = {0};
    struct new_factors factors = {0};
    VEC_EACH (topic, &in->cluster->topics) {
        size_t factor = 0;
        VEC_EACH (partition, &topic->partitions) {
            if (topic->deleting || brokers_repeated(partition->replicas) == NO_BROKER)
                continue;
            ADD_EXAMPLE(in, &repeated, "%s-%d [%s]", topic->name, partition->id,
                        brokers_text(in->arena, partition->replicas));
            factor = partition->replicas.count > factor ? partition->replicas.count : factor;
        }
        size_t brokers = in->cluster->brokers.count;
        if (factor > 0)
            new_factors_add(in, &factors, topic->name, factor < brokers ? factor : brokers);
    }
    add_examples(
        in, &repeated, "partition", "with the same broker listed twice, and so with fewer copies than it seems",
        arena_printf(in->arena,
                     "do not reassign it like this: from Kafka 2.4 that deletes the copy on that broker. First "
                     "list each broker only once in the topic's znode, with the set command of "
                     "zookeeper-shell.sh. Then replace the controller with `%s`. To add replicas after that, %s",
                     suggest(in, "elect --controller"), run_when_possible(in, suggest_factors(in, &factors))));
}

/* The controller takes only a replica out of the ISR, so the stranger has to become one. As it is in sync already, the
 * controller in office does not start to track it, and could not remove it. */
void find_strangers_in_sync(struct inspection *in)
{
    struct examples strange = {0};
    struct plan adoption = {0};
    CLUSTER_EACH_PARTITION (topic, partition, in->cluster) {
        if (topic->deleting || !partition->state || brokers_contain_all(partition->replicas, partition->state->isr) ||
            may_be_changing(in, topic->name, partition))
            continue;
        struct broker_list strangers = brokers_without(in->arena, partition->state->isr, partition->replicas);
        ADD_EXAMPLE(in, &strange, "%s-%d (%s)", topic->name, partition->id, brokers_named(in, strangers));
        struct broker_list target = brokers_union(in->arena, partition->replicas, strangers);
        if (adoption.count < MOST_MOVES_IN_COMMAND)
            VEC_PUSH(in->arena, &adoption, (struct move){topic->name, partition->id, .target = target});
    }
    add_examples(
        in, &strange, "partition", "with an ISR member that is not a replica",
        arena_printf(
            in->arena,
            "to make that broker a replica, %s%s. It counts as in sync before it has the messages, so wait "
            "until its log is as large as the leader's. Then replace the controller with `%s`, and only after that "
            "move the partition back to its old replicas",
            run_when_possible(in, suggest_plan(in, &adoption)),
            strange.count > adoption.count ? ", and check again for the rest" : "", suggest(in, "elect --controller")));
}

/* The factor of most partitions, or of two such the higher; but none that may be below the minimum ISR, which would be
 * refused. */
static size_t usual_factor(struct inspection *in, const struct topic *topic, size_t most)
{
    size_t *partitions = ARENA_NEW(in->arena, size_t, most + 1), usual = most;
    VEC_EACH (partition, &topic->partitions)
        if (partition->replicas.count <= most)
            partitions[partition->replicas.count]++;
    int32_t minimum =
        min_isr_of(in->cluster, in->checkup->guards, topic->name, topic->partitions.items->replicas, most).most;
    for (size_t factor = most; factor > 0 && factor >= (size_t)minimum; factor--)
        usual = partitions[factor] > partitions[usual] ? factor : usual;
    return usual;
}

/* The factor that the run wanted for the topic, if the run is why its factors are mixed; else 0. */
static size_t factor_wanted_by(const struct inspection *in, const struct run *run, const struct topic *topic)
{
    const struct plan *plan = &run->body->plan;
    size_t before = 0, wanted = 0;
    VEC_EACH (partition, &topic->partitions) {
        const struct move *move = plan_find(plan, topic->name, partition->id);
        size_t had = partition->replicas.count;
        if (move && run_partition(run, in->cluster, (size_t)(move - plan->items))) {
            size_t original = run->body->records[move - plan->items].original.count;
            if (had != original && brokers_contain_all(partition->replicas, move->target)) {
                had = original;
                wanted = move->target.count;
            }
        }
        if (before > 0 && had != before)
            return 0;
        before = had;
    }
    return wanted;
}

static bool has_mixed_factors(const struct cluster *cluster, const struct run *run, const struct topic *topic)
{
    struct factors factors = topic_factors(cluster, run, topic);
    return factors.least < factors.most && !topic->deleting && !topic_has_placement_constraints(cluster, topic->name);
}

bool checkup_has_mixed_factors(const struct checkup *checkup)
{
    VEC_EACH (topic, &checkup->cluster->topics)
        if (has_mixed_factors(checkup->cluster, checkup->run, topic))
            return true;
    return false;
}

/* Between its phases a run gives partitions an extra replica, so after a cancel the usual factor can be the wrong one.
 */
void find_mixed_factors(struct inspection *in)
{
    struct examples mixed = {0};
    struct new_factors right = {0};
    const struct run *cause = NULL;
    VEC_EACH (topic, &in->cluster->topics) {
        if (!has_mixed_factors(in->cluster, in->run, topic))
            continue;
        struct factors factors = topic_factors(in->cluster, in->run, topic);
        ADD_EXAMPLE(in, &mixed, "%s (%zu to %zu)", topic->name, factors.least, factors.most);
        size_t wanted = 0;
        VEC_EACH (run, &in->checkup->cut_short) {
            if (!(wanted = factor_wanted_by(in, run, topic)))
                continue;
            cause = cause && cause < run ? cause : run;
            break;
        }
        new_factors_add(in, &right, topic->name, wanted ? wanted : usual_factor(in, topic, factors.most));
    }
    const char *advice = run_when_possible(in, suggest_factors(in, &right));
    if (cause)
        advice = arena_printf(in->arena,
                              "run %s %s half-way: finish it by executing its plan again, or undo it with `%s`. To "
                              "set only the factor right, %s",
                              cause->head.id, cause->head.state == RUN_FAILED ? "failed" : "was cancelled",
                              suggest(in, "rollback --run %s", text_shell_word(in->arena, cause->head.id)), advice);
    add_examples(in, &mixed, "topic", "with mixed replication factors", advice);
}
