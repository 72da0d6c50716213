#include "check/advice.h"
#include "logs/offline.h"
#include "safety/min_isr.h"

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
    if (!partition_is_offline(cluster, topic, partition))
        return false;
    if (partition->state && partition->state->isr.count > 0)
        suspect_each(in, last_in_sync, partition->state->isr);
    else
        VEC_EACH (id, &partition->replicas)
            if (!cluster_broker(cluster, *id))
                VEC_PUSH(in->arena, last_in_sync, *id);
    return true;
}

void find_offline_partitions(struct inspection *in)
{
    struct examples offline = {0};
    struct suspects last_in_sync = {0};
    CLUSTER_EACH_PARTITION (topic, partition, in->cluster)
        if (note_if_offline(in, topic, partition, &last_in_sync))
            ADD_EXAMPLE(in, &offline, "%s-%d", topic->name, partition->id);
    if (offline.count > 0)
        add_examples(in, &offline, "partition", "with no leader", advice_for_no_leader(in, &last_in_sync));
}

enum writes {
    WRITES_WORK,
    WRITES_FAIL,
    WRITES_CAPPED,       /* all replicas are in sync, and the leader lowers the minimum to their number */
    WRITES_MAYBE_CAPPED, /* the same, but its release is not known */
    WRITES_UNKNOWN,      /* because the minimum is */
};

struct write_state {
    enum writes writes;
    size_t in_sync, minimum;
};

/* The leader enforces the minimum, so its own default counts. Other findings cover what is offline or unreadable. */
static struct write_state write_state_of(const struct inspection *in, const struct topic *topic,
                                         const struct partition *partition)
{
    broker_id leader = partition_leader(in->cluster, partition);
    if (topic->deleting || leader == NO_BROKER)
        return (struct write_state){.writes = WRITES_WORK};
    size_t replicas = partition->replicas.count, in_sync = count_in_sync(in, topic->name, partition);
    struct min_isr minimum =
        min_isr_of(in->cluster, in->checkup->guards, topic->name, (struct broker_list){&leader, 1}, replicas);
    struct write_state state = {WRITES_WORK, in_sync, (size_t)minimum.least};
    if (minimum.missing == FACT_ZNODE || in_sync >= (size_t)minimum.most)
        return state;
    enum min_isr_cap cap = in_sync >= replicas ? min_isr_cap_on(in->cluster, leader) : CAP_NO;
    if (in_sync >= state.minimum)
        state.writes = cap == CAP_YES ? WRITES_WORK : WRITES_UNKNOWN;
    else
        state.writes = cap == CAP_NO ? WRITES_FAIL : cap == CAP_YES ? WRITES_CAPPED : WRITES_MAYBE_CAPPED;
    return state;
}

const char *unjudged_min_isr_note(const struct inspection *in)
{
    struct examples open = {0};
    CLUSTER_EACH_PARTITION (topic, partition, in->cluster)
        if (write_state_of(in, topic, partition).writes == WRITES_UNKNOWN)
            ADD_EXAMPLE(in, &open, "%s-%d", topic->name, partition->id);
    if (open.count == 0)
        return NULL;
    return arena_printf(
        in->arena, "the brokers' " KEY_MIN_ISR " is not known, and decides whether %s take%s writes; %s",
        examples_text(in, &open), open.count == 1 ? "s" : "", fact_source_text(in->arena, in->cluster, FACT_MIN_ISR));
}

/* Partitions with fewer replicas in sync than their minimum ISR. */
struct shortage {
    struct examples partitions;
    struct suspects absent;
    struct new_factors factors; /* of the topics that have too few replicas even when all are in sync */
    bool needs_brokers;
};

static struct shortage shortage_of(struct inspection *in, enum writes writes)
{
    const struct cluster *cluster = in->cluster;
    struct shortage shortage = {0};
    CLUSTER_EACH_PARTITION (topic, partition, cluster) {
        struct write_state state = write_state_of(in, topic, partition);
        if (state.writes != writes)
            continue;
        ADD_EXAMPLE(in, &shortage.partitions, "%s-%d (%zu of %zu)", topic->name, partition->id, state.in_sync,
                    state.minimum);
        suspect_absent(in, &shortage.absent, partition, partition->replicas);
        if (partition->replicas.count >= state.minimum)
            continue;
        if (state.minimum > cluster->brokers.count || topic_has_placement_constraints(cluster, topic->name))
            shortage.needs_brokers = true;
        else
            new_factors_add(in, &shortage.factors, topic->name, state.minimum);
    }
    return shortage;
}

static const char *advice_for_shortage(struct inspection *in, const struct shortage *shortage)
{
    struct text advice = {0};
    if (shortage->absent.count > 0)
        text_printf(in->arena, &advice, "%s", advice_for_lag(in, &shortage->absent));
    if (shortage->factors.groups.count > 0)
        text_printf(in->arena, &advice, "%sto add replicas, %s; or lower " KEY_MIN_ISR, advice.count ? "; " : "",
                    run_when_possible(in, suggest_factors(in, &shortage->factors)));
    else if (shortage->needs_brokers)
        text_printf(in->arena, &advice, "%sadd brokers and replicas, or lower " KEY_MIN_ISR, advice.count ? "; " : "");
    return text_string(&advice);
}

void find_under_min_isr(struct inspection *in)
{
    struct shortage shortage = shortage_of(in, WRITES_FAIL);
    add_examples(in, &shortage.partitions, "partition", "below " KEY_MIN_ISR ", where writes with acks=all fail",
                 advice_for_shortage(in, &shortage));
}

/* A new replica raises the cap before it is in sync, so a run would leave these partitions out. */
static void add_capped(struct inspection *in, enum writes writes, const char *consequence)
{
    struct shortage shortage = shortage_of(in, writes);
    const char *advice = advice_for_shortage(in, &shortage);
    if (shortage.factors.groups.count > 0)
        advice = arena_printf(in->arena,
                              "lower " KEY_MIN_ISR " of these topics to their number of replicas. To add replicas, "
                              "then %s, and raise it again",
                              run_when_possible(in, suggest_factors(in, &shortage.factors)));
    add_examples(in, &shortage.partitions, "partition",
                 arena_printf(in->arena, "with fewer replicas than " KEY_MIN_ISR " (%s)", consequence), advice);
}

void find_too_few_replicas(struct inspection *in)
{
    add_capped(in, WRITES_CAPPED, "writes with acks=all fail while a new replica is being copied");
    add_capped(in, WRITES_MAYBE_CAPPED,
               "their leaders did not tell their release: writes with acks=all fail before Kafka 3.7; from 3.7, only "
               "while a new replica is being copied");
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

/* Confluent's observers are replicas that stay out of the ISR on purpose, and so does one that a roll is restarting. */
static bool is_under_replicated(struct inspection *in, const char *topic, const struct partition *partition)
{
    if (!has_leader(in, partition))
        return false;
    size_t in_sync = count_in_sync(in, topic, partition);
    if (in_sync < partition->replicas.count)
        VEC_EACH (id, &partition->replicas)
            in_sync += broker_is_restarting(in, *id) && !replica_is_in_sync(in->cluster, partition, *id);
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
