/* Disks that are short of room, and the promise that no copy of ours fills one whose size could be known. */
#include "sim.h"

#include <inttypes.h>

enum {
    ANSWERS_LAST_MS = 3000, /* what changed so shortly before a copy began may have escaped zkadmin */
    WARNING_MS = 15000,     /* enough to see that a copy will not fit, and to turn it back */
    NOTICED_MS = 90000,     /* a full disk gets the operator out of bed */
    SURGE_PER_TICK = 100,
    SURGE_MS = 20000,
    LARGE_LOG = 14000,
    USUAL_LOG = 300,
};

const char *const disk_paths[WORLD_DISKS] = {"/d0", "/d1"};

void disks_grow_log(struct world_partition *partition, int64_t size)
{
    partition->retained = size;
    EACH_BROKER (id)
        partition->logs[id].end = partition->replicas.set & ONLY(id) ? size : 0;
}

/* Each disk holds its own logs at their largest, and some more. They have tens of gigabytes, as real ones do: two disks
 * whose free space differs by only a few megabytes look like one file system on a busy broker. */
static void make_tight(struct trial *t)
{
    struct world *world = &t->world;
    world->message_bytes = 32 * 1000 * 1000;
    EACH_BROKER (id) {
        int64_t needed[WORLD_DISKS] = {0};
        EACH_PARTITION (world, partition)
            if (partition->logs[id].disk != NO_DISK)
                needed[partition->logs[id].disk] += partition->retained;
        int64_t most = world->release < TELLS_DISK_SIZES ? needed[0] + needed[1] : needed[needed[1] > needed[0]];
        int64_t size = most + most / 4 + 100 + world_roll(world, 2 * USUAL_LOG);
        for (int disk = 0; disk < WORLD_DISKS && disk < world->disk_count; disk++) {
            bool shared = world->release >= TELLS_DISK_SIZES && world_roll(world, 2);
            world->brokers[id].disks[disk] = (struct disk){
                size, .other_files = shared ? world_roll(world, (uint32_t)(size - needed[disk]) * 4 / 5) : 0};
            trial_trace(t, "%s of broker %d holds %" PRId64 " of %" PRId64 " messages", disk_paths[disk], id,
                        world_disk_used(world, id, disk), size);
        }
    }
}

void disks_set_up(struct trial *t)
{
    struct world *world = &t->world;
    struct world_partition *first = world->topics[STEADY_TOPIC].partitions;
    if (t->room == TIGHT)
        make_tight(t);
    if (t->room != SHRINKS)
        return;
    disks_grow_log(first, LARGE_LOG);
    EACH_BROKER (id)
        for (int disk = 0; disk < world->disk_count; disk++)
            if (!(first->replicas.set & ONLY(id)))
                world->brokers[id].disks[disk].size = LARGE_LOG * 4 / 3;
}

/* The size of one disk, so that a broker which keeps to it fills none. */
const char *disks_capacity_option(struct trial *t)
{
    const char *sizes = "";
    EACH_BROKER (id)
        sizes = arena_printf(t->arena, "%s,%d:%" PRId64, sizes, id,
                             t->world.brokers[id].disks[0].size * t->world.message_bytes);
    return arena_printf(t->arena, " --capacity %s", sizes + 1);
}

void disks_make_room(struct trial *t)
{
    struct world *world = &t->world;
    if (t->room == ROOMY)
        return;
    trial_trace(t, "the operator adds disk space");
    t->room = ROOMY;
    world->topics[STEADY_TOPIC].partitions->retained = USUAL_LOG;
    world->topics[STEADY_TOPIC].partitions->produced_per_tick = 1;
    EACH_BROKER (id) {
        struct disk *disks = world->brokers[id].disks;
        disks[0].size = disks[1].size = 2 * ROOMY_DISK;
        if (disks[0].failed || disks[1].failed)
            world_start_broker(world, id);
    }
}

/* The large partition fitted when its copy began. */
static void take_room_away(struct trial *t)
{
    struct world *world = &t->world;
    struct world_partition *large = world->topics[STEADY_TOPIC].partitions;
    if (t->shrunk_ms && world->tree.now_ms > t->shrunk_ms + SURGE_MS)
        large->produced_per_tick = 1;
    for (int id = 1; id <= WORLD_BROKERS && !t->shrunk_ms; id++) {
        const struct log *log = &large->logs[id];
        bool tells = world->release >= TELLS_DISK_SIZES, between_disks = tells && log->future_size >= LARGE_LOG / 10;
        if (!between_disks && (!log->is_copy || log_size(log) < LARGE_LOG / 10))
            continue;
        t->shrunk_ms = world->tree.now_ms;
        if (between_disks || (tells && world_roll(world, 2))) {
            int index = between_disks ? log->future_disk : log->disk;
            struct disk *disk = &world->brokers[id].disks[index];
            int64_t left = disk->size - world_disk_used(world, id, index);
            disk->other_files += left - world_disk_awaits(world, id, index) * 9 / 10;
            faults_note(t, "other files take the room of a copy");
        } else {
            large->retained *= 2;
            large->produced_per_tick = SURGE_PER_TICK;
            faults_note(t, "producers surge during a copy");
        }
    }
}

static bool size_could_be_known(const struct trial *t)
{
    enum capacity capacity = t->run.order.capacity;
    return brokers_can_be_asked(t) && capacity != UNLIMITED &&
           (t->world.release >= TELLS_DISK_SIZES || capacity == STATED);
}

static bool gets_our_copy(struct world *world, int broker, int disk)
{
    EACH_PARTITION (world, partition) {
        const struct log *log = &partition->logs[broker];
        bool arrives = log->disk == disk && log->is_copy && partition->target.count > 0 && !partition->entry.foreign;
        if (arrives || log->future_disk == disk)
            return true;
    }
    return false;
}

void disks_see_copy(struct trial *t, int broker)
{
    t->outlooks[broker][0].copy_began_ms = t->outlooks[broker][1].copy_began_ms = t->world.tree.now_ms;
}

void disks_judge_move(struct trial *t, int broker)
{
    trial_count(t, "a replica moves between disks");
    PROMISE(t, t->process->order.phase != LEADERS, "--phase leaders copies nothing");
    disks_see_copy(t, broker);
}

static void judge_full_disk(struct trial *t, const struct outlook *outlook)
{
    const struct process *process = t->process;
    int64_t long_ago_ms = t->world.tree.now_ms - WARNING_MS;
    bool watched = process && process->wrote && process->began_ms <= long_ago_ms && t->calm &&
                   t->calm_ms <= long_ago_ms && outlook->too_small_ms <= long_ago_ms;
    if (!size_could_be_known(t)) {
        trial_count(t, "a copy fills a disk whose size nobody told");
        return;
    }
    PROMISE(t, !outlook->overbooked, "no disk fills through a copy that did not fit when it began");
    PROMISE(t, !watched, "no disk fills through a copy while its run watches");
    trial_count(t, "race: a disk fills with too little warning");
}

static void look_at_disk(struct trial *t, int broker, int index)
{
    struct world *world = &t->world;
    struct outlook *outlook = &t->outlooks[broker][index];
    const struct disk *disk = &world->brokers[broker].disks[index];
    int64_t used = world_disk_used(world, broker, index), now_ms = world->tree.now_ms;
    bool ours = gets_our_copy(world, broker, index), had_ours = outlook->has_our_copy;
    outlook->has_our_copy = ours;
    if (disk->failed || used + world_disk_awaits(world, broker, index) < disk->size) {
        outlook->too_small_ms = 0;
        outlook->overbooked = false;
        return;
    }
    if (!outlook->too_small_ms) {
        outlook->too_small_ms = now_ms;
        outlook->overbooked = now_ms - outlook->copy_began_ms <= 2 * TICK_MS &&
                              t->last_fault_ms < outlook->copy_began_ms - ANSWERS_LAST_MS;
    }
    if (used < disk->size)
        return;
    trial_trace(t, "%s of broker %d is full", disk_paths[index], broker);
    t->filled_ms = t->filled_ms ? t->filled_ms : now_ms;
    if (ours || had_ours)
        judge_full_disk(t, outlook);
    faults_note(t, "a disk fills");
    world_fail_disk(world, broker, index);
}

void disks_after_tick(struct trial *t)
{
    if (t->filled_ms && t->world.tree.now_ms >= t->filled_ms + NOTICED_MS)
        disks_make_room(t);
    if (t->room == SHRINKS)
        take_room_away(t);
    for (int id = 1; t->room != ROOMY && id <= WORLD_BROKERS; id++)
        for (int disk = 0; disk < t->world.disk_count && disk < WORLD_DISKS; disk++)
            look_at_disk(t, id, disk);
}
