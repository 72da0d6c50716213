#include "ops/plan/maintenance.h"

#include "model/choice.h"
#include "ops/task/topics.h"
#include "planner/maintenance.h"
#include "store/activity_load.h"
#include "store/maintenance_store.h"

static struct broker_list remembered(struct arena *arena, const struct maintenance *maintenance)
{
    return brokers_union(arena, maintenance_brokers(arena, maintenance, BROKER_DRAINED),
                         maintenance_brokers(arena, maintenance, BROKER_DEMOTED));
}

/* The planner would take the broker that is being restarted for a dead one, and advise draining it. */
static bool require_no_restart(struct task *task, const struct cluster *cluster, const struct goal *goal)
{
    const struct activity *activity = activity_load(task->arena, task->source, NULL, task->err);
    if (!activity)
        return false;
    VEC_EACH (restart, &activity->restarts) {
        if (task->source->zk && !cluster_broker(cluster, restart->broker) && !goal_retires(goal, restart->broker)) {
            error_set(task->err, ERR_BUSY, "%s", activity_roll_text(task->arena, activity));
            return error_hint(task->err, "plan when it has ended, which `%s` waits for", task_suggest(task, "watch"));
        }
    }
    return true;
}

bool plan_heed_maintenance(struct task *task, struct cluster *cluster, struct goal *goal)
{
    struct arena *arena = task->arena;
    if (!require_no_restart(task, cluster, goal) ||
        !(cluster->maintenance = maintenance_load(arena, task->source, task->err)) ||
        !goal_heed_maintenance(arena, cluster, goal, task->err))
        return false;
    struct broker_list heeded = brokers_union(arena, goal->still_drained, goal->still_demoted),
                       free = brokers_without(arena, goal->release, remembered(arena, cluster->maintenance));
    struct names sentences = maintenance_sentences(arena, cluster->maintenance, &heeded);
    VEC_EACH (sentence, &sentences)
        task_say(task, "%s", *sentence);
    if (free.count > 0)
        task_say(task, "%s %s neither drained nor demoted, so there is nothing to release", brokers_phrase(arena, free),
                 free.count == 1 ? "is" : "are");
    return true;
}

static struct broker_list retired_brokers(struct arena *arena, const struct goal *goal)
{
    struct broker_list retired = goal->drain;
    VEC_EACH (pair, &goal->replacements)
        retired = brokers_union(arena, retired, (struct broker_list){&pair->old_id, 1});
    return retired;
}

struct broker_list brokers_to_empty(struct arena *arena, const struct planning *planning)
{
    const struct goal *goal = planning->goal;
    struct broker_list emptied = retired_brokers(arena, goal);
    if (goal_confines_replicas(goal))
        VEC_EACH (broker, &planning->plan_cost.brokers)
            if (broker->before.replicas > 0 && !brokers_contain(goal->brokers, broker->id))
                emptied = brokers_union(arena, emptied, (struct broker_list){&broker->id, 1});
    return brokers_sorted_unique(arena, emptied);
}

/* Of `brokers`, those with a partition that was not chosen: as a replica, or else as its preferred leader. */
static struct broker_list with_other_partitions(struct arena *arena, const struct planning *planning,
                                                struct broker_list brokers, enum maintenance_kind kind)
{
    const struct goal *goal = planning->goal;
    struct broker_list found = {0};
    if (brokers.count == 0 || !goal->topics)
        return found;
    VEC_EACH (topic, &planning->cluster->topics) {
        bool covered = goal_covers(goal, topic);
        VEC_EACH (partition, &topic->partitions) {
            if (topic->deleting || (covered && partition_is_chosen(goal->only_partitions, topic->name, partition->id)))
                continue;
            VEC_EACH (id, &partition->replicas)
                if ((kind == BROKER_DRAINED || id == partition->replicas.items) && brokers_contain(brokers, *id) &&
                    !brokers_contain(found, *id))
                    found = brokers_union(arena, found, (struct broker_list){id, 1});
        }
    }
    return brokers_sorted_unique(arena, found);
}

/* With chosen topics, --brokers says where those belong, and nothing about the brokers that it leaves out. */
static struct broker_list asked_for(const struct task *task, const struct planning *planning,
                                    enum maintenance_kind kind)
{
    const struct goal *goal = planning->goal;
    if (kind == BROKER_DEMOTED)
        return brokers_without(task->arena, goal->demote, goal->still_demoted);
    return choice_is_made(&task->order.choice)
               ? retired_brokers(task->arena, goal)
               : brokers_without(task->arena, brokers_to_empty(task->arena, planning), goal->release);
}

/* An id that the cluster does not know is a slip of the finger. */
static struct broker_list to_remember(const struct task *task, const struct planning *planning,
                                      enum maintenance_kind kind)
{
    struct broker_list asked = asked_for(task, planning, kind),
                       partly = with_other_partitions(task->arena, planning, asked, kind);
    VEC(broker_id) ids = {0};
    VEC_EACH (id, &asked)
        if (!brokers_contain(partly, *id) && cluster_knows_broker(planning->cluster, *id))
            VEC_PUSH(task->arena, &ids, *id);
    return (struct broker_list){ids.items, ids.count};
}

struct maintenance_change maintenance_change_of(const struct task *task, const struct planning *planning)
{
    return (struct maintenance_change){to_remember(task, planning, BROKER_DRAINED),
                                       to_remember(task, planning, BROKER_DEMOTED), planning->goal->release};
}

static void note_what_a_file_lacks(const struct task *task, const struct planning *planning)
{
    struct arena *arena = task->arena;
    const struct maintenance *now = planning->cluster->maintenance,
                             *next = maintenance_changed(arena, now, maintenance_change_of(task, planning),
                                                         (struct maintenance_cause){0});
    struct maintenance_change change = maintenance_difference(arena, now, next ? next : now);
    const struct {
        struct broker_list brokers;
        const char *state, *option;
    } parts[] = {
        {change.drained, "drained", "--drain"},
        {change.demoted, "demoted", "--demote"},
        {change.released, "released", goal_copies_nothing(planning->goal) ? "--leaders-only --release" : "--release"}};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (parts[i].brokers.count > 0)
            task_say(task,
                     "a plan file does not make zkadmin remember %s as %s; after `execute`, run `rebalance %s %s`",
                     brokers_phrase(arena, parts[i].brokers), parts[i].state, parts[i].option,
                     brokers_text(arena, parts[i].brokers));
}

void note_unremembered(const struct task *task, const struct planning *planning, enum plan_use use)
{
    if (use == PLAN_FOR_LATER) {
        note_what_a_file_lacks(task, planning);
        return;
    }
    for (enum maintenance_kind kind = BROKER_DRAINED; kind <= BROKER_DEMOTED; kind++) {
        struct broker_list fresh =
                               brokers_without(task->arena, asked_for(task, planning, kind),
                                               maintenance_brokers(task->arena, planning->cluster->maintenance, kind)),
                           partly = with_other_partitions(task->arena, planning, fresh, kind);
        if (partly.count > 0)
            task_say(task, "%s will not be remembered as %s, since this is about only some of %s partitions",
                     brokers_phrase(task->arena, partly), maintenance_kind_names[kind],
                     partly.count == 1 ? "its" : "their");
    }
}
