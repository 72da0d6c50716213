/* The life of a broker: it starts, stops, crashes or freezes, and ZooKeeper learns of the last two only later. */
#include "world.h"

enum { OLD_SESSION_MS = 6000, SESSION_MS = 18000 };

broker_set world_silent(const struct world *world)
{
    return world->registered & (world->crashed | world->frozen);
}

broker_set world_working(const struct world *world)
{
    return world->registered & ~world_silent(world);
}

static void disturb_replicas(struct world *world, int id)
{
    EACH_PARTITION (world, partition)
        if (partition->replicas.set & ONLY(id))
            world_disturb(world, partition);
}

static void enrol(struct world *world, int id)
{
    const char *protocol = world->access == WANTS_LOGIN ? "SASL_PLAINTEXT" : "PLAINTEXT";
    world->registered |= ONLY(id);
    tree_put(&world->tree, world->brokers[id].node,
             arena_printf(world->arena, "{\"version\":4,\"endpoints\":[\"%s://127.0.0.1:%d\"]}", protocol, id));
    disturb_replicas(world, id);
}

static void end_session(struct world *world, int id)
{
    world->brokers[id].session_ends_ms = 0;
    if (!(world->registered & ONLY(id)))
        return;
    world->registered &= ~ONLY(id);
    tree_remove(&world->tree, world->brokers[id].node);
    disturb_replicas(world, id);
    if (world->controller == id)
        world_depose(world);
}

static void fall_silent(struct world *world, int id)
{
    if (!(world_working(world) & ONLY(id)))
        return;
    world->brokers[id].silent_zxid = ++world->tree.zxid;
    world->brokers[id].session_ends_ms =
        world->tree.now_ms + (world->release >= LONGER_SESSIONS ? SESSION_MS : OLD_SESSION_MS);
}

void world_crash_broker(struct world *world, int id)
{
    fall_silent(world, id);
    world->crashed |= ONLY(id);
    world->frozen &= ~ONLY(id);
}

void world_stop_broker(struct world *world, int id)
{
    world_crash_broker(world, id);
    end_session(world, id);
}

void world_freeze_broker(struct world *world, int id)
{
    fall_silent(world, id);
    world->frozen |= ONLY(id);
}

void world_thaw_broker(struct world *world, int id)
{
    world->brokers[id].session_ends_ms = 0;
    world->frozen &= ~ONLY(id);
    if (!(world->registered & ONLY(id)))
        enrol(world, id);
}

void world_start_broker(struct world *world, int id)
{
    struct world_broker *broker = &world->brokers[id];
    world_stop_broker(world, id);
    world->crashed &= ~ONLY(id);
    broker->starts_ms = 0;
    for (int disk = 0; disk < world->disk_count; disk++)
        broker->disks[disk].failed = false;
    EACH_PARTITION (world, partition) {
        partition->failed &= ~ONLY(id);
        partition->logs[id].wished_disk = NO_DISK;
        partition->logs[id].future_is_stuck = false;
    }
    enrol(world, id);
}

/* A broker cannot register while its earlier session lasts. */
void world_tick_brokers(struct world *world)
{
    EACH_BROKER (id) {
        const struct world_broker *broker = &world->brokers[id];
        if (broker->session_ends_ms && broker->session_ends_ms <= world->tree.now_ms)
            end_session(world, id);
        if (broker->starts_ms && broker->starts_ms <= world->tree.now_ms && !broker->session_ends_ms)
            world_start_broker(world, id);
    }
}

void world_set_up_brokers(struct world *world)
{
    static const int before_marks[] = {101, 203}, with_marks[] = {204, 208, 303, 306, 307, 309};
    static const enum access accesses[] = {OPEN, OPEN, OPEN, WANTS_LOGIN, WANTS_LOGIN, OUT_OF_REACH};
    world->release = world->marks_moves ? with_marks[world_roll(world, COUNT_OF(with_marks))]
                                        : before_marks[world_roll(world, COUNT_OF(before_marks))];
    world->access = accesses[world_roll(world, COUNT_OF(accesses))];
    world->static_min_isr = world_roll(world, 3) ? 1 : 2;
    world->disk_count = world_roll(world, 4) ? WORLD_DISKS : 1;
    world->message_bytes = world_roll(world, 4) ? 1000 : 1000 * 1000;
    EACH_BROKER (id) {
        struct world_broker *broker = &world->brokers[id];
        broker->node = tree_node(&world->tree, arena_printf(world->arena, "/brokers/ids/%d", id));
        broker->config = tree_node(&world->tree, arena_printf(world->arena, "/config/brokers/%d", id));
        for (int disk = 0; disk < world->disk_count; disk++)
            broker->disks[disk].size = ROOMY_DISK;
        world_start_broker(world, id);
    }
}
