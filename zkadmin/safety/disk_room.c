#include "safety/disk_room.h"

#include "base/units.h"

struct room room_of(const struct cluster_view *view, const struct capacities *given, broker_id id)
{
    const struct broker_view *disks = view_disks(view, id);
    return (struct room){.id = id,
                         .disks = disks,
                         .held = disk_space_of(disks).replica_bytes,
                         .capacity = disks && !view->narrowed ? capacity_of(given, NULL, id) : 0,
                         .waived = capacity_is_waived(given, id),
                         .choice = disks && disks->picks_dirs ? DIR_PICKED_BY_KAFKA : DIR_CHOSEN_BY_US};
}

bool room_is_known(const struct room *room)
{
    return room->capacity > 0 || disk_space_of(room->disks).total > 0;
}

static int64_t left_of_capacity(const struct room *room)
{
    return room->capacity > 0 ? room_below_limit(room->held, room->capacity) : ROOM_UNKNOWN;
}

/* Kafka takes the directory with the fewest partitions, however full it is. Where that leaves a choice, the worst
 * counts. */
static struct log_dir *dir_that_kafka_picks(const struct room *room)
{
    struct log_dir *picked = NULL;
    VEC_EACH (dir, &room->disks->dirs) {
        if (dir->failed)
            continue;
        bool is_tie = picked && (room->in_any_order || dir->replica_count == picked->replica_count);
        if (!picked || (is_tie ? dir_room(dir) < dir_room(picked) : dir->replica_count < picked->replica_count))
            picked = dir;
    }
    return picked;
}

/* A stray becomes the new replica where it lies, and so does a copy between disks that has begun. */
static const struct replica_view *head_start(const struct room *room, const struct arrival *arrival)
{
    const struct replica_view *replica =
        (arrival->between_disks ? view_future_replica : view_replica)(room->disks, arrival->topic, arrival->partition);
    if (!replica || replica->dir < 0)
        return NULL;
    return !arrival->between_disks || text_equal(replica_path(room->disks, replica), arrival->path) ? replica : NULL;
}

struct log_dir *room_dir_for(const struct room *room, const struct arrival *arrival)
{
    if (!room->disks)
        return NULL;
    if (arrival->between_disks)
        return (struct log_dir *)dir_find(room->disks, arrival->path);
    const struct replica_view *stray = head_start(room, arrival);
    if (stray)
        return &room->disks->dirs.items[stray->dir];
    if (room->choice == DIR_CHOSEN_BY_US)
        return dir_for_new_replica(room->disks, arrival->path, arrival->bytes);
    const struct log_dir *named =
        room->choice == DIR_AS_PLANNED && arrival->path ? dir_find(room->disks, arrival->path) : NULL;
    return named ? (struct log_dir *)named : dir_that_kafka_picks(room);
}

int64_t room_needed(const struct room *room, const struct arrival *arrival)
{
    const struct replica_view *there = head_start(room, arrival);
    int64_t held = there ? there->bytes : 0;
    return arrival->bytes > held ? arrival->bytes - held : 0;
}

/* A disk that is full takes no empty replica either, since that would grow. */
static bool exceeds(int64_t bytes, int64_t left)
{
    return left < ROOM_UNKNOWN && (left == 0 || bytes > left);
}

static const struct log_dir *dir_that_would_fill(const struct room *room, const struct arrival *arrival)
{
    const struct log_dir *dir = room_dir_for(room, arrival);
    return dir && exceeds(room_needed(room, arrival), dir_room(dir)) ? dir : NULL;
}

bool room_lacks_space(const struct room *room, const struct arrival *arrival)
{
    return dir_that_would_fill(room, arrival) || exceeds(room_needed(room, arrival), left_of_capacity(room));
}

static const char *shortage_text(struct arena *arena, const struct room *room, const struct arrival *arrival)
{
    const struct log_dir *dir = dir_that_would_fill(room, arrival);
    if (!dir)
        return arena_printf(arena, "broker %d would hold over %d%% of its --capacity of %s", room->id,
                            MOST_FILL_PERCENT, bytes_text(arena, room->capacity));
    return arena_printf(arena, "the disk of %s on broker %d would be over %d%% full%s",
                        text_printable(arena, dir->path), room->id, MOST_FILL_PERCENT,
                        room->disks->picks_dirs && !arrival->between_disks
                            ? ", and Kafka may pick that one, since this user lacks the ACL Alter on the cluster"
                            : "");
}

struct verdict room_judge(struct arena *arena, const struct room *room, const struct arrival *arrival)
{
    if (room_lacks_space(room, arrival))
        return verdict_harmful(HARM_FORBIDDEN, shortage_text(arena, room, arrival));
    if (room_is_known(room) || room->waived)
        return verdict_safe();
    return verdict_unknown(HARM_FORBIDDEN, FACT_CAPACITY, "the size of its target's disks is not known");
}

struct room room_copy(struct arena *arena, struct room room)
{
    if (!room.disks)
        return room;
    struct broker_view *disks = arena_copy(arena, room.disks, 1, sizeof *disks);
    disks->dirs.items = arena_copy(arena, disks->dirs.items, disks->dirs.count, sizeof *disks->dirs.items);
    room.disks = disks;
    return room;
}

void room_add_bytes(struct room *room, struct log_dir *dir, int64_t bytes)
{
    room->held = bytes > 0 ? bytes_sum(room->held, bytes) : room->held > -bytes ? room->held + bytes : 0;
    if (dir)
        dir_add_bytes(room->disks, dir, bytes);
}

struct log_dir *room_book(struct room *room, const struct arrival *arrival)
{
    struct log_dir *dir = room_dir_for(room, arrival);
    room_add_bytes(room, dir, room_needed(room, arrival));
    if (dir && !head_start(room, arrival))
        dir->replica_count++;
    return dir;
}

void room_drop(struct room *room, const char *topic, int32_t partition)
{
    const struct replica_view *replica = view_replica(room->disks, topic, partition);
    if (!replica || replica->dir < 0)
        return;
    struct log_dir *dir = &room->disks->dirs.items[replica->dir];
    room_add_bytes(room, dir, -replica->bytes);
    dir->replica_count--;
}

bool disks_are_withheld(const struct cluster_view *view, broker_id id)
{
    const struct broker_view *broker = view_broker(view, id);
    enum answer_status status = broker ? broker->log_dirs_answer.status : ANSWER_NOT_ASKED;
    if (status != ANSWER_TIMED_OUT && status != ANSWER_UNREACHABLE && status != ANSWER_INVALID)
        return false;
    VEC_EACH (other, &view->brokers)
        if (view_disks(view, other->id))
            return true;
    return false;
}

int64_t told_copy_bytes(const struct cluster *cluster, const struct cluster_view *view, const struct move *move)
{
    const struct partition_view *told = view_partition(view, move->topic, move->partition);
    const struct partition *partition = told ? cluster_partition(cluster, move->topic, move->partition) : NULL;
    const struct replica_view *leader =
        partition && partition->state
            ? view_replica(view_disks(view, partition->state->leader), move->topic, move->partition)
            : NULL;
    return leader && leader->bytes != SIZE_UNKNOWN ? leader->bytes : told ? told->bytes : SIZE_UNKNOWN;
}

struct arrival arrival_of(const struct cluster *cluster, const struct move *move, broker_id to, int64_t recorded_bytes)
{
    int64_t told = told_copy_bytes(cluster, cluster->view, move), bytes = told != SIZE_UNKNOWN ? told : recorded_bytes;
    return (struct arrival){move->topic, move->partition, bytes > 0 ? bytes : 0, .path = dirs_path(move->dirs, to)};
}

struct verdict judge_room_for_move(struct arena *arena, const struct cluster *cluster, const struct capacities *given,
                                   const struct move *move, const struct partition *partition, int64_t recorded_bytes)
{
    struct verdict worst = verdict_safe();
    VEC_EACH (id, &move->target) {
        if (!cluster->view || brokers_contain(partition->replicas, *id))
            continue;
        struct room room = room_of(cluster->view, given, *id);
        struct arrival arrival = arrival_of(cluster, move, *id, recorded_bytes);
        struct verdict verdict = room_judge(arena, &room, &arrival);
        if (verdict.kind == VERDICT_HARMFUL)
            return verdict;
        if (verdict.kind == VERDICT_UNKNOWN && disks_are_withheld(cluster->view, *id))
            worst = verdict_unknown(HARM_FORBIDDEN, FACT_CAPACITY, untold_dirs_text(arena, cluster->view, *id));
    }
    return worst;
}

const char *reason_to_hold_copy(struct arena *arena, const struct cluster *cluster, const struct capacities *given,
                                const struct move *move, const struct partition *partition, int64_t recorded_bytes)
{
    struct verdict verdict = judge_room_for_move(arena, cluster, given, move, partition, recorded_bytes);
    if (verdict.kind == VERDICT_SAFE)
        return NULL;
    return arena_printf(arena, "the run holds its copy, because %s; %s", verdict.why,
                        verdict.kind == VERDICT_HARMFUL ? "free some space, or `zkadmin cancel`"
                                                        : "to copy anyway, resume with --capacity unlimited");
}
