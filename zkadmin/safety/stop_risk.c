#include "safety/stop_risk.h"

#include "model/paths.h"
#include "model/transit.h"

enum { MOST_NAMED = 3 };

static bool overlap(struct broker_list a, struct broker_list b)
{
    VEC_EACH (id, &a)
        if (brokers_contain(b, *id))
            return true;
    return false;
}

static bool touches(const struct cluster *cluster, const struct topic *topic, const struct partition *partition,
                    struct broker_list brokers)
{
    const struct move *requested = plan_find(&cluster->reassignment.moves, topic->name, partition->id);
    return !topic->deleting &&
           (overlap(partition->replicas, brokers) || (requested && overlap(requested->target, brokers)));
}

struct plan partitions_touching(struct arena *arena, const struct cluster *cluster, struct broker_list brokers)
{
    struct plan touching = {0};
    CLUSTER_EACH_PARTITION (topic, partition, cluster)
        if (touches(cluster, topic, partition, brokers))
            plan_add(arena, &touching, topic->name, partition->id);
    return touching;
}

static struct broker_list distinct(struct arena *arena, struct broker_list list)
{
    return brokers_repeated(list) == NO_BROKER ? list : brokers_sorted_unique(arena, list);
}

static struct broker_list those_in_sync(struct arena *arena, const struct cluster *cluster,
                                        const struct partition *partition)
{
    struct broker_list replicas = distinct(arena, partition->replicas);
    broker_id *ids = ARENA_NEW(arena, broker_id, replicas.count);
    size_t count = 0;
    VEC_EACH (id, &replicas)
        if (replica_is_in_sync(cluster, partition, *id))
            ids[count++] = *id;
    return (struct broker_list){ids, count};
}

/* The leader enforces the minimum, and any of `leaders` may come to lead, so the highest counts. */
static void settle_minimum(struct arena *arena, const struct cluster *cluster, struct broker_list leaders,
                           int32_t fallback, struct stop_risk *risk)
{
    risk->assumed =
        cluster->unreadable.count > 0 && cluster_unreadable_config(cluster, topic_entity(arena, risk->topic)) != NULL;
    VEC_EACH (id, &leaders) {
        int32_t minimum = cluster_min_isr_on(cluster, risk->topic, (struct broker_list){id, 1}, fallback);
        risk->assumed |= minimum == 0;
        risk->minimum = minimum > risk->minimum ? minimum : risk->minimum;
    }
    int32_t guess = risk->replicas.count > 1 ? (int32_t)risk->replicas.count - 1 : 1;
    if (risk->assumed && guess > risk->minimum)
        risk->minimum = guess;
}

static struct stop_risk risk_of(struct arena *arena, const struct cluster *cluster, const char *topic,
                                const struct partition *partition, struct broker_list stopped, int32_t fallback)
{
    struct stop_risk risk = {topic, partition->id, .moving = partition_is_moving(cluster, topic, partition)};
    struct broker_list target = risk.moving ? transit_target(arena, cluster, topic, partition) : partition->replicas;
    risk.replicas = distinct(arena, target.count > 0 ? target : partition->replicas);
    risk.in_sync = those_in_sync(arena, cluster, partition);
    struct broker_list left = brokers_without(arena, risk.in_sync, stopped),
                       placed = brokers_without(arena, risk.replicas, stopped);
    risk.awaited = brokers_without(arena, placed, risk.in_sync);
    risk.left = left.count;
    settle_minimum(arena, cluster, left.count > 0 ? left : risk.in_sync, fallback, &risk);

    size_t minimum = (size_t)risk.minimum;
    bool hurts_now = left.count < risk.in_sync.count && left.count < minimum;
    /* A move can end at any moment, and then the replicas that it leaves are gone. */
    bool hurts_later = risk.moving && placed.count < risk.replicas.count;
    risk.never = (hurts_now || hurts_later) && placed.count < minimum;
    risk.waits = hurts_now && left.count < placed.count;
    if (hurts_later && placed.count < risk.left)
        risk.left = placed.count;
    return risk;
}

static void note_risk(struct arena *arena, struct stop_verdict *verdict, struct stop_risk risk)
{
    verdict->assumed += risk.assumed && risk.replicas.count > 1;
    if (risk.moving && overlap(risk.replicas, verdict->brokers))
        plan_add(arena, &verdict->stalled, risk.topic, risk.partition);
    if (!risk.never && !risk.waits)
        return;
    risk.replicas = brokers_copy(arena, risk.replicas);
    risk.in_sync = brokers_copy(arena, risk.in_sync);
    risk.awaited = brokers_copy(arena, risk.awaited);
    VEC_PUSH(arena, &verdict->risks, risk);
}

static enum stop_answer answer_of(const struct stop_verdict *verdict, bool allow_downtime)
{
    bool never = verdict->unreadable.count > 0, waits = verdict->no_controller;
    VEC_EACH (risk, &verdict->risks) {
        never |= risk->never;
        waits |= risk->waits;
    }
    return verdict->trap || (never && !allow_downtime) ? STOP_NEVER : waits ? STOP_NOT_YET : STOP_SAFE;
}

struct stop_verdict judge_stop(struct arena *arena, const struct cluster *cluster, struct broker_list brokers,
                               struct stop_rules rules)
{
    struct stop_verdict verdict = {
        .brokers = brokers,
        .no_controller = cluster->controller.id == NO_BROKER && cluster->brokers.count > 0,
        .trap = brokers_contain(brokers, cluster->controller.id) ? cluster_controller_trap(cluster) : NULL,
    };
    VEC_EACH (znode, &cluster->unreadable)
        if (znode->topic)
            VEC_PUSH(arena, &verdict.unreadable, znode->topic);
    struct arena *scratch = arena_new();
    CLUSTER_EACH_PARTITION (topic, partition, cluster) {
        if (!touches(cluster, topic, partition, brokers))
            continue;
        if (cluster_unreadable(cluster, STATE_PATH, topic->name, partition->id))
            VEC_PUSH(arena, &verdict.unreadable, arena_printf(arena, "%s-%d", topic->name, partition->id));
        else if (partition_count_in_sync(cluster, partition, partition->replicas) > 0)
            note_risk(arena, &verdict, risk_of(scratch, cluster, topic->name, partition, brokers, rules.min_isr));
    }
    arena_free(scratch);
    verdict.answer = answer_of(&verdict, rules.allow_downtime);
    return verdict;
}

struct stop_verdicts judge_each_stop(struct arena *arena, const struct cluster *cluster, struct broker_list brokers,
                                     struct stop_rules rules)
{
    struct stop_verdicts verdicts = {0};
    VEC_EACH (id, &brokers)
        VEC_PUSH(arena, &verdicts, judge_stop(arena, cluster, (struct broker_list){id, 1}, rules));
    return verdicts;
}

const char *stop_obstacle_text(struct arena *arena, const struct cluster *cluster, const struct stop_verdict *verdict)
{
    if (verdict->answer == STOP_SAFE)
        return NULL;
    if (verdict->trap)
        return arena_printf(arena, "broker %d is the controller, and no other can start beside the malformed znode %s",
                            cluster->controller.id, verdict->trap->path);
    bool never = verdict->answer == STOP_NEVER;
    struct plan partitions = {0};
    VEC(broker_id) awaited = {0};
    VEC_EACH (risk, &verdict->risks) {
        if (never ? !risk->never : !risk->waits)
            continue;
        plan_add(arena, &partitions, risk->topic, risk->partition);
        VEC_EACH (id, &risk->awaited)
            VEC_PUSH(arena, &awaited, *id);
    }
    if (partitions.count == 0)
        return never ? arena_printf(arena, "the znode of %s cannot be read",
                                    names_text(arena, &verdict->unreadable, MOST_NAMED))
                     : "the cluster has no controller";
    if (never)
        return arena_printf(arena, "too few replicas would be left of %s", plan_text(arena, &partitions));
    struct broker_list behind = brokers_sorted_unique(arena, (struct broker_list){awaited.items, awaited.count});
    return arena_printf(arena, "%s %s not in sync on broker%s %s", plan_text(arena, &partitions),
                        partitions.count == 1 ? "is" : "are", text_plural(behind.count), brokers_text(arena, behind));
}

static int compare_by_rack(const void *left, const void *right)
{
    const struct broker *a = left, *b = right;
    int by_rack = strcmp(a->rack ? a->rack : "", b->rack ? b->rack : "");
    return by_rack ? by_rack : COMPARE(a->id, b->id);
}

struct broker_list brokers_by_rack(struct arena *arena, const struct cluster *cluster)
{
    VEC(struct broker) sorted = {0};
    VEC(broker_id) ids = {0};
    VEC_EACH (broker, &cluster->brokers)
        VEC_PUSH(arena, &sorted, *broker);
    VEC_SORT(&sorted, compare_by_rack);
    VEC_EACH (broker, &sorted)
        VEC_PUSH(arena, &ids, broker->id);
    return (struct broker_list){ids.items, ids.count};
}

struct broker_list controller_last(struct arena *arena, const struct cluster *cluster, struct broker_list brokers)
{
    struct broker_list controller = {&cluster->controller.id, 1};
    if (!brokers_contain(brokers, cluster->controller.id))
        return brokers;
    return brokers_union(arena, brokers_without(arena, brokers, controller), controller);
}
