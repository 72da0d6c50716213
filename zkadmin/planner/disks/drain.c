#include "planner/disks/drain.h"

#include "base/units.h"
#include "logs/dir_contents.h"
#include "model/bounds.h"
#include "model/choice.h"
#include "model/disks.h"
#include "planner/off_disks.h"

/* A move that takes a disk past MOST_FILL_PERCENT is stopped, and that costs a restart. So producers get half of the
 * way from nearly full to there, unless the replica has no other broker to go to. */
enum { TAKES_UP_TO_PERCENT = (NEARLY_FULL_DISK_PERCENT + MOST_FILL_PERCENT) / 2 };

struct leaver {
    struct disk_move move;
    bool needs_this_broker;
};

struct leavers {
    VEC_FIELDS(struct leaver);
};

static bool another_broker_could_take(const struct cluster *cluster, const struct goal *goal,
                                      const struct partition *partition)
{
    VEC_EACH (broker, &cluster->brokers)
        if (!brokers_contain(partition->replicas, broker->id) && !goal_retires(goal, broker->id) &&
            !brokers_contain(goal->spare, broker->id) &&
            (goal->brokers.count == 0 || brokers_contain(goal->brokers, broker->id)))
            return true;
    return false;
}

static int compare_claims(const void *left, const void *right)
{
    const struct leaver *a = left, *b = right;
    if (a->needs_this_broker != b->needs_this_broker)
        return a->needs_this_broker ? -1 : 1;
    return a->move.bytes != b->move.bytes ? COMPARE(b->move.bytes, a->move.bytes) : move_compare(a, b);
}

static struct leavers leavers_of(struct arena *arena, const struct cluster *cluster, const struct goal *goal,
                                 const struct broker_view *broker)
{
    struct leavers leavers = {0};
    VEC_EACH (dir, &broker->dirs) {
        if (!goal_drains_dir(goal, broker->id, dir->path))
            continue;
        struct plan held = dir_contents_of(arena, cluster, goal->view, broker, dir).replicas;
        VEC_EACH (name, &held) {
            const struct topic *topic = cluster_topic(cluster, name->topic);
            const struct partition *partition = topic ? topic_partition(topic, name->partition) : NULL;
            if (!partition || !goal_covers(goal, topic) ||
                !partition_is_chosen(goal->only_partitions, topic->name, partition->id))
                continue;
            const struct replica_view *replica = view_replica(broker, topic->name, partition->id);
            VEC_PUSH(arena, &leavers,
                     (struct leaver){{topic->name, partition->id, broker->id, dir->path,
                                      .bytes = replica ? most(replica->bytes, 0) : 0},
                                     !another_broker_could_take(cluster, goal, partition)});
        }
    }
    VEC_SORT(&leavers, compare_claims);
    VEC_UNIQUE(&leavers, move_compare);
    return leavers;
}

/* A copy that is under way to a disk which stays is let end. */
static const char *disk_for(const struct goal *goal, const struct broker_view *broker, const struct leaver *leaver)
{
    const struct disk_move *move = &leaver->move;
    const struct replica_view *future = view_future_replica(broker, move->topic, move->partition);
    if (future && future->dir >= 0 && !broker->dirs.items[future->dir].closed)
        return replica_path(broker, future);
    struct log_dir *dir = dir_for_new_replica(broker, NULL, move->bytes);
    if (!dir)
        return NULL;
    struct dir_space space = dir_space_of(&goal->guards.capacities, broker, dir);
    int64_t limit = leaver->needs_this_broker ? fill_limit(space.total) : space.total / 100 * TAKES_UP_TO_PERCENT;
    if (space.total > 0 && (space.used >= limit || move->bytes > limit - space.used))
        return NULL;
    dir_book(broker, dir, move->bytes);
    return dir->path;
}

static int64_t fullest_disk(const struct cluster_view *view)
{
    int64_t fullest = 0;
    VEC_EACH (broker, &view->brokers)
        VEC_EACH (dir, &broker->dirs)
            fullest = most(fullest, dir->replica_bytes);
    return fullest;
}

/* What one disk holds today is taken to fit on each. */
static bool unknown_disks_suffice(struct arena *arena, const struct goal *goal, const struct broker_view *booked,
                                  struct error *err)
{
    const struct capacities *given = &goal->guards.capacities;
    int64_t fullest = fullest_disk(goal->view);
    VEC_EACH (dir, &booked->dirs) {
        if (dir_space_of(given, booked, dir).total > 0 || capacity_is_waived(given, booked->id) ||
            !bytes_outgrow(dir->replica_bytes, fullest))
            continue;
        error_fill(err, ERR_UNREACHABLE,
                   "%s of broker %d would hold %s, far more than any disk does now (%s), and its size is not known",
                   dir->path, booked->id, bytes_text(arena, dir->replica_bytes), bytes_text(arena, fullest));
        return error_hint(err,
                          "give --capacity %d:SIZE with the sum of its disks, which then count as equal; or "
                          "--capacity unlimited",
                          booked->id);
    }
    return true;
}

static void close_drained_dirs(const struct goal *goal, const struct cluster_view *view)
{
    VEC_EACH (drained, &goal->drain_dirs) {
        const struct broker_view *broker = view_disks(view, drained->broker);
        struct log_dir *dir = broker ? (struct log_dir *)dir_find(broker, drained->path) : NULL;
        if (dir)
            dir->closed = true;
    }
}

bool plan_drained_dirs(struct arena *arena, const struct cluster *cluster, struct goal *goal, struct error *err)
{
    close_drained_dirs(goal, goal->view);
    close_drained_dirs(goal, goal->sizes ? goal->sizes->view : NULL);
    struct cluster_view booked = view_with_own_dirs(arena, goal->view);
    VEC_EACH (broker, &booked.brokers) {
        if (!dirs_path(&goal->drain_dirs, broker->id))
            continue;
        struct leavers leavers = leavers_of(arena, cluster, goal, broker);
        VEC_EACH (leaver, &leavers) {
            leaver->move.to = broker_moves_between_disks(broker) ? disk_for(goal, broker, leaver) : NULL;
            VEC_PUSH(arena, &goal->off_disks, leaver->move);
        }
        if (!unknown_disks_suffice(arena, goal, broker, err))
            return false;
    }
    VEC_SORT(&goal->off_disks, disk_move_compare);
    return true;
}
