#include "executor/isr_guard.h"

#include "model/paths.h"
#include "store/load.h"

#include <string.h>

/* Of a partition that the run moves, only the replicas that it keeps count. */
static void judge(struct isr_guard *isr_guard, const struct cluster *cluster, const struct plan *run_plan,
                  const struct topic *topic, const struct partition *partition, struct names *absent)
{
    if (!partition->state || topic->deleting || partition_all_in_sync(cluster, partition, partition->replicas) ||
        partition_is_moving(cluster, topic->name, partition))
        return;
    const struct move *planned = plan_find(run_plan, topic->name, partition->id);
    VEC_EACH (id, &partition->replicas) {
        if (replica_is_in_sync(cluster, partition, *id) || (planned && !brokers_contain(planned->target, *id)))
            continue;
        const char *replica = arena_printf(isr_guard->latest, "%s-%d:%d", topic->name, partition->id, *id);
        if (!absent) {
            VEC_PUSH(isr_guard->arena, &isr_guard->excused, arena_strdup(isr_guard->arena, replica));
        } else if (!names_contain(&isr_guard->excused, replica)) {
            VEC_PUSH(isr_guard->latest, absent, arena_printf(isr_guard->latest, "%s-%d", topic->name, partition->id));
            VEC_PUSH(isr_guard->latest, &isr_guard->topics_held, topic->name);
            return;
        }
    }
}

/* NULL for all: after a lost watch, or when a broker or a topic has come or gone. */
static const struct names *topics_to_judge(struct arena *arena, const struct isr_guard *isr_guard, struct zk *zk)
{
    struct names changed = {0}, *topics = ARENA_NEW(arena, struct names, 1);
    if (!zk_take_changes(zk, arena, &changed) || !isr_guard->current)
        return NULL;
    VEC_EACH (name, &isr_guard->topics_held)
        VEC_PUSH(arena, topics, arena_strdup(arena, *name));
    VEC_EACH (path, &changed) {
        if (text_equal(*path, PATH_TOPICS) || text_starts_with(*path, PATH_BROKERS))
            return NULL;
        if (!text_starts_with(*path, PATH_TOPICS "/"))
            continue;
        const char *name = *path + strlen(PATH_TOPICS "/");
        VEC_PUSH(arena, topics, arena_strndup(arena, name, strcspn(name, "/")));
    }
    names_sort_unique(topics);
    return topics;
}

bool isr_guard_update(struct isr_guard *isr_guard, struct zk *zk, const struct plan *run_plan, struct error *err)
{
    if (!isr_guard->spare)
        isr_guard->spare = arena_child(isr_guard->arena);
    struct arena *arena = isr_guard->spare, *before = isr_guard->latest;
    arena_reset(arena);
    struct source source = {.zk = zk, .tolerant = true, .watching = true};
    struct load load = {.parts = LOAD_STATES, .topics = topics_to_judge(arena, isr_guard, zk)};
    const struct cluster *cluster = cluster_load(arena, &source, load, err);
    isr_guard->current = cluster != NULL;
    if (!cluster)
        return false;
    isr_guard->spare = before;
    isr_guard->latest = arena;
    isr_guard->topics_held = (struct names){0};
    struct names absent = {0};
    CLUSTER_EACH_PARTITION (topic, partition, cluster)
        judge(isr_guard, cluster, run_plan, topic, partition, before ? &absent : NULL);
    if (!before)
        names_sort_unique(&isr_guard->excused);
    isr_guard->out_of_sync = absent.count ? names_text(arena, &absent, 5) : NULL;
    return true;
}
