#include "base/clock.h"
#include "base/units.h"
#include "cli/commands/commands.h"
#include "cli/context_brokers.h"
#include "cli/context_runs.h"
#include "cli/takeover.h"
#include "model/paths.h"
#include "safety/edit_harm.h"
#include "store/run_load.h"

/* "last" is settled once: the way back is worked out again later, and must be that of the run that was shown. */
static const struct run_head *find_run(struct context *ctx, const struct run *latest)
{
    const struct run_head *head = context_find_run(ctx, latest, ctx->options.run);
    if (!head || text_equal(head->id, ctx->options.run))
        return head;
    const struct run_head *last = head;
    if (last->kind == RUN_CANCEL && !(head = context_follow_cancel(ctx, latest, last)))
        return NULL;
    context_say(ctx, "the last run is %s (%s by %s)%s", head->id, run_kind_names[head->kind], head->started_by,
                head == last ? "" : arena_printf(ctx->arena, ", which the cancel %s ended", last->id));
    ctx->options.run = head->id;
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
    back->idle = arena_printf(ctx->arena, "nothing to roll back: the %spartitions of run %s are as they were before it",
                              topics ? "chosen " : "", head->id);
    if (head->kind == RUN_CANCEL && head->undoes)
        VEC_PUSH(ctx->arena, &saved->remarks,
                 arena_printf(ctx->arena, "run %s: it is a cancel; `%s` moves back the run that it ended", head->id,
                              context_suggest(ctx, "rollback --run %s", head->undoes)));
    return true;
}

/* What a snapshot holds, or lacks, and a rollback does not look at. */
static const char *not_compared_text(struct context *ctx, const struct earlier *earlier, const struct cluster *now,
                                     bool all_topics)
{
    struct names newer = {0};
    VEC_EACH (topic, &now->topics)
        if (all_topics && !cluster_topic(earlier->then.cluster, topic->name) &&
            !cluster_unreadable(earlier->then.cluster, TOPIC_PATH, topic->name))
            VEC_PUSH(ctx->arena, &newer, topic->name);
    struct text text = {0};
    text_printf(ctx->arena, &text, "not compared: %s%sACLs, quotas and users", all_topics ? "" : "other topics, ",
                ctx->options.no_configs ? "configs, "
                : all_topics            ? ""
                                        : "the brokers' configs, ");
    if (newer.count > 0)
        text_printf(ctx->arena, &text, "; newer topics stay as they are: %s", names_text(ctx->arena, &newer, 5));
    return text.items;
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
    if (!earlier->snapshot) {
        back->idle =
            arena_printf(ctx->arena, "nothing to roll back: the %spartitions of the file are where it has them",
                         topics ? "chosen " : "");
        return true;
    }
    back->not_compared = not_compared_text(ctx, earlier, present->cluster, !topics);
    back->idle = arena_printf(ctx->arena, "nothing to roll back in placement%s; %s",
                              ctx->options.no_configs ? " and leaders" : ", leaders and configs", back->not_compared);
    return true;
}

static bool needs_all_states(const struct saved_state *saved)
{
    VEC_EACH (edit, &saved->edits)
        if (edit_needs_states(edit))
            return true;
    return false;
}

/* A config edit is judged by the settings of all. Else a frozen broker that nothing returns to must cost no time. */
static struct broker_list brokers_relied_on(struct arena *arena, const struct present *present,
                                            const struct saved_state *saved)
{
    const struct cluster *cluster = present->cluster;
    if (saved->edits.count > 0)
        return cluster_broker_ids(arena, cluster);
    struct broker_list brokers = brokers_to_go_back_to(arena, present, NULL);
    VEC_EACH (move, &saved->placement) {
        const struct partition *partition = cluster_partition(cluster, move->topic, move->partition);
        bool stays = brokers_equal(partition->replicas, move->target) &&
                     partition_leader(cluster, partition) == saved->leaders[move - saved->placement.items];
        if (!stays && !brokers_contain_all(brokers, move->target))
            brokers = brokers_union(arena, brokers, move->target);
    }
    return brokers;
}

static bool find_way(struct takeover *back, struct cluster *cluster, struct present *present, struct undo_plan *way)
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
        !context_load_more(ctx, cluster, (struct load){.parts = LOAD_STATES, .partitions = &in_flight}) ||
        !context_rely_on(ctx, cluster, brokers_relied_on(ctx->arena, present, &saved)))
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
