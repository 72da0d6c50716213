/* From the options and the cluster to the pace of a run, with its warnings. */
#include "cli/running.h"

#include "base/clock.h"
#include "base/units.h"
#include "model/static_settings.h"
#include "model/throttles.h"
#include "report/runs.h"
#include "safety/retention.h"
#include "store/run_load.h"

enum { TINY_THROTTLE = 100 * 1000, MOST_RETENTION_TOPICS = 250 };

static bool name_retention_topics(struct context *ctx, const struct plan *plan, struct pacing *pacing)
{
    const struct names *chosen;
    if (!context_choose_topics(ctx, &chosen))
        return false;
    struct names moved = plan_topics(ctx->arena, plan);
    pacing->retention_ms = ctx->options.pacing.retention_ms;
    pacing->retention_topics = (struct names){0};
    VEC_EACH (topic, &moved)
        if (chosen && names_contain(chosen, *topic))
            VEC_PUSH(ctx->arena, &pacing->retention_topics, *topic);
    if (pacing->retention_topics.count <= MOST_RETENTION_TOPICS)
        return true;
    error_set(&ctx->err, ERR_INPUT, "--retention: %zu of the moving topics are named, and the limit is %d",
              pacing->retention_topics.count, MOST_RETENTION_TOPICS);
    return error_hint(&ctx->err, "name only the topics whose old data may be deleted");
}

static void warn_of_retention(const struct context *ctx, const struct cluster *cluster, const struct pacing *pacing,
                              const struct names by_verdict[])
{
    static const char *const why_not[RETENTION_VERDICT_COUNT] = {
        [RETENTION_TIERED] = "it is refused for topics with tiered storage",
        [RETENTION_INTERNAL] = "internal topics are never changed",
        [RETENTION_COMPACTED] = "compacted topics are never changed",
        [RETENTION_SHORT_ALREADY] = "the retention is already that short, on at least one broker",
        [RETENTION_UNREADABLE] = "the present retention is unreadable"};
    for (int verdict = 0; verdict < RETENTION_VERDICT_COUNT; verdict++)
        if (why_not[verdict] && by_verdict[verdict].count > 0)
            context_warn(ctx, "--retention does not apply to %s: %s", names_text(ctx->arena, &by_verdict[verdict], 10),
                         why_not[verdict]);
    if (by_verdict[RETENTION_SHORTENS].count == 0)
        return;
    context_warn(ctx, "--retention permanently deletes messages older than %s from all partitions of %s",
                 duration_text(ctx->arena, pacing->retention_ms),
                 names_text(ctx->arena, &by_verdict[RETENTION_SHORTENS], MOST_RETENTION_TOPICS));
    if (!all_brokers_told(cluster, KEY_BROKER_RETENTION))
        context_warn(ctx,
                     "zkadmin cannot see server.properties, so it assumes 7 days where ZooKeeper has no retention");
}

/* The run keeps only the topics that the operator is told will lose messages. A resume that only inherits a tiered
 * topic is not refused, since it may be what puts that topic's retention back. */
static bool settle_retention(struct context *ctx, const struct cluster *cluster, struct pacing *pacing)
{
    if (pacing->retention_topics.count == 0)
        return true;
    const struct run *run = run_load(ctx->arena, &ctx->source, &ctx->err);
    if (!run)
        return false;
    struct names by_verdict[RETENTION_VERDICT_COUNT] = {0};
    VEC_EACH (topic, &cluster->topics) {
        const struct config *config = cluster_topic_config(cluster, topic->name);
        const char *own = run_lasting_value(run, topic_entity(ctx->arena, topic->name), config, KEY_RETENTION);
        struct names *topics = &by_verdict[retention_verdict(ctx->arena, cluster, topic, own, pacing->retention_ms)];
        VEC_PUSH(ctx->arena, topics, topic->name);
    }
    if (by_verdict[RETENTION_TIERED].count > 0 && option_given(&ctx->options, OPT_RETENTION)) {
        error_set(&ctx->err, ERR_REFUSED,
                  "--retention is refused for %s: with tiered storage it would delete the history in remote storage",
                  names_text(ctx->arena, &by_verdict[RETENTION_TIERED], 10));
        return error_hint(&ctx->err, "do not name tiered topics for --retention; a move copies only their local data");
    }
    warn_of_retention(ctx, cluster, pacing, by_verdict);
    pacing->retention_topics = by_verdict[RETENTION_SHORTENS];
    return true;
}

static void warn_of_standing_limits(const struct context *ctx, const struct cluster *cluster,
                                    const struct pacing *pacing)
{
    static const char *const keys[] = {KEY_LEADER_RATE, KEY_FOLLOWER_RATE};
    struct names brokers = {0};
    int64_t lowest = pacing->throttle;
    VEC_EACH (broker, &cluster->brokers) {
        const struct config *config = cluster_config(cluster, broker_entity(ctx->arena, broker->id));
        int64_t rate = pacing->throttle;
        for (size_t i = 0; i < COUNT_OF(keys); i++)
            rate = throttle_within_limit(cluster, keys[i], config_get(config, keys[i]), rate);
        if (rate < pacing->throttle)
            VEC_PUSH(ctx->arena, &brokers, arena_printf(ctx->arena, "%d", broker->id));
        lowest = rate < lowest ? rate : lowest;
    }
    if (brokers.count > 0)
        context_warn(ctx,
                     "a lower rate is already set on broker%s %s (the lowest is %s), and it stays; use --throttle to "
                     "replace it for this run",
                     text_plural(brokers.count), names_text(ctx->arena, &brokers, 10), rate_text(ctx->arena, lowest));
}

/* Takes out of `pacing` what this cluster cannot or must not do, and says so. */
static bool fit_pacing(struct context *ctx, struct pacing *pacing)
{
    const struct cluster *cluster =
        context_load(ctx, (struct load){.parts = LOAD_CONFIGS, .topics = &pacing->retention_topics});
    if (!cluster)
        return false;
    if (!cluster_takes_config_changes(cluster)) {
        context_warn(ctx, "the copy is unthrottled%s: %s",
                     pacing->retention_ms ? ", and --retention does not apply" : "", OLDEST_KAFKA_TEXT);
        pacing->throttle = pacing->throttle_low = pacing->throttle_high = THROTTLE_OFF;
        pacing->retention_topics = (struct names){0};
    }
    if (pacing->throttle_high > 0 && !ctx->asker) {
        pacing->throttle = pacing->throttle_low;
        context_warn(ctx, "the brokers are not asked, so the throttle stays at %s, the low end of its range",
                     rate_text(ctx->arena, pacing->throttle));
    }
    if (pacing->throttle_is_default)
        warn_of_standing_limits(ctx, cluster, pacing);
    running_warn_of_throttle(ctx, pacing->throttle);
    if (!settle_retention(ctx, cluster, pacing))
        return false;
    if (pacing->retention_topics.count == 0)
        pacing->retention_ms = 0;
    return true;
}

void running_warn_of_throttle(const struct context *ctx, int64_t rate)
{
    if (rate != THROTTLE_OFF && rate < TINY_THROTTLE)
        context_warn(ctx,
                     "a throttle of %s is very low: a move cannot finish while the throttle is below the produce rate",
                     rate_text(ctx->arena, rate));
}

bool running_set_pacing(struct running *running, const struct plan *plan, struct pacing *pacing)
{
    struct context *ctx = running->ctx;
    const struct options *options = &ctx->options;
    if (option_given(options, OPT_THROTTLE))
        pacing_take_throttle(pacing, &options->pacing);
    if (option_given(options, OPT_BATCH))
        pacing->batch = options->pacing.batch;
    if (option_given(options, OPT_PER_BROKER))
        pacing->per_broker = options->pacing.per_broker;
    if (option_given(options, OPT_PAUSE))
        pacing->pause_ms = options->pacing.pause_ms;
    if (option_given(options, OPT_WINDOW)) {
        pacing->window = options->pacing.window;
        pacing->time_zone = options->pacing.time_zone;
    }
    if (pacing->time_zone && pacing->window.start != pacing->window.end &&
        !clock_require_time_zone(ctx->arena, pacing->time_zone, &ctx->err))
        return false;
    if ((option_given(options, OPT_RETENTION) && !name_retention_topics(ctx, plan, pacing)) || !fit_pacing(ctx, pacing))
        return false;
    FILE *stream = running_preview_stream(running);
    if (stream) {
        fprintf(stream, "%s\n", text_printable(ctx->arena, pacing_text(ctx->arena, pacing)));
        fflush(stream);
    }
    return true;
}
