#include "world.h"

#include "sim_scan.h"
#include "unit.h"

#define START_MS INT64_C(1800000000000)

uint32_t world_roll(struct world *world, uint32_t bound)
{
    return unit_random(&world->seed, bound);
}

struct replicas world_random_replicas(struct world *world, int least)
{
    struct replicas list = {0};
    for (int wanted = least + (int)world_roll(world, (uint32_t)(4 - least)); list.count < wanted;)
        replicas_append(&list, 1 + (int)world_roll(world, WORLD_BROKERS));
    return list;
}

struct world_partition *world_next_partition(struct world *world, struct world_partition *partition)
{
    if (partition->id + 1 < partition->topic->count)
        return partition + 1;
    return partition->topic + 1 < world->topics + WORLD_TOPICS ? partition->topic[1].partitions : NULL;
}

struct world_partition *world_find_partition(struct world *world, const char *row)
{
    const char *topic = scan_member(row, "topic");
    int64_t id = scan_number(scan_member(row, "partition"), NOBODY);
    EACH_PARTITION (world, partition)
        if (partition->id == id && scan_is(topic, partition->topic->name))
            return partition;
    return NULL;
}

broker_set world_online(const struct world *world, const struct world_partition *partition)
{
    return partition->replicas.set & world->registered & ~partition->failed;
}

broker_set world_listed_in_sync(const struct world *world, const struct world_partition *partition)
{
    return partition->isr & world_online(world, partition);
}

broker_set world_in_sync(const struct world *world, const struct world_partition *partition)
{
    return world_listed_in_sync(world, partition) & ~world_silent(world);
}

static void remove_from_request(struct world *world, struct world_partition *partition)
{
    if (partition->entry.target.count == 0)
        return;
    partition->entry = (struct entry){0};
    world_publish_request(world);
}

static void elect_if_leaderless(struct world *world, struct world_partition *partition)
{
    broker_set fit = world_listed_in_sync(world, partition);
    if (fit & ONLY(partition->leader))
        return;
    int leader = fit ? replicas_joined((struct replicas){0}, partition->replicas, fit).at[0] : NOBODY;
    partition->leader_epoch += leader != partition->leader;
    partition->leader = leader;
}

void world_disturb(struct world *world, struct world_partition *partition)
{
    if (!partition->topic->has_states)
        return;
    struct world_partition before = *partition;
    broker_set staying = world_listed_in_sync(world, partition) & ~(partition->lagging & ~ONLY(partition->leader));
    partition->isr = staying ? staying : partition->leader == NOBODY ? partition->isr : ONLY(partition->leader);
    elect_if_leaderless(world, partition);
    if (partition->isr != before.isr || partition->leader != before.leader)
        world_publish_state(world, partition);
    partition->disturbed_zxid = ++world->tree.zxid;
}

static void elect_first_leaders(struct world *world, struct world_topic *topic)
{
    topic->has_states = true;
    for (struct world_partition *p = topic->partitions; p < topic->partitions + topic->count; p++) {
        p->isr = world_online(world, p) ? world_online(world, p) : ONLY(p->replicas.at[0]);
        p->leader = p->replicas.at[world_roll(world, (uint32_t)p->replicas.count)];
        elect_if_leaderless(world, p);
        world_publish_state(world, p);
    }
}

void world_create_topic(struct world *world, struct world_topic *topic)
{
    topic->exists = true;
    world_set_config(world, topic->config, "min.insync.replicas", world_roll(world, 2) ? NULL : "2");
    for (struct world_partition *p = topic->partitions; p < topic->partitions + topic->count; p++) {
        int least = world_roll(world, 8) ? world_min_isr(world, topic) : 1;
        *p = (struct world_partition){.topic = topic,
                                      .id = p->id,
                                      .replicas = world_random_replicas(world, least),
                                      .leader = NOBODY,
                                      .entry = p->entry,
                                      .disturbed_zxid = world->tree.zxid,
                                      .state = p->state};
        p->given_replicas = p->replicas.count;
        world_set_up_logs(world, p);
    }
    world_publish_topic(world, topic);
    topic->created_zxid = world->tree.zxid;
}

static struct node *deletion_marker(struct world *world, const struct world_topic *topic)
{
    return tree_node(&world->tree, arena_printf(world->arena, "/admin/delete_topics/%s", topic->name));
}

/* Its entries stay in the request, which the controller then never clears. */
void world_delete_topic(struct world *world, struct world_topic *topic)
{
    topic->exists = topic->has_states = topic->deleting = false;
    tree_remove(&world->tree, topic->node);
    tree_remove(&world->tree, topic->config);
    tree_remove(&world->tree, deletion_marker(world, topic));
    for (struct world_partition *p = topic->partitions; p < topic->partitions + topic->count; p++) {
        p->replicas = p->target = (struct replicas){0};
        p->adding = p->removing = p->isr = 0;
        p->leader = NOBODY;
        p->disturbed_zxid = world->tree.zxid;
        world_match_logs(world, p);
    }
}

/* The controller deletes whatever is not in the new list, and asks no questions. */
static void set_replicas(struct world *world, struct world_partition *partition, struct replicas replicas)
{
    bool loses_last_copy =
        partition->replicas.set & ~replicas.set && !(world_listed_in_sync(world, partition) & replicas.set);
    world->last_copies_lost += loses_last_copy && partition->disturbed_zxid < partition->entry.written_zxid;
    partition->replicas = replicas;
    /* Stands for the unclean election by which an operator would bring it back. */
    partition->isr = partition->isr & replicas.set ? partition->isr & replicas.set : ONLY(replicas.at[0]);
    world_match_logs(world, partition);
    partition->leader_epoch++;
    elect_if_leaderless(world, partition);
    world_publish_state(world, partition);
    world_publish_topic(world, partition->topic);
    partition->reordered_zxid = world->tree.zxid;
}

static void finish(struct world *world, struct world_partition *partition)
{
    partition->adding = partition->removing = 0;
    set_replicas(world, partition, partition->target);
    partition->target = (struct replicas){0};
    if (partition->entry.foreign) {
        partition->given_replicas = partition->replicas.count;
        partition->disturbed_zxid = world->tree.zxid;
    }
    remove_from_request(world, partition);
}

broker_set world_kept_at_once(const struct world *world, const struct world_partition *partition,
                              struct replicas target)
{
    return partition->replicas.set & (target.set | (world->marks_moves ? ~partition->adding : ~0U));
}

static void start(struct world *world, struct world_partition *partition)
{
    struct replicas target = partition->entry.target;
    if (!partition->topic->has_states || partition->topic->deleting ||
        (!world->marks_moves && replicas_equal(partition->replicas, target))) {
        remove_from_request(world, partition);
        return;
    }
    broker_set originals = partition->replicas.set & ~partition->adding;
    struct replicas all = replicas_joined(target, partition->replicas, originals);
    partition->target = target;
    if (!world->marks_moves) {
        set_replicas(world, partition, all.count >= 5 ? replicas_in_order(all.set) : all);
    } else if (target.set == originals) {
        finish(world, partition); /* with no look at the ISR */
    } else {
        partition->adding = target.set & ~originals;
        partition->removing = originals & ~target.set;
        set_replicas(world, partition, all);
    }
}

static void forget_request(struct world *world)
{
    EACH_PARTITION (world, partition)
        partition->entry = (struct entry){0};
}

void world_read_request(struct world *world)
{
    if (!world->request_unread || !(world_working(world) & ONLY(world->controller)))
        return;
    world->request_unread = false;
    if (world->requests_to_drop > 0) {
        world->requests_to_drop--;
        forget_request(world);
        world_publish_request(world);
    }
    EACH_PARTITION (world, partition)
        if (partition->entry.target.count > 0)
            start(world, partition);
}

void world_submit(struct world *world, struct world_partition *partition, struct replicas target)
{
    partition->entry = (struct entry){target, world->tree.zxid, .foreign = true};
    world_publish_request(world);
    partition->disturbed_zxid = world->tree.zxid;
    world->request_unread = true;
}

void world_depose(struct world *world)
{
    tree_remove(&world->tree, tree_node(&world->tree, "/controller"));
    world->controller = NOBODY;
    EACH_PARTITION (world, partition)
        partition->target = (struct replicas){0};
}

void world_see_writes(struct world *world, const struct txn *txn)
{
    VEC_EACH (op, txn) {
        const struct node *node = tree_node(&world->tree, op->path);
        if (op->kind == OP_DELETE && text_equal(op->path, "/controller"))
            world_depose(world);
        if (op->kind == OP_DELETE && node == world->request)
            forget_request(world);
        if (op->kind != OP_CREATE || (node != world->request && node != world->election))
            continue;
        SCAN_EACH(row, scan_member(node->data, "partitions"))
        {
            struct world_partition *partition = world_find_partition(world, row);
            if (partition && node == world->election)
                partition->to_elect = true;
            else if (partition)
                partition->entry =
                    (struct entry){replicas_from_json(scan_member(row, "replicas")), .written_zxid = world->tree.zxid};
        }
        world->request_unread |= node == world->request;
    }
}

bool world_has_unreadable_topic(const struct world *world)
{
    bool found = world->junk_topic->exists;
    for (const struct world_topic *topic = world->topics; topic < world->topics + WORLD_TOPICS; topic++)
        found |= topic->exists && !*topic->node->data;
    return found;
}

static void elect_controller(struct world *world)
{
    world->controller = replicas_in_order(world_working(world)).at[0];
    tree_put(&world->tree, tree_node(&world->tree, "/controller"),
             arena_printf(world->arena, "{\"version\":1,\"brokerid\":%d}", world->controller));
    tree_put(&world->tree, tree_node(&world->tree, "/controller_epoch"),
             arena_printf(world->arena, "%d", ++world->controller_epoch));
    world->request_unread = false;
    EACH_PARTITION (world, partition) {
        if (partition->topic->has_states && partition->leader == NOBODY && world_listed_in_sync(world, partition)) {
            elect_if_leaderless(world, partition);
            world_publish_state(world, partition);
        }
        if (partition->adding || partition->removing)
            partition->target = replicas_joined((struct replicas){0}, partition->replicas, ~partition->removing);
        if (partition->entry.target.count > 0)
            start(world, partition);
    }
}

static void hold_election(struct world *world)
{
    EACH_PARTITION (world, partition) {
        if (partition->to_elect && world_listed_in_sync(world, partition) & ONLY(partition->replicas.at[0])) {
            partition->leader = partition->replicas.at[0];
            partition->leader_epoch++;
            world_publish_state(world, partition);
        }
        partition->to_elect = false;
    }
    tree_remove(&world->tree, world->election);
}

static void catch_up(struct world *world, struct world_partition *partition)
{
    broker_set working = world_working(world), before = partition->isr;
    broker_set behind = world_online(world, partition) & working & ~partition->isr & ~partition->lagging;
    for (int id = 1; working & ONLY(partition->leader) && id <= WORLD_BROKERS; id++)
        if (behind & ONLY(id) && world_fetch(world, partition, id)) {
            partition->isr |= ONLY(id);
            partition->logs[id].joined_zxid = world->tree.zxid + 1;
        }
    if (partition->isr != before)
        world_publish_state(world, partition);
}

static void do_controller_work(struct world *world)
{
    for (struct world_topic *topic = world->topics; topic < world->topics + WORLD_TOPICS; topic++) {
        if (topic->deleting && world_roll(world, 2))
            world_delete_topic(world, topic);
        else if (topic->exists && !topic->has_states)
            elect_first_leaders(world, topic);
    }
    world_read_request(world);
    if (world->election->exists)
        hold_election(world);
    EACH_PARTITION (world, partition)
        if (partition->target.count > 0 && !(partition->target.set & ~world_listed_in_sync(world, partition)) &&
            world_roll(world, 4))
            finish(world, partition);
}

void world_tick(struct world *world)
{
    world_tick_brokers(world);
    world_tick_logs(world);
    EACH_PARTITION (world, partition)
        catch_up(world, partition);
    if (world_working(world) & ONLY(world->controller))
        do_controller_work(world);
    else if (world->controller == NOBODY && world_working(world) && !world_has_unreadable_topic(world) &&
             world_roll(world, 2))
        elect_controller(world);
}

static void name_topic(struct world *world, struct world_topic *topic, int count)
{
    struct arena *arena = world->arena;
    topic->name = arena_printf(arena, "t%td", topic - world->topics);
    topic->node = tree_node(&world->tree, arena_printf(arena, "/brokers/topics/%s", topic->name));
    topic->config = tree_node(&world->tree, arena_printf(arena, "/config/topics/%s", topic->name));
    topic->count = count;
    for (int id = 0; id < count; id++) {
        topic->partitions[id] = (struct world_partition){
            .topic = topic,
            .id = id,
            .leader = NOBODY,
            .state = tree_node(&world->tree, arena_printf(arena, "%s/partitions/%d/state", topic->node->path, id))};
        world_set_up_logs(world, &topic->partitions[id]);
    }
}

void world_init(struct world *world, struct arena *arena, uint64_t seed)
{
    static const char *const folders[] = {"/admin/delete_topics",
                                          "/config/changes",
                                          "/config/clients",
                                          "/config/users",
                                          "/config/brokers",
                                          "/isr_change_notification",
                                          "/log_dir_event_notification"};
    *world = (struct world){.arena = arena,
                            .seed = seed * UINT64_C(0x9e3779b97f4a7c15), /* else near seeds begin alike */
                            .marks_moves = seed % 2,
                            .tree = {.arena = arena, .now_ms = START_MS}};
    struct tree *tree = &world->tree;
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        tree_put(tree, tree_node(tree, folders[i]), NULL);
    tree_put(tree, tree_node(tree, "/cluster/id"), "{\"version\":\"1\",\"id\":\"simulated\"}");
    world->request = tree_node(tree, "/admin/reassign_partitions");
    world->election = tree_node(tree, "/admin/preferred_replica_election");
    world->junk_topic = tree_node(tree, "/brokers/topics/junk");
    world->broker_defaults = tree_node(tree, "/config/brokers/<default>");
    if (world_roll(world, 6) == 0)
        world_set_config(world, world->broker_defaults, "min.insync.replicas", "2");
    for (int i = 0; i < WORLD_TOPICS; i++)
        name_topic(world, &world->topics[i], i < FOREIGN_TOPIC ? 1 + (int)world_roll(world, WORLD_PARTITIONS) : 1);
    world_set_up_brokers(world);
    for (int i = 0; i < LATE_TOPIC; i++)
        world_create_topic(world, &world->topics[i]);
    elect_controller(world);
    do_controller_work(world);
    tree->now_ms += 3600 * 1000;
}
