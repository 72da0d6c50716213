#include "rollback/repair.h"

#include "rollback/repair_access.h"
#include "rollback/repair_configs.h"
#include "rollback/repair_topics.h"

struct plan partitions_to_repair(struct arena *arena, const struct repair_input *in)
{
    struct plan partitions = {0};
    VEC_EACH (name, &in->cluster->lost->topics) {
        const struct served_topic *topic = repair_chooses(in, *name) ? served_topic(in, *name) : NULL;
        for (size_t i = 0; topic && i < topic->partitions.count; i++)
            plan_add(arena, &partitions, *name, topic->partitions.items[i].id);
    }
    VEC_EACH (name, &in->cluster->lost->configs)
        if (repair_chooses(in, *name) && !topic_is_lost(in->cluster->lost, *name))
            VEC_EACH (partition, &cluster_topic(in->cluster, *name)->partitions)
                plan_add(arena, &partitions, *name, partition->id);
    plan_sort(&partitions);
    return partitions;
}

/* A folder that is still lost keeps `check` critical, so to leave it is to miss the goal. */
static void name_what_stays_lost(struct repairer *r)
{
    const struct repair_input *in = r->in;
    VEC_EACH (topic, &in->cluster->lost->topics) {
        VEC_PUSH(r->arena, &r->out.topics, *topic);
        if (!repair_wants(in, ONLY_TOPICS) || !repair_chooses(in, *topic))
            remark_add(r->arena, &r->out.remarks, arena_printf(r->arena, "topic %s", *topic),
                       "its znodes are lost, and it was not chosen; restart no broker until they are back");
    }
}

struct repair plan_repair(struct arena *arena, const struct repair_input *input)
{
    struct repairer r = {.arena = arena, .in = input};
    repair_configs(&r);
    if (repair_wants(input, ONLY_TOPICS))
        repair_topics(&r);
    create_deleted_topics(&r);
    repair_access(&r);
    name_what_stays_lost(&r);
    names_sort_unique(&r.out.topics);
    names_sort_unique(&r.out.entities);
    return r.out;
}
