#include "ops/task/disks.h"

#include "check/preflight/disk_space_rules.h"
#include "ops/task/brokers.h"
#include "planner/disks/disks.h"
#include "planner/off_disks.h"

static struct disk_cost *cost_of(struct task *task, const struct cluster *cluster, const struct cluster_view *view,
                                 const struct plan *plan, const struct sizes *sizes)
{
    const struct capacities *given = &task->order.guards.capacities;
    int64_t throttle = task->order.pacing.throttle;
    struct forecast_input input = {
        .cost = {.cluster = cluster, .plan = plan, .sizes = sizes, .throttle = throttle, .capacities = given},
        .view = sizes && !sizes->from_brokers && sizes->view == view ? NULL : view,
        .keeps_leaders = task->order.guards.phases == PHASE_DATA};
    struct disk_moves placed = disk_forecast_of(task->arena, &input).placed;
    struct disk_cost cost = disk_cost_of(task->arena, cluster, view, plan, sizes, given, throttle, &placed);
    return arena_copy(task->arena, &cost, 1, sizeof cost);
}

bool view_shows_disks(const struct cluster_view *view)
{
    for (size_t i = 0; view && i < view->brokers.count; i++)
        if (view_disks(view, view->brokers.items[i].id))
            return true;
    return false;
}

const struct disk_cost *task_plan_disks(struct task *task, const struct planning *planning)
{
    const struct goal *goal = planning->goal;
    if (!view_shows_disks(goal->view)) {
        bool asked = planning->cluster->view != NULL;
        error_fill(task->err, asked ? ERR_UNREACHABLE : ERR_INPUT,
                   "--disks needs to know the log directory of each replica, and %s",
                   asked ? "no broker told that" : "the brokers are not asked");
        error_fill_hint(task->err, "%sgive --sizes with a file from `zkadmin sizes`, or leave out --disks",
                        asked ? "--ask-brokers yes shows why; or " : "");
        return NULL;
    }
    struct names untold = {0};
    VEC_EACH (broker, &planning->cluster->brokers)
        if (goal->disks && goal->disks_of.count == 0 && !view_disks(goal->view, broker->id))
            VEC_PUSH(task->arena, &untold, arena_printf(task->arena, "%d", broker->id));
    if (untold.count > 0)
        task_warn(task, "the disks of broker%s %s are not known, so --disks leaves them as they are",
                  text_plural(untold.count), names_text(task->arena, &untold, 10));
    struct names uneven = plan_disks(task->arena, planning->cluster, goal, planning->planned);
    struct disk_cost *cost = cost_of(task, planning->cluster, goal->view, &planning->planned->plan, goal->sizes);
    VEC_EACH (id, &goal->disks_of)
        if (view_disks(goal->view, *id)->dirs.count == 1)
            VEC_PUSH(task->arena, &uneven, arena_printf(task->arena, "broker %d has only one log directory", *id));
    cost->uneven = uneven;
    if (goal->disks_of.count > 0 || (goal_stays_within_brokers(goal) && !goal->disks))
        VEC_KEEP_IF(disk, &cost->disks,
                    brokers_contain(goal->disks_of, disk->broker) || dirs_path(&goal->drain_dirs, disk->broker));
    return cost;
}

const struct disk_cost *task_disk_cost(struct task *task, const struct cluster *cluster,
                                       const struct cluster_view *view, const struct plan *plan,
                                       const struct sizes *sizes)
{
    return view_shows_disks(view) && plan_requires_dirs(plan) ? cost_of(task, cluster, view, plan, sizes) : NULL;
}

const struct disk_cost *task_compare_disks(struct task *task, const struct cluster *cluster,
                                           const struct cluster_view *told, const struct plan *plan,
                                           const struct sizes *sizes)
{
    const struct cluster_view *view = view_shows_disks(told) || !sizes ? told : sizes->view;
    struct remarks doubts = {0};
    VEC_EACH (move, plan) {
        for (size_t i = 0; move->dirs && i < move->dirs->count; i++) {
            const struct replica_dir *dir = &move->dirs->items[i];
            const struct broker_view *broker = view_disks(view, dir->broker);
            const char *why = !view || (!broker && view != told)
                                  ? "it needs the brokers, or --sizes with their directories"
                              : broker ? dir_obstacle(task->arena, broker, dir->path, false)
                                       : untold_dirs_text(task->arena, view, dir->broker);
            if (why)
                remark_add(task->arena, &doubts, move_name(task->arena, move), "log_dirs is not compared, because %s",
                           why);
        }
    }
    VEC_UNIQUE(&doubts, compare_remarks);
    task_warn_grouped(task, &doubts);
    return task_disk_cost(task, cluster, view, plan, sizes);
}

bool task_ask_for_dirs(struct task *task, struct cluster *cluster, const struct plan *plan)
{
    struct plan partitions = partitions_requiring_dirs(task->arena, plan);
    if (partitions.count == 0)
        return true;
    struct question question = {.parts = VIEW_LOG_DIRS, .partitions = &partitions};
    if (!task_ask(task, cluster, question, NONE_NEEDED, &cluster->view))
        return false;
    if (!cluster->view) {
        error_set(task->err, ERR_INPUT, "%s names directories in log_dirs, and only the brokers know those",
                  plan->file);
        return error_hint(task->err, "leave out --snapshot and --ask-brokers no, or write \"any\" in log_dirs");
    }
    broker_id untold = first_untold_broker(plan, cluster->view);
    if (untold == NO_BROKER)
        return true;
    error_set(task->err, ERR_UNREACHABLE, "%s names directories in log_dirs, and %s", plan->file,
              untold_dirs_text(task->arena, cluster->view, untold));
    return error_hint(task->err, "see --command-config and --listener, or write \"any\" in log_dirs");
}

/* Only a request shows whether it is allowed. One for a directory that does not exist changes nothing. */
void task_try_dir_choice(struct task *task, const struct preflight *preflight)
{
    struct broker_list brokers =
        task->asker ? brokers_needing_dir_choice(task->arena, preflight) : (struct broker_list){0};
    if (brokers.count == 0)
        return;
    const struct move *any = preflight->plan->items;
    VEC(struct dir_move) trials = {0};
    VEC_EACH (id, &brokers)
        VEC_PUSH(task->arena, &trials,
                 (struct dir_move){any->topic, any->partition, *id, .path = "/zkadmin/no-such-log-directory"});
    struct endpoints endpoints = asker_endpoints(task->arena, task->asker, preflight->cluster);
    kafka_move_to_dirs(task->arena, task->asker->kafka, &endpoints, trials.items, trials.count,
                       task->asker->patience_ms);
    VEC_EACH (trial, &trials) {
        struct broker_view *broker = VEC_FIND_ID(&preflight->cluster->view->brokers, trial->broker);
        broker->picks_dirs = trial->answer.status == ANSWER_DENIED;
    }
}
