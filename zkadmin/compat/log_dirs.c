#include "compat/log_dirs.h"

#include "base/clock.h"
#include "ops/task/disks.h"

enum { RETRY_MS = 100 };

struct dir_moves {
    VEC_FIELDS(struct dir_move);
};

static struct dir_moves moves_of(struct arena *arena, const struct plan *plan)
{
    struct dir_moves moves = {0};
    VEC_EACH (move, plan)
        for (size_t i = 0; move->dirs && i < move->dirs->count; i++)
            VEC_PUSH(arena, &moves,
                     (struct dir_move){move->topic, move->partition, move->dirs->items[i].broker,
                                       .path = move->dirs->items[i].path});
    return moves;
}

bool log_dirs_check(struct context *ctx, struct cluster *cluster, const struct plan *plan)
{
    if (!task_ask_for_dirs(&ctx->task, cluster, plan))
        return false;
    struct dir_moves moves = moves_of(ctx->arena, plan);
    VEC_EACH (move, &moves) {
        const struct broker_view *broker = view_disks(cluster->view, move->broker);
        const char *now = replica_path(broker, view_replica(broker, move->topic, move->partition));
        const char *future = replica_path(broker, view_future_replica(broker, move->topic, move->partition));
        if (future && !text_equal(future, move->path)) {
            error_set(&ctx->err, ERR_BUSY,
                      "broker %d is moving %s-%d to %s, and to stop that would stop retention for the replica until "
                      "the broker restarts",
                      move->broker, move->topic, move->partition, future);
            return error_hint(&ctx->err, "wait until that move has ended, or use `zkadmin execute`, which waits");
        }
        const char *why =
            broker && !text_equal(now, move->path) ? dir_obstacle(ctx->arena, broker, move->path, now != NULL) : NULL;
        if (why)
            return error_set(&ctx->err, ERR_REFUSED, "%s-%d: %s", move->topic, move->partition, why) ||
                   error_hint(&ctx->err, "name another directory in log_dirs, or \"any\"");
    }
    return true;
}

/* Leaves in `moves` those that are not accepted yet. */
static bool send_moves(struct context *ctx, const struct cluster *cluster, struct dir_moves *moves)
{
    if (moves->count == 0)
        return true;
    struct endpoints endpoints = asker_endpoints(ctx->arena, ctx->task.asker, cluster);
    kafka_move_to_dirs(ctx->arena, ctx->task.asker->kafka, &endpoints, moves->items, moves->count,
                       ctx->options.connection.timeout_ms);
    VEC_EACH (move, moves)
        if (move->answer.status != ANSWER_OK)
            return error_set(&ctx->err, ERR_REFUSED, "Failed to alter dir for %s-%d-%d: %s", move->topic,
                             move->partition, move->broker, move->answer.cause) ||
                   error_hint(&ctx->err, "%s", move->answer.hint ? move->answer.hint : "try again");
    VEC_KEEP_IF(move, moves, move->result != DIR_MOVE_ACCEPTED);
    return true;
}

bool log_dirs_announce(struct context *ctx, const struct cluster *cluster, const struct plan *plan)
{
    struct dir_moves moves = moves_of(ctx->arena, plan);
    VEC_KEEP_IF(move, &moves, !view_replica(view_disks(cluster->view, move->broker), move->topic, move->partition));
    return send_moves(ctx, cluster, &moves);
}

bool log_dirs_request(struct context *ctx, const struct cluster *cluster, const struct plan *plan, int64_t timeout_ms)
{
    struct dir_moves moves = moves_of(ctx->arena, plan);
    int64_t began_ms = clock_steady_ms();
    while (send_moves(ctx, cluster, &moves)) {
        if (moves.count == 0)
            return true;
        if (clock_steady_ms() - began_ms >= timeout_ms) {
            error_fill(&ctx->err, ERR_REFUSED, "broker %d has not created %s-%d within --timeout", moves.items->broker,
                       moves.items->topic, moves.items->partition);
            error_fill_hint(&ctx->err, "it will use the directory unless it restarts first; --verify shows the result");
            break;
        }
        clock_sleep(RETRY_MS);
    }
    return error_place(&ctx->err, "the moves between brokers were submitted, but not all log directories are set");
}
