#include "store/lost_load.h"

#include "model/paths.h"

enum proof { ALWAYS, SINCE_1_1, WITH_ACLS, WITH_PREFIXED_ACLS };

/* What a broker creates as it starts, and when it is certain that it did. Parents come first. */
static const struct {
    const char *path;
    enum proof proof;
} folders[] = {
    {PATH_TOPICS, ALWAYS},
    {PATH_CONFIG, ALWAYS},
    {PATH_BROKER_CONFIGS, SINCE_1_1},
    {PATH_CONFIG_CHANGES, ALWAYS},
    {PATH_CLIENTS, SINCE_1_1},
    {PATH_TOPIC_CONFIGS, ALWAYS},
    {PATH_USERS, SINCE_1_1},
    {PATH_KAFKA_ACLS, WITH_ACLS},
    {PATH_KAFKA_ACLS "/Cluster", WITH_PREFIXED_ACLS},
    {PATH_KAFKA_ACLS "/Group", WITH_PREFIXED_ACLS},
    {PATH_KAFKA_ACLS "/Topic", WITH_PREFIXED_ACLS},
    {PATH_PREFIXED_KAFKA_ACLS, WITH_PREFIXED_ACLS},
    {PATH_PREFIXED_RESOURCES, WITH_PREFIXED_ACLS},
    {PATH_PREFIXED_RESOURCES "/Group", WITH_PREFIXED_ACLS},
    {PATH_PREFIXED_RESOURCES "/Topic", WITH_PREFIXED_ACLS},
};

struct search {
    struct arena *arena;
    struct source source;
    const struct cluster *cluster;
    struct lost_znodes *lost;
    struct error *err;
};

static bool read_znodes(const struct search *s, struct znode *nodes, size_t count, unsigned parts)
{
    return count == 0 ||
           source_read(s->arena, &s->source, &(struct read){.nodes = nodes, .count = count, .parts = parts}, s->err);
}

static bool runs_1_1_or_later(const struct cluster *cluster, const struct broker *broker)
{
    return broker->format >= FORMAT_OF_2_7 || broker_release(cluster, broker->id) >= RELEASE(1, 1);
}

static void find_deaf_brokers(const struct search *s, const struct znode *notices)
{
    VEC(broker_id) deaf = {0};
    VEC_EACH (broker, &s->cluster->brokers)
        if (broker->registered_zxid < notices->created_zxid && !broker_watches_notices_again(s->cluster, broker->id))
            VEC_PUSH(s->arena, &deaf, broker->id);
    s->lost->deaf = (struct broker_list){deaf.items, deaf.count};
}

static bool find_folders(const struct search *s)
{
    struct znode signs[] = {{.path = PATH_ACL_CHANGES},
                            {.path = PATH_PREFIXED_ACL_CHANGES},
                            {.path = PATH_OPEN_REPAIR},
                            {.path = PATH_CONFIG_CHANGES}};
    if (!read_znodes(s, signs, COUNT_OF(signs), READ_DATA))
        return false;
    bool proven[] = {[ALWAYS] = true,
                     [WITH_ACLS] = signs[0].status != ZNODE_MISSING,
                     [WITH_PREFIXED_ACLS] = signs[1].status != ZNODE_MISSING};
    VEC_EACH (broker, &s->cluster->brokers)
        proven[SINCE_1_1] |= runs_1_1_or_later(s->cluster, broker);
    s->lost->repair_is_open = signs[2].status == ZNODE_FOUND;
    find_deaf_brokers(s, &signs[3]);

    VEC(struct znode) nodes = {0};
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        if (proven[folders[i].proof])
            VEC_PUSH(s->arena, &nodes, (struct znode){.path = folders[i].path});
    if (!read_znodes(s, nodes.items, nodes.count, READ_DATA))
        return false;
    VEC_EACH (node, &nodes)
        if ((node->status == ZNODE_MISSING || text_equal(node->data, UNFINISHED_NOTICES)) &&
            !path_is_lost(s->lost, node->path))
            VEC_PUSH(s->arena, &s->lost->folders, node->path);
    return true;
}

/* Kafka writes a topic's config before the topic and deletes it afterwards, so a second look at the topic tells a loss
 * from a deletion. */
static bool find_configs(const struct search *s)
{
    struct znode listing = {.path = PATH_TOPIC_CONFIGS};
    if (!read_znodes(s, &listing, 1, READ_CHILDREN))
        return false;
    VEC(struct znode) topics = {0};
    VEC_EACH (topic, &s->cluster->topics)
        if (listing.status != ZNODE_DENIED && !topic->deleting && !names_contain(&listing.children, topic->name))
            VEC_PUSH(s->arena, &topics, (struct znode){.path = arena_printf(s->arena, TOPIC_PATH, topic->name)});
    if (!read_znodes(s, topics.items, topics.count, READ_DATA))
        return false;
    VEC_EACH (node, &topics) {
        const struct topic *topic = cluster_topic(s->cluster, node->path + strlen(PATH_TOPICS "/"));
        if (node->status == ZNODE_FOUND && node->created_zxid == topic->created_zxid)
            VEC_PUSH(s->arena, &s->lost->configs, topic->name);
    }
    return true;
}

static int compare_by_registration(const void *left, const void *right)
{
    return COMPARE(((const struct broker *)left)->registered_zxid, ((const struct broker *)right)->registered_zxid);
}

const struct cluster_view *ask_for_served_topics(struct arena *arena, const struct asker *asker,
                                                 const struct cluster *cluster, size_t count)
{
    VEC(struct broker) answering = {0};
    VEC(broker_id) ids = {0};
    VEC_EACH (broker, &cluster->brokers)
        if (asker && broker_life(cluster, broker->id) == LIFE_SHOWN)
            VEC_PUSH(arena, &answering, *broker);
    VEC_SORT(&answering, compare_by_registration);
    for (size_t i = 0; i < answering.count && i < count; i++)
        VEC_PUSH(arena, &ids, answering.items[i].id);
    if (ids.count == 0)
        return NULL;
    struct endpoints endpoints = asker_endpoints(arena, asker, cluster);
    VEC_KEEP_IF(endpoint, &endpoints, brokers_contain((struct broker_list){ids.items, ids.count}, endpoint->id));
    const struct cluster_view *view =
        kafka_ask(arena, asker->kafka, &endpoints,
                  &(struct question){VIEW_SERVED_TOPICS, asker->patience_ms, .wait_for_all = true});
    /* It may have died since its probe, and must then no longer count as in sync. */
    VEC_EACH (told, &view->brokers)
        if (!told->alive)
            asker_probe(asker, cluster, (struct broker_list){&told->id, 1});
    return view;
}

static bool lacks_state(const struct cluster *cluster, const struct topic *topic, const struct partition *partition)
{
    return partition && !topic->deleting && !partition->state_unread && !partition->state &&
           !cluster_unreadable(cluster, STATE_PATH, topic->name, partition->id);
}

/* The metadata of a large cluster is megabytes. It is not needed if the brokers' logs are known, and all explained. */
static bool a_topic_may_be_lost(const struct cluster *cluster)
{
    if (!cluster->view || cluster->view->narrowed || !(cluster->view->parts & VIEW_LOG_DIRS))
        return true;
    VEC_EACH (broker, &cluster->view->brokers)
        if (broker->answer.status == ANSWER_OK && broker->log_dirs_answer.status != ANSWER_OK)
            return true;
    VEC_EACH (held, &cluster->view->partitions)
        if (!cluster_topic(cluster, held->topic))
            return true;
    CLUSTER_EACH_PARTITION (topic, partition, cluster)
        if (lacks_state(cluster, topic, partition))
            return true;
    return false;
}

/* A znode that the brokers' word calls for and the cluster lacks, or NULL. A topic loses its leaders when Kafka begins
 * to delete it, and has none before its states are written. */
static const char *missed_znode(const struct search *s, const struct served_topic *served)
{
    const struct topic *topic = cluster_topic(s->cluster, served->name);
    VEC_EACH (partition, &served->partitions) {
        if (partition->leader == NO_BROKER)
            continue;
        if (!topic)
            return topic_name_fits_a_znode(served->name) ? arena_printf(s->arena, TOPIC_PATH, served->name) : NULL;
        if (lacks_state(s->cluster, topic, topic_partition(topic, partition->id)))
            return arena_printf(s->arena, STATE_PATH, topic->name, partition->id);
    }
    return NULL;
}

/* The znodes are read again, since a topic may have been created after the cluster was loaded. */
static bool find_topics(const struct search *s, const struct served_topics *served)
{
    VEC(struct znode) nodes = {0};
    struct names topics = {0};
    VEC_EACH (topic, served) {
        const char *path = missed_znode(s, topic);
        if (!path)
            continue;
        VEC_PUSH(s->arena, &nodes, (struct znode){.path = path});
        VEC_PUSH(s->arena, &topics, topic->name);
    }
    if (!read_znodes(s, nodes.items, nodes.count, READ_DATA))
        return false;
    for (size_t i = 0; i < nodes.count; i++)
        if (nodes.items[i].status == ZNODE_MISSING)
            VEC_PUSH(s->arena, &s->lost->topics, topics.items[i]);
    return true;
}

bool load_lost_znodes(struct arena *arena, const struct source *source, const struct asker *asker,
                      struct cluster *cluster, struct error *err)
{
    if (!source->zk)
        return true;
    struct search s = {arena, {.zk = source->zk}, cluster, ARENA_NEW(arena, struct lost_znodes, 1), err};
    cluster->lost = s.lost;
    if (!find_folders(&s) || !find_configs(&s))
        return false;
    const struct cluster_view *view =
        a_topic_may_be_lost(cluster) ? ask_for_served_topics(arena, asker, cluster, 1) : NULL;
    return !view || view->brokers.count == 0 || find_topics(&s, &view->brokers.items[0].served);
}
