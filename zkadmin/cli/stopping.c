#include "cli/stopping.h"

#include "format/values/values.h"

enum { MOST_NAMED = 10 };

bool stopping_read_list(struct context *ctx, struct broker_list *listed)
{
    *listed = (struct broker_list){0};
    if (ctx->arguments.count == 0)
        return true;
    if (ctx->options.rack) {
        error_set(&ctx->err, ERR_INPUT, "a list of brokers and --rack contradict each other");
        return error_hint(&ctx->err, "leave one of them out");
    }
    return parse_broker_list(ctx->arena, ctx->arguments.items[0], listed, &ctx->err) ||
           error_place(&ctx->err, "the list of brokers");
}

static bool choose_rack(struct context *ctx, const struct cluster *cluster, struct broker_list *chosen)
{
    VEC(broker_id) members = {0};
    struct names racks = {0};
    VEC_EACH (broker, &cluster->brokers) {
        if (text_equal(broker->rack, ctx->options.rack))
            VEC_PUSH(ctx->arena, &members, broker->id);
        if (broker->rack)
            VEC_PUSH(ctx->arena, &racks, broker->rack);
    }
    *chosen = (struct broker_list){members.items, members.count};
    if (members.count > 0)
        return true;
    names_sort_unique(&racks);
    error_set(&ctx->err, ERR_REFUSED, "--rack: no registered broker is in the rack \"%s\"", ctx->options.rack);
    return racks.count > 0 ? error_hint(&ctx->err, "the racks are %s", names_text(ctx->arena, &racks, MOST_NAMED))
                           : error_hint(&ctx->err, "no broker has a rack, so give a list of brokers");
}

bool stopping_choose(struct context *ctx, const struct cluster *cluster, struct broker_list listed,
                     struct broker_list *chosen)
{
    if (ctx->options.rack)
        return choose_rack(ctx, cluster, chosen);
    /* A slip of the finger must not be answered with yes. */
    VEC_EACH (id, &listed) {
        if (!cluster_knows_broker(cluster, *id)) {
            error_set(&ctx->err, ERR_REFUSED, "broker %d is unknown: it is not registered, and holds no replica", *id);
            return error_hint(&ctx->err, "`%s` lists the brokers", context_suggest(ctx, "describe"));
        }
    }
    *chosen = listed.count > 0 ? listed : brokers_by_rack(ctx->arena, cluster);
    if (chosen->count > 0)
        return true;
    error_set(&ctx->err, ERR_REFUSED, "no broker is registered");
    return error_hint(&ctx->err, "start the brokers, first those that have their data");
}

struct stop_report stopping_judge(const struct context *ctx, struct arena *arena, const struct cluster *cluster,
                                  struct broker_list brokers, broker_id restarting, bool one_by_one)
{
    const struct guards *guards = &ctx->options.guards;
    struct stop_report report = {cluster, .one_by_one = one_by_one, .connection_words = context_connection_words(ctx)};
    if (one_by_one)
        report.verdicts = judge_each_stop(arena, cluster, controller_last(arena, cluster, brokers), restarting, guards);
    else
        VEC_PUSH(arena, &report.verdicts, judge_stop(arena, cluster, brokers, restarting, guards));
    return report;
}

void stopping_warn(const struct context *ctx, const struct stop_report *report)
{
    struct names stalled = {0}, unreadable = {0};
    VEC_EACH (verdict, &report->verdicts) {
        VEC_EACH (move, &verdict->stalled)
            VEC_PUSH(ctx->arena, &stalled, move_name(ctx->arena, move));
        for (size_t i = 0; !verdict->unreadable_forbids && i < verdict->unreadable.count; i++)
            VEC_PUSH(ctx->arena, &unreadable, verdict->unreadable.items[i]);
    }
    names_sort_unique(&stalled);
    names_sort_unique(&unreadable);
    if (stalled.count > 0)
        context_warn(ctx, "the move of %s cannot end while a broker that it goes to is down",
                     names_text(ctx->arena, &stalled, MOST_NAMED));
    if (unreadable.count > 0)
        context_warn(ctx, "%s may go offline: nothing is known, because a znode cannot be read",
                     names_text(ctx->arena, &unreadable, MOST_NAMED));
}

const char *stopping_hint(const struct context *ctx, const struct stop_verdict *verdict)
{
    const char *repair = arena_printf(ctx->arena, "`%s` says how to repair the znode", context_suggest(ctx, "check"));
    if (verdict->trap)
        return repair;
    VEC_EACH (leaderless, &verdict->leaderless)
        if (leaderless->forbids)
            return "hold the unclean election that is shown before the broker gets an empty disk; if the data will be "
                   "there again when it starts, add --allow-data-loss";
    return arena_printf(ctx->arena, "%s; or add --allow-downtime, if those partitions may refuse clients for that time",
                        verdict->unreadable_forbids ? repair : "use the cure that is shown for each partition");
}
