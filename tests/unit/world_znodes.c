/* Kafka writes its znodes whole, from memory. */
#include "world.h"

static const char *list_of(struct world *world, const struct world_topic *topic, int which)
{
    const char *text = "";
    for (const struct world_partition *p = topic->partitions; p < topic->partitions + topic->count; p++) {
        struct replicas lists[] = {p->replicas, replicas_in_order(p->adding), replicas_in_order(p->removing)};
        if (lists[which].count > 0)
            text = arena_printf(world->arena, "%s%s\"%d\":[%s]", text, *text ? "," : "", p->id,
                                replicas_text(world->arena, lists[which]));
    }
    return text;
}

void world_publish_topic(struct world *world, struct world_topic *topic)
{
    enum { REPLICAS, ADDING, REMOVING };
    const char *replicas = list_of(world, topic, REPLICAS);
    tree_put(&world->tree, topic->node,
             world->marks_moves ? arena_printf(world->arena,
                                               "{\"version\":2,\"partitions\":{%s},\"adding_replicas\":{%s},"
                                               "\"removing_replicas\":{%s}}",
                                               replicas, list_of(world, topic, ADDING), list_of(world, topic, REMOVING))
                                : arena_printf(world->arena, "{\"version\":1,\"partitions\":{%s}}", replicas));
}

void world_publish_state(struct world *world, struct world_partition *partition)
{
    if (partition->topic->has_states)
        tree_put(&world->tree, partition->state,
                 arena_printf(world->arena, "{\"leader\":%d,\"leader_epoch\":%d,\"controller_epoch\":%d,\"isr\":[%s]}",
                              partition->leader, partition->leader_epoch, world->controller_epoch,
                              replicas_text(world->arena, replicas_in_order(partition->isr))));
}

void world_publish_request(struct world *world)
{
    const char *rows = "";
    EACH_PARTITION (world, p)
        if (p->entry.target.count > 0)
            rows = arena_printf(world->arena, "%s,{\"topic\":\"%s\",\"partition\":%d,\"replicas\":[%s]}", rows,
                                p->topic->name, p->id, replicas_text(world->arena, p->entry.target));
    if (*rows)
        tree_put(&world->tree, world->request,
                 arena_printf(world->arena, "{\"version\":1,\"partitions\":[%s]}", rows + 1));
    else
        tree_remove(&world->tree, world->request);
}
