#include "check/audit/audit.h"

#include "base/units.h"
#include "check/advice.h"
#include "check/kafka_scripts.h"
#include "model/bounds.h"
#include "model/transit.h"
#include "safety/min_isr.h"

#include <inttypes.h>

enum {
    GRACE_DAYS = 30, /* for somebody to miss the messages that a new retention will delete */
    DYNAMIC_UNCLEAN_FROM = RELEASE(2, 0),
};

/* Over the partitions of a topic. A move does not count. */
struct replication {
    size_t fewest, most, fewest_in_sync;
    size_t highest_min_isr; /* as far as it is known */
    bool at_min_isr;        /* some partition needs all of its several replicas */
    bool min_isr_is_known;
};

static struct replication replication_of(const struct inspection *in, const struct topic *topic)
{
    struct replication all = {.fewest = SIZE_MAX, .fewest_in_sync = SIZE_MAX, .min_isr_is_known = true};
    VEC_EACH (partition, &topic->partitions) {
        struct broker_list replicas = settled_replicas(in->arena, in->cluster, in->run, topic->name, partition);
        struct min_isr minimum = min_isr_of(in->cluster, in->checkup->guards, topic->name, replicas, replicas.count);
        size_t in_sync = partition_count_in_sync(in->cluster, partition, replicas), needed = (size_t)minimum.least;
        all.fewest = replicas.count < all.fewest ? replicas.count : all.fewest;
        all.most = replicas.count > all.most ? replicas.count : all.most;
        all.fewest_in_sync = in_sync < all.fewest_in_sync ? in_sync : all.fewest_in_sync;
        all.highest_min_isr = needed > all.highest_min_isr ? needed : all.highest_min_isr;
        all.at_min_isr |= replicas.count > 1 && needed == replicas.count;
        all.min_isr_is_known &= minimum.least == minimum.most;
    }
    return all;
}

/* Confluent's observers are replicas that never count as in sync. */
static bool is_audited(const struct inspection *in, const struct topic *topic)
{
    return !topic->deleting && topic->partitions.count > 0 &&
           !topic_has_placement_constraints(in->cluster, topic->name);
}

static void add_topics(struct inspection *in, const struct names *topics, const char *condition, const char *remedy)
{
    add_finding(in, topics->count, remedy, "%zu topic%s %s: %s", topics->count, text_plural(topics->count), condition,
                names_text(in->arena, topics, MOST_EXAMPLES));
}

/* Topics that need more replicas. No partition gets fewer than it has. */
struct additions {
    struct names topics;
    struct new_factors factors;
};

static void want_replicas(struct inspection *in, struct additions *additions, const struct topic *topic,
                          const struct replication *replication)
{
    size_t factor = usual_factor(in);
    VEC_PUSH(in->arena, &additions->topics, topic->name);
    new_factors_add(in, &additions->factors, topic->name, replication->most > factor ? replication->most : factor);
}

static const char *advice_for_additions(const struct inspection *in, const struct additions *additions, size_t too_few)
{
    if (usual_factor(in) <= too_few)
        return "add a broker, or bring one back into use; then check again for the command that adds replicas";
    return arena_printf(
        in->arena, "to add replicas, %s%s", run_when_possible(in, suggest_factors(in, &additions->factors)),
        additions->topics.count > MOST_TOPICS_IN_COMMAND ? "; then check again for the next topics" : "");
}

/* Other rules cover Kafka's own topics, and a minimum ISR above the factor. */
void find_unreplicated_topics(struct inspection *in)
{
    struct additions single = {0};
    VEC_EACH (topic, &in->cluster->topics) {
        if (!is_audited(in, topic) || topic_is_kafkas_own(topic->name))
            continue;
        struct replication replication = replication_of(in, topic);
        if (replication.fewest == 1 && replication.highest_min_isr == 1)
            want_replicas(in, &single, topic, &replication);
    }
    if (single.topics.count > 0)
        add_topics(in, &single.topics, "with one replica, which a restart takes offline and a failed disk erases",
                   advice_for_additions(in, &single, 1));
}

void find_factors_at_min_isr(struct inspection *in)
{
    const char *condition = "with no more replicas than " KEY_MIN_ISR ", so each restart stops writes with acks=all";
    struct additions pairs = {0};
    VEC(struct names) by_factor = {0};
    VEC_EACH (topic, &in->cluster->topics) {
        struct replication replication = is_audited(in, topic) ? replication_of(in, topic) : (struct replication){0};
        if (!replication.at_min_isr || replication.highest_min_isr > replication.fewest)
            continue;
        if (replication.fewest == 2) {
            want_replicas(in, &pairs, topic, &replication);
            continue;
        }
        while (by_factor.count <= replication.fewest)
            VEC_PUSH(in->arena, &by_factor, (struct names){0});
        VEC_PUSH(in->arena, &by_factor.items[replication.fewest], topic->name);
    }
    if (pairs.topics.count > 0)
        add_topics(in, &pairs.topics, condition, advice_for_additions(in, &pairs, 2));
    for (size_t factor = 0; factor < by_factor.count; factor++) {
        const struct names *topics = &by_factor.items[factor];
        if (topics->count == 0)
            continue;
        const char *setting = arena_printf(in->arena, KEY_MIN_ISR "=%zu", factor - 1);
        add_topics(in, topics, condition,
                   arena_printf(in->arena, "let %zu of the %zu replicas be enough to acknowledge a write: run %s",
                                factor - 1, factor, suggest_topic_config(in, topics, setting)));
    }
}

/* With two replicas, a minimum of two would only trade one risk for another. */
void find_min_isr_of_one(struct inspection *in)
{
    struct names topics = {0}, ready = {0};
    VEC_EACH (topic, &in->cluster->topics) {
        struct replication replication = is_audited(in, topic) ? replication_of(in, topic) : (struct replication){0};
        if (replication.fewest < 3 || !replication.min_isr_is_known || replication.highest_min_isr > 1)
            continue;
        VEC_PUSH(in->arena, &topics, topic->name);
        if (replication.fewest_in_sync >= 2)
            VEC_PUSH(in->arena, &ready, topic->name);
    }
    if (topics.count == 0)
        return;
    struct text advice = {0};
    if (ready.count > 0)
        text_printf(in->arena, &advice, "to refuse such writes while only one replica is in sync, run %s",
                    suggest_topic_config(in, &ready, KEY_MIN_ISR "=2"));
    if (ready.count < topics.count)
        text_printf(in->arena, &advice, "%swhere a partition has no second replica in sync now, wait and check again",
                    advice.count ? "; " : "");
    add_topics(in, &topics, "with " KEY_MIN_ISR "=1, so a write with acks=all may be on one disk alone", advice.items);
}

static const char *advice_for_unclean_brokers(const struct inspection *in, struct broker_list brokers)
{
    const char *setting = KEY_UNCLEAN_ELECTION "=false";
    struct names commands = {0};
    bool by_default = false;
    VEC_EACH (id, &brokers) {
        if (!cluster_dynamic_setting(in->cluster, *id, KEY_UNCLEAN_ELECTION) &&
            broker_release(in->cluster, *id) < DYNAMIC_UNCLEAN_FROM)
            return advice_for_properties(in, brokers, setting);
        if (config_get(cluster_config(in->cluster, broker_entity(in->arena, *id)), KEY_UNCLEAN_ELECTION))
            VEC_PUSH(in->arena, &commands, suggest_broker_config(in, *id, setting));
        else
            by_default = true;
    }
    if (by_default)
        VEC_PUSH(in->arena, &commands, suggest_broker_config(in, NO_BROKER, setting));
    return arena_printf(in->arena, "run %s", names_text(in->arena, &commands, MOST_EXAMPLES));
}

#define UNCLEAN_HARM "a replica that is behind may become the leader, and erase messages"
#define UNCLEAN_PRICE "to keep a partition offline until a replica that was in sync returns, %s"

void find_unclean_elections(struct inspection *in)
{
    struct suspects brokers = {0};
    VEC_EACH (broker, &in->cluster->brokers)
        if (setting_is_on(cluster_broker_setting(in->cluster, broker->id, KEY_UNCLEAN_ELECTION)))
            VEC_PUSH(in->arena, &brokers, broker->id);
    struct broker_list ids = suspects_distinct(in, &brokers);
    if (ids.count > 0)
        add_finding(in, ids.count, arena_printf(in->arena, UNCLEAN_PRICE, advice_for_unclean_brokers(in, ids)),
                    "unclean elections are on by default on %s, so " UNCLEAN_HARM, brokers_named(in, ids));
    struct names topics = {0};
    VEC_EACH (topic, &in->cluster->topics)
        if (!topic->deleting &&
            setting_is_on(config_get(cluster_topic_config(in->cluster, topic->name), KEY_UNCLEAN_ELECTION)))
            VEC_PUSH(in->arena, &topics, topic->name);
    if (topics.count == 0)
        return;
    const char *command = suggest_topic_config(in, &topics, KEY_UNCLEAN_ELECTION "=false");
    add_topics(in, &topics, "with unclean elections on, so " UNCLEAN_HARM,
               arena_printf(in->arena, UNCLEAN_PRICE, arena_printf(in->arena, "run %s", command)));
}

struct names endless_topics(struct arena *arena, const struct checkup *checkup, const struct topic_settings *settings)
{
    const struct cluster *cluster = checkup->cluster;
    struct names endless = {0};
    VEC_EACH (topic, &cluster->topics) {
        struct retention retention = retention_of(&settings[topic - cluster->topics.items]);
        if (!retention.known || retention.compacts || !retention.deletes || retention.ms != NO_LIMIT ||
            retention.bytes != NO_LIMIT || topic->deleting || topic_is_internal(topic->name))
            continue;
        const char *entity = topic_entity(arena, topic->name);
        if (!config_is_tiered(cluster_config(cluster, entity)) &&
            !VEC_SEARCH(&checkup->holds, &entity, compare_by_name))
            VEC_PUSH(arena, &endless, topic->name);
    }
    return endless;
}

/* Of its first messages; 0 if it has none, and -1 if a leader did not tell. */
static int64_t age_of_topic(const struct inspection *in, const struct topic *topic)
{
    const struct cluster_view *logs = in->checkup->audit->logs;
    int64_t age_ms = 0;
    VEC_EACH (partition, &topic->partitions) {
        const struct partition_view *log = view_partition(logs, topic->name, partition->id);
        if (!log || log->start_offset == OFFSET_UNKNOWN || log->end_offset == OFFSET_UNKNOWN)
            return -1;
        if (log->start_offset == log->end_offset)
            continue;
        const struct replica_view *leader = view_replica(view_broker(logs, log->leader), topic->name, partition->id);
        if (!leader || leader->oldest_ms <= 0)
            return -1;
        age_ms = most(age_ms, in->cluster->seen_at_ms - leader->oldest_ms);
    }
    return age_ms;
}

/* Kafka deletes segments from the front, each only once its newest message is too old. So a retention that is longer
 * than the age of the first message deletes nothing for that much longer, whatever the later timestamps are. */
void find_endless_retention(struct inspection *in)
{
    const struct audit *audit = in->checkup->audit;
    if (audit->groups_gap || audit->endless.count == 0)
        return;
    struct names dated = {0}, undated = {0};
    int64_t oldest_ms = 0;
    VEC_EACH (name, &audit->endless) {
        int64_t age_ms = age_of_topic(in, cluster_topic(in->cluster, *name));
        struct names *kind = age_ms < 0 ? &undated : &dated;
        VEC_PUSH(in->arena, kind, *name);
        oldest_ms = most(oldest_ms, age_ms);
    }
    struct text advice = {0};
    text_printf(in->arena, &advice,
                "ask who needs these messages: a reader that keeps no offsets in Kafka is not seen");
    int64_t retention_ms = (oldest_ms / DAY_MS + 1 + GRACE_DAYS) * DAY_MS;
    const char *setting = arena_printf(in->arena, KEY_RETENTION "=%" PRId64, retention_ms);
    if (dated.count > 0)
        text_printf(in->arena, &advice,
                    ". A retention of %s deletes nothing for %d days, and then the oldest messages for good. If they "
                    "may go, run %s",
                    duration_text(in->arena, retention_ms), GRACE_DAYS, suggest_topic_config(in, &dated, setting));
    if (undated.count > 0)
        text_printf(in->arena, &advice,
                    ". Any retention could delete messages at once where their age is not known: %s",
                    names_text(in->arena, &undated, MOST_EXAMPLES));
    add_topics(in, &audit->endless, "kept for ever, and read by no consumer group", advice.items);
}

static void note_topics(const struct inspection *in, struct names *notes, const char *what, const struct names *topics,
                        const char *why)
{
    if (topics->count > 0)
        VEC_PUSH(in->arena, notes,
                 arena_printf(in->arena, "the audit did not judge %s of %zu topic%s (%s): %s", what, topics->count,
                              text_plural(topics->count), names_text(in->arena, topics, MOST_EXAMPLES), why));
}

static void note_brokers(const struct inspection *in, struct names *notes)
{
    struct suspects untold = {0};
    bool unclean_by_default = false;
    VEC_EACH (broker, &in->cluster->brokers) {
        const struct broker_view *told = view_broker(in->cluster->view, broker->id);
        if (!told || told->config_answer.status != ANSWER_OK)
            VEC_PUSH(in->arena, &untold, broker->id);
        unclean_by_default |= broker_release(in->cluster, broker->id) == RELEASE(0, 10);
    }
    if (untold.count > 0)
        VEC_PUSH(in->arena, notes,
                 arena_printf(in->arena, "the audit did not judge server.properties of %s, such as unclean elections%s",
                              brokers_named(in, suspects_distinct(in, &untold)),
                              unclean_by_default ? ", which are on by default before Kafka 0.11" : ""));
}

void add_audit_notes(const struct inspection *in, struct names *notes)
{
    const struct audit *audit = in->checkup->audit;
    struct names no_min_isr = {0}, no_retention = {0};
    VEC_EACH (topic, &in->cluster->topics) {
        if (is_audited(in, topic) && !replication_of(in, topic).min_isr_is_known)
            VEC_PUSH(in->arena, &no_min_isr, topic->name);
        struct retention retention = retention_of(&audit->settings[topic - in->cluster->topics.items]);
        if (!retention.known && !retention.compacts && retention.ms == NO_LIMIT && retention.bytes == NO_LIMIT)
            VEC_PUSH(in->arena, &no_retention, topic->name);
    }
    note_brokers(in, notes);
    note_topics(in, notes, "the minimum ISR", &no_min_isr,
                "it is not known; state the brokers' default with --min-isr");
    note_topics(in, notes, "the retention", &no_retention, "it is not known, or their brokers differ");
    if (audit->groups_gap)
        note_topics(in, notes, "the endless retention", &audit->endless,
                    arena_printf(in->arena, "their readers are not known: %s", audit->groups_gap));
    if (audit->access.unknown)
        VEC_PUSH(in->arena, notes,
                 "the audit did not judge who may write each znode: a snapshot does not have every ACL");
}
