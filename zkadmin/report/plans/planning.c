#include "report/plans/planning.h"

#include "cost/disk_cost.h"
#include "logs/dir_contents.h"
#include "model/disks.h"
#include "progress/goal_status.h"
#include "report/fields.h"

static const struct {
    const char *id, *cause, *cure;
} obstacles[OBSTACLES] = {
    [OBSTACLE_ILLEGAL_REPLICAS] = {"illegal-replicas", "the list of replicas is empty or names a broker twice",
                                   "do not reassign it, which can delete its data; `zkadmin check` says how to fix it"},
    [OBSTACLE_UNREADABLE] = {"unreadable", "the partition's state or the topic's config is unreadable",
                             "`zkadmin check` names the znode; fix it, then plan again"},
    [OBSTACLE_NO_LEADER] = {"no-leader", "there is no leader to copy from",
                            "bring back the replica that was last in sync, with its data; if that is lost, follow "
                            "`zkadmin check` before any empty disk. Then plan again"},
    [OBSTACLE_BROKER_DOWN] = {"broker-down", "a replica is on a broker that is down",
                              "start that broker with its data, or add it to --drain if it will not come back"},
    [OBSTACLE_DISK_FAILED] = {"disk-failed", "a replica is on a disk that has failed",
                              "`zkadmin rebalance --repair` moves such replicas; then plan again"},
    [OBSTACLE_TOO_FEW_BROKERS] =
        {"too-few-brokers", "the replication factor needs more brokers than are left",
         "add brokers, or lower the replication factor of these topics with --topics and --rf"},
    [OBSTACLE_COPY_STOPS_WRITES] =
        {"copy-stops-writes",
         "there are fewer replicas than min.insync.replicas, so from Kafka 3.7 writes with acks=all would fail during "
         "a copy",
         "lower min.insync.replicas for the move, or accept that with --allow-downtime or --allow-downtime-for"},
    [OBSTACLE_MIN_ISR] = {"below-min-isr", "--rf is below min.insync.replicas, so writes with acks=all would fail",
                          "lower min.insync.replicas first, or leave these topics out with --exclude"},
    [OBSTACLE_NO_SUCCESSOR] = {"no-replica-in-sync", "no other replica that may lead is in sync",
                               "plan again when the other replicas are in sync; `zkadmin check` shows which are not"},
    [OBSTACLE_REORDER_WAITS] = {"reorder-would-wait",
                                "a replica is down or not in sync, and Kafka before 2.4 cannot reorder replicas then",
                                "plan again when all replicas are in sync; `zkadmin check` shows which are not"},
    [OBSTACLE_UNSETTLED] = {"unsettled", "the partition is being moved, or its preferred leader is not in sync",
                            "plan again when that has ended; `zkadmin check` shows such partitions"},
    [OBSTACLE_CONSTRAINTS] = {"placement-constraints", "the topic has confluent.placement.constraints",
                              "move such topics with Confluent's tools, which know their racks and observers"},
};

struct names left_out_texts(struct arena *arena, const struct planned *planned)
{
    struct names texts = {0};
    for (enum obstacle obstacle = OBSTACLE_NONE + 1; obstacle < OBSTACLES; obstacle++) {
        struct plan partitions = {0};
        VEC_EACH (left, &planned->left_out)
            if (left->obstacle == obstacle)
                plan_add(arena, &partitions, left->topic, left->partition->id);
        if (partitions.count > 0)
            VEC_PUSH(arena, &texts,
                     arena_printf(arena, "%s left out because %s: %s; %s",
                                  counted(arena, (int64_t)partitions.count, "partition"), obstacles[obstacle].cause,
                                  plan_text(arena, &partitions), obstacles[obstacle].cure));
    }
    return texts;
}

const char *strays_in_dir_text(struct arena *arena, const struct replica_dir *dir, const struct plan *strays)
{
    return arena_printf(arena,
                        "%s of broker %d keeps %s (%s), which no topic assigns there and Kafka does not move; "
                        "`zkadmin check` says whether and how to remove such a one",
                        dir->path, dir->broker, counted(arena, (int64_t)strays->count, "stray replica"),
                        plan_text(arena, strays));
}

static const char *strays_left(struct arena *arena, const struct planning *planning)
{
    const struct goal *goal = planning->goal;
    for (size_t i = 0; !planning->topics && i < goal->drain_dirs.count; i++) {
        const struct replica_dir *dir = &goal->drain_dirs.items[i];
        const struct broker_view *broker = view_disks(goal->view, dir->broker);
        struct plan strays =
            dir_contents_of(arena, planning->cluster, goal->view, broker, dir_find(broker, dir->path)).strays;
        if (strays.count > 0)
            return strays_in_dir_text(arena, dir, &strays);
    }
    return NULL;
}

/* A drained disk's replicas move last, so what other brokers send there can take the room that was meant for them. */
static const char *overfilled_disk(struct arena *arena, const struct planning *planning)
{
    const struct disk_cost *cost = planning->plan_cost.disks;
    for (size_t i = 0; cost && i < cost->disks.count; i++) {
        const struct disk_change *disk = &cost->disks.items[i];
        if (dirs_path(&planning->goal->drain_dirs, disk->broker) && disk->space.total > 0 &&
            disk->used_after > disk->space.used && disk->used_after > fill_limit(disk->space.total))
            return arena_printf(arena, "%s of broker %d would be over %d%% full; free space there, or add brokers",
                                disk->dir->path, disk->broker, MOST_FILL_PERCENT);
    }
    return NULL;
}

const char *planning_shortfall(struct arena *arena, const struct planning *planning)
{
    struct plan partitions = {0};
    VEC_EACH (left, &planning->planned->left_out)
        if (left->spoils_goal)
            plan_add(arena, &partitions, left->topic, left->partition->id);
    struct names causes = {0}, unreadable = unreadable_topics(arena, planning->cluster, planning->topics);
    if (partitions.count > 0)
        VEC_PUSH(arena, &causes,
                 arena_printf(arena, "%s (%s)", counted(arena, (int64_t)partitions.count, "partition"),
                              plan_text(arena, &partitions)));
    if (unreadable.count > 0)
        VEC_PUSH(arena, &causes,
                 arena_printf(arena, "%s (%s)", counted(arena, (int64_t)unreadable.count, "unreadable topic"),
                              names_text(arena, &unreadable, 5)));
    if (causes.count > 0)
        return arena_printf(arena, "the plan leaves out %s", names_text(arena, &causes, 2));
    const char *overfilled = overfilled_disk(arena, planning);
    return overfilled ? overfilled : strays_left(arena, planning);
}

void put_left_out(struct json_writer *out, struct arena *arena, const struct planning *planning)
{
    json_begin_array(out, "left_out");
    VEC_EACH (left, &planning->planned->left_out) {
        json_begin_partition(out, left->topic, left->partition->id);
        json_put_string(out, "reason", obstacles[left->obstacle].id);
        json_end_object(out);
    }
    json_end_array(out);
    struct names unreadable = unreadable_topics(arena, planning->cluster, planning->topics);
    json_put_names(out, "unreadable_topics", &unreadable);
}
