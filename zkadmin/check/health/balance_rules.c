#include "check/advice.h"
#include "check/racks.h"
#include "model/maintenance.h"

#include <inttypes.h>

void find_missing_racks(struct inspection *in)
{
    struct examples bare = {0};
    VEC_EACH (broker, &in->cluster->brokers)
        if (!broker->rack && !cluster_unreadable(in->cluster, PATH_BROKERS "/%d", broker->id))
            ADD_EXAMPLE(in, &bare, "%d", broker->id);
    if (racks_of(in->arena, in->cluster).racked > 0)
        add_examples(
            in, &bare, "broker", "with no rack, while others have one",
            "set broker.rack in server.properties there, and restart those brokers, which zkadmin roll does safely");
}

void find_rack_violations(struct inspection *in)
{
    struct racks racks = racks_of(in->arena, in->cluster);
    struct examples crowded = {0};
    CLUSTER_EACH_PARTITION (topic, partition, in->cluster)
        if (racks_crowding(&racks, partition->replicas) > 0 && !topic->deleting &&
            !is_in_transit(in->cluster, in->run, topic->name, partition) &&
            brokers_repeated(partition->replicas) == NO_BROKER &&
            !topic_has_placement_constraints(in->cluster, topic->name))
            ADD_EXAMPLE(in, &crowded, "%s-%d", topic->name, partition->id);
    add_examples(in, &crowded, "partition", "with more replicas in one rack than necessary",
                 run_when_possible(in, suggest_rebalance(in, "")));
}

/* Each broker is held to what the planner would leave on it, since uneven racks force uneven brokers. The tolerance is
 * rounded up, so that one replica more or less is no skew on a small cluster. */
static void find_skew(struct inspection *in, bool of_leaders, int32_t percent)
{
    const struct plan *balancing_plan = in->checkup->balancing_plan;
    if (!balancing_plan || balancing_plan->count == 0)
        return;
    if (in->checkup->load) {
        find_count_skew_by_load(in, of_leaders ? MEASURE_LEADERS : MEASURE_REPLICAS, percent);
        return;
    }
    struct plan_cost even =
        plan_cost_of(in->arena, &(struct plan_cost_input){.cluster = in->cluster, .plan = balancing_plan});
    struct examples skewed = {0};
    VEC_EACH (broker, &even.brokers) {
        int64_t has = of_leaders ? broker->before.leaders : broker->before.replicas;
        int64_t share = of_leaders ? broker->after.leaders : broker->after.replicas;
        int64_t tolerance = ((share ? share : 1) * percent + 99) / 100;
        if (imaxabs(has - share) > tolerance && !brokers_contain(in->checkup->spare, broker->id))
            ADD_EXAMPLE(in, &skewed, "%d (%" PRId64 ", not %" PRId64 ")", broker->id, has, share);
    }
    add_examples(in, &skewed, "broker",
                 arena_printf(in->arena, "more than %d%% away from an even share of %s", percent,
                              of_leaders ? "preferred leaders" : "replicas"),
                 run_when_possible(in, suggest_rebalance(in, even.copies == 0 ? " --leaders-only" : "")));
}

void find_replica_skew(struct inspection *in)
{
    find_skew(in, false, in->checkup->thresholds.replica_skew);
}

void find_leader_skew(struct inspection *in)
{
    find_skew(in, true, in->checkup->thresholds.leader_skew);
}

/* A preferred leader that is down or behind cannot be elected, and has a finding of its own; so has one that is
 * demoted. A roll elects the broker that it restarts. */
static bool awaits_election(struct inspection *in, const char *topic, const struct partition *partition)
{
    broker_id leader = partition_leader(in->cluster, partition), preferred = brokers_first(partition->replicas);
    return leader != NO_BROKER && leader != preferred && replica_is_in_sync(in->cluster, partition, preferred) &&
           !broker_is_restarting(in, preferred) &&
           !maintenance_in_force(in->cluster->maintenance, preferred, BROKER_DEMOTED) &&
           !is_in_transit(in->cluster, in->run, topic, partition) &&
           !topic_has_placement_constraints(in->cluster, topic);
}

/* Judged for each broker, as Kafka's own balancing is: in a large cluster one idle broker is a tiny share of all. */
void find_non_preferred_leaders(struct inspection *in)
{
    const struct cluster *cluster = in->cluster;
    struct tally {
        int64_t preferring, waiting;
    } *tallies = ARENA_NEW(in->arena, struct tally, cluster->brokers.count);
    CLUSTER_EACH_PARTITION (topic, partition, cluster) {
        const struct broker *preferred = cluster_broker(cluster, brokers_first(partition->replicas));
        if (!preferred || topic->deleting)
            continue;
        tallies[preferred - cluster->brokers.items].preferring++;
        tallies[preferred - cluster->brokers.items].waiting += awaits_election(in, topic->name, partition);
    }
    struct examples idle = {0};
    for (size_t i = 0; i < cluster->brokers.count; i++)
        if (tallies[i].waiting * 100 > tallies[i].preferring * in->checkup->thresholds.non_preferred)
            ADD_EXAMPLE(in, &idle, "%d (%" PRId64 " of %" PRId64 ")", cluster->brokers.items[i].id, tallies[i].waiting,
                        tallies[i].preferring);
    add_examples(in, &idle, "broker", "not leading partitions that prefer it",
                 arena_printf(in->arena, "run `%s`", suggest(in, "elect")));
}
