#include "rollback/disks.h"

#include "cost/disk_cost.h"
#include "progress/batch_status.h"

/* Why a replica cannot be sent back to its directory, or NULL. A broker that is down holds back the whole partition. */
static const char *hindrance(struct arena *arena, const struct cluster *cluster, const struct move *move,
                             const struct replica_dir *dir)
{
    const struct broker_view *broker = view_disks(cluster->view, dir->broker);
    if (!cluster_broker(cluster, dir->broker))
        return NULL;
    if (!broker)
        return untold_dirs_text(arena, cluster->view, dir->broker);
    const char *now = replica_path(broker, view_replica(broker, move->topic, move->partition));
    return text_equal(now, dir->path) ? NULL : dir_obstacle(arena, broker, dir->path, now != NULL);
}

void saved_add_dirs(struct arena *arena, const struct present *present, const struct run_body *body,
                    struct saved_state *saved)
{
    bool required = plan_requires_dirs(&body->plan);
    VEC_EACH (move, &saved->placement) {
        const struct move *made = plan_find(&body->plan, move->topic, move->partition);
        const struct replica_dirs *original = body->records[made - body->plan.items].original_dirs;
        for (size_t i = 0; original && i < original->count; i++) {
            const struct replica_dir *dir = &original->items[i];
            const char *why = required ? hindrance(arena, present->cluster, move, dir) : NULL;
            if (why)
                remark_add(arena, &saved->conflicts, move_name(arena, move), "not put back on its disk, because %s",
                           why);
            else
                dirs_add(arena, &move->dirs, dir->broker, dir->path);
        }
        if (move->dirs)
            move->dirs->optional = !required;
    }
}

bool rests_in_dirs(const struct present *present, const struct move *move)
{
    for (size_t i = 0; dirs_are_required(move->dirs) && i < move->dirs->count; i++) {
        struct disk_move replica = {move->topic, move->partition, .broker = move->dirs->items[i].broker};
        if (VEC_SEARCH(&present->run->head.disk_moves, &replica, disk_move_compare))
            return false;
    }
    return move_dirs_status(move, present->cluster->view, NULL) == DIRS_HOLD;
}

/* A cancel that is cancelled is not turned round again: its replicas still want to go home. */
struct disk_moves disk_moves_to_take_back(struct arena *arena, const struct run *run)
{
    struct disk_moves back = {0};
    if (!run_is_unfinished(run))
        return back;
    if (run->head.kind != RUN_CANCEL) {
        VEC_EACH (move, &run->head.disk_moves)
            VEC_PUSH(arena, &back,
                     (struct disk_move){move->topic, move->partition, move->broker, move->to, move->from, .bytes = 0});
        return back;
    }
    VEC_EACH (move, &run->body->plan) {
        const struct replica_dirs *from = run->body->records[move - run->body->plan.items].original_dirs;
        for (size_t i = 0; dirs_are_required(move->dirs) && i < move->dirs->count; i++) {
            const struct replica_dir *dir = &move->dirs->items[i];
            VEC_PUSH(arena, &back,
                     (struct disk_move){move->topic, move->partition, dir->broker, dirs_path(from, dir->broker),
                                        dir->path, .bytes = 0});
        }
    }
    return back;
}

/* NULL if the partition is gone, or is no longer one that a run may hold. */
static struct undo_entry *entry_for(struct undo_builder *builder, const struct disk_move *back)
{
    struct move move = {.topic = back->topic, .partition = back->partition};
    VEC_EACH (entry, &builder->entries)
        if (move_compare(&entry->move, &move) == 0)
            return entry;
    const struct cluster *cluster = builder->present->cluster;
    const struct partition *partition = cluster_partition(cluster, back->topic, back->partition);
    if (!partition || !brokers_are_legal_replicas(partition->replicas) ||
        partition_is_moving(cluster, back->topic, partition))
        return NULL;
    move.target = partition->replicas;
    struct move_record record = move_record_of(cluster, &move, builder->present->sizes);
    record.leader = NO_BROKER;
    record.interrupted = true;
    undo_add(builder, move, record);
    return &builder->entries.items[builder->entries.count - 1];
}

void undo_disk_moves(struct undo_builder *builder)
{
    struct arena *arena = builder->arena;
    const struct run *run = builder->present->run;
    struct disk_moves moves = disk_moves_to_take_back(arena, run);
    VEC_EACH (back, &moves) {
        struct undo_entry *entry = entry_for(builder, back);
        if (!entry || !brokers_contain(entry->move.target, back->broker))
            continue;
        dirs_add(arena, &entry->move.dirs, back->broker, back->to);
        if (back->from && brokers_contain(entry->record.original, back->broker))
            dirs_add(arena, &entry->record.original_dirs, back->broker, back->from);
        way_tell(builder, &builder->way.remarks, &entry->move,
                 "a move between disks runs to its end and is then moved back, because to stop it would stop "
                 "retention for that replica until its broker restarts");
    }
    if (moves.count > 0 && run->head.kind == RUN_EXECUTE)
        remark_add(arena, &builder->way.remarks, arena_printf(arena, "run %s", run->head.id),
                   "its finished moves between disks will stay; `zkadmin rollback --run %s` moves those back",
                   run->head.id);
}
