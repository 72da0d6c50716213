#include "sim.h"

enum { FEWEST_BROKERS = 3 };

static int any_broker(struct world *world)
{
    return 1 + (int)world_roll(world, WORLD_BROKERS);
}

/* Faults matter most where a move is under way, so most of them aim at an original replica of one. */
static int victim(struct world *world)
{
    EACH_PARTITION (world, partition)
        if (partition->target.count > 0 && partition->leader != NOBODY && world_roll(world, 3))
            return world_roll(world, 2) ? partition->leader : partition->replicas.at[partition->replicas.count - 1];
    return any_broker(world);
}

static bool hit_broker(struct trial *t, void (*blow)(struct world *world, int id))
{
    /* A new replica that has caught up is what a run relies on next. */
    int broker = victim(&t->world);
    EACH_PARTITION (&t->world, partition) {
        broker_set copies = GOAL_OF(t, &t->run.copies, partition)->replicas.set & partition->isr;
        if (copies && blow != world_stop_broker && world_roll(&t->world, 3) == 0)
            broker = replicas_in_order(copies).at[0];
    }
    broker_set working = world_working(&t->world);
    if (!(working & ONLY(broker)) || SIZE_OF(working) <= FEWEST_BROKERS)
        return false;
    trial_trace(t, "broker %d is hit", broker);
    blow(&t->world, broker);
    return true;
}

static bool stop_broker(struct trial *t)
{
    return hit_broker(t, world_stop_broker);
}

static bool crash_broker(struct trial *t)
{
    return hit_broker(t, world_crash_broker);
}

static bool freeze_broker(struct trial *t)
{
    return hit_broker(t, world_freeze_broker);
}

static bool slow_broker_down(struct trial *t)
{
    t->world.brokers[victim(&t->world)].latency_ms = world_roll(&t->world, 3) ? 500 : 2500;
    return true;
}

static bool cut_off(struct trial *t)
{
    return t->cut_off = true;
}

static bool reconnect(struct trial *t)
{
    if (!t->cut_off)
        return false;
    t->cut_off = false;
    t->reconnected_zxid = ++t->world.tree.zxid;
    return true;
}

static bool fail_disk(struct trial *t)
{
    struct world *world = &t->world;
    int broker = victim(world), disk = (int)world_roll(world, (uint32_t)world->disk_count);
    EACH_PARTITION (world, partition)
        if (partition->target.count > 0 && partition->logs[broker].disk != NO_DISK)
            disk = partition->logs[broker].disk;
    if (!(world_working(world) & ONLY(broker)) || SIZE_OF(world_working(world)) <= FEWEST_BROKERS ||
        world->brokers[broker].disks[disk].failed)
        return false;
    trial_trace(t, "%s of broker %d fails", disk_paths[disk], broker);
    world_fail_disk(world, broker, disk);
    return true;
}

/* The worst for a way back: the disk of the one original that is in sync. */
static bool fail_last_original(struct trial *t)
{
    struct world *world = &t->world;
    EACH_PARTITION (world, partition) {
        int leader = partition->leader;
        if (partition->target.count == 0 || !(world_in_sync(world, partition) & ONLY(leader)) ||
            world->disk_count == 1 || world->brokers[leader].disks[1 - partition->logs[leader].disk].failed)
            continue;
        partition->lagging |= partition->replicas.set & ~ONLY(leader);
        world_disturb(world, partition);
        world_fail_disk(world, leader, partition->logs[leader].disk);
        return true;
    }
    return false;
}

static bool stall_move_between_disks(struct trial *t)
{
    bool hit = false;
    EACH_PARTITION (&t->world, partition)
        EACH_BROKER (id)
            hit |= partition->logs[id].future_is_stuck = partition->logs[id].future_disk != NO_DISK;
    return hit;
}

static bool fall_behind(struct trial *t)
{
    bool hit = false;
    EACH_PARTITION (&t->world, partition) {
        if (partition->leader == NOBODY || world_roll(&t->world, 3))
            continue;
        broker_set lagging = partition->lagging;
        partition->lagging = ~0U;
        world_disturb(&t->world, partition);
        partition->lagging = lagging;
        hit = true;
    }
    return hit;
}

static bool stay_behind(struct trial *t)
{
    int broker = world_roll(&t->world, 2) ? victim(&t->world) : any_broker(&t->world);
    EACH_PARTITION (&t->world, partition) {
        partition->lagging |= ONLY(broker);
        if (partition->replicas.set & ONLY(broker))
            world_disturb(&t->world, partition);
    }
    return true;
}

static bool repair_broker(struct trial *t, int broker)
{
    struct world *world = &t->world;
    struct world_broker *it = &world->brokers[broker];
    bool restarts = (world->crashed | world->astray) & ONLY(broker) || it->disks[0].failed || it->disks[1].failed;
    bool lagged = false, froze = world->frozen & ONLY(broker), was_slow = it->latency_ms > 0;
    EACH_PARTITION (world, partition) {
        restarts |= partition->logs[broker].future_is_stuck;
        lagged |= (partition->lagging & ONLY(broker)) != 0;
        partition->lagging &= ~ONLY(broker);
    }
    it->latency_ms = 0;
    world->astray &= ~ONLY(broker);
    /* Until the calm, a crashed broker is not started before its session has ended. */
    if (restarts && !t->calm && world_silent(world) & ONLY(broker))
        it->starts_ms = world->tree.now_ms;
    else if (restarts)
        world_start_broker(world, broker);
    else if (froze && broker != NOBODY)
        world_thaw_broker(world, broker);
    if (restarts || froze)
        trial_trace(t, "broker %d is repaired", broker);
    return restarts || froze || lagged || was_slow;
}

static bool repair_any_broker(struct trial *t)
{
    return repair_broker(t, any_broker(&t->world));
}

static bool fail_over(struct trial *t)
{
    world_depose(&t->world);
    return true;
}

static bool drop_requests(struct trial *t)
{
    t->world.requests_to_drop = 1 + (int)world_roll(&t->world, 4);
    return true;
}

static bool submit_for_another_tool(struct trial *t)
{
    struct world *world = &t->world;
    struct world_partition *partition = world->topics[FOREIGN_TOPIC].partitions;
    if (world->request->exists || world->controller == NOBODY || partition->target.count > 0)
        return false;
    world_submit(world, partition, world_random_replicas(world, 2));
    return true;
}

static bool move_partition_of_run(struct trial *t)
{
    struct world *world = &t->world;
    struct world_partition *partition = world->topics[STEADY_TOPIC].partitions;
    if (world->request->exists || world->controller == NOBODY || partition->target.count > 0 || !t->run.id ||
        text_equal(t->run.state, "done"))
        return false;
    world_submit(world, partition, world_random_replicas(world, 3));
    return true;
}

static bool edit_setting(struct trial *t)
{
    return settings_edit_one(t, false);
}

static bool edit_retention(struct trial *t)
{
    return settings_edit_one(t, true);
}

static bool delete_topic(struct trial *t)
{
    struct world_topic *topic = &t->world.topics[DOOMED_TOPIC];
    if (!topic->exists)
        return false;
    world_delete_topic(&t->world, topic);
    settings_forget_topic(t, topic);
    return true;
}

static bool recreate_topic(struct trial *t)
{
    delete_topic(t);
    world_create_topic(&t->world, &t->world.topics[DOOMED_TOPIC]);
    return true;
}

/* The request then never ends, and is not the run's own. */
static void delete_topic_left_in_flight(struct trial *t)
{
    bool rolls_back = t->run.order.verb >= DO_ROLL_BACK_RUN && text_equal(t->run.state, "running");
    EACH_PARTITION (&t->world, partition)
        if (rolls_back && partition->topic == &t->world.topics[DOOMED_TOPIC] && partition->entry.target.count > 0 &&
            GOAL_OF(t, &t->run.targets, partition)->replicas.count == 0 && world_roll(&t->world, 2) && delete_topic(t))
            trial_count(t, "a topic is deleted whose move a rollback left in flight");
}

static bool ask_to_delete_topic(struct trial *t)
{
    struct world *world = &t->world;
    struct world_topic *topic = &world->topics[world_roll(world, 2) ? DOOMED_TOPIC : LATE_TOPIC];
    if (!topic->exists || topic->deleting)
        return false;
    topic->deleting = true;
    tree_put(&world->tree, tree_node(&world->tree, arena_printf(t->arena, "/admin/delete_topics/%s", topic->name)),
             NULL);
    for (int i = 0; i < topic->count; i++)
        topic->partitions[i].disturbed_zxid = world->tree.zxid;
    settings_forget_topic(t, topic);
    return true;
}

static bool create_topic(struct trial *t)
{
    struct world_topic *topic = &t->world.topics[LATE_TOPIC];
    if (topic->exists)
        return false;
    world_create_topic(&t->world, topic);
    return true;
}

static bool create_junk_topic(struct trial *t)
{
    tree_put(&t->world.tree, t->world.junk_topic, "");
    return true;
}

/* The controller writes a topic or a state again from memory, when it next changes it. */
static bool spoil_znode(struct trial *t)
{
    struct world *world = &t->world;
    struct world_topic *topic = &world->topics[world_roll(world, LATE_TOPIC)];
    if (!topic->has_states)
        return false;
    uint32_t kind = world_roll(world, 3);
    if (kind == 0)
        topic->config->denied = true;
    else
        tree_put(&world->tree, kind == 1 ? topic->node : topic->partitions[0].state, "");
    trial_trace(t, "%s is unreadable",
                (kind == 0   ? topic->config
                 : kind == 1 ? topic->node
                             : topic->partitions[0].state)
                    ->path);
    return true;
}

static bool repair_znodes(struct trial *t)
{
    struct world *world = &t->world;
    int64_t before = world->tree.zxid;
    if (world->junk_topic->exists)
        tree_remove(&world->tree, world->junk_topic);
    EACH_PARTITION (world, partition) {
        int64_t unrepaired = world->tree.zxid;
        partition->topic->config->denied = false;
        if (partition->topic->exists && !*partition->topic->node->data)
            world_publish_topic(world, partition->topic);
        if (partition->topic->has_states && !*partition->state->data)
            world_publish_state(world, partition);
        if (world->tree.zxid != unrepaired)
            partition->topic->repaired_zxid = world->tree.zxid;
    }
    return world->tree.zxid != before;
}

static bool kill_process(struct trial *t)
{
    if (t->process)
        t->process->killed = true;
    return t->process;
}

static bool interrupt_process(struct trial *t)
{
    if (t->process)
        t->process->interrupted = true;
    return t->process;
}

static bool expire_session(struct trial *t)
{
    if (t->process)
        tree_end_session(&t->world.tree, t->process->session);
    return t->process;
}

static bool stop_zookeeper(struct trial *t)
{
    t->outage_ends_ms = t->world.tree.now_ms + world_roll(&t->world, 3000);
    return true;
}

static bool lose_answer(struct trial *t)
{
    return t->loses_answer = true;
}

static bool take_over(struct trial *t)
{
    if (!t->goes_back || !t->first_run || !t->process || t->process->depth > 1)
        return false;
    operator_go_back(t);
    return true;
}

enum aim { ANYWHERE, AT_A_MOVE };

static const struct fault {
    const char *name;
    uint32_t weights[AT_A_MOVE + 1];
    bool (*strike)(struct trial *t);
    bool only_while_waiting; /* no write can be made conditional on all other znodes being readable */
} faults[] = {
    {"a broker stops", {5, 5}, stop_broker, false},
    {"a broker crashes and stays registered", {5, 3}, crash_broker, false},
    {"a broker freezes", {2, 1}, freeze_broker, false},
    {"a broker becomes slow", {2, 1}, slow_broker_down, false},
    {"all brokers go out of reach", {1, 0}, cut_off, false},
    {"the brokers come back in reach", {10, 0}, reconnect, false},
    {"a move between disks gets stuck", {30, 0}, stall_move_between_disks, false},
    {"a disk fails", {8, 8}, fail_disk, false},
    {"the disk of a move's last original fails", {0, 5}, fail_last_original, false},
    {"followers fall behind", {5, 3}, fall_behind, false},
    {"a broker stays behind", {6, 5}, stay_behind, false},
    {"a broker is repaired", {50, 0}, repair_any_broker, false},
    {"the controller fails over", {4, 1}, fail_over, false},
    {"the controller drops requests", {2, 0}, drop_requests, false},
    {"another tool moves a partition", {6, 1}, submit_for_another_tool, false},
    {"another tool moves a partition of the run", {5, 0}, move_partition_of_run, false},
    {"another tool strips the throttles", {2, 1}, settings_strip_throttles, false},
    {"the operator edits a setting", {4, 2}, edit_setting, false},
    {"the operator changes what a topic keeps", {3, 0}, edit_retention, false},
    {"a topic is deleted", {1, 1}, delete_topic, false},
    {"a topic is deleted and created again", {1, 1}, recreate_topic, false},
    {"a topic is marked for deletion", {1, 0}, ask_to_delete_topic, false},
    {"a topic is created", {3, 0}, create_topic, false},
    {"an unreadable topic appears", {2, 2}, create_junk_topic, true},
    {"a znode of a topic becomes unreadable", {2, 0}, spoil_znode, true},
    {"unreadable znodes are repaired", {10, 0}, repair_znodes, false},
    {"zkadmin is killed", {4, 0}, kill_process, false},
    {"zkadmin is interrupted", {4, 0}, interrupt_process, false},
    {"the ZooKeeper session expires", {2, 0}, expire_session, false},
    {"ZooKeeper is away", {2, 0}, stop_zookeeper, false},
    {"the answer to a write is lost", {3, 0}, lose_answer, false},
    {"another zkadmin takes over", {14, 0}, take_over, false},
};

void faults_list(struct arena *arena, struct names *names)
{
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        VEC_PUSH(arena, names, faults[i].name);
}

static void trace_changes(struct trial *t)
{
    for (size_t i = 0; t->tracing && i < TREE_BUCKETS; i++)
        for (const struct node *node = t->world.tree.buckets[i]; node; node = node->same_bucket)
            if (node->changed_zxid > t->traced_zxid && node->data && !strstr(node->path, "/zkadmin") &&
                !strstr(node->path, "/config"))
                trial_trace(t, "    %s %s", node->path, node->data);
    t->traced_zxid = t->world.tree.zxid;
}

void faults_note(struct trial *t, const char *name)
{
    t->last_fault_ms = t->world.tree.now_ms;
    t->last_fault_zxid = ++t->world.tree.zxid;
    trial_count(t, name);
}

static void strike(struct trial *t, enum moment moment, enum aim aim)
{
    uint32_t total = 0;
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        total += faults[i].weights[aim];
    const struct fault *fault = faults;
    for (uint32_t roll = world_roll(&t->world, total); roll >= fault->weights[aim]; fault++)
        roll -= fault->weights[aim];
    if ((fault->only_while_waiting && moment != WHILE_WAITING) || !fault->strike(t))
        return;
    faults_note(t, fault->name);
    trace_changes(t);
}

static void calm_down(struct trial *t)
{
    t->calm = true;
    trial_trace(t, "all faults heal");
    t->world.requests_to_drop = 0;
    t->outage_ends_ms = 0;
    repair_znodes(t);
    reconnect(t);
    EACH_BROKER (broker)
        if (repair_broker(t, broker))
            t->last_fault_ms = t->world.tree.now_ms;
}

static void tick(struct trial *t)
{
    restarts_tick(t);
    world_tick(&t->world);
    trace_changes(t);
    disks_after_tick(t);
    promises_after_tick(t);
}

/* By chance alone, going back would seldom meet a move that is both in flight and damaged. */
static void ambush(struct trial *t)
{
    if (!t->world.request->exists || world_roll(&t->world, 3))
        return;
    t->ambushes--;
    for (uint32_t blows = world_roll(&t->world, 4); blows > 0; blows--)
        strike(t, WHILE_WAITING, AT_A_MOVE);
    take_over(t);
}

/* Its move does not end by itself. */
static void intrude(struct trial *t)
{
    struct world_partition *partition = t->world.topics[FOREIGN_TOPIC].partitions;
    if (!t->process || t->process->order.verb < DO_CANCEL || !submit_for_another_tool(t))
        return;
    partition->lagging = partition->entry.target.set & ~partition->isr;
    t->intrudes = false;
    faults_note(t, "another tool makes a request as soon as ours is deleted");
}

void faults_pass_time(struct trial *t, int64_t ms, bool until_watch_fires)
{
    struct tree *tree = &t->world.tree;
    int64_t until = tree->now_ms + ms;
    while (!(until_watch_fires && tree->watch_fired)) {
        if (t->next_tick_ms > until) {
            tree->now_ms = until > tree->now_ms ? until : tree->now_ms;
            return;
        }
        tree->now_ms = t->next_tick_ms;
        t->next_tick_ms += TICK_MS;
        if (!t->calm && tree->now_ms >= t->calm_ms)
            calm_down(t);
        if (!t->calm && world_roll(&t->world, t->ticks_per_two_faults) < 2)
            strike(t, WHILE_WAITING, ANYWHERE);
        tick(t);
        if (!t->calm)
            delete_topic_left_in_flight(t);
        if (!t->calm && t->ambushes > 0)
            ambush(t);
        if (t->intrudes)
            intrude(t);
        PROMISE(t, tree->now_ms < t->end_ms, "every schedule ends");
    }
}

void faults_interleave(struct trial *t, enum moment moment)
{
    enum { ONE_READ_IN = 400, ONE_WRITE_IN = 3, ONE_REQUEST_IN = 6, MOST_READS_AT_ONCE = 200000 };
    t->reads_at_once = t->last_read_ms == t->world.tree.now_ms ? t->reads_at_once + 1 : 0;
    t->last_read_ms = t->world.tree.now_ms;
    PROMISE(t, t->reads_at_once < MOST_READS_AT_ONCE, "zkadmin does not spin without waiting");
    if (moment == BEFORE_A_REQUEST && !t->calm && world_roll(&t->world, ONE_REQUEST_IN) == 0)
        strike(t, moment, AT_A_MOVE);
    if (world_roll(&t->world, moment == WHILE_READING ? ONE_READ_IN : ONE_WRITE_IN))
        return;
    if (!t->calm && world_roll(&t->world, 3))
        strike(t, moment, ANYWHERE);
    else
        tick(t);
}
