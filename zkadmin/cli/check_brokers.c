#include "cli/check_brokers.h"

#include "base/clock.h"
#include "cli/context_brokers.h"
#include "cli/context_settings.h"
#include "model/static_settings.h"
#include "store/kraft_load.h"

/* A broker drops a replica a moment after ZooKeeper shows it gone. */
enum { TIME_TO_DROP_MS = 1000 };

bool check_ask_before(struct context *ctx, struct checkup *checkup)
{
    if (ctx->options.kraft && (checkup->plan || checkup->baseline_file)) {
        error_set(&ctx->err, ERR_INPUT, "--kraft compares with no plan and no --baseline");
        return error_hint(&ctx->err, "run these as two checks");
    }
    if (!context_may_ask_brokers(ctx))
        return true;
    struct cluster *brokers = context_load_brokers(ctx);
    if (!brokers || !context_open_brokers(ctx, brokers))
        return false;
    checkup->view = brokers->view =
        asker_ask(ctx->arena, ctx->asker, brokers, (struct question){.parts = VIEW_LOG_DIRS | VIEW_BROKER_CONFIGS});
    checkup->needs_answers = ctx->asker->required;
    ctx->source.settings = static_settings_of(ctx->arena, brokers);
    return true;
}

static struct strays lasting_strays(struct context *ctx, const struct checkup *checkup)
{
    struct strays seen = strays_of(ctx->arena, checkup->cluster, checkup->view, checkup->view);
    struct partition_refs partitions = {0};
    VEC_EACH (stray, &seen)
        VEC_PUSH(ctx->arena, &partitions, (struct partition_ref){stray->topic, stray->partition});
    if (partitions.count == 0)
        return seen;
    clock_sleep(TIME_TO_DROP_MS);
    struct question question = {.parts = VIEW_LOG_DIRS, .partitions = &partitions};
    return strays_of(ctx->arena, checkup->cluster, checkup->view,
                     asker_ask(ctx->arena, ctx->asker, checkup->cluster, question));
}

bool check_ask_after(struct context *ctx, struct checkup *checkup)
{
    if (ctx->options.kraft)
        return (checkup->kraft = kraft_znodes_load(ctx->arena, &ctx->source, checkup->cluster, &ctx->err)) != NULL;
    if (!checkup->view)
        return true;
    checkup->strays = lasting_strays(ctx, checkup);
    return true;
}
