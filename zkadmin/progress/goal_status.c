#include "progress/goal_status.h"

#include "logs/offline.h"
#include "model/paths.h"

bool run_goal_is_set(const struct run_goal *goal)
{
    return goal->emptied.count > 0 || goal->emptied_dirs.count > 0 || goal->demoted.count > 0 ||
           goal->replication_factor > 0 || goal->repairs;
}

static bool has_any(struct broker_list list, struct broker_list wanted)
{
    return brokers_count_missing(list, wanted) < wanted.count;
}

static void judge_partition(struct arena *arena, const struct cluster *cluster, const struct run_goal *goal,
                            const char *topic, const struct partition *partition, struct goal_status *status)
{
    struct move name = {.topic = topic, .partition = partition->id};
    struct broker_list replicas = partition->replicas;
    if (has_any(replicas, goal->emptied))
        VEC_PUSH(arena, &status->held, name);
    VEC_EACH (id, &replicas)
        if (brokers_contain(goal->emptied, *id) && !brokers_contain(status->holders, *id))
            status->holders = brokers_union(arena, status->holders, (struct broker_list){id, 1});
    if (goal->replication_factor > 0 && replicas.count != (size_t)goal->replication_factor)
        VEC_PUSH(arena, &status->other_factor, name);
    if (goal->repairs && partition_has_offline_replica(cluster, cluster->view, topic, partition))
        VEC_PUSH(arena, &status->offline, name);
    if (!has_any(replicas, goal->demoted))
        return;
    if (brokers_contain_all(goal->demoted, replicas))
        VEC_PUSH(arena, &status->sole, name);
    else if (brokers_contain(goal->demoted, replicas.items[0]) ||
             brokers_contain(goal->demoted, partition_leader(cluster, partition)))
        VEC_PUSH(arena, &status->led, name);
    else if (cluster_unreadable(cluster, STATE_PATH, topic, partition->id))
        VEC_PUSH(arena, &status->unknown_topics, topic);
}

struct goal_status goal_status_of(struct arena *arena, const struct cluster *cluster, const struct run_goal *goal,
                                  const struct names *topics, const struct plan *only_partitions)
{
    struct goal_status status = {.unknown_topics = unreadable_topics(arena, cluster, topics)};
    VEC_EACH (topic, &cluster->topics) {
        bool chosen = !topic->deleting && (!topics || names_contain(topics, topic->name)), kept = false;
        VEC_EACH (partition, &topic->partitions) {
            if (chosen && partition_is_chosen(only_partitions, topic->name, partition->id))
                judge_partition(arena, cluster, goal, topic->name, partition, &status);
            else
                kept |= has_any(partition->replicas, goal->emptied);
        }
        if (kept)
            VEC_PUSH(arena, &status.kept_topics, topic->name);
    }
    names_sort_unique(&status.unknown_topics);
    status.holders = brokers_sorted_unique(arena, status.holders);
    return status;
}

bool goal_holds(const struct goal_status *status)
{
    return status->held.count + status->led.count + status->other_factor.count + status->offline.count +
               status->unknown_topics.count ==
           0;
}

struct names unreadable_topics(struct arena *arena, const struct cluster *cluster, const struct names *topics)
{
    struct names names = {0};
    VEC_EACH (znode, &cluster->unreadable)
        if (znode->topic && (!topics || names_contain(topics, znode->topic)))
            VEC_PUSH(arena, &names, znode->topic);
    return names;
}

struct plan partitions_added_too_wide(struct arena *arena, const struct cluster *cluster, enum run_kind kind,
                                      const struct run_body *body)
{
    struct plan wide = {0};
    VEC_EACH (move, &body->plan) {
        const struct topic *topic = move->partition == 0 ? cluster_topic(cluster, move->topic) : NULL;
        if (!topic || topic->deleting)
            continue;
        /* Those that are as wide as partition 0 was before the run were simply not part of it. */
        size_t former = kind == RUN_EXECUTE ? body->records[move - body->plan.items].original.count : 0;
        for (size_t i = topic->partitions.count; i-- > 0;) {
            const struct partition *last = &topic->partitions.items[i];
            if (plan_find(&body->plan, topic->name, last->id))
                break;
            if (last->replicas.count > move->target.count && last->replicas.count != former &&
                !partition_is_moving(cluster, topic->name, last))
                VEC_PUSH(arena, &wide,
                         (struct move){.topic = topic->name, .partition = last->id, .target = move->target});
        }
    }
    plan_sort(&wide);
    return wide;
}
