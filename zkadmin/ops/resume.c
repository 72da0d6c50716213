#include "ops/resume.h"

#include "executor/begin.h"
#include "model/disks.h"
#include "ops/cancel.h"
#include "ops/run/history.h"
#include "ops/run/lock.h"
#include "ops/run/pacing.h"
#include "ops/run/plan_checks.h"
#include "ops/task/brokers.h"
#include "ops/task/sizes.h"
#include "ops/throttle.h"
#include "progress/batch_status.h"
#include "progress/goal_status.h"
#include "progress/progress.h"
#include "report/fields.h"
#include "report/runs/progress.h"
#include "safety/disk_room.h"
#include "steps/retry.h"
#include "store/run_load.h"

/* What is typed now replaces what the run has stored. A config file only adds to it. The members are not named, so that
 * a new one fails to compile until it has its rule here. */
static struct guards resumed_guards(struct arena *arena, const struct job_order *order, struct guards stored)
{
    const struct guards *chosen = &order->guards;
    guards_take_statements(&stored, chosen);
    VEC_EACH (topic, &chosen->downtime_topics)
        VEC_PUSH(arena, &stored.downtime_topics, *topic);
    names_sort_unique(&stored.downtime_topics);
    return (struct guards){order->typed.phase ? chosen->phases : stored.phases,
                           order->typed.min_isr ? chosen->min_isr : stored.min_isr,
                           order->typed.capacity ? chosen->capacities : stored.capacities,
                           stored.allow_downtime || chosen->allow_downtime,
                           stored.allow_data_loss || chosen->allow_data_loss,
                           stored.downtime_topics,
                           stored.watches_disks,
                           stored.copy_within_racks || chosen->copy_within_racks};
}

/* A run that failed was over, so what is left of it is checked like a new plan. One that is open only goes on, and its
 * steps guard each partition. */
static bool retry_passes_checks(struct task *task, const struct run *reopened, struct cluster *cluster)
{
    struct plan rest = moves_left(task->arena, reopened, cluster, true);
    struct plan_checks checks = {IN_EXECUTE | IN_BATCHES, cluster, &rest, reopened, .continues_run = true};
    return task_read_sizes(task, &checks.sizes) && plan_checks_pass(task, &checks, true);
}

/* Without the login that the run began with, it would copy to disks that nobody watches. */
static bool require_disks_in_view(struct task *task, const struct cluster *cluster, const struct plan *rest)
{
    const struct guards *guards = &task->order.guards;
    struct broker_list targets = {0};
    VEC_EACH (move, rest) {
        const struct partition *partition = cluster_partition(cluster, move->topic, move->partition);
        VEC_EACH (id, &move->target)
            if (!brokers_contain(targets, *id) && !replica_is_listed_in_sync(cluster, partition, *id) &&
                !room_of(NULL, &guards->capacities, *id).waived)
                targets = brokers_union(task->arena, targets, (struct broker_list){id, 1});
    }
    if (!guards->watches_disks || targets.count == 0 || !task->asker)
        return true;
    asker_probe(task->asker, cluster, targets);
    const struct cluster_view *view;
    if (!task_ask(task, cluster, (struct question){.parts = VIEW_LOG_DIRS, .partitions = &(struct plan){0}}, targets,
                  &view))
        return false;
    VEC_EACH (id, &targets) {
        if (!broker_is_alive(cluster, *id) || view_disks(view, *id))
            continue;
        error_set(task->err, ERR_UNREACHABLE, "this run watches the disks that it copies to, and %s",
                  untold_dirs_text(task->arena, view, *id));
        return error_hint(task->err, "give the --command-config and --listener that it began with; or, to copy with no "
                                     "watch, --capacity unlimited");
    }
    return true;
}

enum error_kind resume_run(struct driver *driver, struct run *run)
{
    struct task *task = driver->task;
    const struct run_body *body = run->body;
    driver->outcome->report.conflicts = body->left;
    if (!run_await_lock(task->arena, &task->job, run, task->err)) {
        if (task->err->kind == ERR_BUSY)
            error_fill_hint(task->err, "follow it with `%s`, or stop it with `%s`", task_suggest(task, "watch"),
                            task_suggest(task, "cancel"));
        return task_failure(task);
    }
    struct guards guards = resumed_guards(task->arena, &task->order, run->head.guards);
    enum phases typed_phases = task->order.guards.phases;
    task->order.guards = guards;
    task->order.guards.phases = typed_phases; /* a stored phase refuses nothing: the run itself stops at its end */
    bool retries = run->head.state == RUN_FAILED && run->head.kind == RUN_EXECUTE;
    if (retries && !plan_checks_await_brokers(task, &body->plan))
        return task_failure(task);
    struct cluster *cluster =
        task_load(task, (struct load){.parts = LOAD_STATES | LOAD_CONFIGS | (retries ? LOAD_ALL_TOPICS : 0),
                                      .partitions = &body->plan});
    if (!cluster)
        return task_failure(task);
    struct run reopened = *run;
    reopened.head = reopened_head(run, cluster);
    reopened.head.guards = guards;
    struct plan rest = moves_left(task->arena, &reopened, cluster, false);
    struct preflight preflight = {.scope = IN_RESUME,
                                  .cluster = cluster,
                                  .plan = &rest,
                                  .run = run,
                                  .continues_run = true,
                                  .guards.phases = typed_phases};
    if (!require_rules(&preflight, task->err) || !require_disks_in_view(task, cluster, &rest) ||
        (retries && !retry_passes_checks(task, &reopened, cluster)))
        return task_failure(task);
    if (task->order.reason)
        reopened.head.reason = task->order.reason;
    if (reopened.head.deposing == DEPOSING_NEEDED)
        task_warn(task, "a request has to be cleared, which will force a controller election");
    struct progress progress = progress_of(task->arena, &body->plan, &reopened, cluster);
    task_preview(task, "run %s (%s by %s): %s", run->head.id, run_kind_names[run->head.kind], run->head.started_by,
                 progress_text(task->arena, &progress));
    if (!settle_pacing(task, &body->plan, &reopened.head.pacing))
        return task_failure(task);
    const struct run_body *fresh = body_with_fresh_originals(task->arena, &reopened, cluster);
    if (fresh) {
        struct run_head head = run_new_head(task->arena, &task->job, RUN_EXECUTE, &reopened.head.pacing, &guards);
        head.goal = reopened.head.goal;
        head.reason = reopened.head.reason;
        task_say(task,
                 "something else has changed partitions of this run, so it goes on as run %s, whose way back leads "
                 "to where they are now",
                 head.id);
        reopened.head = head;
        body = fresh;
    }
    if (task->order.dry_run) {
        asker_probe(task->asker, cluster, plan_brokers(task->arena, &body->plan));
        return drive_dry_run(driver, *run, &reopened.head, body);
    }
    task->order.guards.phases = guards.phases;
    if (!confirm_run(task, cluster, "Resume it", true))
        return task_failure(task);

    task_start_clock(task);
    enum commit start = fresh ? run_begin(task->arena, &task->job, run, reopened.head, body, task->err)
                              : run_seize(task->arena, &task->job, run, reopened.head, task->err);
    return drive_run(driver, start, &reopened.head, body);
}

/* With no run open: puts the operator's values back where a copy that outlived its run has ended. */
static enum error_kind end_left_throttles(struct driver *driver)
{
    struct task *task = driver->task;
    struct throttle_change change;
    if (!throttle_prepare_put_back(task->arena, task->source->zk, &change, task->err))
        return task_failure(task);
    if (task->order.dry_run)
        return end_with_dry_run(driver, &change.writes);
    if (change.writes.count > 0 && !(task_confirm(task, "Take the throttles of the last run off %s?",
                                                  counted(task->arena, (int64_t)change.configs, "config")) &&
                                     throttle_put_back(task->arena, task->source->zk, &change, task->err)))
        return task_failure(task);
    if (change.obstacles.count > 0) {
        error_fill(task->err, ERR_REFUSED, "a throttle may still be set, because %s",
                   names_text(task->arena, &change.obstacles, 3));
        error_fill_hint(task->err, "fix the znode, then run this command again");
    } else if (change.left_copies.count > 0) {
        error_fill(task->err, ERR_BUSY, "no run is open, and the throttle stays on what is still being copied: %s",
                   plan_text(task->arena, &change.left_copies));
        error_fill_hint(task->err, "run this command again when `%s` has ended", task_suggest(task, "watch"));
    } else {
        return end_with_nothing_to_do(driver, "no run is open, and the throttles of the last one are off");
    }
    return task_failure(task);
}

enum error_kind resume_latest(struct task *task, struct run_outcome *outcome)
{
    struct driver driver = {task, .outcome = outcome};
    struct run *run = task_start_job(task) && task_meet_brokers(task) ? load_latest_run(task) : NULL;
    if (!run)
        return task_failure(task);
    if (run->body)
        return cancel_if_disk_fills(&driver, resume_run(&driver, run));
    if (run->overrides.count > 0)
        return end_left_throttles(&driver);
    const char *why = "nothing to resume: no run is open";
    if (!run->head.id || run->head.state != RUN_DONE || !run_goal_is_set(&run->head.goal))
        return end_with_nothing_to_do(&driver, why);
    /* The run's process may have died before it could say whether the goal holds. */
    const struct run_body *body = run_load_body(task->arena, task->source, &run->head, task->err);
    return body ? end_with_goal_judged(&driver, &run->head.goal, &body->plan, why) : task_failure(task);
}
