/* How large and how busy partitions are: from the operator's files, or else from the brokers. */
#include "cli/context_brokers.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/units.h"
#include "format/files/sizes_file.h"
#include "format/files/traffic_file.h"
#include "logs/produce_rates.h"

enum { MOST_INTERVALS = 5, MOST_NAMED = 5 };

static bool read_traffic(struct context *ctx)
{
    const char *path = ctx->options.traffic;
    if (!path || ctx->traffic)
        return true;
    struct traffic *traffic = ARENA_NEW(ctx->arena, struct traffic, 1);
    struct text content;
    if (!file_read(ctx->arena, path, JSON_FILE_LIMIT, &content, &ctx->err) ||
        !traffic_parse(ctx->arena, file_display_name(path), &content, traffic, &ctx->err))
        return false;
    if (traffic->counter)
        context_warn(ctx, "%s: %s looks like a running total, but it is taken as bytes per second; put it in rate()",
                     file_display_name(path), traffic->counter);
    ctx->traffic = traffic;
    return true;
}

static bool add_traffic(struct context *ctx, struct sizes *sizes)
{
    if (!ctx->traffic)
        return true;
    const char *file = file_display_name(ctx->options.traffic);
    struct names unknown = traffic_apply(ctx->arena, ctx->traffic, sizes);
    bool fits = false;
    VEC_EACH (rate, ctx->traffic)
        fits |= !names_contain(&unknown, rate->topic);
    if (!fits) {
        error_set(&ctx->err, ERR_INPUT, "%s: none of its topics is among those whose sizes are known: %s", file,
                  names_text(ctx->arena, &unknown, MOST_NAMED));
        return error_hint(&ctx->err, "check that the query is for this cluster");
    }
    if (unknown.count > 0)
        context_warn(ctx, "%s: these topics have no known size, so their traffic is left out: %s", file,
                     names_text(ctx->arena, &unknown, MOST_NAMED));
    return true;
}

bool context_read_sizes(struct context *ctx, const struct sizes **sizes)
{
    const char *path = ctx->options.sizes;
    *sizes = ctx->file_sizes;
    if (!read_traffic(ctx))
        return false;
    if (!path || *sizes)
        return true;
    struct sizes *read = ARENA_NEW(ctx->arena, struct sizes, 1);
    struct text content;
    *sizes = ctx->file_sizes = read;
    struct arena *scratch = arena_new(); /* the text is larger than all that is kept of it */
    bool ok = file_read(scratch, path, JSON_FILE_LIMIT, &content, &ctx->err) &&
              sizes_parse(ctx->arena, file_display_name(path), &content, read, &ctx->err);
    arena_free(scratch);
    return ok && add_traffic(ctx, read);
}

/* Unless the operator asked for the brokers, a measurement takes no longer than a silent broker may. */
static int64_t measuring_time_ms(const struct context *ctx)
{
    bool chosen = option_is_set(&ctx->options, OPT_OVER) || ctx->asker->required;
    return chosen ? ctx->options.over_ms : AUTO_TIMEOUT_MS;
}

/* When the last leader told its offsets; -1 if none did. */
static int64_t measured_at_ms(const struct cluster_view *view)
{
    int64_t at_ms = -1;
    VEC_EACH (partition, &view->partitions) {
        const struct broker_view *leader = view_broker(view, partition->leader);
        if (leader && partition->bytes != SIZE_UNKNOWN && leader->offsets_ms > at_ms)
            at_ms = leader->offsets_ms;
    }
    return at_ms;
}

/* The rates span the whole time. The shorter intervals only serve to see the size of a message in a compacted topic,
 * at a moment when the cleaner is not at work. */
static bool measure_rates(struct context *ctx, struct cluster *cluster, struct question question,
                          struct produce_rates *rates)
{
    const struct cluster_view *first = cluster->view;
    int64_t began_ms = measured_at_ms(first), over_ms = measuring_time_ms(ctx);
    if (began_ms < 0)
        return true;
    if (over_ms > AUTO_TIMEOUT_MS && stream_is_terminal(stderr))
        context_say(ctx, "measuring produce rates for %s", duration_text(ctx->arena, over_ms));
    int64_t intervals = over_ms < MOST_INTERVALS * SECOND_MS ? (over_ms + SECOND_MS - 1) / SECOND_MS : MOST_INTERVALS;
    for (int64_t i = 1; i <= intervals; i++) {
        int64_t wait_ms = began_ms + over_ms / intervals * i - clock_steady_ms();
        if (wait_ms <= 0 && i < intervals)
            continue;
        clock_sleep(wait_ms > 0 ? wait_ms : 1);
        const struct cluster_view *previous = cluster->view;
        if (!context_ask_brokers(ctx, cluster, question))
            return false;
        *rates = produce_rates_between(ctx->arena, previous, cluster->view, rates);
    }
    *rates = produce_rates_between(ctx->arena, first, cluster->view, rates);
    return true;
}

static void add_rates(struct sizes *sizes, const struct produce_rates *rates)
{
    sizes->has_bytes_in = rates->count > 0;
    VEC_EACH (size, sizes) {
        const struct produce_rate *rate = produce_rate_of(rates, size->topic, size->partition);
        size->bytes_in = rate ? rate->bytes_per_second : 0;
        size->trend = rate ? rate->trend : LOG_TRIMMED;
        size->lacks_bytes_in = sizes->has_bytes_in && !rate;
    }
}

/* Brokers that hold nothing tell enough only if they are all that there is. */
static bool tells_sizes(struct arena *arena, const struct cluster_view *view)
{
    if (!view || view->brokers.count == 0)
        return false;
    VEC_EACH (partition, &view->partitions)
        if (partition->bytes != SIZE_UNKNOWN)
            return true;
    return view_is_complete(arena, view, VIEW_LOG_DIRS, &(struct error){0});
}

static bool refuse_lone_traffic(struct context *ctx)
{
    error_set(&ctx->err, ERR_INPUT, "--traffic needs the sizes of the partitions, and %s",
              ctx->asker ? "the brokers did not tell them" : "the brokers are not asked");
    return error_hint(&ctx->err, "give --sizes FILE%s", ctx->options.snapshot ? "" : ", or --ask-brokers yes");
}

static bool can_do_without_sizes(struct context *ctx)
{
    if (!option_given(&ctx->options, OPT_CAPACITY) || !capacities_name_a_size(&ctx->options.guards.capacities))
        return true;
    error_set(&ctx->err, ERR_INPUT, "--capacity needs --sizes: the brokers did not tell how large partitions are");
    return error_hint(&ctx->err, "give --sizes FILE, or --ask-brokers yes to see why they did not");
}

static bool take_sizes(struct context *ctx, const struct cluster_view *view, const struct produce_rates *rates,
                       const struct sizes **sizes)
{
    struct sizes *told = ARENA_NEW(ctx->arena, struct sizes, 1);
    *told = view_sizes(ctx->arena, view);
    told->view = view;
    told->from_brokers = true;
    add_rates(told, rates);
    *sizes = told;
    return add_traffic(ctx, told);
}

bool context_sizes(struct context *ctx, struct cluster *cluster, enum sizes_wanted wanted, const struct sizes **sizes)
{
    if (!context_read_sizes(ctx, sizes))
        return false;
    if (*sizes)
        return true;
    bool measures = wanted == SIZES_AND_RATES && ctx->options.over_ms > 0;
    struct question question = {.parts = measures ? VIEW_OFFSETS | VIEW_TOPIC_CONFIGS : VIEW_LOG_DIRS,
                                .topic_keys = (const char *const[]){KEY_CLEANUP_POLICY, NULL}};
    struct produce_rates rates = {0};
    if (!context_ask_brokers(ctx, cluster, question) ||
        (measures && cluster->view && !measure_rates(ctx, cluster, question, &rates)))
        return false;
    if (!tells_sizes(ctx->arena, cluster->view))
        return (!ctx->traffic || refuse_lone_traffic(ctx)) && can_do_without_sizes(ctx);
    return take_sizes(ctx, cluster->view, &rates, sizes);
}

bool context_sizes_of_view(struct context *ctx, const struct cluster_view *view, const struct sizes **sizes)
{
    if (!tells_sizes(ctx->arena, view))
        return true;
    struct produce_rates rates = {0};
    for (size_t i = 0; *sizes && (*sizes)->has_bytes_in && i < (*sizes)->count; i++) {
        const struct partition_size *size = &(*sizes)->items[i];
        if (!size->lacks_bytes_in)
            VEC_PUSH(ctx->arena, &rates,
                     (struct produce_rate){size->topic, size->partition, .bytes_per_second = size->bytes_in});
    }
    return take_sizes(ctx, view, &rates, sizes);
}
