#include "cost/starting_point.h"

#include "model/topic_identity.h"

static void compare(struct arena *arena, struct names *changes, const struct cluster *then, const struct move *move,
                    struct broker_list start, const char *verb)
{
    const struct partition *old = cluster_partition(then, move->topic, move->partition);
    if (!old)
        VEC_PUSH(arena, changes, arena_printf(arena, "%s is not in the snapshot", move_name(arena, move)));
    else if (!brokers_equal(old->replicas, start))
        VEC_PUSH(arena, changes,
                 arena_printf(arena, "%s %s on [%s], not on [%s]", move_name(arena, move), verb,
                              brokers_text(arena, start), brokers_text(arena, old->replicas)));
}

struct names changes_since(struct arena *arena, const struct cluster *then, const struct cluster *now,
                           const struct plan *plan)
{
    struct names changes = {0};
    VEC_EACH (move, plan) {
        const struct topic *old = cluster_topic(then, move->topic);
        const struct partition *partition = cluster_partition(now, move->topic, move->partition);
        if (!partition)
            VEC_PUSH(arena, &changes, arena_printf(arena, "%s is gone", move_name(arena, move)));
        else if (old && topic_was_recreated(topic_identity_in(then, old, now), cluster_topic(now, move->topic)))
            VEC_PUSH(arena, &changes, arena_printf(arena, "%s was deleted and created again", move_name(arena, move)));
        else
            compare(arena, &changes, then, move, partition->replicas, "is");
    }
    return changes;
}

struct names changes_before_run(struct arena *arena, const struct cluster *then, const struct run_body *body)
{
    struct names changes = {0};
    for (size_t i = 0; i < body->plan.count; i++)
        compare(arena, &changes, then, &body->plan.items[i], body->records[i].original, "began");
    return changes;
}
