#include "world.h"

#include "unit.h"

#include <string.h>

#define EACH_PARTITION(world, topic, partition)                                                                        \
    VEC_EACH (topic, &(world)->cluster.topics)                                                                         \
        VEC_EACH (partition, &topic->partitions)

uint32_t world_roll(struct world *world, uint32_t bound)
{
    return unit_random(&world->seed, bound);
}

struct broker_list world_random_replicas(struct world *world)
{
    struct broker_list list = {0};
    uint32_t wanted = 1 + world_roll(world, 3);
    do
        list = brokers_led_by(world->arena, (broker_id)(1 + world_roll(world, WORLD_BROKERS)), list);
    while (list.count < wanted);
    return list;
}

static struct broker_list *target_of(struct world *world, const char *topic, int32_t partition)
{
    return &world->targets[topic[1] - '0'][partition];
}

static struct broker_list only(struct world *world, broker_id id)
{
    return brokers_led_by(world->arena, id, (struct broker_list){0});
}

static struct broker_list common(struct world *world, struct broker_list list, struct broker_list other)
{
    return brokers_without(world->arena, list, brokers_without(world->arena, list, other));
}

static void elect_if_leaderless(struct world *world, struct partition *partition, struct broker_list among)
{
    struct partition_state *state = partition->state;
    if (brokers_contain(among, state->leader) && cluster_broker(&world->cluster, state->leader))
        return;
    state->leader = NO_BROKER;
    state->leader_epoch++;
    VEC_EACH (id, &among)
        if (state->leader == NO_BROKER && brokers_contain(state->isr, *id) && cluster_broker(&world->cluster, *id))
            state->leader = *id;
}

static void create_topic(struct world *world, const char *name)
{
    struct topic topic = {.name = name, .marks_moves = world->marks_moves, .created_zxid = ++world->zxid};
    for (int32_t id = 0; id < WORLD_PARTITIONS; id++) {
        struct partition partition = {.id = id,
                                      .replicas = world_random_replicas(world),
                                      .state = ARENA_NEW(world->arena, struct partition_state, 1)};
        *partition.state = (struct partition_state){
            .leader = partition.replicas.items[world_roll(world, (uint32_t)partition.replicas.count)],
            .isr = partition.replicas};
        elect_if_leaderless(world, &partition, partition.replicas);
        VEC_PUSH(world->arena, &topic.partitions, partition);
    }
    VEC_PUSH(world->arena, &world->cluster.topics, topic);
    cluster_sort(&world->cluster);
}

void world_init(struct world *world, struct arena *arena, uint64_t seed)
{
    *world = (struct world){
        .arena = arena, .seed = seed, .marks_moves = seed % 2, .cluster.controller = {.id = 1, .epoch = 1}};
    for (broker_id id = 1; id <= WORLD_BROKERS; id++)
        VEC_PUSH(arena, &world->cluster.brokers, (struct broker){.id = id});
    for (int i = 0; i < WORLD_TOPICS; i++)
        create_topic(world, arena_printf(arena, "t%d", i));
}

/* The controller deletes whatever is not in the new list, and asks no questions. */
static void set_replicas(struct world *world, struct partition *partition, struct broker_list replicas)
{
    partition->replicas = replicas;
    partition->state->isr = common(world, partition->state->isr, replicas);
    partition->state->leader_epoch++;
    world->last_copies_lost += partition->state->isr.count == 0;
    elect_if_leaderless(world, partition, replicas);
    world->zxid++;
}

static void remove_from_request(struct world *world, const char *topic, int32_t partition)
{
    struct request *request = &world->cluster.reassignment;
    struct plan rest = {0};
    VEC_EACH (move, &request->moves)
        if (strcmp(move->topic, topic) != 0 || move->partition != partition)
            VEC_PUSH(world->arena, &rest, *move);
    request->moves = rest;
    request->exists = rest.count > 0;
}

static void finish(struct world *world, const char *topic, struct partition *partition)
{
    struct broker_list *target = target_of(world, topic, partition->id);
    set_replicas(world, partition, *target);
    partition->adding = partition->removing = *target = (struct broker_list){0};
    remove_from_request(world, topic, partition->id);
}

static void start(struct world *world, const struct move *move)
{
    struct partition *partition = cluster_partition(&world->cluster, move->topic, move->partition);
    if (!partition || (!world->marks_moves && brokers_equal(partition->replicas, move->target))) {
        remove_from_request(world, move->topic, move->partition);
        return;
    }
    struct broker_list originals = brokers_without(world->arena, partition->replicas, partition->adding);
    struct broker_list all = brokers_union(world->arena, move->target, originals);
    *target_of(world, move->topic, move->partition) = move->target;
    set_replicas(world, partition,
                 !world->marks_moves && all.count >= 5 ? brokers_sorted_unique(world->arena, all) : all);
    if (!world->marks_moves)
        return;
    partition->adding = brokers_without(world->arena, move->target, originals);
    partition->removing = brokers_without(world->arena, originals, move->target);
    if (!partition_is_marked(partition))
        finish(world, move->topic, partition); /* with no look at the ISR */
}

static void start_all(struct world *world)
{
    struct plan moves = world->cluster.reassignment.moves;
    VEC_EACH (move, &moves)
        start(world, move);
}

void world_notice_request(struct world *world)
{
    if (world->requests_to_drop > 0) {
        world->requests_to_drop--;
        world->cluster.reassignment = (struct request){0};
    }
    start_all(world);
}

void world_fail_over(struct world *world)
{
    memset(world->targets, 0, sizeof world->targets);
    world->cluster.controller.id = world->cluster.brokers.items[0].id;
    world->cluster.controller.epoch++;
    world->zxid++;
    EACH_PARTITION (world, topic, partition)
        if (partition_is_marked(partition))
            *target_of(world, topic->name, partition->id) =
                brokers_without(world->arena, partition->replicas, partition->removing);
    start_all(world);
}

static void hold_election(struct world *world)
{
    VEC_EACH (move, &world->cluster.election.moves) {
        struct partition *partition = cluster_partition(&world->cluster, move->topic, move->partition);
        if (partition && partition_all_in_sync(&world->cluster, partition, only(world, partition->replicas.items[0])))
            partition->state->leader = partition->replicas.items[0];
    }
    world->cluster.election = (struct request){0};
}

void world_tick(struct world *world)
{
    if (world->cluster.controller.id == NO_BROKER) {
        if (world_roll(world, 2))
            world_fail_over(world);
        return;
    }
    hold_election(world);
    EACH_PARTITION (world, topic, partition) {
        struct partition_state *state = partition->state;
        VEC_EACH (id, &partition->replicas)
            if (state->leader != NO_BROKER && cluster_broker(&world->cluster, *id) &&
                !brokers_contain(state->isr, *id) && world_roll(world, 4) == 0)
                state->isr = brokers_led_by(world->arena, *id, state->isr);
        struct broker_list target = *target_of(world, topic->name, partition->id);
        if (target.count > 0 && partition_all_in_sync(&world->cluster, partition, target) && world_roll(world, 2))
            finish(world, topic->name, partition);
    }
}

void world_kill(struct world *world, broker_id id)
{
    struct broker *broker = (struct broker *)cluster_broker(&world->cluster, id);
    if (!broker || world->cluster.brokers.count <= 3)
        return;
    VEC_REMOVE(&world->cluster.brokers, broker);
    world->deaths++;
    EACH_PARTITION (world, topic, partition) {
        if (partition->state->isr.count > 1) /* the last member stays listed */
            partition->state->isr = brokers_without(world->arena, partition->state->isr, only(world, id));
        elect_if_leaderless(world, partition, partition->replicas);
    }
    if (world->cluster.controller.id == id)
        world->cluster.controller.id = NO_BROKER;
}

void world_revive(struct world *world, broker_id id)
{
    if (cluster_broker(&world->cluster, id))
        return;
    VEC_PUSH(world->arena, &world->cluster.brokers, (struct broker){.id = id});
    cluster_sort(&world->cluster);
    EACH_PARTITION (world, topic, partition)
        elect_if_leaderless(world, partition, partition->replicas);
}

void world_make_lag(struct world *world)
{
    EACH_PARTITION (world, topic, partition)
        if (partition->state->leader != NO_BROKER && world_roll(world, 3) == 0)
            partition->state->isr = only(world, partition->state->leader);
}

/* Its entries stay in the request, which the controller then never clears. */
void world_delete_topic(struct world *world, const char *name, bool create_again)
{
    struct topic *topic = cluster_topic(&world->cluster, name);
    struct config *config = cluster_config(&world->cluster, topic_entity(world->arena, name));
    if (topic)
        VEC_REMOVE(&world->cluster.topics, topic);
    if (config)
        VEC_REMOVE(&world->cluster.configs, config);
    memset(target_of(world, name, 0), 0, sizeof world->targets[0]);
    if (create_again)
        create_topic(world, name);
}

void world_set_config(struct world *world, const char *entity, const char *key, const char *value)
{
    if (!cluster_config(&world->cluster, entity)) {
        VEC_PUSH(world->arena, &world->cluster.configs, (struct config){.entity = entity, .exists = true});
        cluster_sort(&world->cluster);
    }
    config_set(world->arena, cluster_config(&world->cluster, entity), key, value);
}
