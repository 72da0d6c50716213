#include "sim.h"

enum { TICK_MS = 250, FEWEST_BROKERS = 3 };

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

static bool kill_broker(struct trial *t)
{
    int broker = victim(&t->world);
    if (!(t->world.alive & ONLY(broker)) || SIZE_OF(t->world.alive) <= FEWEST_BROKERS)
        return false;
    trial_trace(t, "broker %d dies", broker);
    world_set_alive(&t->world, broker, false);
    return true;
}

static bool fail_disk(struct trial *t)
{
    int broker = victim(&t->world);
    bool hit = false;
    EACH_PARTITION (&t->world, partition) {
        if (!(world_online(&t->world, partition) & ONLY(broker)) || world_roll(&t->world, 4) == 0)
            continue;
        partition->failed |= ONLY(broker);
        world_disturb(&t->world, partition);
        hit = true;
    }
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
    bool was_broken = !(t->world.alive & ONLY(broker));
    EACH_PARTITION (&t->world, partition) {
        was_broken |= ((partition->failed | partition->lagging) & ONLY(broker)) != 0;
        partition->failed &= ~ONLY(broker);
        partition->lagging &= ~ONLY(broker);
    }
    if (was_broken && t->world.alive & ONLY(broker)) {
        EACH_PARTITION (&t->world, partition)
            if (partition->replicas.set & ONLY(broker))
                world_disturb(&t->world, partition);
    } else if (was_broken) {
        world_set_alive(&t->world, broker, true);
    }
    return was_broken;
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
        partition->topic->config->denied = false;
        if (partition->topic->exists && !*partition->topic->node->data)
            world_publish_topic(world, partition->topic);
        if (partition->topic->has_states && !*partition->state->data)
            world_publish_state(world, partition);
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
    {"a broker dies", {8, 6}, kill_broker, false},
    {"a disk fails", {8, 8}, fail_disk, false},
    {"followers fall behind", {5, 3}, fall_behind, false},
    {"a broker stays behind", {6, 5}, stay_behind, false},
    {"a broker is repaired", {50, 0}, repair_any_broker, false},
    {"the controller fails over", {4, 1}, fail_over, false},
    {"the controller drops requests", {2, 0}, drop_requests, false},
    {"another tool moves a partition", {6, 1}, submit_for_another_tool, false},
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
    trial_count(t, fault->name);
    trace_changes(t);
}

static void calm_down(struct trial *t)
{
    t->calm = true;
    trial_trace(t, "all faults heal");
    t->world.requests_to_drop = 0;
    t->outage_ends_ms = 0;
    repair_znodes(t);
    for (int broker = 1; broker <= WORLD_BROKERS; broker++)
        repair_broker(t, broker);
}

static void tick(struct trial *t)
{
    world_tick(&t->world);
    trace_changes(t);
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
        if (!t->calm && world_roll(&t->world, 5) < 2)
            strike(t, WHILE_WAITING, ANYWHERE);
        tick(t);
        if (!t->calm)
            delete_topic_left_in_flight(t);
        if (!t->calm && t->ambushes > 0)
            ambush(t);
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
