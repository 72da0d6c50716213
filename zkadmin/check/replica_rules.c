#include "check/advice.h"

/* States are read after the topics, so in a move they can name replicas that the topic did not have yet. */
bool may_be_changing(const struct inspection *in, const char *topic, const struct partition *partition)
{
    return partition_is_moving(in->cluster, topic, partition) ||
           (open_run_record(in->run, topic, partition->id) &&
            (in->run->head.state == RUN_RUNNING || in->run->head.batch.submitted));
}

static size_t count_in_sync(const struct inspection *in, const char *topic, const struct partition *partition)
{
    size_t members = partition_count_in_sync(in->cluster, partition, partition->replicas);
    if (members == partition->replicas.count || !may_be_changing(in, topic, partition))
        return members;
    return partition_count_in_sync(in->cluster, partition, partition->state->isr);
}

static bool has_leader(const struct inspection *in, const struct partition *partition)
{
    return partition_leader(in->cluster, partition) != NO_BROKER;
}

bool note_if_offline(struct inspection *in, const struct topic *topic, const struct partition *partition,
                     struct suspects *last_in_sync)
{
    const struct cluster *cluster = in->cluster;
    if (topic->deleting || has_leader(in, partition) || partition_is_starting(cluster, topic, partition) ||
        cluster_unreadable(cluster, STATE_PATH, topic->name, partition->id))
        return false;
    if (partition->state && partition->state->isr.count > 0)
        suspect_each(in, last_in_sync, partition->state->isr);
    else
        VEC_EACH (id, &partition->replicas)
            if (!cluster_broker(cluster, *id))
                VEC_PUSH(in->arena, last_in_sync, *id);
    return true;
}

enum { MOST_PARTITIONS_IN_COMMAND = 20 };

static bool has_running_laggard(const struct inspection *in, const struct partition *partition)
{
    VEC_EACH (id, &partition->replicas)
        if (partition->state && !brokers_contain(partition->state->isr, *id) && cluster_broker(in->cluster, *id))
            return true;
    return false;
}

void find_offline_partitions(struct inspection *in)
{
    struct examples offline = {0};
    struct suspects last_in_sync = {0};
    struct text revivable = {0};
    size_t named = 0;
    CLUSTER_EACH_PARTITION (topic, partition, in->cluster) {
        if (!note_if_offline(in, topic, partition, &last_in_sync))
            continue;
        ADD_EXAMPLE(in, &offline, "%s-%d", topic->name, partition->id);
        if (has_running_laggard(in, partition) && named++ < MOST_PARTITIONS_IN_COMMAND)
            text_printf(in->arena, &revivable, "%s%s-%d", revivable.count ? "," : "", topic->name, partition->id);
    }
    const char *advice = advice_for_no_leader(in, &last_in_sync);
    if (named > 0 && !in->cluster->controller.kraft)
        advice = arena_printf(
            in->arena, "%s. If that replica is gone for good, `%s` shows which messages another leader would lose",
            advice, suggest(in, "elect --unclean --partitions %s", text_shell_word(in->arena, revivable.items)));
    add_examples(in, &offline, "partition", "with no leader", advice);
}

/* Partitions with fewer replicas in sync than their minimum ISR. */
struct shortage {
    struct examples partitions;
    struct suspects absent;
    struct new_factors factors; /* of the topics that have too few replicas even when all are in sync */
    bool needs_brokers;
};

/* The leader enforces the minimum, so its own default counts. With `capped`, only the partitions that take writes from
 * Kafka 3.7 on; else only the others. */
static struct shortage shortage_of(struct inspection *in, bool capped)
{
    const struct cluster *cluster = in->cluster;
    int32_t *defaults = ARENA_NEW(in->arena, int32_t, cluster->brokers.count);
    for (size_t i = 0; i < cluster->brokers.count; i++)
        defaults[i] = cluster_min_isr_on(cluster, "", (struct broker_list){&cluster->brokers.items[i].id, 1},
                                         in->checkup->thresholds.min_isr);
    struct shortage shortage = {0};
    VEC_EACH (topic, &cluster->topics) {
        if (topic->deleting || cluster_unreadable(cluster, PATH_TOPIC_CONFIGS "/%s", topic->name))
            continue;
        int32_t own = cluster_min_isr_on(cluster, topic->name, (struct broker_list){0}, 0);
        VEC_EACH (partition, &topic->partitions) {
            const struct broker *leader = cluster_broker(cluster, partition_leader(cluster, partition));
            if (!leader)
                continue;
            size_t minimum = (size_t)(own ? own : defaults[leader - cluster->brokers.items]);
            size_t in_sync = minimum > 1 ? count_in_sync(in, topic->name, partition) : minimum;
            if (in_sync >= minimum || capped != (may_cap_min_isr(cluster) && in_sync >= partition->replicas.count))
                continue;
            ADD_EXAMPLE(in, &shortage.partitions, "%s-%d (%zu of %zu)", topic->name, partition->id, in_sync, minimum);
            suspect_absent(in, &shortage.absent, partition, partition->replicas);
            if (partition->replicas.count >= minimum)
                continue;
            if (minimum > cluster->brokers.count || topic_has_placement_constraints(cluster, topic->name))
                shortage.needs_brokers = true;
            else
                new_factors_add(in, &shortage.factors, topic->name, minimum);
        }
    }
    return shortage;
}

static const char *advice_for_shortage(struct inspection *in, const struct shortage *shortage)
{
    struct text advice = {0};
    if (shortage->absent.count > 0)
        text_printf(in->arena, &advice, "%s", advice_for_lag(in, &shortage->absent));
    if (shortage->factors.groups.count > 0)
        text_printf(in->arena, &advice, "%slower " KEY_MIN_ISR ", or to add replicas, %s", advice.count ? "; " : "",
                    run_when_possible(in, suggest_factors(in, &shortage->factors)));
    else if (shortage->needs_brokers)
        text_printf(in->arena, &advice, "%slower " KEY_MIN_ISR ", or add brokers and replicas",
                    advice.count ? "; " : "");
    return text_string(&advice);
}

void find_under_min_isr(struct inspection *in)
{
    struct shortage shortage = shortage_of(in, false);
    add_examples(in, &shortage.partitions, "partition", "below " KEY_MIN_ISR ", where writes with acks=all fail",
                 advice_for_shortage(in, &shortage));
}

void find_too_few_replicas(struct inspection *in)
{
    struct shortage shortage = shortage_of(in, true);
    add_examples(in, &shortage.partitions, "partition",
                 "with fewer replicas than " KEY_MIN_ISR
                 " (writes with acks=all fail before Kafka 3.7; from 3.7, only while a new replica is being copied)",
                 advice_for_shortage(in, &shortage));
}

/* A move adds replicas that are behind by nature, so what counts is that as many are in sync as it set out with. */
static size_t count_expected(struct inspection *in, const char *topic, const struct partition *partition)
{
    if (!may_be_changing(in, topic, partition))
        return partition->replicas.count;
    const struct move_record *record = open_run_record(in->run, topic, partition->id);
    if (!record)
        return settled_replicas(in->arena, in->cluster, in->run, topic, partition).count;
    size_t target = plan_find(&in->run->body->plan, topic, partition->id)->target.count;
    return record->original.count < target ? record->original.count : target;
}

/* Confluent's observers are replicas that stay out of the ISR on purpose. */
static bool is_under_replicated(struct inspection *in, const char *topic, const struct partition *partition)
{
    if (!has_leader(in, partition))
        return false;
    size_t in_sync = count_in_sync(in, topic, partition);
    return in_sync < partition->replicas.count && in_sync < count_expected(in, topic, partition) &&
           !topic_has_placement_constraints(in->cluster, topic);
}

void find_under_replicated(struct inspection *in)
{
    struct examples under = {0};
    struct suspects absent = {0}, leaders = {0};
    CLUSTER_EACH_PARTITION (topic, partition, in->cluster) {
        if (topic->deleting || !is_under_replicated(in, topic->name, partition))
            continue;
        ADD_EXAMPLE(in, &under, "%s-%d", topic->name, partition->id);
        suspect_absent(in, &absent, partition,
                       settled_replicas(in->arena, in->cluster, in->run, topic->name, partition));
        VEC_PUSH(in->arena, &leaders, partition->state->leader);
    }
    struct broker_list behind = suspects_distinct(in, &absent), leading = suspects_distinct(in, &leaders);
    const char *advice = advice_for_lag(in, &absent);
    if (behind.count > 1 && cluster_first_dead(in->cluster, behind) == NO_BROKER && leading.count == 1)
        advice = arena_printf(in->arena, "look at broker %d first, since it leads all of them; then %s",
                              brokers_first(leading), advice);
    add_examples(in, &under, "partition",
                 arena_printf(in->arena, "with a replica out of sync on %s", brokers_named(in, behind)), advice);
}
