#include "executor/distress.h"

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

bool distress_update(struct distress *distress, struct zk *zk, const struct plan *run_plan, int64_t batch_ended_ms,
                     struct error *err)
{
    int64_t began = clock_steady_ms();
    bool overtaken = distress->surveyed_ms <= batch_ended_ms && distress->cost_ms <= CHEAP_MS;
    if (!overtaken && began < distress->surveyed_ms + COST_FACTOR * distress->cost_ms)
        return true;
    bool first = !distress->latest;
    if (first)
        distress->latest = arena_child(distress->arena);
    arena_reset(distress->latest);
    distress->suffering = NULL;
    struct names out_of_sync = {0}, newly = {0};
    if (!find_out_of_sync(distress->latest, zk, run_plan, &out_of_sync, err))
        return false;
    VEC_EACH (name, &out_of_sync) {
        if (first)
            VEC_PUSH(distress->arena, &distress->excused, arena_strdup(distress->arena, *name));
        else if (!names_contain(&distress->excused, *name))
            VEC_PUSH(distress->latest, &newly, *name);
    }
    names_sort_unique(&distress->excused);
    if (newly.count > 0)
        distress->suffering = names_text(distress->latest, &newly, 5);
    distress->surveyed_ms = began;
    distress->cost_ms = clock_steady_ms() - began;
    return true;
}
