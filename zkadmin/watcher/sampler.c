#include "watcher/sampler.h"

#include "base/clock.h"
#include "model/bounds.h"

enum {
    EVERY_MS = 1000,        /* Kafka's throttle counts by the second */
    COST_FACTOR = 10,       /* brokers that are slow to answer spend at most a tenth of their time on us, */
    LONGEST_REST_MS = 5000, /* unless that would leave too little of TURN_BACK_MS */
    MOST_INTERVALS = 5,     /* of one measurement */
};

/* What takes bytes out of a log without moving its start. */
static const char *const policy_keys[] = {KEY_CLEANUP_POLICY, KEY_REMOTE_STORAGE, KEY_CONFLUENT_TIER, NULL};

struct sampler sampler_new(struct arena *arena, const struct asker *asker)
{
    return (struct sampler){
        .asker = asker, .lasting = arena, .arena = arena_child(arena), .arena_before = arena_child(arena)};
}

static const struct config *policy_of(const struct sampler *sampler, const char *topic)
{
    return view_topic_config(&(struct broker_view){.topic_configs = sampler->policies}, topic);
}

/* The policy matters to a produce rate, and to what a follower lacks of a log that has lost its start. */
static bool needs_policy(const struct sampler *sampler, const struct cluster_view *view,
                         const struct partition_view *now)
{
    const struct partition_view *before = view_partition(sampler->latest.view, now->topic, now->partition);
    return now->leader != NO_BROKER &&
           ((before && before->leader != NO_BROKER && before->end_offset < now->end_offset) ||
            (view->parts & VIEW_FOLLOWER_OFFSETS && now->start_offset > 0));
}

/* A broker reads ZooKeeper for each topic whose config it tells, so one broker is asked, once, whatever it answers.
 * It is a question of its own, whose delay cannot cost the sizes. */
static void learn_policies(struct sampler *sampler, struct arena *arena, const struct cluster *cluster,
                           const struct cluster_view *view, int64_t timeout_ms)
{
    struct names topics = {0};
    broker_id asked = NO_BROKER;
    VEC_EACH (partition, &view->partitions) {
        if (!needs_policy(sampler, view, partition) || policy_of(sampler, partition->topic))
            continue;
        VEC_PUSH(arena, &topics, partition->topic);
        asked = partition->leader;
    }
    if (topics.count == 0)
        return;
    names_sort_unique(&topics);
    struct question question = {VIEW_TOPIC_CONFIGS, timeout_ms, .topics = &topics, .topic_keys = policy_keys};
    const struct broker_view *broker =
        view_broker(asker_ask_some(arena, sampler->asker, cluster, (struct broker_list){&asked, 1}, question), asked);
    VEC_EACH (topic, &topics) {
        struct config config = {.entity = topic_entity(sampler->lasting, *topic), .exists = true};
        for (const char *const *key = policy_keys; *key; key++) {
            const char *value = config_get(view_topic_config(broker, *topic), *key);
            if (value)
                config_set(sampler->lasting, &config, *key, arena_strdup(sampler->lasting, value));
        }
        VEC_PUSH(sampler->lasting, &sampler->policies, config);
    }
    VEC_SORT(&sampler->policies, compare_by_name);
}

static void add_policies(const struct sampler *sampler, struct arena *arena, const struct cluster_view *view)
{
    struct configs policies = {0};
    VEC_EACH (partition, &view->partitions) {
        const struct config *policy = policy_of(sampler, partition->topic);
        if (policy && (policies.count == 0 || policies.items[policies.count - 1].entity != policy->entity))
            VEC_PUSH(arena, &policies, *policy);
    }
    VEC_EACH (broker, &view->brokers)
        broker->topic_configs = policies;
}

static void take(struct sampler *sampler, struct arena *arena, const struct cluster *cluster,
                 struct broker_list brokers, struct question question)
{
    struct sample sample = {.view = asker_ask_some(arena, sampler->asker, cluster, brokers, question)};
    sample.taken_ms = clock_steady_ms();
    if (!sampler->skips_policies)
        learn_policies(sampler, arena, cluster, sample.view, question.timeout_ms);
    add_policies(sampler, arena, sample.view);
    if (sampler->latest.view)
        sample.rates = produce_rates_between(arena, sampler->latest.view, sample.view, &sampler->latest.rates);
    sampler->latest = sample;
}

static struct arena *next_arena(struct sampler *sampler)
{
    struct arena *arena = sampler->arena_before;
    arena_reset(arena);
    sampler->arena_before = sampler->arena;
    sampler->arena = arena;
    return arena;
}

void sampler_take(struct sampler *sampler, const struct cluster *cluster, struct broker_list brokers,
                  const struct plan *partitions)
{
    int64_t began_ms = clock_steady_ms();
    take(sampler, next_arena(sampler), cluster, brokers,
         (struct question){VIEW_FOLLOWER_OFFSETS, SAMPLE_TIMEOUT_MS, .partitions = partitions});
    int64_t rest_ms = COST_FACTOR * (sampler->latest.taken_ms - began_ms);
    sampler->due_ms = sampler->latest.taken_ms + least(most(rest_ms, EVERY_MS), LONGEST_REST_MS);
}

struct sample sampler_take_and_keep(struct sampler *sampler, const struct cluster *cluster,
                                    const struct plan *partitions)
{
    take(sampler, sampler->lasting, cluster, cluster_broker_ids(sampler->lasting, cluster),
         (struct question){VIEW_FOLLOWER_OFFSETS, .partitions = partitions});
    return sampler->latest;
}

bool sampler_is_due(const struct sampler *sampler)
{
    return sampler->asker && clock_steady_ms() >= sampler->due_ms;
}

int64_t sampler_shorten_wait(const struct sampler *sampler, int64_t wait_ms)
{
    return sampler->asker ? least(wait_ms, most(sampler->due_ms - clock_steady_ms(), 1)) : wait_ms;
}

/* When the last leader told its offsets; -1 if none did. */
static int64_t measured_at_ms(const struct cluster_view *view)
{
    int64_t at_ms = -1;
    VEC_EACH (partition, &view->partitions) {
        const struct broker_view *leader = view_broker(view, partition->leader);
        if (leader && partition->bytes != SIZE_UNKNOWN)
            at_ms = most(at_ms, leader->offsets_ms);
    }
    return at_ms;
}

static bool any_is_compacted(const struct produce_rates *rates)
{
    VEC_EACH (rate, rates)
        if (rate->basis == RATE_COMPACTED || rate->basis == RATE_UNKNOWN)
            return true;
    return false;
}

/* The shorter intervals only serve to see the size of a message in a compacted or tiered topic, at a moment when
 * nothing is removed. */
struct sample measure_produce_rates(struct arena *arena, const struct asker *asker, const struct cluster *cluster,
                                    const struct plan *partitions, const struct cluster_view *first, int64_t over_ms,
                                    enum compaction compaction)
{
    struct sampler sampler = sampler_new(arena, asker);
    sampler.latest.view = first;
    sampler.skips_policies = compaction == COMPACTION_NOT_ASKED;
    int64_t began_ms = measured_at_ms(first), intervals = least((over_ms + EVERY_MS - 1) / EVERY_MS, MOST_INTERVALS);
    if (began_ms < 0 || intervals == 0)
        return sampler.latest;
    for (int64_t i = 1; i <= intervals; i++) {
        int64_t wait_ms = began_ms + over_ms / intervals * i - clock_steady_ms();
        if (i < intervals && (wait_ms <= 0 || (i > 1 && !any_is_compacted(&sampler.latest.rates))))
            continue;
        clock_sleep(most(wait_ms, 1));
        take(&sampler, next_arena(&sampler), cluster, cluster_broker_ids(arena, cluster),
             (struct question){VIEW_OFFSETS, .partitions = partitions});
    }
    arena_reset(sampler.arena_before);
    sampler.latest.rates = produce_rates_between(arena, first, sampler.latest.view, &sampler.latest.rates);
    return sampler.latest;
}
