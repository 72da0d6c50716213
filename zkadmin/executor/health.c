#include "executor/health.h"

#include "base/clock.h"
#include "store/load.h"

enum { COST_FACTOR = 10, CHEAP_MS = 2000 };

static bool find_out_of_sync(struct arena *arena, struct zk *zk, const struct plan *run_plan, struct names *found,
                             struct error *err)
{
    struct source source = {.zk = zk, .tolerant = true};
    struct cluster *cluster = cluster_load(arena, &source, NULL, err);
    if (!cluster)
        return false;
    struct plan outside = {0};
    VEC_EACH (topic, &cluster->topics)
        VEC_EACH (partition, &topic->partitions)
            if (!topic->deleting && !plan_find(run_plan, topic->name, partition->id) &&
                !partition_is_moving(cluster, topic->name, partition))
                VEC_PUSH(arena, &outside, (struct move){.topic = topic->name, .partition = partition->id});
    if (!cluster_load_states(arena, &source, cluster, &outside, err))
        return false;
    VEC_EACH (move, &outside) {
        const struct partition *partition = cluster_partition(cluster, move->topic, move->partition);
        if (partition->state && !partition_all_in_sync(cluster, partition, partition->replicas))
            VEC_PUSH(arena, found, move_name(arena, move));
    }
    return true;
}

bool health_update(struct health *health, struct zk *zk, const struct plan *run_plan, int64_t batch_ended_ms,
                   struct error *err)
{
    int64_t began = clock_steady_ms();
    bool overtaken = health->surveyed_ms <= batch_ended_ms && health->cost_ms <= CHEAP_MS;
    if (!overtaken && began < health->surveyed_ms + COST_FACTOR * health->cost_ms)
        return true;
    bool first = !health->latest;
    if (first)
        health->latest = arena_child(health->arena);
    arena_reset(health->latest);
    health->suffering = NULL;
    struct names out_of_sync = {0}, newly = {0};
    if (!find_out_of_sync(health->latest, zk, run_plan, &out_of_sync, err))
        return false;
    VEC_EACH (name, &out_of_sync) {
        if (first)
            VEC_PUSH(health->arena, &health->excused, arena_strdup(health->arena, *name));
        else if (!names_contain(&health->excused, *name))
            VEC_PUSH(health->latest, &newly, *name);
    }
    names_sort_unique(&health->excused);
    if (newly.count > 0)
        health->suffering = names_text(health->latest, &newly, 5);
    health->surveyed_ms = began;
    health->cost_ms = clock_steady_ms() - began;
    return true;
}
