#include "ops/safe_to_stop.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "check/preflight/preflight.h"
#include "ops/task/brokers.h"
#include "steps/roll_step.h"
#include "store/lost_load.h"
#include "store/roll_store.h"
#include "store/run_load.h"
#include "store/stop_load.h"
#include "watcher/wait.h"

/* Its command has begun, and ZooKeeper does not show that yet. */
static broker_id broker_being_rolled(const struct task *task, struct arena *arena, const struct cluster *cluster)
{
    struct error ignored;
    struct roll roll;
    if (!task->source->zk || !roll_load(arena, task->source, &roll, &ignored) || !roll_awaits_stop(cluster, &roll))
        return NO_BROKER;
    const struct run *run = run_load(arena, task->source, &ignored);
    return run && text_equal(run->lock.token, roll.holder.token) ? roll.current.broker : NO_BROKER;
}

static bool look(struct task *task, struct arena *arena, struct broker_choice choice, struct stop_report *report)
{
    struct broker_list brokers;
    struct cluster *cluster;
    for (bool again = false;; again = true) {
        cluster = cluster_load(arena, task->source, (struct load){0}, task->err);
        if (!cluster || !require_zookeeper_controller(cluster, task->err) ||
            !stopping_choose(task, cluster, choice, &brokers) ||
            !load_for_stop(arena, task->source, cluster, brokers, task->err))
            return false;
        if (ask_before_stop(arena, task->asker, cluster, brokers) || again)
            break;
    }
    if (!load_lost_znodes(arena, task->source, task->asker, cluster, task->err))
        return false;
    *report = stopping_judge(task, arena, cluster, brokers, broker_being_rolled(task, arena, cluster),
                             choice.listed.count == 0 && !choice.rack);
    return task_note_reach(task);
}

static const struct stop_verdict *worst_of(const struct stop_report *report)
{
    const struct stop_verdict *verdict = report->verdicts.items;
    for (enum stop_answer worst = stop_report_answer(report); verdict->answer != worst;)
        verdict++;
    return verdict;
}

static void say(void *context, const char *text)
{
    task_say(context, "%s", text);
}

bool ask_if_safe_to_stop(struct task *task, struct broker_choice choice, struct stop_report *report)
{
    task->is_patient = true;
    if (!task_meet_brokers(task))
        return false;
    task->source->watching = task->source->zk && task->order.max_wait_ms > 0;
    int64_t deadline_ms = clock_steady_ms() + (task->source->watching ? task->order.max_wait_ms : 0);
    struct waiting wait = wait_new(task->arena, task->source->zk, deadline_ms, (struct observer){say, .context = task});
    wait.ends_itself = true;
    if (task->source->watching)
        interrupt_catch();
    for (bool told = false; wait_more(&wait, task->err);) {
        if (!look(task, wait.scratch, choice, report))
            continue;
        if (interrupt_requested()) /* it may have cut a probe short */
            return error_set(task->err, ERR_BUSY, "interrupted before the stop was known to be safe");
        if (stop_report_answer(report) != STOP_NOT_YET || wait_reason_to_stop(&wait) ||
            !stop_can_be_decided(wait.scratch, report->cluster, worst_of(report), &(struct error){0}))
            return true;
        if (!told)
            task_say(task, "waiting: %s", stop_obstacle_text(wait.scratch, report->cluster, worst_of(report)));
        told = true;
        wait_for_change(&wait, 0);
    }
    return false;
}

/* Only a help, so a record that cannot be read does not hold up the answer. */
static void warn_of_other_work(const struct task *task)
{
    struct error ignored;
    const struct run *run = task->source->zk ? run_load(task->arena, task->source, &ignored) : NULL;
    if (run && run->lock.token)
        task_warn(task, "%s holds the lock, and may move partitions or restart a broker at any moment",
                  holder_text(task->arena, &run->lock));
}

static void hint_at_waiting(struct task *task, const struct cluster *cluster, const struct stop_verdict *verdict)
{
    const char *hint = task->source->zk && !task->source->watching ? "add --max-wait 30m to wait until it is safe" : "";
    VEC_EACH (risk, &verdict->risks) {
        if (risk->waits && risk->left >= (size_t)risk->minimum.least) {
            hint = arena_printf(task->arena, "%s%s" KEY_MIN_ISR " is not known, and may be lower than assumed: %s",
                                hint, *hint ? "; " : "", fact_source_text(task->arena, cluster, risk->minimum.missing));
            break;
        }
    }
    error_fill_hint(task->err, "%s", hint);
}

enum error_kind conclude_safe_to_stop(struct task *task, const struct stop_report *report)
{
    const struct stop_verdict *worst = worst_of(report);
    stopping_warn(task, report);
    warn_of_other_work(task);
    if (worst->answer == STOP_SAFE)
        return ERR_NONE;
    if (!stop_can_be_decided(task->arena, report->cluster, worst, task->err))
        return task_failure(task);
    bool never = worst->answer == STOP_NEVER;
    error_fill(task->err, never ? ERR_REFUSED : ERR_BUSY, "do not stop broker%s %s%s: %s",
               text_plural(worst->brokers.count), brokers_text(task->arena, worst->brokers), never ? "" : " yet",
               stop_obstacle_text(task->arena, report->cluster, worst));
    if (never)
        error_fill_hint(task->err, "%s", stopping_hint(task, worst));
    else
        hint_at_waiting(task, report->cluster, worst);
    return task_failure(task);
}
