#include "ops/run/emptied_dirs.h"

#include "base/clock.h"
#include "logs/dir_contents.h"
#include "model/choice.h"
#include "model/disks.h"
#include "report/fields.h"
#include "report/plans/planning.h"

enum { DELETION_POLLS = 20, DELETION_POLL_MS = 250 }; /* a broker hears of a dropped replica after ZooKeeper does */

/* A directory that the broker no longer has holds nothing. */
static struct dir_contents contents_of(struct arena *arena, const struct cluster *cluster,
                                       const struct cluster_view *view, const struct replica_dir *emptied)
{
    const struct broker_view *broker = view_disks(view, emptied->broker);
    const struct log_dir *dir = broker ? dir_find(broker, emptied->path) : NULL;
    return dir ? dir_contents_of(arena, cluster, view, broker, dir) : (struct dir_contents){0};
}

static bool lists_dropped_replica(struct arena *arena, const struct cluster *cluster, const struct cluster_view *view,
                                  const struct replica_dirs *dirs, const struct plan *plan)
{
    VEC_EACH (dir, dirs) {
        struct plan strays = contents_of(arena, cluster, view, dir).strays;
        VEC_EACH (stray, &strays)
            if (plan_find(plan, stray->topic, stray->partition))
                return true;
    }
    return false;
}

static const struct cluster_view *look_at_dirs(struct task *task, const struct cluster *cluster,
                                               const struct replica_dirs *dirs, const struct plan *plan)
{
    struct broker_list ids = {0};
    VEC_EACH (dir, dirs)
        ids = brokers_union(task->arena, ids, (struct broker_list){&dir->broker, 1});
    const struct cluster_view *view = NULL;
    for (int poll = 0; task->asker && poll < DELETION_POLLS; poll++) {
        view =
            asker_ask_patiently(task->arena, task->asker, cluster, ids, (struct question){.parts = VIEW_LOG_DIRS}, ids);
        if (!lists_dropped_replica(task->arena, cluster, view, dirs, plan))
            break;
        clock_sleep(DELETION_POLL_MS);
    }
    return view;
}

/* A topic that cannot be read, or that ZooKeeper has lost, may be a chosen one. */
static bool is_of_goal(const struct cluster *cluster, const struct names *topics, const struct plan *only_partitions,
                       const struct move *replica)
{
    const struct topic *topic = cluster_topic(cluster, replica->topic);
    return !(topic && topic->deleting) && (!topics || names_contain(topics, replica->topic)) &&
           partition_is_chosen(only_partitions, replica->topic, replica->partition);
}

bool judge_emptied_dirs(struct task *task, const struct cluster *cluster, const struct replica_dirs *dirs,
                        const struct names *topics, const struct plan *only_partitions, const struct plan *plan,
                        struct emptied_dirs_verdict *verdict)
{
    struct arena *arena = task->arena;
    const struct cluster_view *view = dirs->count ? look_at_dirs(task, cluster, dirs, plan) : NULL;
    VEC_EACH (dir, dirs) {
        const char *name = arena_printf(arena, "%s of broker %d", text_printable(arena, dir->path), dir->broker);
        if (!view_disks(view, dir->broker)) {
            error_set(task->err, ERR_UNREACHABLE, "it is not known whether %s is empty, since %s", name,
                      untold_dirs_text(arena, view, dir->broker));
            return error_hint(task->err, "keep that disk until `%s` can tell", task_suggest(task, "resume"));
        }
        struct dir_contents contents = contents_of(arena, cluster, view, dir);
        struct plan held = {0}, kept = {0};
        VEC_EACH (replica, &contents.replicas) {
            struct plan *list = is_of_goal(cluster, topics, only_partitions, replica) ? &held : &kept;
            VEC_PUSH(arena, list, *replica);
        }
        const struct log_dir *told = dir_find(view_disks(view, dir->broker), dir->path);
        if (held.count > 0)
            VEC_PUSH(arena, &verdict->shortfalls,
                     arena_printf(arena, "%s still holds %s (%s)", name, counted(arena, (int64_t)held.count, "replica"),
                                  plan_text(arena, &held)));
        else if (kept.count > 0)
            task_warn(task, "%s is not empty: it holds %s that this run was not to move: %s", name,
                      counted(arena, (int64_t)kept.count, "replica"), plan_text(arena, &kept));
        else if (contents.strays.count > 0 && !topics)
            VEC_PUSH(arena, &verdict->shortfalls, strays_in_dir_text(arena, dir, &contents.strays));
        else if (contents.strays.count > 0)
            task_warn(task, "%s", strays_in_dir_text(arena, dir, &contents.strays));
        else if (told && told->failed)
            VEC_PUSH(arena, &verdict->achieved, arena_printf(arena, "no replica is on the failed %s", name));
        else
            VEC_PUSH(arena, &verdict->achieved,
                     arena_printf(arena, "%s is empty%s", name,
                                  told ? "; new partitions go there again until you take it out of log.dirs and "
                                         "restart that broker"
                                       : ""));
    }
    return true;
}
