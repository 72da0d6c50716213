#include "compat/reassign.h"

#include "compat/throttles.h"

#include <stdio.h>

enum status { COMPLETED, IN_PROGRESS, FAILED, STATUS_COUNT };

static const char *const status_words[STATUS_COUNT] = {"completed successfully", "is still in progress", "failed"};

/* Kafka's judgement, which looks at no ISR, extended to moves that have no request: the admin API's, and a run's. */
static enum status status_of(const struct move *move, const struct cluster *cluster, const struct run *run)
{
    const struct partition *partition = cluster_partition(cluster, move->topic, move->partition);
    if (!partition)
        return FAILED;
    if (partition_is_moving(cluster, move->topic, partition))
        return IN_PROGRESS;
    if (brokers_equal(partition->replicas, move->target))
        return COMPLETED;
    const struct move *pending = run_is_open(run) ? plan_find(&run->body->plan, move->topic, move->partition) : NULL;
    return pending && brokers_equal(pending->target, move->target) ? IN_PROGRESS : FAILED;
}

bool reassign_verify(struct context *ctx, const char *plan_file, bool preserve_throttles)
{
    puts("Status of partition reassignment: ");
    struct plan plan;
    if (!reassign_read_plan(ctx, plan_file, &plan))
        return false;
    const struct run *run;
    const struct cluster *cluster = context_load(ctx, (struct load){.partitions = &plan, .run = &run});
    if (!cluster)
        return false;

    bool all_completed = true;
    VEC_EACH (move, &plan) {
        if (topic_is_unreadable(cluster, move->topic)) {
            all_completed = false;
            continue;
        }
        enum status status = status_of(move, cluster, run);
        printf("Reassignment of partition %s-%d %s\n", text_printable(ctx->arena, move->topic), move->partition,
               status_words[status]);
        all_completed &= status == COMPLETED;
    }
    bool removed = false;
    if (all_completed && !preserve_throttles && !throttles_remove(ctx, &plan, &removed))
        return false;
    if (removed)
        puts("Throttle was removed.");
    /* As with Kafka's script, the lines carry the answer, and "failed" is also what a plan shows before --execute. */
    return tool_require_readable_topics(ctx, cluster);
}
