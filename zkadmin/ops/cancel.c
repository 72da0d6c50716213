#include "ops/cancel.h"

#include "ops/roll_lock.h"
#include "ops/run/history.h"
#include "ops/task/brokers.h"
#include "store/roll_store.h"
#include "store/run_load.h"

static bool find_originals(struct takeover *back, const struct present *present, const struct plan **originals)
{
    struct task *task = back->driver.task;
    const struct earlier *earlier = back->earlier;
    *originals = earlier ? &earlier->plan : NULL;
    if (!earlier || !earlier->snapshot)
        return true;
    if (!earlier_require_same_cluster(task, earlier, present->cluster))
        return false;
    struct plan *placement = ARENA_NEW(task->arena, struct plan, 1);
    struct present now = *present;
    now.no_configs = true;
    *placement =
        saved_from_snapshot(task->arena, &now, &earlier->then, &earlier->moving, (struct undo_scope){0}).placement;
    placement->file = earlier->snapshot->file;
    *originals = placement;
    return true;
}

/* It knows the originals of what the last cancel left. A record that cannot be read must not stop this one. */
static const struct run_body *load_cancelled(struct task *task, const struct run *latest)
{
    if (latest->head.kind != RUN_CANCEL || !latest->head.undoes)
        return NULL;
    const struct run_head *head = find_recorded_run(task, latest, latest->head.undoes);
    const struct run_body *body = head ? run_load_body(task->arena, task->source, head, task->err) : NULL;
    *task->err = (struct error){0};
    return body;
}

/* A cancel that follows another one ends the same run. */
static const char *run_that_ends(const struct run *latest, const struct undo_plan *way)
{
    if (!run_is_unfinished(latest) && way->takes_foreign_moves)
        return NULL;
    if (latest->head.kind == RUN_CANCEL)
        return latest->head.undoes;
    return latest->head.state == RUN_DONE ? NULL : latest->head.id;
}

static bool find_way(struct takeover *back, struct cluster *cluster, struct present *present, struct undo_plan *way)
{
    struct task *task = back->driver.task;
    const struct plan *originals;
    if (!find_originals(back, present, &originals))
        return false;
    present->cancelled = load_cancelled(task, present->run);
    struct plan concerned = partitions_to_take_back(task->arena, present, originals);
    struct disk_moves between_disks = disk_moves_to_take_back(task->arena, present->run);
    VEC_EACH (move, &between_disks)
        plan_add(task->arena, &concerned, move->topic, move->partition);
    plan_sort(&concerned);
    VEC_UNIQUE(&concerned, move_compare);
    if (!task_load_more(task, cluster, (struct load){.parts = LOAD_STATES | LOAD_CONFIGS, .partitions = &concerned}) ||
        (originals && !task_load_more(task, cluster, (struct load){.parts = LOAD_CONFIGS, .partitions = originals})) ||
        !task_rely_on(task, cluster, brokers_to_go_back_to(task->arena, present, originals)) ||
        !undo_plan_by_cancel(task->arena, present, originals, way, task->err))
        return false;
    back->undoes = run_that_ends(present->run, way);
    if (!back->idle)
        back->idle = present->sizes && present->sizes->view
                         ? "nothing to cancel: no move is in flight"
                         : "nothing to cancel: no move is in flight between brokers; only they know of other tools' "
                           "moves between their disks";
    return true;
}

/* What was typed for the run must not hold its cancel back, or delete more messages. */
static void turn_into_cancel(struct task *task, const struct run_head *head, const char *why)
{
    struct job_order *order = &task->order;
    order->typed = (struct typed){.capacity = order->typed.capacity};
    order->max_wait_ms = NO_TIME_LIMIT;
    order->guards = head->guards;
    order->guards.phases = PHASES_BOTH;
    order->pacing = head->pacing;
    order->pacing.window = (struct window){0};
    order->pacing.pause_ms = order->pacing.retention_ms = 0;
    order->pacing.retention_topics = (struct names){0};
    task->dialog.confirm = NULL;
    task->job.me = holder_for_this_process(task->arena); /* its token is part of the new run's id */
    task->job.deadline_ms = INT64_MAX;
    task->job.reason = why;
}

/* Never gives 0. */
static enum error_kind cancel_own_run(struct driver *driver)
{
    struct task *task = driver->task;
    const char *run_id = driver->run_to_cancel, *why = driver->why_cancel;
    task_warn(task, "run %s cancels itself: %s", run_id, why);
    const struct run *run = load_latest_run(task);
    if (!run)
        return task_failure(task);
    turn_into_cancel(task, &run->head, why);
    *driver->outcome = (struct run_outcome){0};
    struct takeover back = {{task, .outcome = driver->outcome}, RUN_CANCEL, .only_run = run_id, .find_way = find_way};
    enum error_kind code = cancel_if_disk_fills(&back.driver, take_over(&back));
    if (code != ERR_NONE)
        return code;
    error_fill(task->err, ERR_REFUSED, "run %s was cancelled: %s", run_id, why);
    return task_failure(task);
}

enum error_kind cancel_if_disk_fills(struct driver *driver, enum error_kind code)
{
    struct task *task = driver->task;
    if (!driver->run_to_cancel)
        return code;
    code = cancel_own_run(driver);
    if (!*task->err->hint)
        error_fill_hint(task->err,
                        "make room on that broker, at once if a copy to it could not be turned back. Then give the "
                        "command again, or undo what has moved with `%s`",
                        task_suggest(task, "rollback --run %s", driver->run_to_cancel));
    return code;
}

enum roll_choice { ONLY_IF_RUNNING, ALSO_IF_STOPPED };

struct cancelled_roll {
    bool found;             /* after a dry run it is as it was */
    const char *paused_run; /* the id of one that it ran beside, or NULL */
};

static bool cancel_roll(struct task *task, enum roll_choice choice, struct cancelled_roll *cancelled)
{
    struct roll roll;
    struct error unusable; /* a record that we cannot read must not hold up the rest of a cancel */
    const struct run *run =
        roll_load(task->arena, task->source, &roll, &unusable) ? run_load(task->arena, task->source, &unusable) : NULL;
    cancelled->found = run && roll.exists && !roll.cancelled &&
                       (choice == ALSO_IF_STOPPED || roll_may_be_running(&roll, run, &task->job.me));
    if (!cancelled->found)
        return true;
    cancelled->paused_run = run_is_open(run) ? run->head.id : NULL;
    const char *name = arena_printf(task->arena, "the roll of broker%s %s by %s@%s", text_plural(roll.brokers.count),
                                    brokers_text(task->arena, roll.brokers), roll.holder.user, roll.holder.host);
    if (task->order.dry_run) {
        task_say(task, "dry run: this would stop %s", name);
        return true;
    }
    if (!task_confirm(task, "Stop %s?", name) || !roll_cancel(task->arena, &task->job, &roll, task->err))
        return false;
    if (roll.given_up)
        task_say(task, "gave up %s; the next roll begins anew", name);
    else
        task_say(task, "stopped %s; running `zkadmin roll` again goes on with it, unless you add --start-over", name);
    if (roll.exists && roll.current.broker != NO_BROKER && !roll.current.failed)
        task_warn(task, "a command for broker %d that is still running is left to end; see that the broker comes back",
                  roll.current.broker);
    return true;
}

/* A faulty --command-config must not stand in the way. */
static bool meet_brokers_if_possible(struct task *task)
{
    if (task_meet_brokers(task))
        return true;
    if (task->err->kind != ERR_INPUT)
        return false;
    task_warn(task, "going on without asking the brokers: %s", task->err->message);
    *task->err = (struct error){0};
    task->asking.mode = ASK_NO;
    return true;
}

enum error_kind cancel_moves(struct task *task, const struct earlier *originals, struct run_outcome *outcome)
{
    struct takeover back = {{task, .outcome = outcome}, RUN_CANCEL, originals, .find_way = find_way};
    struct cancelled_roll roll;
    if (!task_start_job(task) || !meet_brokers_if_possible(task) || !cancel_roll(task, ONLY_IF_RUNNING, &roll))
        return task_failure(task);
    const char *stopped = task->order.dry_run ? "the roll would be stopped" : "the roll is stopped";
    /* That run had nothing in flight when the roll began, and is hardly what the operator wants to lose. */
    if (roll.found && roll.paused_run && !originals)
        return end_with_nothing_to_do(
            &back.driver, arena_printf(task->arena, "%s; run %s stays paused, and another `cancel` ends that too",
                                       stopped, roll.paused_run));
    if (roll.found)
        back.idle = arena_printf(task->arena, "%s; no move is in flight", stopped);
    enum error_kind code = cancel_if_disk_fills(&back.driver, take_over(&back));
    if (code != ERR_NONE || roll.found || !outcome->result || outcome->result->id)
        return code;
    /* There was nothing else to cancel. */
    if (!cancel_roll(task, ALSO_IF_STOPPED, &roll))
        return task_failure(task);
    if (!roll.found)
        return code;
    outcome->lines.count = 0;
    return end_with_nothing_to_do(&back.driver, arena_printf(task->arena, "%s; no move is in flight", stopped));
}
