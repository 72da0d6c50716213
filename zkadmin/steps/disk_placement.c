#include "steps/disk_placement.h"

#include "safety/disk_room.h"

/* To a broker that has the replica already, as a stray, the request would be an order to move it, unthrottled. */
static void place_some(struct arena *arena, const struct situation *s, const struct batch *batch, bool named,
                       struct room *rooms, struct disk_requests *placements)
{
    VEC_EACH (entry, batch) {
        const struct move *move = &s->run->body->plan.items[entry->move];
        VEC_EACH (id, &entry->to) {
            const struct broker_view *broker = brokers_contain(entry->from, *id) ? NULL : view_disks(s->survey, *id);
            if (!broker || broker->dirs.count < 2 || broker->picks_dirs ||
                view_replica(broker, move->topic, move->partition) || named != (dirs_path(move->dirs, *id) != NULL))
                continue;
            struct room *room = &rooms[broker - s->survey->brokers.items];
            if (!room->disks)
                *room = room_copy(arena, room_of(s->survey, NULL, *id));
            struct arrival arrival = arrival_of(s->cluster, move, *id, s->run->body->records[entry->move].bytes);
            const struct log_dir *dir = room_book(room, &arrival);
            if (dir)
                VEC_PUSH(arena, placements, (struct disk_request){move->topic, move->partition, *id, dir->path, NULL});
        }
    }
}

struct disk_requests place_new_replicas(struct arena *arena, const struct situation *s, const struct batch *batch)
{
    struct disk_requests placements = {0};
    if (!s->survey || batch->kind != BATCH_DATA)
        return placements;
    struct room *rooms = ARENA_NEW(arena, struct room, s->survey->brokers.count);
    /* One that may lie anywhere must not take the room of one whose directory the plan names. */
    place_some(arena, s, batch, true, rooms, &placements);
    place_some(arena, s, batch, false, rooms, &placements);
    return placements;
}
