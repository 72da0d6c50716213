#include "planner/maintenance.h"

#include "model/maintenance.h"

static bool release_is_sound(const struct goal *goal, struct error *err)
{
    VEC_EACH (id, &goal->release) {
        if (goal_retires(goal, *id) || brokers_contain(goal->demote, *id)) {
            error_set(err, ERR_INPUT, "--release names broker %d, which this plan also drains, replaces or demotes",
                      *id);
            return error_hint(err, "give each broker one role");
        }
    }
    return true;
}

static bool refuse_drained(const struct cluster *cluster, const char *option, broker_id id, struct error *err)
{
    error_set(err, ERR_REFUSED, "%s names broker %d, which %s has drained", option, id,
              maintenance_in_force(cluster->maintenance, id, BROKER_DRAINED)->cause.by);
    return error_hint(err, "add --release %d to use it again, or plan without it", id);
}

/* One that is not registered can be given nothing anyway, and the planner names it if it holds replicas. */
static struct broker_list still_so(struct arena *arena, const struct cluster *cluster, const struct goal *goal,
                                   enum maintenance_kind kind)
{
    struct broker_list remembered = maintenance_brokers(arena, cluster->maintenance, kind);
    VEC(broker_id) ids = {0};
    VEC_EACH (id, &remembered)
        if (!brokers_contain(goal->release, *id) && !goal_retires(goal, *id) && cluster_broker(cluster, *id))
            VEC_PUSH(arena, &ids, *id);
    return (struct broker_list){ids.items, ids.count};
}

bool goal_heed_maintenance(struct arena *arena, const struct cluster *cluster, struct goal *goal, struct error *err)
{
    if (!release_is_sound(goal, err))
        return false;
    struct broker_list drained = still_so(arena, cluster, goal, BROKER_DRAINED);
    VEC_EACH (pair, &goal->replacements)
        if (brokers_contain(drained, pair->new_id))
            return refuse_drained(cluster, "--replace", pair->new_id, err);
    VEC_EACH (id, &goal->brokers)
        if (brokers_contain(drained, *id) && !goal_copies_nothing(goal))
            return refuse_drained(cluster, "--brokers", *id, err);
    goal->still_drained = brokers_without(arena, drained, goal->spare);
    goal->still_demoted = brokers_without(arena, still_so(arena, cluster, goal, BROKER_DEMOTED), goal->demote);
    goal->spare = brokers_union(arena, goal->spare, goal->still_drained);
    goal->demote = brokers_union(arena, goal->demote, goal->still_demoted);
    return true;
}

/* How many replicas of one partition a plan could put on demoted brokers, as far as that can be all that it has. */
static size_t most_on_demoted(const struct cluster *cluster, const struct goal *goal)
{
    const struct broker *first = cluster_broker(cluster, brokers_first(goal->demote));
    bool in_one_rack = first && first->rack && !goal->ignore_racks;
    VEC_EACH (id, &goal->demote)
        in_one_rack =
            in_one_rack && cluster_broker(cluster, *id) && text_equal(cluster_broker(cluster, *id)->rack, first->rack);
    return in_one_rack ? 1 : goal->demote.count;
}

static bool may_end_on_demoted(const struct cluster *cluster, const struct goal *goal, size_t *largest_factor)
{
    size_t most = most_on_demoted(cluster, goal);
    bool may = false;
    VEC_EACH (topic, &cluster->topics) {
        if (!goal_covers(goal, topic))
            continue;
        VEC_EACH (partition, &topic->partitions) {
            size_t factor = goal->replication_factor > 0 ? (size_t)goal->replication_factor : partition->replicas.count;
            may |= factor <= most && (!goal_keeps_replicas(goal) ||
                                      brokers_count_missing(partition->replicas, goal->drain) < goal->drain.count);
            *largest_factor = factor > *largest_factor ? factor : *largest_factor;
        }
    }
    return may;
}

/* They stay open if the others are too few for some partition. */
struct broker_list demoted_to_close(struct arena *arena, const struct cluster *cluster, const struct goal *goal)
{
    size_t largest_factor = 0, others = 0;
    if (goal->demote.count == 0 || goal_copies_nothing(goal) || !may_end_on_demoted(cluster, goal, &largest_factor))
        return (struct broker_list){0};
    struct broker_list closed = goal->demote;
    VEC_EACH (pair, &goal->replacements)
        closed = brokers_without(arena, closed, (struct broker_list){&pair->new_id, 1});
    VEC_EACH (broker, &cluster->brokers)
        others += !brokers_contain(closed, broker->id) && !brokers_contain(goal->spare, broker->id) &&
                  !goal_retires(goal, broker->id) &&
                  (goal->brokers.count == 0 || brokers_contain(goal->brokers, broker->id));
    return others >= largest_factor ? closed : (struct broker_list){0};
}
