#include "cost/disk_cost.h"

#include "cost/disk_relief.h"
#include "model/capacity.h"
#include "model/replica_sizes.h"

static void take_away(const struct broker_view *broker, const struct replica_view *replica)
{
    if (broker && replica && replica->dir >= 0)
        broker->dirs.items[replica->dir].replica_bytes -= replica->bytes;
}

static void count_replica(struct arena *arena, struct disk_cost *cost, const struct broker_view *broker,
                          const struct move *move, int64_t bytes, const struct disk_moves *placed)
{
    const struct replica_view *replica = view_replica(broker, move->topic, move->partition);
    const char *path = dirs_path(move->dirs, broker->id);
    struct log_dir *named = path && dirs_are_required(move->dirs) ? (struct log_dir *)dir_find(broker, path) : NULL;
    if (!replica) {
        struct disk_move key = {move->topic, move->partition, .broker = broker->id};
        const struct disk_move *chosen = VEC_SEARCH(placed, &key, disk_move_compare);
        struct log_dir *dir = named    ? named
                              : chosen ? (struct log_dir *)dir_find(broker, chosen->to)
                                       : dir_for_new_replica(broker, path, bytes);
        cost->placed += named != NULL;
        if (dir)
            dir_book(broker, dir, bytes);
    } else if (named && replica->dir >= 0 && !text_equal(replica_path(broker, replica), path)) {
        VEC_PUSH(arena, &cost->moves,
                 (struct disk_move){move->topic, move->partition, broker->id, replica_path(broker, replica), path,
                                    .bytes = replica->bytes});
        cost->bytes_moved = bytes_sum(cost->bytes_moved, replica->bytes);
        take_away(broker, replica);
        take_away(broker, view_future_replica(broker, move->topic, move->partition));
        named->replica_bytes = bytes_sum(named->replica_bytes, replica->bytes);
    }
}

static int64_t busiest_bytes(struct arena *arena, const struct cluster_view *view, const struct disk_moves *moves)
{
    int64_t most = 0, *bytes = ARENA_NEW(arena, int64_t, view->brokers.count);
    VEC_EACH (move, moves) {
        int64_t *own = &bytes[view_broker(view, move->broker) - view->brokers.items];
        *own = bytes_sum(*own, move->bytes);
        most = *own > most ? *own : most;
    }
    return most;
}

static struct disk_change change_of(const struct capacities *given, const struct broker_view *before,
                                    const struct broker_view *after, size_t index, const struct disk_moves *relief)
{
    const struct log_dir *dir = &before->dirs.items[index];
    struct disk_change change = {before->id, dir, after->dirs.items[index].replica_bytes,
                                 .space = dir_space_of(given, before, dir)};
    change.used_after = change.space.used;
    for (size_t i = 0; i < before->dirs.count; i++)
        if (i == index || dirs_share_file_system(dir, &before->dirs.items[i]))
            change.used_after += after->dirs.items[i].replica_bytes - before->dirs.items[i].replica_bytes;
    for (size_t i = 0; i < relief->count && !change.relieved_first; i++)
        change.relieved_first = relief->items[i].broker == before->id && text_equal(relief->items[i].from, dir->path);
    return change;
}

struct disk_cost disk_cost_of(struct arena *arena, const struct cluster *cluster, const struct cluster_view *view,
                              const struct plan *plan, const struct sizes *sizes, const struct capacities *given,
                              int64_t throttle, const struct disk_moves *placed)
{
    struct disk_cost cost = {.copy_ms = -1};
    struct cluster_view after = view_with_own_dirs(arena, view);
    VEC_EACH (move, plan) {
        const struct partition *partition = cluster_partition(cluster, move->topic, move->partition);
        if (!partition)
            continue;
        size_t moves_before = cost.moves.count;
        VEC_EACH (id, &move->target)
            if (view_disks(&after, *id))
                count_replica(arena, &cost, view_disks(&after, *id), move,
                              new_replica_bytes(sizes, move->topic, partition), placed);
        VEC_EACH (id, &partition->replicas) {
            const struct broker_view *broker = brokers_contain(move->target, *id) ? NULL : view_disks(&after, *id);
            take_away(broker, view_replica(broker, move->topic, move->partition));
        }
        cost.only_disks += cost.moves.count > moves_before && brokers_equal(partition->replicas, move->target);
    }
    VEC_SORT(&cost.moves, disk_move_compare);
    struct disk_moves relief = relieving_moves(arena, given, view, plan);
    for (size_t b = 0; b < view->brokers.count; b++) {
        const struct broker_view *broker = &view->brokers.items[b];
        for (size_t i = 0; broker->dirs.count > 1 && i < broker->dirs.count; i++)
            VEC_PUSH(arena, &cost.disks, change_of(given, broker, &after.brokers.items[b], i, &relief));
    }
    double ms =
        throttle == THROTTLE_OFF ? -1 : 1000 * (double)busiest_bytes(arena, view, &cost.moves) / (double)throttle;
    cost.copy_ms = ms < (double)ROOM_UNKNOWN ? (int64_t)ms : ROOM_UNKNOWN;
    return cost;
}

enum dirs_status move_dirs_status(const struct move *move, const struct cluster_view *view, struct disk_move *culprit)
{
    enum dirs_status worst = DIRS_HOLD;
    for (size_t i = 0; dirs_are_required(move->dirs) && i < move->dirs->count; i++) {
        const struct replica_dir *dir = &move->dirs->items[i];
        const struct broker_view *broker = view_disks(view, dir->broker);
        const struct replica_view *replica = view_replica(broker, move->topic, move->partition);
        const struct replica_view *future = view_future_replica(broker, move->topic, move->partition);
        if (!replica)
            continue;
        enum dirs_status status = !text_equal(replica_path(broker, future ? future : replica), dir->path) ? DIRS_DIFFER
                                  : future                                                                ? DIRS_COPYING
                                                                                                          : DIRS_HOLD;
        if (status > worst && culprit)
            *culprit = (struct disk_move){
                move->topic, move->partition,
                dir->broker, replica_path(broker, status == DIRS_DIFFER && future ? future : replica),
                dir->path,   .bytes = replica->bytes};
        worst = status > worst ? status : worst;
    }
    return worst;
}

struct plan partitions_requiring_dirs(struct arena *arena, const struct plan *plan)
{
    struct plan partitions = {0};
    VEC_EACH (move, plan)
        if (dirs_are_required(move->dirs))
            plan_add(arena, &partitions, move->topic, move->partition);
    return partitions;
}

broker_id first_untold_broker(const struct plan *plan, const struct cluster_view *view)
{
    VEC_EACH (move, plan)
        for (size_t i = 0; dirs_are_required(move->dirs) && i < move->dirs->count; i++)
            if (view_broker(view, move->dirs->items[i].broker) && !view_disks(view, move->dirs->items[i].broker))
                return move->dirs->items[i].broker;
    return NO_BROKER;
}

void record_original_dirs(struct arena *arena, struct run_body *body, const struct cluster_view *view)
{
    for (size_t i = 0; view && i < body->plan.count; i++) {
        const struct move *move = &body->plan.items[i];
        struct move_record *record = &body->records[i];
        record->original_dirs = NULL;
        VEC_EACH (id, &record->original) {
            const struct broker_view *broker = view_disks(view, *id);
            const char *path = replica_path(broker, view_replica(broker, move->topic, move->partition));
            if (path && broker->dirs.count > 1 && (!brokers_contain(move->target, *id) || dirs_path(move->dirs, *id)))
                dirs_add(arena, &record->original_dirs, *id, path);
        }
    }
}
