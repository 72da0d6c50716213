#include "base/clock.h"
#include "base/interrupt.h"
#include "check/preflight/preflight.h"
#include "cli/commands/commands.h"
#include "cli/context_brokers.h"
#include "cli/context_reach.h"
#include "cli/context_settings.h"
#include "cli/stopping.h"
#include "steps/roll_step.h"
#include "store/roll_store.h"
#include "store/run_load.h"
#include "store/stop_load.h"
#include "watcher/wait.h"

/* Its command has begun, and ZooKeeper does not show that yet. */
static broker_id broker_being_rolled(const struct context *ctx, struct arena *arena, const struct cluster *cluster)
{
    struct error ignored;
    struct roll roll;
    if (!ctx->source.zk || !roll_load(arena, &ctx->source, &roll, &ignored) || !roll_awaits_stop(cluster, &roll))
        return NO_BROKER;
    const struct run *run = run_load(arena, &ctx->source, &ignored);
    return run && text_equal(run->lock.token, roll.holder.token) ? roll.current.broker : NO_BROKER;
}

static bool look(struct context *ctx, struct arena *arena, struct broker_list listed, struct stop_report *report)
{
    struct broker_list brokers;
    struct cluster *cluster;
    for (bool again = false;; again = true) {
        cluster = cluster_load(arena, &ctx->source, (struct load){0}, &ctx->err);
        if (!cluster || !require_zookeeper_controller(cluster, &ctx->err) ||
            !stopping_choose(ctx, cluster, listed, &brokers) ||
            !load_for_stop(arena, &ctx->source, cluster, brokers, &ctx->err))
            return false;
        if (ask_before_stop(arena, ctx->asker, cluster, brokers) || again)
            break;
    }
    *report = stopping_judge(ctx, arena, cluster, brokers, broker_being_rolled(ctx, arena, cluster),
                             listed.count == 0 && !ctx->options.rack);
    return context_note_reach(ctx);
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
    context_say(context, "%s", text);
}

static bool look_until_safe(struct context *ctx, struct broker_list listed, struct stop_report *report)
{
    int64_t deadline_ms = clock_steady_ms() + (ctx->source.watching ? ctx->options.max_wait_ms : 0);
    struct wait wait = wait_new(ctx->arena, ctx->source.zk, deadline_ms, (struct observer){say, .context = ctx});
    wait.ends_itself = true;
    if (ctx->source.watching)
        interrupt_catch();
    for (bool told = false; wait_more(&wait, &ctx->err);) {
        if (!look(ctx, wait.scratch, listed, report))
            continue;
        if (interrupt_requested()) /* it may have cut a probe short */
            return error_set(&ctx->err, ERR_BUSY, "interrupted before the stop was known to be safe");
        if (stop_report_answer(report) != STOP_NOT_YET || wait_reason_to_stop(&wait) ||
            !stop_can_be_decided(wait.scratch, report->cluster, worst_of(report), &(struct error){0}))
            return true;
        if (!told)
            context_say(ctx, "waiting: %s", stop_obstacle_text(wait.scratch, report->cluster, worst_of(report)));
        told = true;
        wait_for_change(&wait, 0);
    }
    return false;
}

/* Only a help, so a record that cannot be read does not hold up the answer. */
static void warn_of_other_work(const struct context *ctx)
{
    struct error ignored;
    const struct run *run = ctx->source.zk ? run_load(ctx->arena, &ctx->source, &ignored) : NULL;
    if (run && run->lock.token)
        context_warn(ctx, "%s holds the lock, and may move partitions or restart a broker at any moment",
                     holder_text(ctx->arena, &run->lock));
}

static void hint_at_waiting(struct context *ctx, const struct cluster *cluster, const struct stop_verdict *verdict)
{
    const char *hint = ctx->source.zk && !ctx->source.watching ? "add --max-wait 30m to wait until it is safe" : "";
    VEC_EACH (risk, &verdict->risks) {
        if (risk->waits && risk->left >= (size_t)risk->minimum.least) {
            hint = arena_printf(ctx->arena, "%s%s" KEY_MIN_ISR " is not known, and may be lower than assumed: %s", hint,
                                *hint ? "; " : "", fact_source_text(ctx->arena, cluster, risk->minimum.missing));
            break;
        }
    }
    error_fill_hint(&ctx->err, "%s", hint);
}

int cmd_safe_to_stop(struct context *ctx)
{
    struct broker_list listed;
    struct stop_report report;
    if (!stopping_read_list(ctx, &listed) || !context_open(ctx) ||
        (context_may_ask_brokers(ctx) && !context_learn_settings(ctx)))
        return context_failure(ctx);
    ctx->source.watching = ctx->source.zk && ctx->options.max_wait_ms > 0;
    if (!look_until_safe(ctx, listed, &report))
        return context_failure(ctx);

    const struct stop_verdict *worst = worst_of(&report);
    if (ctx->options.json)
        report_stop_json(stdout, ctx->arena, &report);
    else if (!ctx->options.quiet || worst->answer != STOP_SAFE)
        report_stop(stdout, ctx->arena, &report);
    stopping_warn(ctx, &report);
    warn_of_other_work(ctx);
    if (worst->answer == STOP_SAFE)
        return ERR_NONE;
    if (!stop_can_be_decided(ctx->arena, report.cluster, worst, &ctx->err))
        return context_failure(ctx);
    bool never = worst->answer == STOP_NEVER;
    error_fill(&ctx->err, never ? ERR_REFUSED : ERR_BUSY, "do not stop broker%s %s%s: %s",
               text_plural(worst->brokers.count), brokers_text(ctx->arena, worst->brokers), never ? "" : " yet",
               stop_obstacle_text(ctx->arena, report.cluster, worst));
    if (never)
        error_fill_hint(&ctx->err, "%s", stopping_hint(ctx, worst));
    else
        hint_at_waiting(ctx, report.cluster, worst);
    return context_failure(ctx);
}
