#include "ops/run/goal.h"

#include "ops/run/emptied_dirs.h"
#include "ops/task/brokers.h"
#include "ops/task/topics.h"
#include "planner/planner.h"
#include "progress/goal_status.h"
#include "report/fields.h"

static const char *brokers_named(struct arena *arena, struct broker_list brokers, const char *one, const char *many)
{
    return arena_printf(arena, "broker%s %s %s", text_plural(brokers.count), brokers_text(arena, brokers),
                        brokers.count == 1 ? one : many);
}

static const char *partitions_named(struct arena *arena, const struct plan *partitions)
{
    return arena_printf(arena, "%s (%s)", counted(arena, (int64_t)partitions->count, "partition"),
                        plan_text(arena, partitions));
}

/* NULL for all. */
static const struct names *topics_of_goal(struct arena *arena, const struct cluster *cluster,
                                          const struct run_goal *goal, const struct planned_goal *planned,
                                          const struct plan *plan)
{
    if (goal->named_topics && planned)
        return planned->topics;
    struct names *topics = ARENA_NEW(arena, struct names, 1);
    if (goal->named_topics) {
        *topics = plan_topics(arena, plan);
        VEC_EACH (name, &goal->more_topics)
            VEC_PUSH(arena, topics, *name);
        names_sort_unique(topics);
        return topics;
    }
    if (!goal->exclude)
        return NULL;
    *topics = unreadable_topics(arena, cluster, NULL);
    VEC_EACH (topic, &cluster->topics)
        VEC_PUSH(arena, topics, topic->name);
    names_sort_unique(topics);
    drop_matching_topics(arena, goal->exclude, topics);
    return topics;
}

/* The record does not list them, so after an interruption they are those of the plan. */
static const struct plan *partitions_of_goal(struct arena *arena, const struct run_goal *goal,
                                             const struct planned_goal *planned, const struct plan *plan)
{
    if (!goal->named_partitions || planned)
        return goal->named_partitions ? planned->only_partitions : NULL;
    struct plan *only_partitions = ARENA_NEW(arena, struct plan, 1);
    VEC_EACH (move, plan)
        if (!names_contain(&goal->more_topics, move->topic))
            plan_add(arena, only_partitions, move->topic, move->partition);
    return only_partitions;
}

static struct cluster *load_for_goal(struct task *task, const struct run_goal *goal)
{
    struct cluster *cluster = task_load(task, (struct load){0});
    struct question disks = {.parts = VIEW_LOG_DIRS | VIEW_OFFLINE_REPLICAS};
    if (!cluster ||
        (goal->repairs && !(task_ask(task, cluster, disks, cluster_broker_ids(task->arena, cluster), &cluster->view) &&
                            task_require_failed_disks_known(task, cluster->view))))
        return NULL;
    struct plan led = {0};
    CLUSTER_EACH_PARTITION (topic, partition, cluster)
        if (goal_needs_state(&(struct goal){.demote = goal->demoted}, partition))
            plan_add(task->arena, &led, topic->name, partition->id);
    return task_load_more(task, cluster, (struct load){.parts = LOAD_STATES, .partitions = &led}) ? cluster : NULL;
}

static const char *shortfall_text(struct arena *arena, const struct run_goal *goal, const struct goal_status *status,
                                  const struct names *of_dirs)
{
    struct text text = {0};
    VEC_EACH (clause, of_dirs)
        text_printf(arena, &text, "; %s", *clause);
    if (status->held.count > 0)
        text_printf(arena, &text, "; %s replicas of %s",
                    brokers_named(arena, status->holders, "still holds", "still hold"),
                    partitions_named(arena, &status->held));
    if (status->led.count > 0)
        text_printf(arena, &text, "; %s the leader or the preferred leader of %s",
                    brokers_named(arena, goal->demoted, "is still", "are still"),
                    partitions_named(arena, &status->led));
    if (status->other_factor.count > 0)
        text_printf(arena, &text, "; the replication factor is not %d for %s", goal->replication_factor,
                    partitions_named(arena, &status->other_factor));
    if (status->offline.count > 0)
        text_printf(arena, &text, "; a replica is still on a dead broker or a failed disk in %s",
                    partitions_named(arena, &status->offline));
    if (status->unknown_topics.count > 0)
        text_printf(arena, &text, "; nothing is known of %s (%s)",
                    counted(arena, (int64_t)status->unknown_topics.count, "unreadable topic"),
                    names_text(arena, &status->unknown_topics, 5));
    return text.items + strlen("; ");
}

static void note_what_holds(struct task *task, const struct cluster *cluster, const struct run_goal *goal,
                            const struct goal_status *status, bool all_topics, struct names *lines)
{
    struct arena *arena = task->arena;
    const char *scope = all_topics ? "" : goal->named_partitions ? " that was chosen" : " of the chosen topics";
    struct names kept = unreadable_topics(arena, cluster, NULL);
    VEC_EACH (name, &status->kept_topics)
        VEC_PUSH(arena, &kept, *name);
    if (goal->emptied.count > 0 && kept.count == 0)
        VEC_PUSH(arena, lines, brokers_named(arena, goal->emptied, "is empty", "are empty"));
    else if (goal->emptied.count > 0)
        task_warn(task, "%s hold replicas of %s that this run did not move: %s",
                  brokers_named(arena, goal->emptied, "may still", "may still"),
                  counted(arena, (int64_t)kept.count, "topic"), names_text(arena, &kept, 5));
    if (goal->demoted.count > 0)
        VEC_PUSH(arena, lines,
                 arena_printf(arena, "%s no partition%s%s%s", brokers_named(arena, goal->demoted, "leads", "lead"),
                              scope, status->sole.count ? ", except where there is no other replica: " : "",
                              status->sole.count ? plan_text(arena, &status->sole) : ""));
    bool disks_known = cluster->view && view_is_complete(arena, cluster->view, VIEW_LOG_DIRS, &(struct error){0});
    if (goal->repairs)
        VEC_PUSH(arena, lines,
                 arena_printf(arena, "no partition%s has a replica on a dead broker%s", scope,
                              disks_known ? " or a failed disk" : ""));
    if (goal->replication_factor > 0)
        VEC_PUSH(arena, lines,
                 arena_printf(arena, "every partition%s has %s", scope,
                              counted(arena, goal->replication_factor, "replica")));
}

bool judge_run_goal(struct task *task, const struct run_goal *goal, const struct planned_goal *planned,
                    const struct plan *plan, struct goal_verdict *verdict)
{
    *verdict = (struct goal_verdict){0};
    if (!run_goal_is_set(goal)) {
        verdict->shortfall = planned ? planned->shortfall : NULL;
        return true;
    }
    const struct cluster *cluster = load_for_goal(task, goal);
    if (!cluster)
        return false;
    const struct names *topics = topics_of_goal(task->arena, cluster, goal, planned, plan);
    const struct plan *only_partitions = partitions_of_goal(task->arena, goal, planned, plan);
    struct goal_status status = goal_status_of(task->arena, cluster, goal, topics, only_partitions);
    struct emptied_dirs_verdict dirs = {0};
    if (!judge_emptied_dirs(task, cluster, &goal->emptied_dirs, topics, only_partitions, plan, &dirs))
        return false;
    verdict->achieved = dirs.achieved;
    if (goal_holds(&status) && dirs.shortfalls.count == 0)
        note_what_holds(task, cluster, goal, &status, !topics, &verdict->achieved);
    else
        verdict->shortfall = shortfall_text(task->arena, goal, &status, &dirs.shortfalls);
    return true;
}

static void warn_of_added_partitions(struct task *task, const struct cluster *cluster, enum run_kind kind,
                                     const struct run_body *body)
{
    struct plan wide = partitions_added_too_wide(task->arena, cluster, kind, body);
    if (wide.count == 0)
        return;
    task_warn(task,
              "too many replicas in %s: Kafka gives a new partition as many as partition 0 has, and that had extra "
              "ones during the run; fix it with `%s`%s",
              partitions_named(task->arena, &wide),
              task_suggest(task, "rebalance --topics %s --rf %zu", text_shell_word(task->arena, wide.items->topic),
                           wide.items->target.count),
              plan_topics(task->arena, &wide).count > 1 ? ", and likewise for the other topics" : "");
}

bool review_moves(struct task *task, enum run_kind kind, const struct run_body *body, struct goal_verdict *verdict)
{
    struct plan reordered = {0};
    VEC_EACH (move, &body->plan)
        if (kind == RUN_EXECUTE && brokers_same_set(move->target, body->records[move - body->plan.items].original))
            VEC_PUSH(task->arena, &reordered, *move);
    struct names topics = plan_topics(task->arena, &body->plan);
    const struct cluster *cluster =
        task_load(task, (struct load){.parts = LOAD_STATES, .topics = &topics, .partitions = &reordered});
    if (!cluster)
        return false;
    VEC_EACH (move, &reordered) {
        const struct partition *partition = cluster_partition(cluster, move->topic, move->partition);
        verdict->some_lag |= partition && !partition_all_in_sync(cluster, partition, move->target);
    }
    warn_of_added_partitions(task, cluster, kind, body);
    return true;
}
