#include "safety/stale_metadata.h"

#include "model/bounds.h"
#include "model/lost.h"

#include <strings.h>

enum {
    LEAST_TIME_TO_SPREAD_MS = 30 * 1000, /* the controller waits that long for a broker before it tries again */
    SPREAD_MS_PER_PARTITION = 1,         /* a new controller reads every state before it tells anything */
    MOST_IN_NEWEST_TOPIC = 200,          /* partitions. It tells the most, so it is compared even beyond the limit */
};

int64_t time_to_spread_ms(const struct cluster *cluster)
{
    int64_t ms = LEAST_TIME_TO_SPREAD_MS;
    VEC_EACH (topic, &cluster->topics)
        ms += (int64_t)topic->partitions.count * SPREAD_MS_PER_PARTITION;
    return ms;
}

struct hearing {
    struct arena *arena;
    const struct metadata_comparison *comparison;
    const struct cluster *cluster;
    const struct broker_view *told;
    int64_t listens_since_ms;
    struct stale_broker oldest;
};

static void differs(struct hearing *h, int64_t since_ms, const char *topic, const char *format, ...) PRINTF_LIKE(4, 5);

static void differs(struct hearing *h, int64_t since_ms, const char *topic, const char *format, ...)
{
    since_ms = most(since_ms, h->listens_since_ms);
    if (h->oldest.text && h->oldest.since_ms <= since_ms)
        return;
    va_list arguments;
    va_start(arguments, format);
    h->oldest = (struct stale_broker){h->told->id, since_ms, arena_vprintf(h->arena, format, arguments), topic};
    va_end(arguments);
}

/* A broker names only those that have the listener on which it was asked. */
static bool would_name(const struct hearing *h, broker_id id)
{
    const struct endpoint *own = VEC_FIND_ID(h->comparison->listeners, h->told->id),
                          *other = VEC_FIND_ID(h->comparison->listeners, id);
    return own && other && own->name && other->name && strcasecmp(own->name, other->name) == 0;
}

static void compare_brokers(struct hearing *h)
{
    const struct broker_view *told = h->told;
    broker_id controller = h->cluster->controller.id;
    if (told->served_brokers.count == 0)
        differs(h, 0, NULL, "knows no brokers and no topics");
    if (told->served_controller != NO_BROKER && told->served_controller != controller)
        differs(h, 0, NULL, "takes broker %d for the controller, not broker %d", told->served_controller, controller);
    VEC_EACH (broker, &h->cluster->brokers)
        if (!VEC_FIND_ID(&told->served_brokers, broker->id) && would_name(h, broker->id))
            differs(h, broker->registered_ms, NULL, "knows no broker %d", broker->id);
}

/* The controller elects no first leader, and tells nobody of the partition, until one of its replicas runs. */
static int64_t electable_since_ms(const struct cluster *cluster, const struct topic *topic,
                                  const struct partition *partition)
{
    int64_t since_ms = INT64_MAX;
    if (partition->state)
        return topic->changed_ms;
    VEC_EACH (id, &partition->replicas)
        if (cluster_broker(cluster, *id))
            since_ms = least(since_ms, cluster_broker(cluster, *id)->registered_ms);
    return most(since_ms, topic->changed_ms);
}

static const char *leader_text(struct arena *arena, broker_id leader)
{
    return leader == NO_BROKER ? "none" : arena_printf(arena, "broker %d", leader);
}

static void compare_leader(struct hearing *h, const struct topic *topic, const struct partition *partition,
                           const struct served_partition *served)
{
    broker_id leader = partition->state ? partition->state->leader : NO_BROKER;
    const struct broker *broker = cluster_broker(h->cluster, leader);
    if (served->leader == leader || (leader != NO_BROKER && (!broker || !would_name(h, leader))))
        return;
    int64_t since_ms =
        most(partition->state ? partition->state->changed_ms : topic->changed_ms, broker ? broker->registered_ms : 0);
    differs(h, since_ms, topic->name, "gives %s as the leader of %s-%d, where ZooKeeper has %s",
            leader_text(h->arena, served->leader), topic->name, partition->id, leader_text(h->arena, leader));
}

static bool is_comparable(const struct cluster *cluster, const struct topic *topic)
{
    if (topic->deleting || topic_is_lost(cluster->lost, topic->name))
        return false;
    VEC_EACH (deletion, &cluster->deletions)
        if (text_equal(deletion->topic, topic->name))
            return false;
    return true;
}

/* `served` is NULL if the broker says that there is no such topic. */
static void compare_topic(struct hearing *h, const char *name, const struct served_topic *served)
{
    const struct cluster *cluster = h->cluster;
    const struct topic *topic = cluster_has_loaded(cluster, name) ? cluster_topic(cluster, name) : NULL;
    if (!topic || !is_comparable(cluster, topic))
        return;
    VEC_EACH (partition, &topic->partitions) {
        if (!partition->state && cluster->unreadable.count > 0)
            continue;
        const struct served_partition *told = served ? VEC_FIND_ID(&served->partitions, partition->id) : NULL;
        int64_t since_ms = electable_since_ms(cluster, topic, partition);
        if (!told && since_ms < INT64_MAX && served)
            differs(h, since_ms, topic->name, "knows no partition %s-%d", topic->name, partition->id);
        else if (!told && since_ms < INT64_MAX)
            differs(h, since_ms, topic->name, "knows no topic %s", topic->name);
        if (!told)
            continue;
        compare_leader(h, topic, partition, told);
        if (!brokers_same_set(told->replicas, partition->replicas) && !partition_is_moving(cluster, name, partition))
            differs(h, topic->changed_ms, topic->name, "gives %s as the replicas of %s-%d, where ZooKeeper has %s",
                    brokers_text(h->arena, told->replicas), topic->name, partition->id,
                    brokers_text(h->arena, partition->replicas));
    }
}

void stale_brokers_add(struct arena *arena, const struct metadata_comparison *comparison,
                       const struct cluster_view *view, struct stale_brokers *stale)
{
    const struct cluster *cluster = comparison->cluster;
    VEC_EACH (told, &view->brokers) {
        const struct broker *broker = cluster_broker(cluster, told->id);
        if (!broker || told->answer.status != ANSWER_OK)
            continue;
        struct hearing h = {arena, comparison, cluster, told,
                            .listens_since_ms = most(broker->registered_ms, comparison->elected_ms)};
        compare_brokers(&h);
        VEC_EACH (served, &told->served)
            compare_topic(&h, served->name, served);
        /* An older one says the same of a topic that we may not see. */
        for (size_t i = 0; told->release >= RELEASE(1, 0) && i < told->unknown_topics.count; i++)
            compare_topic(&h, told->unknown_topics.items[i], NULL);
        if (h.oldest.text)
            VEC_PUSH(arena, stale, h.oldest);
    }
    VEC_SORT(stale, compare_by_id);
}

struct ranked_topic {
    const struct topic *topic;
    int64_t rank;
};

static int highest_first(const void *left, const void *right)
{
    const struct ranked_topic *a = left, *b = right;
    return a->rank != b->rank ? COMPARE(b->rank, a->rank) : COMPARE(a->topic, b->topic);
}

static int64_t rank_of(const struct topic *topic, int64_t until_ms)
{
    int64_t rank = topic->changed_ms <= until_ms ? topic->changed_ms : 0;
    VEC_EACH (partition, &topic->partitions) {
        if (!partition->state && topic->changed_ms <= until_ms)
            return INT64_MAX;
        if (partition->state && partition->state->changed_ms <= until_ms)
            rank = most(rank, partition->state->changed_ms);
    }
    return rank;
}

struct names topics_worth_comparing(struct arena *arena, const struct cluster *cluster, int64_t until_ms,
                                    size_t most_partitions)
{
    VEC(struct ranked_topic) ranked = {0};
    VEC_EACH (topic, &cluster->topics)
        if (!topic->deleting)
            VEC_PUSH(arena, &ranked, (struct ranked_topic){topic, rank_of(topic, until_ms)});
    VEC_SORT(&ranked, highest_first);
    struct names chosen = {0};
    const struct topic *smallest = NULL;
    VEC_EACH (each, &ranked) {
        size_t partitions = each->topic->partitions.count;
        if (!smallest || partitions < smallest->partitions.count)
            smallest = each->topic;
        bool is_needed = each == ranked.items && partitions <= MOST_IN_NEWEST_TOPIC;
        if (partitions > most_partitions && !is_needed)
            continue;
        most_partitions -= partitions < most_partitions ? partitions : most_partitions;
        VEC_PUSH(arena, &chosen, each->topic->name);
    }
    if (chosen.count == 0 && smallest)
        VEC_PUSH(arena, &chosen, smallest->name);
    names_sort_unique(&chosen);
    return chosen;
}
