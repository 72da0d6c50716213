/* Logs that are not cleaned, and the topics on which groups and transactions depend. */
#include "base/units.h"
#include "check/advice.h"
#include "check/kafka_scripts.h"
#include "model/bounds.h"
#include "model/static_settings.h"
#include "safety/coordinator_load.h"

#define KEY_CLEANER_PAUSE "log.cleaner.backoff.ms"

/* Replicas roll and drop their segments at different times, and a compacted log doubles before it is cleaned. */
enum { TIMES_ITS_PEER = 4, SEGMENTS_ABOVE_ITS_PEER = 4, USUAL_FACTOR = 3 };
#define LEAST_EXCESS_BYTES INT64_C(1000000000)
#define USUAL_SEGMENT_BYTES (INT64_C(1) << 30)

static const char *const own_topics[] = {TOPIC_OFFSETS, "__transaction_state"};

static int64_t bytes_on(const struct inspection *in, const char *topic, const struct partition *partition, broker_id id)
{
    const struct replica_view *replica = view_replica(disks_of(in, id), topic, partition->id);
    return replica ? replica->bytes : SIZE_UNKNOWN;
}

static const char *told_setting(const struct inspection *in, broker_id id, const char *key)
{
    const struct broker_view *told = view_broker(in->cluster->view, id);
    return told ? config_get(&told->config, key) : NULL;
}

/* From Kafka 1.1, any change of the cleaner's settings starts its threads anew. This one does no harm. */
static const char *advice_for_cleaners(struct inspection *in, struct broker_list brokers)
{
    struct suspects off = {0}, stalled = {0};
    struct text commands = {0}, advice = {0};
    VEC_EACH (id, &brokers) {
        int64_t pause_ms;
        bool is_off = text_equal(told_setting(in, *id, "log.cleaner.enable"), "false");
        VEC_PUSH(in->arena, is_off ? &off : &stalled, *id);
        if (!is_off && stalled.count <= MOST_EXAMPLES && broker_release(in->cluster, *id) >= RELEASE(1, 1) &&
            config_value_number(told_setting(in, *id, KEY_CLEANER_PAUSE), &pause_ms) && pause_ms < INT32_MAX)
            text_printf(
                in->arena, &commands, "%s%s", commands.count ? " and " : "",
                suggest_broker_config(in, *id, arena_printf(in->arena, KEY_CLEANER_PAUSE "=%d", (int)pause_ms + 1)));
    }
    if (off.count > 0)
        text_printf(in->arena, &advice,
                    "set log.cleaner.enable=true in server.properties of %s, and restart them one at a time",
                    brokers_named(in, suspects_distinct(in, &off)));
    if (stalled.count == 0)
        return text_string(&advice);
    text_printf(in->arena, &advice, "%sread in log-cleaner.log of %s why it does not compact. ",
                off.count ? ". Also " : "", brokers_named(in, suspects_distinct(in, &stalled)));
    if (commands.count > 0)
        text_printf(in->arena, &advice, "A cleaner that has died runs again after %s. ", commands.items);
    text_printf(in->arena, &advice, "If it has given up on the log, restart them one at a time");
    return text_string(&advice);
}

static bool is_compacted(const struct inspection *in, const char *topic, broker_id id)
{
    const char *policy = config_get(cluster_topic_config(in->cluster, topic), KEY_CLEANUP_POLICY);
    policy = policy ? policy : cluster_broker_setting(in->cluster, id, KEY_BROKER_CLEANUP_POLICY);
    return policy && strstr(policy, "compact");
}

static void add_huge_logs(struct inspection *in, const struct topic *topic)
{
    int64_t limit = huge_coordinator_log_bytes(in->cluster, topic->name);
    struct examples huge = {0};
    struct suspects holders = {0};
    VEC_EACH (partition, &topic->partitions) {
        int64_t largest = SIZE_UNKNOWN;
        VEC_EACH (id, &partition->replicas) {
            int64_t bytes = bytes_on(in, topic->name, partition, *id);
            largest = most(largest, bytes);
            if (bytes >= limit)
                VEC_PUSH(in->arena, &holders, *id);
        }
        if (largest == SIZE_UNKNOWN && (largest = sizes_find(in->checkup->sizes, topic->name, partition->id)) >= limit)
            suspect_each(in, &holders, partition->replicas);
        if (largest >= limit)
            ADD_EXAMPLE(in, &huge, "%s-%d (%s)", topic->name, partition->id, bytes_text(in->arena, largest));
    }
    if (huge.count == 0)
        return;
    struct broker_list brokers = suspects_distinct(in, &holders);
    const char *name = topic->name;
    const char *remedy =
        is_compacted(in, name, brokers_first(brokers))
            ? arena_printf(in->arena, "%s. Take the leader of such a partition last, when another replica has shrunk",
                           advice_for_cleaners(in, brokers))
            : arena_printf(in->arena, "the topic is not compacted: run %s",
                           suggest_topic_config(in, &(struct names){&name, 1, 1}, KEY_CLEANUP_POLICY "=compact"));
    add_examples(in, &huge, "partition",
                 arena_printf(in->arena, "so large that %s stand still for long when the leader changes",
                              text_equal(name, TOPIC_OFFSETS) ? "consumer groups" : "transactions"),
                 remedy);
}

void find_huge_coordinator_logs(struct inspection *in)
{
    for (size_t i = 0; i < COUNT_OF(own_topics); i++)
        if (cluster_topic(in->cluster, own_topics[i]))
            add_huge_logs(in, cluster_topic(in->cluster, own_topics[i]));
}

static int64_t segment_bytes_of(const struct inspection *in, const char *topic, broker_id id)
{
    int64_t bytes;
    bool is_set = config_get_number(cluster_topic_config(in->cluster, topic), KEY_SEGMENT_BYTES, &bytes) ||
                  config_value_number(told_setting(in, id, "log." KEY_SEGMENT_BYTES), &bytes);
    return is_set ? least(bytes, INT32_MAX) : USUAL_SEGMENT_BYTES;
}

/* Walks a broker's replicas along with the cluster's partitions, which have the same order. */
struct walker {
    broker_id id;
    const struct broker_view *disks;
    size_t next;
};

static int64_t walk_to(struct walker *walker, const struct partition_ref *wanted)
{
    for (; walker && walker->disks && walker->next < walker->disks->replicas.count; walker->next++) {
        const struct replica_view *replica = &walker->disks->replicas.items[walker->next];
        int order = move_compare(replica, wanted);
        if (order >= 0)
            return order == 0 && !replica->future ? replica->bytes : SIZE_UNKNOWN;
    }
    return SIZE_UNKNOWN;
}

/* `least_bytes` is of the smallest replica in sync. A new replica of a tiered topic copies little. */
static bool is_oversized(const struct inspection *in, const char *topic, const struct partition *partition,
                         broker_id id, int64_t bytes, int64_t least_bytes)
{
    if (least_bytes > bytes / TIMES_ITS_PEER || bytes - least_bytes < LEAST_EXCESS_BYTES ||
        bytes - least_bytes < SEGMENTS_ABOVE_ITS_PEER * segment_bytes_of(in, topic, id))
        return false;
    /* The sizes were told before the states were read, and a copy may have ended in between. */
    bool may_be_new = may_be_changing(in, topic, partition) || partition->state->changed_ms > in->checkup->settled_ms;
    bool has_own_finding = topic_is_kafkas_own(topic) && bytes >= huge_coordinator_log_bytes(in->cluster, topic);
    return !may_be_new && !has_own_finding && !config_is_tiered(cluster_topic_config(in->cluster, topic));
}

void find_oversized_replicas(struct inspection *in)
{
    struct examples uncompacted = {0}, undeleted = {0};
    struct suspects cleaners = {0}, keepers = {0};
    VEC(struct walker) walkers = {0};
    VEC_EACH (broker, &in->cluster->brokers)
        VEC_PUSH(in->arena, &walkers, (struct walker){broker->id, .disks = disks_of(in, broker->id)});
    CLUSTER_EACH_PARTITION (topic, partition, in->cluster) {
        struct broker_list isr = partition->state ? partition->state->isr : (struct broker_list){0};
        struct partition_ref ref = {topic->name, partition->id};
        int64_t least_bytes = INT64_MAX, most_bytes = 0;
        VEC_EACH (id, &isr) {
            int64_t bytes = walk_to(VEC_FIND_ID(&walkers, *id), &ref);
            least_bytes = bytes == SIZE_UNKNOWN ? least_bytes : least(least_bytes, bytes);
            most_bytes = most(most_bytes, bytes);
        }
        for (size_t i = 0; least_bytes <= most_bytes / TIMES_ITS_PEER && i < isr.count; i++) {
            broker_id id = isr.items[i];
            int64_t bytes = walk_to(VEC_FIND_ID(&walkers, id), &ref);
            if (!is_oversized(in, topic->name, partition, id, bytes, least_bytes))
                continue;
            bool compacted = is_compacted(in, topic->name, id);
            ADD_EXAMPLE(in, compacted ? &uncompacted : &undeleted, "%s-%d on broker %d (%s against %s)", topic->name,
                        partition->id, id, bytes_text(in->arena, bytes), bytes_text(in->arena, least_bytes));
            VEC_PUSH(in->arena, compacted ? &cleaners : &keepers, id);
        }
    }
    if (uncompacted.count > 0)
        add_examples(in, &uncompacted, "replica", "of a compacted topic, many times as large as another",
                     advice_for_cleaners(in, suspects_distinct(in, &cleaners)));
    if (undeleted.count > 0)
        add_examples(in, &undeleted, "replica", "many times as large as another",
                     arena_printf(in->arena,
                                  "retention is not at work on %s, as after a cancelled move between disks. If all "
                                  "brokers have the retention that you want, restart them one at a time",
                                  brokers_named(in, suspects_distinct(in, &keepers))));
}

void find_unreplicated_coordinator_logs(struct inspection *in)
{
    const struct cluster *cluster = in->cluster;
    struct examples single = {0};
    struct new_factors factors = {0};
    for (size_t i = 0; i < COUNT_OF(own_topics) && cluster->brokers.count > 1; i++) {
        const struct topic *topic = cluster_topic(cluster, own_topics[i]);
        size_t before = single.count;
        for (size_t p = 0; topic && !topic->deleting && p < topic->partitions.count; p++)
            if (topic->partitions.items[p].replicas.count == 1)
                ADD_EXAMPLE(in, &single, "%s-%d", topic->name, topic->partitions.items[p].id);
        if (single.count > before)
            new_factors_add(in, &factors, topic->name, (size_t)least(USUAL_FACTOR, (int64_t)cluster->brokers.count));
    }
    if (single.count > 0)
        add_examples(in, &single, "partition", "with one replica, so that one broker's restart stops the clients there",
                     run_when_possible(in, suggest_factors(in, &factors)));
}
