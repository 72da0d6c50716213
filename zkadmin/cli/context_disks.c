#include "cli/context_disks.h"

#include "check/preflight/disk_space_rules.h"
#include "cli/context_brokers.h"
#include "planner/disks/disks.h"

static struct disk_cost *cost_of(struct context *ctx, const struct cluster *cluster, const struct cluster_view *view,
                                 const struct plan *plan, const struct sizes *sizes)
{
    struct disk_cost cost = disk_cost_of(ctx->arena, cluster, view, plan, sizes, ctx->options.pacing.throttle);
    return arena_copy(ctx->arena, &cost, 1, sizeof cost);
}

static bool shows_disks(const struct cluster_view *view)
{
    for (size_t i = 0; view && i < view->brokers.count; i++)
        if (view_disks(view, view->brokers.items[i].id))
            return true;
    return false;
}

const struct disk_cost *context_plan_disks(struct context *ctx, const struct planning *planning)
{
    const struct goal *goal = planning->goal;
    if (!shows_disks(goal->view)) {
        bool asked = planning->cluster->view != NULL;
        error_fill(&ctx->err, asked ? ERR_UNREACHABLE : ERR_INPUT,
                   "--disks needs to know the log directory of each replica, and %s",
                   asked ? "no broker told that" : "the brokers are not asked");
        error_fill_hint(&ctx->err, "%sgive --sizes with a file from `zkadmin sizes`, or leave out --disks",
                        asked ? "--ask-brokers yes shows why; or " : "");
        return NULL;
    }
    struct names untold = {0};
    VEC_EACH (broker, &planning->cluster->brokers)
        if (!view_disks(goal->view, broker->id))
            VEC_PUSH(ctx->arena, &untold, arena_printf(ctx->arena, "%d", broker->id));
    if (untold.count > 0)
        context_warn(ctx, "the disks of broker%s %s are not known, so --disks leaves them as they are",
                     text_plural(untold.count), names_text(ctx->arena, &untold, 10));
    struct names uneven = plan_disks(ctx->arena, planning->cluster, goal->view, goal, planning->planned);
    struct disk_cost *cost = cost_of(ctx, planning->cluster, goal->view, &planning->planned->plan, goal->sizes);
    cost->uneven = uneven;
    return cost;
}

const struct disk_cost *context_disk_cost(struct context *ctx, const struct cluster *cluster,
                                          const struct cluster_view *view, const struct plan *plan,
                                          const struct sizes *sizes)
{
    return shows_disks(view) && plan_requires_dirs(plan) ? cost_of(ctx, cluster, view, plan, sizes) : NULL;
}

const struct disk_cost *context_compare_disks(struct context *ctx, const struct cluster *cluster,
                                              const struct plan *plan, const struct sizes *sizes)
{
    const struct cluster_view *view = shows_disks(cluster->view) || !sizes ? cluster->view : sizes->view;
    struct names doubts = {0};
    VEC_EACH (move, plan) {
        for (size_t i = 0; move->dirs && i < move->dirs->count; i++) {
            const struct replica_dir *dir = &move->dirs->items[i];
            const struct broker_view *broker = view_disks(view, dir->broker);
            const char *why = !view || (!broker && view != cluster->view)
                                  ? "it needs the brokers, or --sizes with their directories"
                              : broker ? dir_obstacle(ctx->arena, broker, dir->path, false)
                                       : untold_dirs_text(ctx->arena, view, dir->broker);
            if (why)
                VEC_PUSH(ctx->arena, &doubts,
                         arena_printf(ctx->arena, "%s: log_dirs is not compared, because %s",
                                      move_name(ctx->arena, move), why));
        }
    }
    VEC_UNIQUE(&doubts, compare_by_name);
    warn_grouped(ctx, &doubts);
    return context_disk_cost(ctx, cluster, view, plan, sizes);
}

bool context_ask_for_dirs(struct context *ctx, struct cluster *cluster, const struct plan *plan)
{
    struct partition_refs partitions = partitions_requiring_dirs(ctx->arena, plan);
    if (partitions.count == 0)
        return true;
    if (!context_ask_brokers(ctx, cluster, (struct question){.parts = VIEW_LOG_DIRS, .partitions = &partitions}))
        return false;
    if (!cluster->view) {
        error_set(&ctx->err, ERR_INPUT, "%s names directories in log_dirs, and only the brokers know those",
                  plan->file);
        return error_hint(&ctx->err, "leave out --snapshot and --ask-brokers no, or write \"any\" in log_dirs");
    }
    broker_id untold = first_untold_broker(plan, cluster->view);
    if (untold == NO_BROKER)
        return true;
    error_set(&ctx->err, ERR_UNREACHABLE, "%s names directories in log_dirs, and %s", plan->file,
              untold_dirs_text(ctx->arena, cluster->view, untold));
    return error_hint(&ctx->err, "see --command-config and --listener, or write \"any\" in log_dirs");
}

/* Only a request shows whether it is allowed. One for a directory that does not exist changes nothing. */
void context_try_dir_choice(struct context *ctx, const struct preflight *preflight)
{
    struct broker_list brokers =
        ctx->asker ? brokers_needing_dir_choice(ctx->arena, preflight) : (struct broker_list){0};
    if (brokers.count == 0)
        return;
    const struct move *any = preflight->plan->items;
    VEC(struct dir_move) trials = {0};
    VEC_EACH (id, &brokers)
        VEC_PUSH(ctx->arena, &trials,
                 (struct dir_move){any->topic, any->partition, *id, .path = "/zkadmin/no-such-log-directory"});
    struct endpoints endpoints = asker_endpoints(ctx->arena, ctx->asker, preflight->cluster);
    kafka_move_to_dirs(ctx->arena, ctx->asker->kafka, &endpoints, trials.items, trials.count, ctx->asker->patience_ms);
    VEC_EACH (trial, &trials) {
        struct broker_view *broker = VEC_FIND_ID(&preflight->cluster->view->brokers, trial->broker);
        broker->picks_dirs = trial->answer.status == ANSWER_DENIED;
    }
}
