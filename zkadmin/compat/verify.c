#include "compat/reassign.h"

#include "compat/throttles.h"
#include "ops/task/disks.h"

#include <stdio.h>

enum verify_status { COMPLETED, IN_PROGRESS, FAILED, STATUS_COUNT };

static const char *const status_words[STATUS_COUNT] = {"completed successfully", "is still in progress", "failed"};

/* Kafka's judgement, which looks at no ISR, extended to moves that have no request: the admin API's, and a run's. */
static enum verify_status status_of(const struct move *move, const struct cluster *cluster, const struct run *run)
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

static enum verify_status status_of_replica(const struct move *move, const struct replica_dir *dir,
                                            const struct cluster *cluster, const struct run *run)
{
    const struct broker_view *broker = view_disks(cluster->view, dir->broker);
    const char *future = replica_path(broker, view_future_replica(broker, move->topic, move->partition));
    if (text_equal(future ? future : replica_path(broker, view_replica(broker, move->topic, move->partition)),
                   dir->path))
        return future ? IN_PROGRESS : COMPLETED;
    const struct move *pending = run_is_open(run) ? plan_find(&run->body->plan, move->topic, move->partition) : NULL;
    return pending && text_equal(dirs_path(pending->dirs, dir->broker), dir->path) ? IN_PROGRESS : FAILED;
}

/* A line for each replica that has a directory in the plan. True if all are there. */
static bool print_replicas(struct context *ctx, const struct plan *plan, const struct cluster *cluster,
                           const struct run *run)
{
    bool all_completed = true;
    VEC_EACH (move, plan) {
        for (size_t i = 0; move->dirs && i < move->dirs->count; i++) {
            enum verify_status status = status_of_replica(move, &move->dirs->items[i], cluster, run);
            printf("Reassignment of replica %s-%d-%d %s\n", text_printable(ctx->arena, move->topic), move->partition,
                   move->dirs->items[i].broker, status_words[status]);
            all_completed &= status == COMPLETED;
        }
    }
    return all_completed;
}

bool reassign_verify(struct context *ctx, const char *plan_file, bool preserve_throttles)
{
    puts("Status of partition reassignment: ");
    struct plan plan;
    if (!reassign_read_plan(ctx, plan_file, &plan))
        return false;
    const struct run *run;
    struct cluster *cluster = context_load(ctx, (struct load){.partitions = &plan, .run = &run});
    if (!cluster || !task_ask_for_dirs(&ctx->task, cluster, &plan))
        return false;

    bool all_completed = true;
    VEC_EACH (move, &plan) {
        if (topic_is_unreadable(cluster, move->topic)) {
            all_completed = false;
            continue;
        }
        enum verify_status status = status_of(move, cluster, run);
        printf("Reassignment of partition %s-%d %s\n", text_printable(ctx->arena, move->topic), move->partition,
               status_words[status]);
        all_completed &= status == COMPLETED;
    }
    all_completed &= print_replicas(ctx, &plan, cluster, run);
    bool removed = false;
    if (all_completed && !preserve_throttles && !throttles_remove(ctx, &plan, &removed))
        return false;
    if (removed)
        puts("Throttle was removed.");
    /* As with Kafka's script, the lines carry the answer, and "failed" is also what a plan shows before --execute. */
    return tool_require_readable_topics(ctx, cluster, NULL);
}
