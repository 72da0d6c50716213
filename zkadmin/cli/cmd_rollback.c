#include "base/clock.h"
#include "base/units.h"
#include "cli/commands.h"
#include "cli/context_brokers.h"
#include "cli/context_runs.h"
#include "cli/takeover.h"
#include "safety/edit_harm.h"
#include "store/run_load.h"

/* "last" is settled once: the way back is worked out again later, and must be that of the run that was shown. */
static const struct run_head *find_run(struct context *ctx, const struct run *latest)
{
    const struct run_head *head = context_find_run(ctx, latest, ctx->options.run);
    if (head && !text_equal(head->id, ctx->options.run)) {
        context_say(ctx, "the last run is %s (%s by %s)", head->id, run_kind_names[head->kind], head->started_by);
        ctx->options.run = head->id;
    }
    return head;
}

static bool find_saved_run(struct takeover *back, struct cluster *cluster, const struct present *present,
                           struct saved_state *saved)
{
    struct context *ctx = back->running.ctx;
    const struct run_head *head = find_run(ctx, present->run);
    const struct run_body *body = head ? run_load_body(ctx->arena, &ctx->source, head, &ctx->err) : NULL;
    const struct names *topics;
    if (!body)
        return false;
    struct names known = plan_topics(ctx->arena, &body->plan);
    if (!context_choose_topics_among(ctx, &known, &topics) || !context_require_singles_in_plan(ctx, &body->plan))
        return false;
    if (plan_requires_dirs(&body->plan) &&
        !context_ask_brokers(ctx, cluster, (struct question){.parts = VIEW_LOG_DIRS}))
        return false;
    back->undoes = topics ? NULL : head->id;
    *saved = saved_from_run(ctx->arena, present, head, body, (struct undo_scope){topics, &ctx->singles});
    return true;
}

static bool find_saved_file(struct takeover *back, const struct present *present, struct saved_state *saved)
{
    struct context *ctx = back->running.ctx;
    const struct earlier *earlier = back->earlier;
    struct names known = plan_topics(ctx->arena, &earlier->plan);
    for (size_t i = 0; earlier->snapshot && i < earlier->then.cluster->topics.count; i++)
        VEC_PUSH(ctx->arena, &known, earlier->then.cluster->topics.items[i].name);
    const struct names *topics;
    if ((earlier->snapshot && !takeover_require_same_cluster(ctx, earlier, present->cluster)) ||
        !context_choose_topics_among(ctx, &known, &topics) ||
        !(earlier->snapshot ? context_require_singles(ctx, earlier->then.cluster)
                            : context_require_singles_in_plan(ctx, &earlier->plan)))
        return false;
    struct undo_scope scope = {topics, &ctx->singles};
    *saved = earlier->snapshot ? saved_from_snapshot(ctx->arena, present, &earlier->then, &earlier->moving, scope)
                               : saved_from_plan(ctx->arena, present, &earlier->plan, scope);
    return true;
}

static bool needs_all_states(const struct saved_state *saved)
{
    VEC_EACH (edit, &saved->edits)
        if (edit_needs_states(edit))
            return true;
    return false;
}

static bool find_way(struct takeover *back, struct cluster *cluster, const struct present *present,
                     struct undo_plan *way)
{
    struct context *ctx = back->running.ctx;
    struct saved_state saved;
    if (!context_load_more(ctx, cluster, (struct load){.parts = LOAD_CONFIGS}) ||
        !(back->earlier ? find_saved_file(back, present, &saved) : find_saved_run(back, cluster, present, &saved)))
        return false;
    struct plan in_flight = partitions_to_take_back(ctx->arena, present, NULL);
    if (!context_load_more(
            ctx, cluster,
            (struct load){.parts = LOAD_STATES, .partitions = needs_all_states(&saved) ? NULL : &saved.placement}) ||
        !context_load_more(ctx, cluster, (struct load){.parts = LOAD_STATES, .partitions = &in_flight}))
        return false;
    *way = undo_plan_by_rollback(ctx->arena, present, &saved);
    return true;
}

int cmd_rollback(struct context *ctx)
{
    struct takeover back = {.kind = RUN_ROLLBACK, .find_way = find_way};
    if ((ctx->arguments.count > 0) == (ctx->options.run != NULL)) {
        error_fill(&ctx->err, ERR_INPUT, "rollback takes either a FILE or --run ID");
        error_fill_hint(
            &ctx->err,
            "the file is a snapshot, or the assignment that Kafka's tool printed; `zkadmin runs` lists the ids");
        return context_failure(ctx);
    }
    if (!ctx->options.run && !(back.earlier = takeover_read(ctx, ctx->arguments.items[0])))
        return context_failure(ctx);
    if (back.earlier && back.earlier->snapshot) {
        int64_t taken_ms = back.earlier->snapshot->taken_ms;
        context_say(ctx, "the snapshot was taken at %s, %s ago", clock_text(ctx->arena, taken_ms),
                    duration_text(ctx->arena, clock_wall_ms() - taken_ms));
    }
    return running_open(ctx, &back.running) ? takeover_go(&back) : context_failure(ctx);
}
