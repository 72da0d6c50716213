#include "compat/tool.h"

#include "base/file.h"
#include "cli/options/settings.h"
#include "format/files/plan_file.h"
#include "format/json/read.h"
#include "model/paths.h"
#include "progress/goal_status.h"

#include <stdio.h>

/* ZooKeeper takes 1,048,575 bytes; the rest is for the path and the ACL. */
enum { REQUEST_BYTE_LIMIT = 1040 * 1000 };

bool tool_connect(struct context *ctx, const char *zookeeper, const char *command_config)
{
    const char *typed[OPTION_COUNT] = {[OPT_ZOOKEEPER] = zookeeper, [OPT_COMMAND_CONFIG] = command_config};
    const option_set accepted = OPTION(ZOOKEEPER) | OPTION(TIMEOUT) | OPTION(COMMAND_CONFIG) | OPTION(LISTENER) |
                                OPTION(ASK_BROKERS) | OPTION(CLUSTER_ID) | OPTION(MIN_ISR) | OPTION(CAPACITY) |
                                OPTION(ALLOW_DOWNTIME_FOR);
    if (!settings_apply(ctx, typed, accepted))
        return false;
    context_take_options(ctx, (struct command_policy){0});
    return context_open(ctx);
}

bool tool_read_file(struct context *ctx, const char *path, struct text *content)
{
    return file_read(ctx->arena, path, JSON_FILE_LIMIT, content, &ctx->err);
}

bool tool_fit_request(struct txn *txn)
{
    struct op *request = &txn->items[txn->count - 1];
    if (txn->bytes > TXN_BYTE_LIMIT)
        *txn = (struct txn){.items = request, .count = 1, .capacity = 1, .bytes = request->length};
    return request->length <= REQUEST_BYTE_LIMIT;
}

bool topic_is_unreadable(const struct cluster *cluster, const char *topic)
{
    return cluster_unreadable(cluster, TOPIC_PATH, topic) != NULL;
}

bool tool_require_readable_topics(struct context *ctx, const struct cluster *cluster, const struct names *chosen)
{
    struct names topics = unreadable_topics(ctx->arena, cluster, chosen);
    if (topics.count == 0)
        return true;
    error_set(&ctx->err, ERR_REFUSED, "the znode of %s is unreadable", names_text(ctx->arena, &topics, 5));
    return error_hint(&ctx->err, "`zkadmin check` says how to fix it; or take the topic out of the file");
}

int tool_fail(struct context *ctx)
{
    fflush(stdout);
    if (ctx->err.message[0])
        fprintf(stderr, "%s\n", text_printable(ctx->arena, ctx->err.message));
    if (ctx->err.hint[0])
        fprintf(stderr, "hint: %s\n", text_printable(ctx->arena, ctx->err.hint));
    return EXIT_FAILURE;
}

struct names repeated_partitions(struct arena *arena, const struct plan *moves)
{
    struct names names = {0};
    for (size_t i = 1; i < moves->count; i++) {
        const struct move *move = &moves->items[i], *before = move - 1;
        if (move->partition == before->partition && text_equal(move->topic, before->topic))
            VEC_PUSH(arena, &names, move_name(arena, move));
    }
    names_sort_unique(&names);
    return names;
}

const char *joined(struct arena *arena, const struct names *names, const char *separator)
{
    struct text text = {0};
    VEC_EACH (name, names)
        text_printf(arena, &text, "%s%s", name == names->items ? "" : separator, *name);
    return text_printable(arena, text_string(&text));
}

bool reassign_read_plan(struct context *ctx, const char *path, struct plan *plan)
{
    struct text content;
    if (!tool_read_file(ctx, path, &content) ||
        !plan_parse(ctx->arena, file_display_name(path), &content, PLAN_TO_CARRY_OUT, plan, &ctx->err))
        return false;
    if (plan->count == 0)
        return error_set(&ctx->err, ERR_INPUT, "Partition reassignment data file is empty");
    return true;
}

struct plan current_assignment(struct arena *arena, const struct cluster *cluster, const struct names *topics)
{
    struct plan plan = {0};
    VEC_EACH (topic, &cluster->topics)
        if (names_contain(topics, topic->name))
            VEC_EACH (partition, &topic->partitions)
                VEC_PUSH(
                    arena, &plan,
                    (struct move){.topic = topic->name, .partition = partition->id, .target = partition->replicas});
    return plan;
}
