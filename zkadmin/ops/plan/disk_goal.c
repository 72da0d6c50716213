#include "ops/plan/disk_goal.h"

#include "cost/disk_relief.h"
#include "model/bounds.h"
#include "ops/plan/within_room.h"
#include "ops/task/brokers.h"
#include "ops/task/disks.h"
#include "ops/task/sizes.h"
#include "planner/disks/disks.h"
#include "planner/disks/drain.h"
#include "planner/off_disks.h"

static struct broker_list named_brokers(struct arena *arena, const struct goal *goal)
{
    struct broker_list named = goal->disks_of;
    VEC_EACH (dir, &goal->drain_dirs)
        named = brokers_union(arena, named, (struct broker_list){&dir->broker, 1});
    return named;
}

static const char *option_of(const struct goal *goal)
{
    return goal->disks_of.count > 0 ? "--disks-of" : "--drain ID:DIR";
}

static bool require_registered(struct task *task, const struct cluster *cluster, const struct goal *goal, broker_id id)
{
    if (cluster_broker(cluster, id))
        return true;
    error_set(task->err, ERR_REFUSED, "%s names broker %d, which is not registered", option_of(goal), id);
    if (!cluster_knows_broker(cluster, id))
        return error_hint(task->err, "`%s` lists the brokers", task_suggest(task, "describe"));
    return error_hint(task->err, "start it with its data; if it will not come back, --drain %d moves all its replicas",
                      id);
}

/* A broker whose disk is failing is often slow, and the first question did not wait for it. */
static bool await_named_brokers(struct task *task, struct cluster *cluster, struct goal *goal, struct broker_list named)
{
    bool was_slow = false;
    VEC_EACH (id, &named) {
        const struct broker_view *broker = view_broker(cluster->view, *id);
        was_slow |= broker && broker->log_dirs_answer.status == ANSWER_TIMED_OUT;
    }
    if (!was_slow || task->asker->required)
        return true;
    if (!task_ask(task, cluster, (struct question){.parts = VIEW_LOG_DIRS}, named, &cluster->view))
        return false;
    goal->view = view_shows_disks(cluster->view) ? cluster->view : goal->view;
    return task->file_sizes || task_sizes_of_view(task, cluster->view, &goal->sizes);
}

/* A file will do for a plan, but a run has to see the disks. */
static bool require_disks_told(struct task *task, const struct cluster *cluster, const struct goal *goal, broker_id id,
                               enum plan_use use)
{
    if (view_disks(use == PLAN_FOR_NOW ? cluster->view : goal->view, id))
        return true;
    const struct broker_view *asked = view_broker(cluster->view, id);
    error_set(task->err, asked ? ERR_UNREACHABLE : ERR_INPUT, "%s needs to know where each replica lies, and %s",
              option_of(goal),
              asked || !goal->view || use == PLAN_FOR_NOW
                  ? untold_dirs_text(task->arena, cluster->view, id)
                  : arena_printf(task->arena, "the file of --sizes has no log directories of broker %d", id));
    if (!asked)
        return error_hint(task->err, task->source->snapshot ? "give --sizes with a file from `zkadmin sizes`"
                                                            : "leave out --ask-brokers no");
    if (asked->log_dirs_answer.status == ANSWER_TOO_OLD)
        return error_hint(task->err, "that takes Kafka 1.0; --drain %d empties the whole broker", id);
    return error_hint(task->err, "%s",
                      asked->log_dirs_answer.hint ? asked->log_dirs_answer.hint
                                                  : "see --command-config and --listener");
}

/* Without empty steps and "." */
static const char *plain_path(struct arena *arena, const char *path)
{
    struct text plain = {0};
    for (char *rest = arena_strdup(arena, path); rest;) {
        const char *step = strsep(&rest, "/");
        if (*step && !text_equal(step, "."))
            text_printf(arena, &plain, "%s%s", plain.count || *path == '/' ? "/" : "", step);
    }
    return text_string(&plain);
}

static bool spell_as_broker(struct task *task, const struct broker_view *broker, struct replica_dir *dir)
{
    VEC_EACH (told, &broker->dirs) {
        if (text_equal(plain_path(task->arena, told->path), plain_path(task->arena, dir->path))) {
            dir->path = told->path;
            return true;
        }
    }
    error_set(task->err, ERR_REFUSED, "--drain: %s", dir_obstacle(task->arena, broker, dir->path, false));
    return error_hint(task->err, "write the whole path as the broker does, which follows no links");
}

/* What an old or partial file does not list may lie in the drained directory. */
static bool require_whole_file(struct task *task, const struct cluster *cluster, const struct goal *goal,
                               const struct broker_view *broker)
{
    struct plan unlisted = {0};
    if (goal->view == cluster->view || view_failed_dir(broker))
        return true;
    CLUSTER_EACH_PARTITION (topic, partition, cluster)
        if (goal_covers(goal, topic) && brokers_contain(partition->replicas, broker->id) &&
            !view_replica(broker, topic->name, partition->id))
            plan_add(task->arena, &unlisted, topic->name, partition->id);
    if (unlisted.count == 0)
        return true;
    error_set(task->err, ERR_INPUT, "the file of --sizes does not say on which disk broker %d has %s", broker->id,
              plan_text(task->arena, &unlisted));
    return error_hint(task->err, "make it again with `zkadmin sizes`");
}

static bool named_disks_are_known(struct task *task, struct cluster *cluster, struct goal *goal, enum plan_use use)
{
    struct broker_list named = named_brokers(task->arena, goal);
    VEC_EACH (id, &named)
        if (!require_registered(task, cluster, goal, *id))
            return false;
    if (!await_named_brokers(task, cluster, goal, named))
        return false;
    VEC_EACH (id, &named)
        if (!require_disks_told(task, cluster, goal, *id, use))
            return false;
    struct replica_dirs *dirs = &goal->drain_dirs;
    dirs->items = arena_copy(task->arena, dirs->items, dirs->count, sizeof *dirs->items);
    VEC_EACH (dir, dirs) {
        const struct broker_view *broker = view_disks(goal->view, dir->broker);
        if (!spell_as_broker(task, broker, dir) || !require_whole_file(task, cluster, goal, broker))
            return false;
    }
    return true;
}

/* Whether these can move must not be left to a guess, or the run would leave out what it is for. */
static bool load_urgent_states(struct task *task, struct cluster *cluster, const struct goal *goal)
{
    struct plan partitions = {0};
    VEC_EACH (broker, &goal->view->brokers) {
        VEC_EACH (dir, &broker->dirs) {
            if (!goal_drains_dir(goal, broker->id, dir->path) && !brokers_contain(goal->disks_of, broker->id) &&
                !(goal->disks && dir_is_nearly_full(&goal->guards.capacities, broker, dir)))
                continue;
            VEC_EACH (replica, &broker->replicas)
                if (replica->dir == dir - broker->dirs.items &&
                    cluster_partition(cluster, replica->topic, replica->partition))
                    plan_add(task->arena, &partitions, replica->topic, replica->partition);
        }
    }
    plan_sort(&partitions);
    VEC_UNIQUE(&partitions, move_compare);
    return partitions.count == 0 ||
           task_load_more(task, cluster, (struct load){.parts = LOAD_STATES, .partitions = &partitions});
}

struct planned *solve_around_disks(struct task *task, struct cluster *cluster, struct goal *goal, enum plan_use use)
{
    if (!named_disks_are_known(task, cluster, goal, use))
        return NULL;
    int64_t relief = 0;
    if (goal_concerns_disks(goal) && goal->view) {
        if (!load_urgent_states(task, cluster, goal) || !plan_drained_dirs(task->arena, cluster, goal, task->err))
            return NULL;
        relief = plan_relief(task->arena, cluster, goal);
    }
    if (goal_stays_within_brokers(goal))
        return task_load_more(task, cluster, (struct load){.parts = LOAD_CONFIGS, .topics = goal->topics})
                   ? ARENA_NEW(task->arena, struct planned, 1)
                   : NULL;
    struct goal between_brokers = *goal;
    between_brokers.max_bytes = goal->max_bytes > 0 ? most(goal->max_bytes - relief, 1) : 0;
    return solve_within_room(task, cluster, between_brokers, use);
}
