/* From the options and the cluster to the pace of a run, with its warnings. */
#include "cli/running.h"

#include "base/clock.h"
#include "base/units.h"
#include "model/throttles.h"
#include "report/runs/runs.h"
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

struct spared {
    const char *why;
    struct names topics;
};

struct spared_topics {
    VEC_FIELDS(struct spared);
};

static void spare(struct arena *arena, struct spared_topics *all, const char *why, const char *topic)
{
    VEC_EACH (spared, all) {
        if (text_equal(spared->why, why)) {
            VEC_PUSH(arena, &spared->topics, topic);
            return;
        }
    }
    VEC_PUSH(arena, all, (struct spared){.why = why});
    VEC_PUSH(arena, &all->items[all->count - 1].topics, topic);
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
    struct names shortened = {0}, tiered = {0};
    struct spared_topics all = {0};
    VEC_EACH (topic, &cluster->topics) {
        const struct config *config = cluster_topic_config(cluster, topic->name);
        const char *own = run_lasting_value(run, topic_entity(ctx->arena, topic->name), config, KEY_RETENTION);
        struct verdict verdict = judge_retention(ctx->arena, cluster, topic, own, pacing->retention_ms);
        if (verdict.kind == VERDICT_SAFE)
            VEC_PUSH(ctx->arena, &shortened, topic->name);
        else
            spare(ctx->arena, &all, verdict_text(ctx->arena, cluster, verdict), topic->name);
        if (config_is_tiered(config))
            VEC_PUSH(ctx->arena, &tiered, topic->name);
    }
    if (tiered.count > 0 && option_given(&ctx->options, OPT_RETENTION)) {
        error_set(&ctx->err, ERR_REFUSED,
                  "--retention is refused for %s: with tiered storage it would delete the history in remote storage",
                  names_text(ctx->arena, &tiered, 10));
        return error_hint(&ctx->err, "do not name tiered topics for --retention; a move copies only their local data");
    }
    VEC_EACH (spared, &all)
        context_warn(ctx, "--retention does not apply to %s: %s", names_text(ctx->arena, &spared->topics, 10),
                     spared->why);
    if (shortened.count > 0)
        context_warn(ctx, "--retention permanently deletes messages older than %s from all partitions of %s",
                     duration_text(ctx->arena, pacing->retention_ms),
                     names_text(ctx->arena, &shortened, MOST_RETENTION_TOPICS));
    pacing->retention_topics = shortened;
    return true;
}

static void warn_of_standing_limits(const struct context *ctx, const struct cluster *cluster,
                                    const struct pacing *pacing, const char *const keys[], const char *which)
{
    struct names brokers = {0};
    int64_t lowest = pacing->throttle;
    VEC_EACH (broker, &cluster->brokers) {
        const struct config *config = cluster_config(cluster, broker_entity(ctx->arena, broker->id));
        int64_t rate = pacing->throttle;
        for (size_t i = 0; keys[i]; i++)
            rate = throttle_within_limit(cluster, keys[i], config_get(config, keys[i]), rate);
        if (rate < pacing->throttle)
            VEC_PUSH(ctx->arena, &brokers, arena_printf(ctx->arena, "%d", broker->id));
        lowest = rate < lowest ? rate : lowest;
    }
    if (brokers.count > 0)
        context_warn(ctx,
                     "a lower rate%s is already set on broker%s %s (the lowest is %s), and it stays; use --throttle to "
                     "replace it for this run, or `zkadmin throttle off` if it is a leftover",
                     which, text_plural(brokers.count), names_text(ctx->arena, &brokers, 10),
                     rate_text(ctx->arena, lowest));
}

/* Takes out of `pacing` what this cluster cannot or must not do, and says so. */
static bool fit_pacing(struct context *ctx, const struct plan *plan, struct pacing *pacing)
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
        warn_of_standing_limits(ctx, cluster, pacing, (const char *const[]){KEY_LEADER_RATE, KEY_FOLLOWER_RATE, NULL},
                                "");
    if (pacing->throttle_is_default && plan_requires_dirs(plan))
        warn_of_standing_limits(ctx, cluster, pacing, (const char *const[]){KEY_LOG_DIR_RATE, NULL}, " between disks");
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
    if ((option_given(options, OPT_RETENTION) && !name_retention_topics(ctx, plan, pacing)) ||
        !fit_pacing(ctx, plan, pacing))
        return false;
    FILE *stream = running_preview_stream(running);
    if (stream) {
        fprintf(stream, "%s\n", text_printable(ctx->arena, pacing_text(ctx->arena, pacing)));
        fflush(stream);
    }
    return true;
}
