#include "planner/off_disks.h"

#include "model/disks.h"

bool goal_concerns_disks(const struct goal *goal)
{
    return goal->disks || goal->disks_of.count > 0 || goal->drain_dirs.count > 0;
}

static bool evicts_from(const struct goal *goal, broker_id id)
{
    VEC_EACH (move, &goal->off_disks)
        if (!move->to && move->broker == id)
            return true;
    return false;
}

bool goal_stays_within_brokers(const struct goal *goal)
{
    VEC_EACH (dir, &goal->drain_dirs)
        if (evicts_from(goal, dir->broker))
            return false;
    bool asks_more = goal->brokers.count + goal->drain.count + goal->replacements.count > 0 || goal_demotes(goal) ||
                     goal->replication_factor > 0 || goal->even_topics;
    return goal->disks_of.count > 0 || (goal->drain_dirs.count > 0 && !asks_more);
}

bool goal_drains_dir(const struct goal *goal, broker_id id, const char *path)
{
    VEC_EACH (dir, &goal->drain_dirs)
        if (dir->broker == id && text_equal(dir->path, path))
            return true;
    return false;
}

const struct disk_move *goal_off_disk(const struct goal *goal, const char *topic, int32_t partition, broker_id id)
{
    return VEC_SEARCH(&goal->off_disks, &((struct disk_move){topic, partition, .broker = id}), disk_move_compare);
}

bool goal_evicts(const struct goal *goal, const char *topic, int32_t partition, broker_id id)
{
    const struct disk_move *move = goal_off_disk(goal, topic, partition, id);
    return move && !move->to;
}

bool goal_leaves_no_disk(const struct goal *goal, broker_id id)
{
    const struct broker_view *broker = dirs_path(&goal->drain_dirs, id) ? view_disks(goal->view, id) : NULL;
    if (!broker)
        return false;
    VEC_EACH (dir, &broker->dirs)
        if (!dir->failed && !goal_drains_dir(goal, id, dir->path))
            return evicts_from(goal, id);
    return true;
}
