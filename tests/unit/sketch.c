#include "sketch.h"

#include "unit.h"

#include <string.h>

static struct broker_list digits_until(struct arena *arena, const char *digits, size_t count)
{
    broker_id *ids = ARENA_NEW(arena, broker_id, count);
    for (size_t i = 0; i < count; i++)
        ids[i] = digits[i] - '0';
    return (struct broker_list){ids, count};
}

struct broker_list sketch_brokers(struct arena *arena, const char *digits)
{
    return digits ? digits_until(arena, digits, strlen(digits)) : (struct broker_list){0};
}

struct cluster *sketch_cluster(struct arena *arena, const char *racks, const char *topics)
{
    struct cluster *cluster = ARENA_NEW(arena, struct cluster, 1);
    for (const char *rack = racks; *rack; rack++)
        if (*rack != 'x')
            VEC_PUSH(arena, &cluster->brokers,
                     (struct broker){.id = (broker_id)(rack - racks + 1),
                                     .rack = *rack == '-' ? NULL : arena_strndup(arena, rack, 1)});
    struct topic topic = {0};
    for (const char *at = topics; *at; at += *at != '\0') {
        size_t length = strcspn(at, " |");
        struct partition partition = {.id = (int32_t)topic.partitions.count,
                                      .replicas = digits_until(arena, at, length)};
        VEC_PUSH(arena, &topic.partitions, partition);
        at += length;
        if (*at != ' ') {
            topic.name = arena_printf(arena, "t%zu", cluster->topics.count);
            VEC_PUSH(arena, &cluster->topics, topic);
            topic = (struct topic){0};
        }
    }
    return cluster;
}

const char *sketch_text(struct arena *arena, const struct cluster *cluster)
{
    struct text text = {0};
    VEC_EACH (topic, &cluster->topics) {
        VEC_EACH (partition, &topic->partitions) {
            text_printf(arena, &text, "%s", partition->id > 0 ? " " : text.count > 0 ? "|" : "");
            for (size_t i = 0; i < partition->replicas.count; i++)
                text_printf(arena, &text, "%d", partition->replicas.items[i]);
        }
    }
    return text_string(&text);
}

int sketch_crowding(const struct cluster *cluster, struct broker_list replicas)
{
    int pairs = 0;
    for (size_t i = 0; i < replicas.count; i++)
        for (size_t j = 0; j < replicas.count; j++)
            pairs += text_equal(cluster_broker(cluster, replicas.items[i])->rack,
                                cluster_broker(cluster, replicas.items[j])->rack);
    return pairs;
}

static bool is_best_spread(const struct cluster *cluster, struct broker_list replicas, struct broker_list targets)
{
    broker_id other[SKETCH_BROKERS];
    for (size_t slot = 0; slot < replicas.count; slot++) {
        memcpy(other, replicas.items, replicas.count * sizeof *other);
        for (size_t i = 0; i < targets.count; i++) {
            other[slot] = targets.items[i];
            if (!brokers_contain(replicas, other[slot]) &&
                sketch_crowding(cluster, (struct broker_list){other, replicas.count}) <
                    sketch_crowding(cluster, replicas))
                return false;
        }
    }
    return true;
}

/* A demoted broker that gets no new replica is not among the plan's brokers, and may keep what it has. */
static struct broker_list allowed_brokers(struct arena *arena, const struct goal *goal, struct broker_list before,
                                          struct broker_list targets)
{
    VEC_EACH (id, &before)
        if (brokers_contain(goal->demote, *id) && !goal_retires(goal, *id) &&
            (goal->brokers.count == 0 || brokers_contain(goal->brokers, *id)))
            targets = brokers_union(arena, targets, (struct broker_list){id, 1});
    return targets;
}

static void check_partition(const char *name, const struct cluster *cluster, const struct goal *goal,
                            struct broker_list before, struct broker_list after, struct broker_list targets)
{
    bool retires = goal->drain.count > 0 || goal->replacements.count > 0;
    size_t factor = goal->replication_factor ? (size_t)goal->replication_factor : before.count;
    EXPECT(brokers_are_legal_replicas(after) && after.count == factor, "%s: replication factor", name);
    if (goal->leaders_only || (goal->demote.count > 0 && !retires && !goal->replication_factor)) {
        EXPECT(brokers_same_set(before, after), "%s: copies a replica", name);
    } else if (!EXPECT(brokers_contain_all(targets, after), "%s: uses a broker that is no target", name)) {
        return;
    } else if (retires) {
        size_t staying = before.count - brokers_count_missing(targets, before);
        size_t kept = before.count - brokers_count_missing(after, before);
        EXPECT(kept == (staying < factor ? staying : factor), "%s: moves a replica of another broker", name);
    } else if (!goal->ignore_racks && !goal->limits_copies) {
        EXPECT(is_best_spread(cluster, after, targets), "%s: crowds a rack", name);
    }
    if (brokers_contain(goal->demote, after.items[0]))
        EXPECT(brokers_contain_all(goal->demote, after), "%s: a demoted broker leads", name);
}

static int64_t add_one(int64_t *count)
{
    return 2 * (*count)++ + 1; /* what its square grows by */
}

static void carry_out(struct arena *arena, const char *name, struct cluster *cluster, const struct goal *goal,
                      struct outcome *outcome)
{
    int64_t replicas[SKETCH_BROKERS] = {0}, leaders[SKETCH_BROKERS] = {0};
    VEC_EACH (topic, &cluster->topics) {
        int64_t of_topic[SKETCH_BROKERS] = {0}, topic_leaders[SKETCH_BROKERS] = {0};
        VEC_EACH (partition, &topic->partitions) {
            const struct move *move = plan_find(&outcome->planned->plan, topic->name, partition->id);
            struct broker_list before = partition->replicas, after = move ? move->target : before;
            EXPECT(!move || !brokers_equal(before, after), "%s: lists a partition that does not change", name);
            if (goal->topics && !names_contain(goal->topics, topic->name)) {
                EXPECT(!move, "%s: moves a topic that was not chosen", name);
                continue;
            }
            struct broker_list spares_held =
                brokers_without(arena, before, brokers_without(arena, before, goal->spare));
            check_partition(
                name, cluster, goal, before, after,
                allowed_brokers(arena, goal, before, brokers_union(arena, outcome->planned->brokers, spares_held)));
            for (size_t i = 0; i < after.count; i++) {
                outcome->squares += add_one(&replicas[after.items[i]]);
                outcome->topic_squares += add_one(&of_topic[after.items[i]]);
            }
            outcome->leader_squares += add_one(&leaders[after.items[0]]);
            outcome->topic_leader_squares += add_one(&topic_leaders[after.items[0]]);
            outcome->copies += (int64_t)brokers_count_missing(before, after);
            outcome->removed += !brokers_contain(after, before.items[0]);
            outcome->leader_changes += after.items[0] != before.items[0];
            partition->replicas = after;
        }
    }
}

bool sketch_plan(struct arena *arena, const char *name, struct cluster *cluster, const struct goal *goal,
                 struct outcome *outcome, struct error *err)
{
    *outcome = (struct outcome){.planned = plan_moves(arena, cluster, goal, err)};
    if (!outcome->planned)
        return false;
    struct planned *again = plan_moves(arena, cluster, goal, err);
    EXPECT(again && plan_equal(&again->plan, &outcome->planned->plan), "%s: is not repeatable", name);
    carry_out(arena, name, cluster, goal, outcome);
    if (goal->limits_copies) {
        EXPECT((size_t)outcome->copies <= goal->max_copies, "%s: passes --max-copies", name);
    } else {
        again = plan_moves(arena, cluster, goal, err);
        EXPECT(again && again->plan.count == 0, "%s: leaves something to plan", name);
    }
    return true;
}
