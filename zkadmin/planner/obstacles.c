#include "planner/obstacles.h"

#include "logs/offline.h"
#include "model/choice.h"
#include "model/paths.h"
#include "planner/off_disks.h"
#include "safety/replica_change.h"

enum { MOST_NAMED_BROKERS = 100 }; /* in a message: a damaged znode can name any number */

static bool is_merely_down(const struct problem *p, broker_id id)
{
    return p->goal->brokers.count == 0 && !p->goal->repair && !cluster_broker(p->cluster, id) &&
           !goal_retires(p->goal, id);
}

size_t factor_after_plan(const struct problem *p, const struct partition_info *info)
{
    return p->goal->replication_factor > 0 ? (size_t)p->goal->replication_factor : info->replicas.count;
}

bool replica_is_lost(const struct problem *p, const struct partition_info *info, broker_id id)
{
    return p->targets.with_failed_disk.count > 0 && brokers_contain(info->partition->replicas, id) &&
           replica_is_on_failed_disk(p->cluster, p->goal->view, info->topic->name, info->partition, id);
}

/* The new replicas of a move in flight are taken as having arrived. */
bool replica_lags(const struct problem *p, const struct partition_info *info, broker_id id)
{
    const struct partition_state *state = info->partition->state;
    return brokers_contain(info->replicas, id) && (!cluster_broker(p->cluster, id) || replica_is_lost(p, info, id) ||
                                                   (state && !info->is_moving && !brokers_contain(state->isr, id)));
}

bool replicas_are_in_sync(const struct problem *p, const struct partition_info *info)
{
    VEC_EACH (id, &info->replicas)
        if (replica_lags(p, info, *id))
            return false;
    return true;
}

bool has_demoted_leader(const struct problem *p, const struct partition_info *info)
{
    return brokers_contain(p->goal->demote, partition_known_leader(p->cluster, info->partition));
}

bool reorder_would_wait(const struct problem *p, const struct partition_info *info)
{
    return !info->in_sync && !topic_reorders_at_once(p->cluster, info->topic);
}

bool partition_misses_goal(const struct problem *p, const struct partition_info *info)
{
    const struct goal *goal = p->goal;
    VEC_EACH (id, &info->replicas)
        if (goal_retires(goal, *id) || goal_evicts(goal, info->topic->name, info->partition->id, *id) ||
            (goal->repair && (!cluster_broker(p->cluster, *id) || replica_is_lost(p, info, *id))))
            return true;
    return factor_after_plan(p, info) != info->replicas.count ||
           (goal_confines_replicas(goal) && !brokers_contain_all(goal->brokers, info->replicas)) ||
           brokers_contain(goal->demote, brokers_first(info->replicas)) || has_demoted_leader(p, info);
}

static bool is_unreadable(const struct problem *p, const struct partition_info *info)
{
    const char *topic = info->topic->name;
    return p->cluster->unreadable.count > 0 &&
           (cluster_unreadable(p->cluster, STATE_PATH, topic, info->partition->id) ||
            cluster_unreadable(p->cluster, PATH_TOPIC_CONFIGS "/%s", topic));
}

static bool has_no_leader(const struct problem *p, const struct partition *partition)
{
    if (partition->state)
        return partition_leader(p->cluster, partition) == NO_BROKER;
    VEC_EACH (id, &partition->replicas)
        if (cluster_broker(p->cluster, *id))
            return false;
    return true;
}

/* A broker that is down may be back in a minute, so its replica goes only if the goal drops one anyway. */
static bool keeps_dead_replica(const struct problem *p, const struct partition_info *info)
{
    size_t down = 0, usable = 0;
    VEC_EACH (id, &info->replicas) {
        down += is_merely_down(p, *id);
        usable += targets_find(&p->targets, *id) != NOWHERE;
    }
    return down > 0 && usable < factor_after_plan(p, info);
}

/* A lost replica never comes back in sync, so a move that keeps it would never end. */
static bool keeps_lost_replica(const struct problem *p, const struct partition_info *info)
{
    size_t lost = 0, usable = 0;
    VEC_EACH (id, &info->replicas) {
        if (targets_find(&p->targets, *id) == NOWHERE ||
            goal_evicts(p->goal, info->topic->name, info->partition->id, *id))
            continue;
        lost += replica_is_lost(p, info, *id);
        usable += !replica_is_lost(p, info, *id);
    }
    return lost > 0 && usable < factor_after_plan(p, info) && !p->goal->repair;
}

/* The open brokers, and the closed ones where it has a sound replica. */
static struct broker_list possible_holders(const struct problem *p, const struct partition_info *info)
{
    struct broker_list holders = p->targets.open;
    VEC_EACH (id, &info->replicas) {
        broker_index broker = targets_find(&p->targets, *id);
        if (broker != NOWHERE && broker_is_closed(&p->layout, broker) && !replica_is_lost(p, info, *id) &&
            !goal_evicts(p->goal, info->topic->name, info->partition->id, *id))
            holders = brokers_union(p->arena, holders, (struct broker_list){id, 1});
    }
    return holders;
}

static int32_t known_min_isr(const struct problem *p, const struct partition_info *info)
{
    return cluster_min_isr_on(p->cluster, info->topic->name, info->replicas, p->goal->guards.min_isr);
}

/* A minimum that nobody told leaves nothing out: the preflight asks for it. Neighbours in a topic share the answer,
 * since looking up configs for each partition would double the time of a plan. */
static bool copy_stops_writes(const struct problem *p, const struct partition_info *info)
{
    const struct partition_info *last = p->layout.row_count ? &p->partitions[p->layout.row_count - 1] : NULL;
    if (last && last->topic == info->topic && last->obstacle == OBSTACLE_NONE && last->in_sync &&
        last->replicas.count == info->replicas.count)
        return false;
    struct replica_change change = {.topic = info->topic->name, info->partition};
    struct verdict verdict = judge_any_copy(p->arena, p->cluster, &p->goal->guards, &change);
    return !verdict_permits(verdict, &p->goal->guards, change.topic) && verdict.missing != FACT_MIN_ISR;
}

enum obstacle find_obstacle(const struct problem *p, const struct partition_info *info)
{
    size_t factor = factor_after_plan(p, info);
    if (!partition_is_chosen(p->goal->only_partitions, info->topic->name, info->partition->id))
        return OBSTACLE_NOT_CHOSEN;
    if (!brokers_are_legal_replicas(info->replicas))
        return OBSTACLE_ILLEGAL_REPLICAS;
    if (is_unreadable(p, info))
        return OBSTACLE_UNREADABLE;
    if (has_no_leader(p, info->partition))
        return OBSTACLE_NO_LEADER;
    if (goal_copies_nothing(p->goal))
        return OBSTACLE_NONE;
    if (!info->in_sync && keeps_dead_replica(p, info))
        return OBSTACLE_BROKER_DOWN;
    if (!info->in_sync && keeps_lost_replica(p, info))
        return OBSTACLE_DISK_FAILED;
    if (factor > p->targets.open.count && factor > possible_holders(p, info).count)
        return OBSTACLE_TOO_FEW_BROKERS;
    bool too_few = factor < info->replicas.count && (int64_t)factor < known_min_isr(p, info) &&
                   !guards_allow_downtime(&p->goal->guards, info->topic->name);
    return too_few ? OBSTACLE_MIN_ISR : copy_stops_writes(p, info) ? OBSTACLE_COPY_STOPS_WRITES : OBSTACLE_NONE;
}

enum obstacle demotion_obstacle(const struct problem *p, const struct partition_info *info)
{
    VEC_EACH (id, &info->replicas)
        if (!brokers_contain(p->goal->demote, *id) && targets_find(&p->targets, *id) != NOWHERE &&
            !replica_lags(p, info, *id))
            return OBSTACLE_REORDER_WAITS;
    return OBSTACLE_NO_SUCCESSOR;
}

static bool no_broker_is_down(const struct problem *p, struct error *err)
{
    struct broker_list down = {0};
    size_t held = 0;
    for (const struct partition_info *info = p->partitions; info < p->partitions + p->layout.row_count; info++) {
        VEC_EACH (id, &info->replicas) {
            if (info->in_sync || info->obstacle == OBSTACLE_NOT_CHOSEN || !is_merely_down(p, *id))
                continue;
            held++;
            if (down.count < MOST_NAMED_BROKERS && !brokers_contain(down, *id))
                down = brokers_union(p->arena, down, (struct broker_list){id, 1});
        }
    }
    if (held == 0)
        return true;
    down = brokers_sorted_unique(p->arena, down);
    const char *ids = brokers_text(p->arena, down);
    error_fill(err, ERR_REFUSED, "broker%s %s %s down, with %zu replica%s of these topics", text_plural(down.count),
               ids, down.count == 1 ? "is" : "are", held, text_plural(held));
    return error_hint(err,
                      "start %s again, but not on an empty disk; or, if %s will not come back, plan with --drain %s or "
                      "--replace %d:NEW",
                      down.count == 1 ? "it" : "them", down.count == 1 ? "it" : "they", ids, brokers_first(down));
}

static bool refuse_factor(const struct problem *p, const struct partition_info *info, struct error *err)
{
    size_t factor = factor_after_plan(p, info);
    if (info->obstacle == OBSTACLE_MIN_ISR) {
        error_fill(err, ERR_REFUSED,
                   "%s: --rf %zu is below its min.insync.replicas of %d, so writes with acks=all would fail",
                   info->topic->name, factor, known_min_isr(p, info));
        return error_hint(err, "lower min.insync.replicas first, or choose a higher --rf");
    }
    struct broker_list holders = brokers_sorted_unique(p->arena, possible_holders(p, info));
    error_fill(err, ERR_REFUSED, "%s-%d: replication factor %zu needs %zu brokers, and there %s only %zu (%s)",
               info->topic->name, info->partition->id, factor, factor, holders.count == 1 ? "is" : "are", holders.count,
               brokers_text(p->arena, holders));
    if (p->goal->still_drained.count > 0)
        return error_hint(err, "a drained broker gets no new replica; add --release %s, or add brokers",
                          brokers_text(p->arena, p->goal->still_drained));
    if (p->goal->drain_dirs.count > 0)
        return error_hint(err, "its broker has no other disk that can take it; free space there, add brokers, or lower "
                               "the replication factor with --topics and --rf");
    if (p->targets.with_failed_disk.count > 0 || p->goal->spare.count > 0)
        return error_hint(err, "a spare broker, or one with a failed disk, gets no new replica; add brokers, or lower "
                               "the replication factor with --topics and --rf");
    return error_hint(err, "add brokers, or lower the replication factor with --topics and --rf");
}

/* A balance that leaves out a broker which is merely down would have to be undone when it is back. */
bool obstacles_allow_a_plan(const struct problem *p, struct error *err)
{
    const struct goal *goal = p->goal;
    bool only_balances = goal->drain.count + goal->drain_dirs.count + goal->replacements.count == 0 &&
                         !goal_demotes(goal) && goal->replication_factor == 0;
    if (only_balances && !no_broker_is_down(p, err))
        return false;
    const struct partition_info *first = NULL;
    for (const struct partition_info *info = p->partitions; info < p->partitions + p->layout.row_count; info++) {
        if (info->obstacle == OBSTACLE_NOT_CHOSEN)
            continue;
        if (!partition_misses_goal(p, info) ||
            (info->obstacle != OBSTACLE_TOO_FEW_BROKERS && info->obstacle != OBSTACLE_MIN_ISR))
            return true;
        first = first ? first : info;
    }
    return !first || refuse_factor(p, first, err);
}
