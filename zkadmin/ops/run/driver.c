#include "ops/run/driver.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "base/units.h"
#include "ops/run/snapshots.h"
#include "report/fields.h"

#include <string.h>

bool confirm_run(struct task *task, const struct cluster *cluster, const char *action, bool names_phases)
{
    static const char *const phases[] = {[PHASES_BOTH] = "the data phase, then the leader phase",
                                         [PHASE_DATA] = "the data phase only",
                                         [PHASE_LEADERS] = "the leader phase only"};
    const char *id = cluster->id ? arena_printf(task->arena, "%s ", cluster->id) : "";
    const char *phase = names_phases ? arena_printf(task->arena, " (%s)", phases[task->order.guards.phases]) : "";
    return task_confirm(task, "%s on the cluster %sat %s%s?", action, id, task->zookeeper, phase);
}

/* `opening` leads up to the shortfall, if there is one. */
static enum error_kind conclude(const struct driver *driver, const char *opening, const struct goal_verdict *verdict)
{
    struct task *task = driver->task;
    if (verdict->shortfall) {
        error_fill(task->err, ERR_REFUSED, "%s: %s", opening, verdict->shortfall);
        error_fill_hint(task->err,
                        "do not stop a broker that is still needed; run the same `zkadmin rebalance` again: it "
                        "moves what it can, and says why it cannot move the rest");
    } else if (driver->outcome->report.conflicts.count > 0) {
        error_fill(task->err, ERR_REFUSED, "not everything could be undone: %s",
                   names_text(task->arena, &driver->outcome->report.conflicts, 1));
    } else {
        VEC_EACH (line, &verdict->achieved)
            VEC_PUSH(task->arena, &driver->outcome->lines, *line);
    }
    return task_failure(task);
}

static void set_result(const struct driver *driver, struct run_result result)
{
    driver->outcome->result = arena_copy(driver->task->arena, &result, 1, sizeof result);
}

enum error_kind end_with_goal_judged(struct driver *driver, const struct run_goal *goal, const struct plan *plan,
                                     const char *why)
{
    struct task *task = driver->task;
    struct goal_verdict verdict;
    if (!judge_run_goal(task, goal, driver->planned, plan, &verdict))
        return task_failure(task);
    if (verdict.shortfall)
        why = "nothing was moved, and the goal is not reached";
    else if (driver->outcome->report.conflicts.count == 0)
        VEC_PUSH(task->arena, &driver->outcome->lines, why);
    set_result(driver, (struct run_result){.state = RUN_DONE, .note = why, .goal_missed = verdict.shortfall});
    return conclude(driver, why, &verdict);
}

enum error_kind end_with_nothing_to_do(struct driver *driver, const char *why)
{
    return end_with_goal_judged(driver, &(struct run_goal){0}, &(struct plan){0}, why);
}

static struct goal_verdict verdict_on_plan(const struct driver *driver)
{
    return (struct goal_verdict){.shortfall = driver->planned ? driver->planned->shortfall : NULL};
}

enum error_kind end_with_dry_run(struct driver *driver, const struct dry_run *dry_run)
{
    driver->outcome->dry_run = arena_copy(driver->task->arena, dry_run, 1, sizeof *dry_run);
    struct goal_verdict verdict = verdict_on_plan(driver);
    if (verdict.shortfall)
        return conclude(driver, "the goal would not be reached", &verdict);
    if (dry_run->outcome != ERR_NONE && !(driver->planned && dry_run->misses_only_deleted_topics))
        error_fill(driver->task->err, dry_run->outcome, "the run would not finish: %s", dry_run->ending);
    return task_failure(driver->task);
}

enum error_kind drive_dry_run(struct driver *driver, struct run run, const struct run_head *head,
                              const struct run_body *body)
{
    struct task *task = driver->task;
    struct dry_run dry_run;
    run.head = *head;
    run.body = body;
    return dry_run_of(task->arena, &task->job, run, &dry_run, task->err) ? end_with_dry_run(driver, &dry_run)
                                                                         : task_failure(task);
}

static const char *ways_on(const struct task *task, const struct run_head *head)
{
    const char *resume = task_suggest(task, "resume");
    if (head->kind == RUN_CANCEL)
        return arena_printf(task->arena, "continue with `%s`", resume);
    return arena_printf(task->arena,
                        "continue with `%s`, stop the moves in progress with `%s`, or undo it all with `%s`", resume,
                        task_suggest(task, "cancel"), task_suggest(task, "rollback --run %s", head->id));
}

static const char *success_text(const struct task *task, const struct run_head *head, const struct run_body *body,
                                const struct ending *ending, const struct goal_verdict *verdict)
{
    struct arena *arena = task->arena;
    const char *const results[] = {[RUN_EXECUTE] = verdict->some_lag ? "in place" : "in place and in sync",
                                   [RUN_CANCEL] = "back on the original replicas",
                                   [RUN_ROLLBACK] = "rolled back"};
    if (ending->state == RUN_PAUSED)
        return arena_printf(arena, "run %s is paused: %s; finish it with `%s`", head->id, ending->note,
                            task_suggest(task, "resume"));
    if (body->plan.count == 0)
        return arena_printf(arena, "run %s is done: no partition had to move", head->id);
    return arena_printf(arena, "run %s is done after %s: %s %s", head->id,
                        duration_text(arena, clock_wall_ms() - head->started_ms),
                        counted(arena, (int64_t)body->plan.count, "partition"), results[head->kind]);
}

/* With RUN_DONE, the only failure is that topics were deleted meanwhile. Those that a file named are missed; those that
 * we chose ourselves are not. */
static void excuse_deleted_topics(const struct task *task, const struct run_head *head, struct ending *ending)
{
    if (!head->goal.planned || ending->state != RUN_DONE || ending->outcome != ERR_REFUSED)
        return;
    task_warn(task, "%s", ending->note);
    ending->outcome = ERR_NONE;
}

static bool look_again(struct driver *driver, const struct run_head *head, const struct run_body *body,
                       const struct ending *ending, struct goal_verdict *verdict)
{
    *verdict = ending->outcome == ERR_NONE ? verdict_on_plan(driver) : (struct goal_verdict){0};
    if (ending->state != RUN_DONE)
        return true;
    if (judge_run_goal(driver->task, &head->goal, driver->planned, &body->plan, verdict) &&
        review_moves(driver->task, head->kind, body, verdict))
        return true;
    return error_place(driver->task->err, "run %s is done, but its result could not be checked", head->id);
}

static enum error_kind explain_trouble(struct task *task, const struct run_head *head, const struct ending *ending)
{
    if (ending->state == RUN_PAUSED && ending->outcome == ERR_BUSY && interrupt_requested()) {
        task_warn(task, "run %s is paused: %s; %s", head->id, ending->note, ways_on(task, head));
        return ending->outcome;
    }
    const char *verb = ending->state == RUN_PAUSED   ? "is paused"
                       : ending->state == RUN_DONE   ? "is done, but"
                       : ending->outcome == ERR_BUSY ? "stopped"
                                                     : "failed";
    error_fill(task->err, ending->outcome, "run %s %s: %s", head->id, verb, ending->note);
    bool needs_new_cancel = head->kind == RUN_CANCEL && ending->note && strstr(ending->note, "`zkadmin cancel`");
    if (ending->state != RUN_DONE && !needs_new_cancel)
        error_fill_hint(task->err, "%s", ways_on(task, head));
    return task_failure(task);
}

enum error_kind drive_run(struct driver *driver, enum commit start, const struct run_head *head,
                          const struct run_body *body)
{
    struct task *task = driver->task;
    if (start == COMMIT_CONFLICT) {
        error_fill(task->err, ERR_BUSY,
                   "another zkadmin began or changed a run at the same moment; no partition was touched");
        error_fill_hint(task->err, "look at `%s`, then try again", task_suggest(task, "runs"));
    }
    if (start != COMMIT_APPLIED)
        return task_failure(task);
    struct ending ending = {0};
    bool ended = execute_run(task->arena, &task->job, body, &ending, task->err);
    task_end_progress(task);
    if (ended && ending.turns_back) {
        driver->run_to_cancel = head->id;
        driver->why_cancel = ending.note;
        return ERR_REFUSED;
    }
    if (ending.still_set && !(ended && ending.state == RUN_DONE))
        task_warn(task, "still set: %s; `%s` puts the old values back when it finishes the run", ending.still_set,
                  task_suggest(task, "resume"));
    if (!ended) {
        if (task->err->kind != ERR_BUSY)
            task_warn(task, "run %s is still open; %s", head->id, ways_on(task, head));
        return task_failure(task);
    }
    if (ending.outcome != ERR_BUSY)
        driver->outcome->report.snapshot_after = save_run_snapshot(task, "after", head->id, NULL);
    if (ending.throttles_left && ending.state == RUN_DONE)
        task_warn(task, "a move that was left keeps its throttle; when it has ended, `%s` takes that off",
                  task_suggest(task, "resume"));
    else if (ending.throttles_left)
        task_warn(task, "Kafka continues the batch in flight, and its throttle stays on until the run is resumed; "
                        "nobody watches its disks meanwhile");
    excuse_deleted_topics(task, head, &ending);
    struct goal_verdict verdict;
    if (!look_again(driver, head, body, &ending, &verdict))
        return task_failure(task);
    set_result(driver, (struct run_result){head->id, ending.state, ending.note, verdict.shortfall, body->plan.count});
    if (ending.outcome == ERR_NONE && !(verdict.shortfall && ending.state == RUN_DONE))
        VEC_PUSH(task->arena, &driver->outcome->lines, success_text(task, head, body, &ending, &verdict));
    if (ending.outcome != ERR_NONE)
        return explain_trouble(task, head, &ending);
    return conclude(driver,
                    ending.state == RUN_DONE
                        ? arena_printf(task->arena, "run %s has made its moves, but the goal is not reached", head->id)
                        : "the goal will not be reached",
                    &verdict);
}
