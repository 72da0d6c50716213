#include "ops/plan/warnings.h"

#include "check/racks.h"
#include "logs/offline.h"
#include "model/choice.h"
#include "model/disks.h"
#include "planner/off_disks.h"
#include "report/fields.h"

/* Those outside --brokers that hold replicas, and will hold none. */
static struct broker_list brokers_emptied_by_omission(struct arena *arena, const struct planning *planning)
{
    const struct goal *goal = planning->goal;
    struct broker_list holders = {0}, keepers = {0};
    CLUSTER_EACH_PARTITION (topic, partition, planning->cluster) {
        VEC_EACH (id, &partition->replicas) {
            if (topic->deleting || brokers_contain(goal->brokers, *id) || goal_retires(goal, *id))
                continue;
            const struct move *move = plan_find(&planning->planned->plan, topic->name, partition->id);
            struct broker_list *list = move && !brokers_contain(move->target, *id) ? &holders : &keepers;
            if (!brokers_contain(*list, *id))
                *list = brokers_union(arena, *list, (struct broker_list){id, 1});
        }
    }
    return brokers_sorted_unique(arena, brokers_without(arena, holders, keepers));
}

/* With --disks, the list is easily meant as the brokers whose disks are to be evened. */
static void tell_of_emptied_brokers(struct task *task, const struct planning *planning)
{
    const struct goal *goal = planning->goal;
    struct broker_list emptied =
        goal_confines_replicas(goal) ? brokers_emptied_by_omission(task->arena, planning) : (struct broker_list){0};
    if (emptied.count == 0)
        return;
    const char *listed = brokers_text(task->arena, goal->brokers);
    task_warn(task, "this plan empties broker%s %s, which --brokers leaves out%s", text_plural(emptied.count),
              brokers_text(task->arena, emptied),
              goal->disks ? arena_printf(task->arena, "; to even only the disks of %s, give --disks-of %s instead",
                                         listed, listed)
                          : "");
}

static void tell_of_shared_file_systems(struct task *task, const struct goal *goal)
{
    struct broker_list only = goal->disks_of;
    for (size_t i = 0; goal_stays_within_brokers(goal) && i < goal->drain_dirs.count; i++)
        only = brokers_union(task->arena, only, (struct broker_list){&goal->drain_dirs.items[i].broker, 1});
    const char *assumed = shared_file_systems_text(task->arena, goal->view, only);
    if (assumed && (goal_concerns_disks(goal) || goal->balance == BALANCE_LOAD))
        task_say(task, "%s", assumed);
}

/* A run that failed or was cancelled can leave partitions with one replica too many. */
static void warn_of_mixed_factors(struct task *task, const struct cluster *cluster, const struct goal *goal)
{
    if (goal->replication_factor > 0)
        return;
    struct names mixed = {0};
    VEC_EACH (topic, &cluster->topics) {
        struct factors factors = topic_factors(cluster, NULL, topic);
        if (factors.least < factors.most && goal_covers(goal, topic))
            VEC_PUSH(task->arena, &mixed,
                     arena_printf(task->arena, "%s (%zu to %zu)", topic->name, factors.least, factors.most));
    }
    if (mixed.count > 0)
        task_warn(
            task,
            "this plan keeps the mixed replication factors of %s; if a run left them, fix that with `zkadmin resume`, "
            "`zkadmin rollback --run ID`, or a plan with --topics and --rf N",
            names_text(task->arena, &mixed, 5));
}

/* No error, since planning again after a dead broker was emptied must give an empty plan. */
static void warn_of_unknown_brokers(struct task *task, const struct cluster *cluster, const struct goal *goal)
{
    struct broker_list retired = goal->drain;
    VEC_EACH (pair, &goal->replacements)
        retired = brokers_union(task->arena, retired, (struct broker_list){&pair->old_id, 1});
    VEC(broker_id) unknown = {0};
    VEC_EACH (id, &retired)
        if (!cluster_knows_broker(cluster, *id))
            VEC_PUSH(task->arena, &unknown, *id);
    if (unknown.count > 0)
        task_warn(task, "nothing moves off broker%s %s: not registered, and with no replica; is that the right id?",
                  text_plural(unknown.count),
                  brokers_text(task->arena, (struct broker_list){unknown.items, unknown.count}));
}

static bool keeps_retired_broker(const struct goal *goal, const struct topic *topic)
{
    bool covered = goal_covers(goal, topic);
    if (covered && !topic_is_partly_chosen(goal->only_partitions, topic->name))
        return false;
    VEC_EACH (partition, &topic->partitions)
        VEC_EACH (id, &partition->replicas)
            if (goal_retires(goal, *id) &&
                !(covered && partition_is_chosen(goal->only_partitions, topic->name, partition->id)))
                return true;
    return false;
}

/* Switching the broker off is the next thing that its operator does. */
static void warn_of_replicas_left(struct task *task, const struct cluster *cluster, const struct goal *goal)
{
    struct names left = {0};
    VEC_EACH (topic, &cluster->topics)
        if (keeps_retired_broker(goal, topic))
            VEC_PUSH(task->arena, &left, topic->name);
    if (left.count > 0)
        task_warn(task, "a drained or replaced broker keeps replicas of %s outside this plan: %s",
                  counted(task->arena, (int64_t)left.count, "topic"), names_text(task->arena, &left, 5));
}

static void warn_of_filled_spares(struct task *task, const struct cluster *cluster, const struct goal *goal)
{
    struct broker_list spare = brokers_without(task->arena, goal->spare, goal->drain), filled = {0};
    if (spare.count == 0)
        return;
    CLUSTER_EACH_PARTITION (topic, partition, cluster)
        VEC_EACH (id, &partition->replicas)
            if (brokers_contain(spare, *id) && !brokers_contain(filled, *id) && !goal_retires(goal, *id))
                filled = brokers_union(task->arena, filled, (struct broker_list){id, 1});
    const char *ids = brokers_text(task->arena, brokers_sorted_unique(task->arena, filled));
    if (filled.count > 0)
        task_warn(task, "%s broker%s %s %s not empty; --drain %s moves the replicas away",
                  goal->still_drained.count ? "drained or spare" : "spare", text_plural(filled.count), ids,
                  filled.count == 1 ? "is" : "are", ids);
}

static void warn_of_disks(struct task *task, const struct cluster *cluster, const struct goal *goal)
{
    struct broker_list failed =
        brokers_without(task->arena, brokers_with_failed_disk(task->arena, cluster, goal->view), goal->drain);
    if (failed.count > 0 && !goal_copies_nothing(goal))
        task_warn(task, "broker%s %s %s a failed disk, and so get%s no new replica", text_plural(failed.count),
                  brokers_text(task->arena, failed), failed.count == 1 ? "has" : "have", failed.count == 1 ? "s" : "");
}

static void warn_of_changed_racks(struct task *task, const struct cluster *cluster, const struct goal *goal)
{
    VEC_EACH (pair, &goal->replacements) {
        const struct broker *old = cluster_broker(cluster, pair->old_id), *new = cluster_broker(cluster, pair->new_id);
        if (old && old->rack && new->rack && !text_equal(old->rack, new->rack))
            task_warn(task, "broker %d is in rack %s, but broker %d, which replaces it, is in rack %s", old->id,
                      old->rack, new->id, new->rack);
    }
}

static void warn_of_crowded_racks(struct task *task, const struct cluster *cluster, const struct plan *plan)
{
    struct racks racks = racks_of(task->arena, cluster);
    struct plan worse = {0};
    VEC_EACH (move, plan) {
        size_t crowding = racks_crowding(&racks, move->target);
        if (crowding > 0 &&
            crowding > racks_crowding(&racks, cluster_partition(cluster, move->topic, move->partition)->replicas))
            VEC_PUSH(task->arena, &worse, *move);
    }
    if (worse.count > 0)
        task_warn(task,
                  "this plan spreads %s over fewer racks than now: %s; to avoid that, choose brokers in other racks",
                  counted(task->arena, (int64_t)worse.count, "partition"), plan_text(task->arena, &worse));
}

void warn_of_plan(struct task *task, const struct planning *planning, enum plan_use use)
{
    const struct goal *goal = planning->goal;
    tell_of_emptied_brokers(task, planning);
    tell_of_shared_file_systems(task, goal);
    if (goal_stays_within_brokers(goal)) {
        task_warn_of_each(task, left_out_texts(task->arena, planning->planned));
        return;
    }
    warn_of_mixed_factors(task, planning->cluster, goal);
    warn_of_unknown_brokers(task, planning->cluster, goal);
    warn_of_replicas_left(task, planning->cluster, goal);
    warn_of_filled_spares(task, planning->cluster, goal);
    warn_of_disks(task, planning->cluster, goal);
    if (!goal->ignore_racks)
        warn_of_changed_racks(task, planning->cluster, goal);
    if (!goal->ignore_racks && use == PLAN_FOR_LATER) /* else the checks before the run say it */
        warn_of_crowded_racks(task, planning->cluster, &planning->planned->plan);
    task_warn_of_each(task, left_out_texts(task->arena, planning->planned));
    size_t crowded = planning->planned->crowded_for_room;
    if (crowded > 0)
        task_warn(task,
                  "%s still %s more replicas in one rack than necessary, because the other racks have no room; add "
                  "brokers or disks there, and plan again",
                  counted(task->arena, (int64_t)crowded, "partition"), crowded == 1 ? "has" : "have");
    const struct plan *undemoted = &planning->planned->undemoted;
    if (undemoted->count > 0 && goal_demotes(goal))
        task_warn(task,
                  "a demoted broker still leads %s, because there is no other replica; --drain, or --topics with "
                  "--rf, adds one",
                  plan_text(task->arena, undemoted));
}
