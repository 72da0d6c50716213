#include "steps/retry.h"

#include "progress/batch_status.h"
#include "steps/next_action.h"

struct plan moves_left(struct arena *arena, const struct run *run, const struct cluster *cluster, bool with_unsafe)
{
    struct plan rest = {.file = run->body->plan.file};
    for (size_t i = 0; i < run->body->plan.count; i++) {
        struct action action = next_action(arena, run, cluster, i);
        if (action.partition && action.readiness != ACTION_NOTHING &&
            (with_unsafe || action.readiness != ACTION_UNSAFE))
            VEC_PUSH(arena, &rest, run->body->plan.items[i]);
    }
    return rest;
}

const struct run_body *body_with_fresh_originals(struct arena *arena, const struct run *run,
                                                 const struct cluster *cluster)
{
    const struct run_body *body = run->body;
    if (run->head.kind != RUN_EXECUTE || run->head.deposing != DEPOSING_NONE ||
        batch_count(run, cluster, ENTRY_IN_PROGRESS) > 0)
        return NULL;
    struct run_body *fresh = NULL;
    for (size_t i = 0; i < body->plan.count; i++) {
        const struct move *move = &body->plan.items[i];
        const struct partition *partition = run_unreadable(run, cluster, i) ? NULL : run_partition(run, cluster, i);
        if (!partition || partition_is_moving(cluster, move->topic, partition) ||
            brokers_equal(move_origin(&body->records[i], move->target, partition), body->records[i].original))
            continue;
        if (!fresh) {
            fresh = arena_copy(arena, body, 1, sizeof *body);
            fresh->maintenance = NULL;
            fresh->records = arena_copy(arena, body->records, body->plan.count, sizeof *body->records);
        }
        fresh->records[i] = move_record_of(cluster, move, NULL);
        fresh->records[i].bytes = body->records[i].bytes;
    }
    return fresh;
}
