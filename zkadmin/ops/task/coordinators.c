#include "ops/task/coordinators.h"

#include "safety/coordinator_load.h"

void task_warn_of_slow_coordinators(struct task *task, const struct cluster *cluster, const struct plan *changes)
{
    struct arena *arena = task->arena;
    struct plan own = {0};
    VEC(broker_id) holders = {0};
    VEC_EACH (change, changes) {
        const struct partition *partition =
            topic_is_kafkas_own(change->topic) ? cluster_partition(cluster, change->topic, change->partition) : NULL;
        if (!partition)
            continue;
        VEC_PUSH(arena, &own, *change);
        VEC_EACH (id, &partition->replicas)
            VEC_PUSH(arena, &holders, *id);
    }
    if (own.count == 0 || !task->asker || task->asker->facts->out_of_reach)
        return;
    struct broker_list asked =
        asker_worth_asking(arena, task->asker, cluster, (struct broker_list){holders.items, holders.count});
    const struct cluster_view *view = asker_ask_some(arena, task->asker, cluster, asked,
                                                     (struct question){.parts = VIEW_LOG_DIRS, .partitions = &own});
    struct sizes sizes = view_sizes(arena, view);
    sizes.view = view;
    const char *text = slow_coordinators_text(arena, cluster, &sizes, &own);
    if (text)
        task_warn(task, "%s; `%s` says how to shrink it first", text, task_suggest(task, "check"));
}

void task_warn_of_stopping_coordinators(struct task *task, const struct cluster *cluster, struct broker_list brokers)
{
    struct plan led = {0};
    VEC_EACH (topic, &cluster->topics)
        for (size_t i = 0; topic_is_kafkas_own(topic->name) && i < topic->partitions.count; i++)
            if (brokers_contain(brokers, partition_known_leader(cluster, &topic->partitions.items[i])))
                plan_add(task->arena, &led, topic->name, topic->partitions.items[i].id);
    task_warn_of_slow_coordinators(task, cluster, &led);
}
