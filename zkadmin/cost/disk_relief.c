#include "cost/disk_relief.h"

static double fill_with(const struct capacities *given, const struct broker_view *broker, const struct log_dir *dir,
                        int64_t more)
{
    struct dir_space space = dir_space_of(given, broker, dir);
    return space.total > 0 ? 100 * ((double)space.used + (double)more) / (double)space.total : 0;
}

double dir_fill_percent(const struct capacities *given, const struct broker_view *broker, const struct log_dir *dir)
{
    return fill_with(given, broker, dir, 0);
}

bool dir_is_nearly_full(const struct capacities *given, const struct broker_view *broker, const struct log_dir *dir)
{
    return dir_fill_percent(given, broker, dir) >= NEARLY_FULL_DISK_PERCENT;
}

bool move_relieves_disk(const struct capacities *given, const struct broker_view *broker, const struct disk_move *move)
{
    const struct log_dir *from = move->from ? dir_find(broker, move->from) : NULL, *to = dir_find(broker, move->to);
    if (!from || !to || from == to || view_failed_dir(broker) || dirs_share_file_system(from, to))
        return false;
    double fill = dir_fill_percent(given, broker, from);
    return fill > RELIEVED_PERCENT && fill_with(given, broker, to, move->bytes) < fill && move->bytes <= dir_room(to);
}

/* Kafka deletes the old files a minute after a move, so the disk that is left does not look emptier meanwhile. */
struct disk_moves relieving_moves(struct arena *arena, const struct capacities *given, const struct cluster_view *view,
                                  const struct plan *plan)
{
    struct disk_moves moves = {0};
    if (!view || !plan_requires_dirs(plan))
        return moves;
    struct cluster_view booked = view_with_own_dirs(arena, view);
    VEC_EACH (planned, plan) {
        for (size_t i = 0; dirs_are_required(planned->dirs) && i < planned->dirs->count; i++) {
            const struct replica_dir *dir = &planned->dirs->items[i];
            const struct broker_view *broker = view_disks(&booked, dir->broker);
            const struct replica_view *replica = view_replica(broker, planned->topic, planned->partition);
            if (!replica)
                continue;
            struct disk_move move = {planned->topic, planned->partition,     dir->broker, replica_path(broker, replica),
                                     dir->path,      .bytes = replica->bytes};
            if (!move_relieves_disk(given, broker, &move))
                continue;
            dir_book(broker, (struct log_dir *)dir_find(broker, move.to), move.bytes);
            VEC_PUSH(arena, &moves, move);
        }
    }
    VEC_SORT(&moves, disk_move_compare);
    return moves;
}

void record_relief(struct run_body *body, const struct capacities *given, const struct cluster_view *view)
{
    VEC_EACH (move, &body->plan) {
        struct move_record *record = &body->records[move - body->plan.items];
        VEC_EACH (id, &record->original) {
            const struct broker_view *broker = brokers_contain(move->target, *id) ? NULL : view_disks(view, *id);
            const struct replica_view *replica = view_replica(broker, move->topic, move->partition);
            record->relieves |= broker && replica && replica->bytes > 0 &&
                                dir_is_nearly_full(given, broker, &broker->dirs.items[replica->dir]);
        }
    }
}
