#include "executor/isr_guard.h"

#include "base/clock.h"
#include "store/load.h"

enum {
    WATCHED_BYTES = 700 * 1000, /* of paths: most of what a session can watch */
    PATH_BYTES = 64,            /* beside the topic's name, with a usual chroot */
    READS_PER_BATCH = 200,
    READS_PER_SECOND = 100,
    COST_FACTOR = 10, /* while a batch is held, ZooKeeper rests this many times as long as a survey takes */
};

static void choose_watched(struct isr_guard *isr_guard, const struct cluster *cluster)
{
    size_t bytes = 0, seen = 0;
    VEC_EACH (topic, &cluster->topics)
        bytes += (topic->partitions.count + 1) * (PATH_BYTES + strlen(topic->name));
    VEC_EACH (topic, &cluster->topics) {
        const char *name = arena_strdup(isr_guard->arena, topic->name);
        /* Runs of neighbours, since a stride could fall in step with the placement and miss a broker. */
        VEC_EACH (partition, &topic->partitions)
            if (seen++ / 61 % (bytes / WATCHED_BYTES + 1) == 0)
                plan_add(isr_guard->arena, &isr_guard->watched, name, partition->id);
    }
}

/* Of a partition that the run moves, only the replicas that it keeps count. */
static void judge(struct isr_guard *isr_guard, const struct cluster *cluster, const struct plan *run_plan,
                  const struct topic *topic, const struct partition *partition, struct names *newly)
{
    if (!partition->state || topic->deleting || partition_all_in_sync(cluster, partition, partition->replicas) ||
        partition_is_moving(cluster, topic->name, partition))
        return;
    const struct move *planned = plan_find(run_plan, topic->name, partition->id);
    VEC_EACH (id, &partition->replicas) {
        if (replica_is_in_sync(cluster, partition, *id) || (planned && !brokers_contain(planned->target, *id)))
            continue;
        const char *replica = arena_printf(isr_guard->latest, "%s-%d:%d", topic->name, partition->id, *id);
        if (!isr_guard->surveyed_ms) {
            VEC_PUSH(isr_guard->arena, &isr_guard->excused, arena_strdup(isr_guard->arena, replica));
        } else if (!names_contain(&isr_guard->excused, replica)) {
            VEC_PUSH(isr_guard->latest, newly, arena_printf(isr_guard->latest, "%s-%d", topic->name, partition->id));
            isr_guard->beyond_watched |= !plan_find(&isr_guard->watched, topic->name, partition->id);
            return;
        }
    }
}

static bool survey_is_due(const struct isr_guard *isr_guard, int64_t now_ms)
{
    int64_t waited_ms = now_ms - isr_guard->surveyed_ms;
    if (isr_guard->beyond_watched)
        return waited_ms >= COST_FACTOR * isr_guard->cost_ms;
    return !isr_guard->surveyed_ms ||
           isr_guard->batches_since_survey * READS_PER_BATCH + (size_t)(waited_ms * READS_PER_SECOND / SECOND_MS) >=
               isr_guard->partitions;
}

bool isr_guard_update(struct isr_guard *isr_guard, struct zk *zk, const struct plan *run_plan, struct error *err)
{
    int64_t began = clock_steady_ms();
    bool surveys = survey_is_due(isr_guard, began);
    if (!surveys && isr_guard->beyond_watched)
        return true;
    if (!isr_guard->latest)
        isr_guard->latest = arena_child(isr_guard->arena);
    struct arena *arena = isr_guard->latest;
    arena_reset(arena);
    isr_guard->out_of_sync = NULL;
    isr_guard->beyond_watched = false;

    struct source source = {.zk = zk, .tolerant = true, .watching = !surveys};
    const struct cluster *cluster = cluster_load(
        arena, &source, (struct load){.parts = LOAD_STATES, .partitions = surveys ? NULL : &isr_guard->watched}, err);
    if (!cluster)
        return false;
    struct names newly = {0};
    size_t partitions = 0;
    VEC_EACH (topic, &cluster->topics) {
        partitions += topic->partitions.count;
        VEC_EACH (partition, &topic->partitions)
            judge(isr_guard, cluster, run_plan, topic, partition, &newly);
    }
    if (newly.count > 0)
        isr_guard->out_of_sync = names_text(arena, &newly, 5);
    if (!isr_guard->surveyed_ms) {
        names_sort_unique(&isr_guard->excused);
        choose_watched(isr_guard, cluster);
    }
    if (surveys) {
        isr_guard->partitions = partitions;
        isr_guard->batches_since_survey = 0;
        isr_guard->surveyed_ms = began;
        isr_guard->cost_ms = clock_steady_ms() - began;
    }
    return true;
}
