/* Logs on disks: producers make them grow, retention cuts them, and copies fill up under their throttles. */
#include "sim_scan.h"
#include "world.h"

enum { UNTHROTTLED_PER_TICK = 500, SHORTEST_LOG = 10, LONGEST_LOG = 300, MOST_PRODUCED_PER_TICK = 3 };

static const struct log no_log = {.disk = NO_DISK, .wished_disk = NO_DISK, .future_disk = NO_DISK};

int64_t log_size(const struct log *log)
{
    return log->end - log->start;
}

int64_t world_log_size(const struct world_partition *partition)
{
    int64_t most = 0;
    EACH_BROKER (id)
        most = log_size(&partition->logs[id]) > most ? log_size(&partition->logs[id]) : most;
    return most;
}

int64_t world_disk_used(struct world *world, int broker, int disk)
{
    int64_t used = world->brokers[broker].disks[disk].other_files;
    EACH_PARTITION (world, partition) {
        const struct log *log = &partition->logs[broker];
        used += (log->disk == disk ? log_size(log) : 0) + (log->future_disk == disk ? log->future_size : 0);
    }
    return used;
}

int64_t world_disk_awaits(struct world *world, int broker, int disk)
{
    int64_t awaited = 0;
    EACH_PARTITION (world, partition) {
        const struct log *log = &partition->logs[broker];
        if (log->disk == disk && log->is_copy)
            awaited += world_log_size(partition) - log_size(log);
        if (log->future_disk == disk)
            awaited += log_size(log) - log->future_size;
    }
    return awaited;
}

/* Unless it was told otherwise, Kafka takes the disk with the fewest partitions, however full that is. */
static int disk_for_new_log(struct world *world, int broker, int wished)
{
    const struct disk *disks = world->brokers[broker].disks;
    int logs[WORLD_DISKS] = {0}, best = 0;
    if (wished != NO_DISK && !disks[wished].failed)
        return wished;
    EACH_PARTITION (world, partition)
        if (partition->logs[broker].disk != NO_DISK)
            logs[partition->logs[broker].disk]++;
    for (int disk = 1; disk < world->disk_count; disk++)
        if (disks[best].failed || (!disks[disk].failed && logs[disk] < logs[best]))
            best = disk;
    return best;
}

void world_match_logs(struct world *world, struct world_partition *partition)
{
    partition->failed &= partition->replicas.set;
    EACH_BROKER (id) {
        struct log *log = &partition->logs[id];
        if (!(partition->replicas.set & ONLY(id))) {
            *log = log->disk == NO_DISK ? *log : no_log;
        } else if (log->disk == NO_DISK) {
            int disk = disk_for_new_log(world, id, log->wished_disk);
            *log = no_log;
            log->disk = disk;
            log->is_copy = true;
        }
    }
}

void world_set_up_logs(struct world *world, struct world_partition *partition)
{
    partition->retained = SHORTEST_LOG + world_roll(world, LONGEST_LOG - SHORTEST_LOG);
    partition->produced_per_tick = world_roll(world, MOST_PRODUCED_PER_TICK + 1);
    int64_t end = partition->retained - world_roll(world, (uint32_t)partition->retained / 2);
    EACH_BROKER (id)
        partition->logs[id] = no_log;
    world_match_logs(world, partition);
    EACH_BROKER (id) {
        partition->logs[id].is_copy = false;
        partition->logs[id].end = partition->replicas.set & ONLY(id) ? end : 0;
    }
}

/* A broker halts when its last disk has failed. */
void world_fail_disk(struct world *world, int broker, int disk)
{
    struct disk *disks = world->brokers[broker].disks;
    disks[disk].failed = true;
    if (world->disk_count == 1 || disks[1 - disk].failed) {
        world_crash_broker(world, broker);
        return;
    }
    EACH_PARTITION (world, partition) {
        struct log *log = &partition->logs[broker];
        if (log->future_disk != NO_DISK) {
            log->future_disk = NO_DISK;
            log->future_size = 0;
        }
        if (log->disk != disk)
            continue;
        partition->failed |= ONLY(broker);
        world_disturb(world, partition);
    }
}

static int64_t allowed_per_tick(const struct world *world, int broker, const char *key)
{
    int64_t rate = scan_number(world_config(world->brokers[broker].config, key), INT64_MAX);
    int64_t messages = rate / world->message_bytes / (1000 / TICK_MS);
    return messages < 1 ? 1 : messages < UNTHROTTLED_PER_TICK ? messages : UNTHROTTLED_PER_TICK;
}

/* A follower that was in sync before is not throttled. */
bool world_fetch(struct world *world, struct world_partition *partition, int follower)
{
    struct log *log = &partition->logs[follower];
    const struct log *leader = &partition->logs[partition->leader];
    if (log->is_copy) {
        int64_t allowed = allowed_per_tick(world, follower, "follower.replication.throttled.rate");
        int64_t lacking = log_size(leader) - log_size(log), left = allowed - world->fetched[follower];
        int64_t taken = lacking < left ? lacking : left > 0 ? left : 0;
        world->fetched[follower] += taken;
        log->end = leader->start + log_size(log) + taken;
        log->start = leader->start;
    }
    if ((log->is_copy && log->end < leader->end) || world_roll(world, log->is_copy ? 2 : 3))
        return false;
    log->start = leader->start;
    log->end = leader->end;
    log->is_copy = false;
    return true;
}

static void produce(struct world *world, struct world_partition *partition)
{
    broker_set in_sync = world_in_sync(world, partition);
    if (!(in_sync & ONLY(partition->leader)))
        return;
    int64_t end = partition->logs[partition->leader].end + partition->produced_per_tick;
    EACH_BROKER (id) {
        struct log *log = &partition->logs[id];
        if (!(in_sync & ONLY(id)))
            continue;
        log->is_copy = false;
        log->end = end;
        log->start = log_size(log) > partition->retained ? end - partition->retained : log->start;
        log->start = log->start > end ? end : log->start;
    }
}

/* A broker copies one replica at a time. */
static void move_between_disks(struct world *world, int broker)
{
    EACH_PARTITION (world, partition) {
        struct log *log = &partition->logs[broker];
        if (log->future_disk == NO_DISK || log->future_is_stuck)
            continue;
        log->future_size += allowed_per_tick(world, broker, "replica.alter.log.dirs.io.max.bytes.per.second");
        if (log->future_size >= log_size(log)) {
            log->disk = log->future_disk;
            log->future_disk = NO_DISK;
            log->future_size = 0;
        }
        return;
    }
}

void world_tick_logs(struct world *world)
{
    EACH_PARTITION (world, partition)
        produce(world, partition);
    EACH_BROKER (id) {
        world->fetched[id] = 0;
        if (world_working(world) & ONLY(id))
            move_between_disks(world, id);
    }
}
