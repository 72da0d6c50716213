#include "base/clock.h"
#include "cli/commands/commands.h"
#include "cli/context_brokers.h"
#include "cli/context_disks.h"
#include "cli/context_settings.h"
#include "progress/copy_trouble.h"
#include "report/runs/progress.h"

enum { SECOND_LOOK_MS = 2000 };

struct measured {
    struct copied_bytes bytes;
    int64_t rate, left_ms;
    const char *trouble;
};

static bool read_meter(struct context *ctx, struct cluster *brokers, const struct partition_refs *partitions,
                       struct copy_meter *meter, struct meter_reading *reading)
{
    struct question question = {.parts = VIEW_FOLLOWER_OFFSETS | VIEW_TOPIC_CONFIGS,
                                .partitions = partitions,
                                .topic_keys = (const char *const[]){KEY_CLEANUP_POLICY, NULL}};
    if (!context_ask_brokers(ctx, brokers, question))
        return false;
    if (reading->view) {
        struct produce_rates rates = produce_rates_between(ctx->arena, reading->view, brokers->view, NULL);
        reading->rates = arena_copy(ctx->arena, &rates, 1, sizeof rates);
    }
    reading->view = brokers->view;
    reading->view_ms = reading->now_ms = clock_steady_ms();
    copy_meter_read(meter, reading);
    return true;
}

/* Rates need a second look. Neither a script nor whoever has just waited for a silent broker is kept for it. */
static bool measure(struct context *ctx, const struct progress *progress, const struct run *run,
                    const struct cluster *cluster, struct measured *measured)
{
    *measured = (struct measured){.left_ms = -1};
    if (!context_may_ask_brokers(ctx))
        return true;
    struct cluster *brokers = context_load_brokers(ctx);
    struct meter_reading reading = {copies_of_progress(ctx->arena, progress, run, cluster, NULL), brokers,
                                    .pacing = run->body && run->lock.token ? &run->head.pacing : NULL};
    reading.leaders_ms = reading.pacing ? leader_phase_ms(ctx->arena, run) : 0;
    struct partition_refs partitions = {0};
    for (enum copy_stage stage = COPY_UNASKED; stage <= COPY_DONE; stage++)
        copies_list_partitions(ctx->arena, &reading.copies, stage, SIZE_MAX, &partitions);
    struct copy_meter meter = copy_meter_new(ctx->arena);
    if (!brokers || !read_meter(ctx, brokers, &partitions, &meter, &reading))
        return false;
    if (!ctx->options.json && !ctx->options.quiet && copy_meter_sees_all(&meter) &&
        view_is_complete(ctx->arena, reading.view, VIEW_LOG_DIRS, &(struct error){0})) {
        clock_sleep(SECOND_LOOK_MS);
        if (!read_meter(ctx, brokers, &partitions, &meter, &reading))
            return false;
        measured->rate = copy_meter_rate(&meter);
        measured->trouble = copy_trouble_of(ctx->arena, &meter, reading.view, 0, NULL).text;
        measured->left_ms = measured->trouble ? -1 : copy_meter_left_ms(&meter, reading.now_ms);
    }
    measured->bytes = copy_meter_bytes(&meter);
    return true;
}

int cmd_verify(struct context *ctx)
{
    const struct plan *plan = context_read_plan(ctx, ctx->arguments.items[0]);
    if (!plan || !context_plan_is_sound(ctx, plan) || !context_open(ctx))
        return context_failure(ctx);
    const struct run *run;
    struct cluster *cluster = context_load(ctx, (struct load){.parts = LOAD_STATES, .partitions = plan, .run = &run});
    if (!cluster || !context_ask_for_dirs(ctx, cluster, plan) || !context_open_brokers(ctx, cluster))
        return context_failure(ctx);
    struct broker_list targets = plan_brokers(ctx->arena, plan);
    asker_probe(ctx->asker, cluster, targets);
    struct broker_list silent = brokers_silent(ctx->arena, cluster, targets, LIFE_SILENT);
    VEC_EACH (id, &silent)
        context_warn(ctx, "%s, so it does not count as in sync", broker_absence_text(ctx->arena, cluster, *id));

    struct progress progress = progress_of(ctx->arena, plan, run, cluster);
    enum error_kind verdict = progress_verdict(&progress);
    if (ctx->options.quiet && verdict == ERR_NONE)
        return ERR_NONE;
    struct measured measured;
    if (!measure(ctx, &progress, run, cluster, &measured))
        return context_failure(ctx);
    if (ctx->options.json) {
        report_progress_json(stdout, ctx->arena, &progress, cluster, measured.bytes);
    } else {
        report_progress(stdout, ctx->arena, &progress, cluster);
        report_copied(stdout, ctx->arena, measured.bytes, measured.rate, measured.left_ms);
    }
    if (measured.trouble)
        context_say(ctx, "%s", measured.trouble);
    if (progress.counts[MOVE_PENDING] > 0 && !run->lock.token)
        context_say(ctx, "no process is working on run %s; `%s` continues it", run->head.id,
                    context_suggest(ctx, "resume"));
    return (int)verdict;
}
