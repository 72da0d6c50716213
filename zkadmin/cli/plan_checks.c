#include "cli/plan_checks.h"

#include "base/clock.h"
#include "cli/context_brokers.h"
#include "cli/context_disks.h"
#include "cli/context_settings.h"
#include "executor/job.h"
#include "format/values/values.h"
#include "logs/log_growth.h"
#include "model/paths.h"
#include "store/commit.h"

enum {
    GLANCE_MS = 1000, /* enough to see a produce rate that matters. The run itself goes on measuring */
};

static bool find_unwritable(struct context *ctx, const struct plan_checks *checks, struct names *unwritable)
{
    static const char *const of_a_run[] = {PATH_ADMIN "/",         PATH_CONFIG_CHANGES "/", PATH_BROKER_CONFIGS "/",
                                           PATH_TOPIC_CONFIGS "/", PATH_ZKADMIN "/",        PATH_RUN};
    struct names paths = {.items = (const char **)of_a_run, .count = COUNT_OF(of_a_run)},
                 topics = plan_topics(ctx->arena, checks->plan);
    if (!checks->run->exists)
        VEC_PUSH(ctx->arena, &paths, "/");
    VEC_EACH (topic, &topics)
        if (is_topic_name(*topic))
            VEC_PUSH(ctx->arena, &paths, arena_printf(ctx->arena, PATH_TOPIC_CONFIGS "/%s", *topic));
    VEC_EACH (broker, &checks->cluster->brokers)
        VEC_PUSH(ctx->arena, &paths, arena_printf(ctx->arena, PATH_BROKER_CONFIGS "/%d", broker->id));
    return store_find_unwritable(ctx->arena, ctx->source.zk, &paths, unwritable, &ctx->err);
}

/* NULL if the plan copies no messages, so that there is nothing to wait for. */
static const struct produce_rates *measure_rates(struct context *ctx, const struct plan_checks *checks)
{
    const struct cluster *cluster = checks->cluster;
    struct partition_refs copied = partitions_growing_on_targets(ctx->arena, cluster, checks->plan, cluster->view);
    int64_t over_ms = option_is_set(&ctx->options, OPT_OVER) ? ctx->options.over_ms : GLANCE_MS;
    /* A silent broker has used up the time that an operator who did not ask for this can be made to wait. */
    bool has_time = option_is_set(&ctx->options, OPT_OVER) ||
                    view_is_complete(ctx->arena, cluster->view, VIEW_LOG_DIRS, &(struct error){0});
    if (copied.count == 0 || over_ms == 0 || !has_time)
        return NULL;
    struct question question = {.parts = VIEW_OFFSETS, .partitions = &copied};
    const struct cluster_view *before = asker_ask(ctx->arena, ctx->asker, cluster, question);
    clock_sleep(over_ms);
    struct produce_rates rates =
        produce_rates_between(ctx->arena, before, asker_ask(ctx->arena, ctx->asker, cluster, question), NULL);
    return arena_copy(ctx->arena, &rates, 1, sizeof rates);
}

/* Its targets, and the leaders that they copy from. */
static struct broker_list brokers_of_plan(struct arena *arena, const struct cluster *cluster, const struct plan *plan)
{
    VEC(broker_id) ids = {0};
    VEC_EACH (move, plan) {
        const struct partition *partition = cluster_partition(cluster, move->topic, move->partition);
        VEC_EACH (id, &move->target)
            VEC_PUSH(arena, &ids, *id);
        if (partition && partition_known_leader(cluster, partition) != NO_BROKER)
            VEC_PUSH(arena, &ids, partition->state->leader);
    }
    return brokers_sorted_unique(arena, (struct broker_list){ids.items, ids.count});
}

static bool hear_brokers(struct context *ctx, struct plan_checks *checks)
{
    struct cluster *cluster = checks->cluster;
    if (ctx->source.snapshot) { /* the file stands in for what the brokers will tell the run */
        cluster->view = checks->sizes ? checks->sizes->view : NULL;
        return true;
    }
    struct broker_list needed = brokers_of_plan(ctx->arena, cluster, checks->plan);
    if (!context_rely_on(ctx, cluster, needed) ||
        !context_ask_needing(ctx, cluster, (struct question){.parts = VIEW_LOG_DIRS}, needed))
        return false;
    bool lacks_some =
        !checks->sizes || (checks->sizes->from_brokers &&
                           !view_is_complete(ctx->arena, checks->sizes->view, VIEW_LOG_DIRS, &(struct error){0}));
    return !cluster->view || !lacks_some || context_sizes_of_view(ctx, cluster->view, &checks->sizes);
}

bool plan_checks_find(struct context *ctx, struct plan_checks *checks, struct findings *findings)
{
    const struct options *options = &ctx->options;
    struct run run = *checks->run;
    struct holder me = holder_for_this_process(ctx->arena);
    if (run.lock.token && holder_has_died(&run.lock, &me))
        run.lock = (struct holder){0};
    /* What only slows or fills a broker never stops a cancel. */
    bool chooses_moves = checks->scope & (IN_EXECUTE | IN_ROLLBACK);
    if (chooses_moves && !hear_brokers(ctx, checks))
        return false;
    struct preflight preflight = {.scope = checks->scope,
                                  .cluster = checks->cluster,
                                  .plan = checks->plan,
                                  .run = &run,
                                  .continues_run = checks->continues_run,
                                  .guards = options->guards,
                                  .sizes = checks->sizes,
                                  .throttle = options->pacing.throttle_high ? options->pacing.throttle_high
                                                                            : options->pacing.throttle,
                                  .connection_words = context_connection_words(ctx)};
    /* A ticket may be made with credentials that only read, and the drop-in records no run. */
    if (ctx->writes && !ctx->is_drop_in && !find_unwritable(ctx, checks, &preflight.unwritable))
        return false;
    if (chooses_moves && !checks->rates && ctx->asker && checks->cluster->view && preflight.throttle != THROTTLE_OFF &&
        !(checks->sizes && checks->sizes->has_bytes_in))
        checks->rates = measure_rates(ctx, checks);
    preflight.rates = checks->rates;
    if (chooses_moves)
        context_try_dir_choice(ctx, &preflight);
    *findings = preflight_findings(ctx->arena, &preflight);
    return true;
}

bool plan_checks_pass(struct context *ctx, struct plan_checks *checks, bool silently)
{
    struct findings findings;
    return plan_checks_find(ctx, checks, &findings) &&
           ((silently && !gravest_refusal(&findings)) || context_show_findings(ctx, &findings));
}

static broker_id first_still_silent(const struct cluster *cluster, struct broker_list brokers)
{
    VEC_EACH (id, &brokers)
        if (broker_life(cluster, *id) == LIFE_SILENT)
            return *id;
    return NO_BROKER;
}

bool plan_checks_await_brokers(struct context *ctx, const struct plan *plan)
{
    if (!context_may_ask_brokers(ctx) || ctx->options.dry_run)
        return true;
    int64_t began_ms = clock_steady_ms();
    struct broker_list targets = plan_brokers(ctx->arena, plan);
    for (broker_id named = NO_BROKER;; clock_sleep(PROBE_EVERY_MS)) {
        struct cluster *brokers = context_load_brokers(ctx);
        if (!brokers || !context_open_brokers(ctx, brokers))
            return false;
        asker_probe(ctx->asker, brokers, targets);
        broker_id silent = first_still_silent(brokers, targets);
        if (silent == NO_BROKER ||
            (option_is_set(&ctx->options, OPT_MAX_WAIT) && clock_steady_ms() - began_ms >= ctx->options.max_wait_ms))
            return true;
        if (silent != named)
            context_say(ctx, "waiting: %s; it may have crashed", broker_absence_text(ctx->arena, brokers, silent));
        named = silent;
    }
}
