#include "kafka/survey.h"

#include "base/clock.h"
#include "kafka/groups.h"
#include "kafka/history.h"
#include "kafka/requests.h"

#define HINT_ACL "give this user the ACLs Describe and DescribeConfigs on the cluster and on all topics"

enum { RELEASE_WITH_KAFKA_12235 = 207 };

static const struct answer answered = {.status = ANSWER_OK};

static struct answer too_old(struct arena *arena, const char *release, const char *what)
{
    return (struct answer){ANSWER_TOO_OLD, arena_printf(arena, "Kafka before %s cannot tell %s", release, what),
                           "upgrade the brokers, or work without this"};
}

static struct answer denied(struct arena *arena, const char *acl, const char *topic)
{
    const char *resource = topic ? arena_printf(arena, "some topics, such as %s", topic) : "the cluster";
    return (struct answer){ANSWER_DENIED,
                           arena_printf(arena, "denied: this user lacks the ACL %s on %s", acl, resource), HINT_ACL};
}

static struct answer unexpected(struct arena *arena, enum api_key key, int16_t error)
{
    return (struct answer){ANSWER_INVALID, arena_printf(arena, "%s failed with Kafka's error %d", api_name(key), error),
                           "look for the cause in the broker's log"};
}

static bool ask_log_dirs(struct link *link, const struct question *question, struct broker_view *broker)
{
    struct arena *arena = link->channel.arena;
    int newest = link->versions.newest[API_DESCRIBE_LOG_DIRS];
    if (newest < 0) {
        broker->log_dirs_answer = too_old(arena, "1.0", "its log directories");
        return true;
    }
    struct wire_reader reader;
    struct broker_view told = *broker;
    int16_t error;
    if (!exchange(link, request_log_dirs(arena, newest, question->partitions), &reader))
        return false;
    told.sizes_ms = clock_steady_ms();
    if (!decode_log_dirs(&reader, &told, &error))
        return exchange_invalid(link, &reader);
    /* Every broker has a directory. Listing none is how the older versions deny. */
    if (error == KAFKA_CLUSTER_DENIED || (!error && !told.dirs.count)) {
        broker->log_dirs_answer = denied(arena, "Describe", NULL);
    } else if (error) {
        broker->log_dirs_answer = unexpected(arena, API_DESCRIBE_LOG_DIRS, error);
    } else {
        *broker = told;
        broker->log_dirs_answer = answered;
    }
    return true;
}

/* For a broker that does not list its logs. */
static bool ask_what_it_holds(struct session *session, const struct question *question, struct broker_view *broker,
                              struct answer *answer)
{
    struct arena *arena = session->link.channel.arena;
    struct names topics = {0};
    struct metadata metadata;
    for (size_t i = 0; question->partitions && i < question->partitions->count; i++)
        VEC_PUSH(arena, &topics, question->partitions->items[i].topic);
    names_sort_unique(&topics);
    if (!session_metadata(session, question->partitions ? &topics : NULL, &metadata))
        return false;
    VEC_EACH (held, &metadata.held)
        if (!question->partitions || VEC_SEARCH(question->partitions, held, move_compare))
            VEC_PUSH(arena, &broker->replicas,
                     (struct replica_view){held->topic, held->partition, .dir = -1, .bytes = SIZE_UNKNOWN,
                                           .start_offset = OFFSET_UNKNOWN, .end_offset = OFFSET_UNKNOWN});
    if (metadata.denied_topics.count)
        *answer = denied(arena, "Describe", metadata.denied_topics.items[0]);
    /* Denied topics are left out silently, so a user who was denied once cannot take this list for the whole. */
    else if (!question->partitions && broker->log_dirs_answer.status == ANSWER_DENIED)
        *answer = broker->log_dirs_answer;
    return true;
}

static bool ask_one_offset(struct link *link, struct broker_view *broker, enum offset_wanted wanted,
                           enum offset_asker asker)
{
    struct arena *arena = link->channel.arena;
    struct plan partitions = {0};
    VEC_EACH (replica, &broker->replicas)
        if (!replica->future && (wanted == OFFSET_LATEST || replica->end_offset != OFFSET_UNKNOWN))
            plan_add(arena, &partitions, replica->topic, replica->partition);
    if (!partitions.count)
        return true;
    struct wire_reader reader;
    struct partition_results results;
    if (!exchange(link, request_offsets(arena, &partitions, wanted, asker), &reader))
        return false;
    if (wanted == OFFSET_LATEST)
        broker->offsets_ms = clock_steady_ms();
    if (decode_offsets(&reader, &results) && results.count != partitions.count)
        wire_fail(&reader, "it does not list the partitions that were asked for");
    if (reader.fault)
        return exchange_invalid(link, &reader);
    VEC_SORT(&results, move_compare);
    VEC_EACH (result, &results) {
        if (result->error == KAFKA_TOPIC_DENIED && broker->offsets_answer.status == ANSWER_OK)
            broker->offsets_answer = denied(arena, "Describe", result->topic);
        /* Other errors are of one replica: a follower, a stray, or one in an election. */
        struct replica_view *replica = (struct replica_view *)view_replica(broker, result->topic, result->partition);
        if (!replica || result->error || result->offset == OFFSET_UNKNOWN)
            continue;
        if (wanted == OFFSET_LATEST) {
            replica->leader |= asker == AS_CONSUMER;
            replica->end_offset = result->offset;
        } else { /* retention may have passed the end that we read a moment ago */
            replica->start_offset = result->offset < replica->end_offset ? result->offset : replica->end_offset;
        }
    }
    return true;
}

static bool ask_offsets(struct link *link, bool followers, struct broker_view *broker)
{
    if (link->versions.newest[API_LIST_OFFSETS] < 1) {
        broker->offsets_answer = too_old(link->channel.arena, "0.10.1", "offsets");
        return true;
    }
    return ask_one_offset(link, broker, OFFSET_LATEST, AS_CONSUMER) &&
           (!followers || ask_one_offset(link, broker, OFFSET_LATEST, AS_DEBUGGER)) &&
           ask_one_offset(link, broker, OFFSET_EARLIEST, followers ? AS_DEBUGGER : AS_CONSUMER);
}

/* The latest offset comes with the epoch of the last election, and the first one after 1970 with its timestamp. */
static bool ask_epochs_or_ages(struct link *link, enum view_part part, struct broker_view *broker)
{
    struct arena *arena = link->channel.arena;
    bool epochs = part == VIEW_LEADER_EPOCHS;
    struct plan partitions = {0};
    VEC(int64_t) times = {0};
    VEC_EACH (replica, &broker->replicas) {
        if (replica->future || replica->end_offset == OFFSET_UNKNOWN || !(epochs || replica->leader))
            continue;
        plan_add(arena, &partitions, replica->topic, replica->partition);
        VEC_PUSH(arena, &times, OFFSET_LATEST);
    }
    if (!partitions.count || (epochs && link->versions.newest[API_LIST_OFFSETS] < OFFSETS_WITH_EPOCHS))
        return true;
    struct wire_reader reader;
    struct partition_results results;
    if (!exchange(link,
                  epochs ? request_offsets_by_time(arena, &partitions, times.items)
                         : request_offsets(arena, &partitions, OFFSET_FIRST_WITH_TIME, AS_CONSUMER),
                  &reader))
        return false;
    if (!decode_offsets(&reader, &results))
        return exchange_invalid(link, &reader);
    VEC_EACH (result, &results) {
        struct replica_view *replica = (struct replica_view *)view_replica(broker, result->topic, result->partition);
        if (replica && !result->error && epochs && result->leader_epoch > 0)
            replica->leader_epoch = result->leader_epoch;
        if (replica && !result->error && !epochs && result->timestamp_ms > 0)
            replica->oldest_ms = result->timestamp_ms;
    }
    return true;
}

static bool ask_served_topics(struct link *link, const struct names *topics, struct broker_view *broker)
{
    struct wire_reader reader;
    struct metadata metadata;
    if (!exchange(link, request_full_metadata(link->channel.arena, link->versions.newest[API_METADATA], topics),
                  &reader))
        return false;
    if (!decode_metadata(&reader, broker->id, &metadata))
        return exchange_invalid(link, &reader);
    VEC(broker_id) alive = {0};
    VEC_EACH (peer, &metadata.brokers)
        VEC_PUSH(link->channel.arena, &alive, peer->id);
    broker->served_brokers = brokers_sorted_unique(link->channel.arena, (struct broker_list){alive.items, alive.count});
    broker->served_controller = metadata.controller;
    broker->unknown_topics = metadata.unknown_topics;
    broker->served = metadata.served;
    VEC_SORT(&broker->served, compare_by_name);
    VEC_EACH (topic, &broker->served)
        VEC_SORT(&topic->partitions, compare_by_id);
    return true;
}

static bool describe_configs(struct link *link, enum config_resource kind, const struct names *names,
                             const char *const *keys, struct config_results *results)
{
    struct wire_reader reader;
    if (!exchange(link, request_configs(link->channel.arena, kind, names, keys), &reader))
        return false;
    if (decode_configs(&reader, results) && results->count != names->count)
        wire_fail(&reader, "it does not list the configs that were asked for");
    return !reader.fault || exchange_invalid(link, &reader);
}

static bool has_empty_result(const struct config_results *results)
{
    VEC_EACH (result, results)
        if (!result->error && !result->listed)
            return true;
    return false;
}

static void keep_only(struct config *config, const char *const *keys)
{
    size_t kept = 0;
    VEC_EACH (entry, &config->entries) {
        const char *const *key = keys;
        while (*key && !text_equal(*key, entry->key))
            key++;
        if (*key)
            config->entries.items[kept++] = *entry;
    }
    config->entries.count = kept;
}

/* Kafka 2.7.0 lists no key if it is asked for several (KAFKA-12235). ApiVersions cannot tell it from 2.7.1, and a
 * vendor's release may have the same fault. */
static bool describe_keys(struct link *link, enum config_resource kind, const struct names *names,
                          const char *const *keys, struct config_results *results)
{
    bool several = keys && keys[0] && keys[1];
    if (!several || link->signs.release != RELEASE_WITH_KAFKA_12235) {
        if (!describe_configs(link, kind, names, keys, results))
            return false;
        if (!keys || !has_empty_result(results))
            return true;
    }
    if (!describe_configs(link, kind, names, NULL, results))
        return false;
    VEC_EACH (result, results)
        keep_only(&result->config, keys);
    return true;
}

static bool ask_configs(struct link *link, enum config_resource kind, const struct names *names,
                        const char *const *keys, struct configs *configs, struct answer *answer)
{
    struct arena *arena = link->channel.arena;
    if (link->versions.newest[API_DESCRIBE_CONFIGS] < 0) {
        *answer = too_old(arena, "0.11", "its configs");
        return true;
    }
    if (!names->count)
        return true;
    struct config_results results;
    if (!describe_keys(link, kind, names, keys, &results))
        return false;
    bool of_topics = kind == RESOURCE_TOPIC;
    const char *first_denied = NULL;
    VEC_EACH (result, &results) {
        if (!result->error && !result->listed) {
            *answer = (struct answer){ANSWER_INVALID, "the answer to DescribeConfigs lists no key",
                                      "look for the cause in the broker's log"};
        } else if (!result->error) {
            result->config.entity = of_topics ? topic_entity(arena, result->name)
                                              : broker_entity(arena, (int32_t)strtol(names->items[0], NULL, 10));
            result->config.exists = true;
            VEC_PUSH(arena, configs, result->config);
        } else if (result->error == KAFKA_TOPIC_DENIED || result->error == KAFKA_CLUSTER_DENIED) {
            if (!first_denied || strcmp(result->name, first_denied) < 0)
                first_denied = result->name;
        } else if (!of_topics || (result->error != KAFKA_UNKNOWN_TOPIC && result->error != KAFKA_INVALID_TOPIC)) {
            *answer = unexpected(arena, API_DESCRIBE_CONFIGS, result->error);
        }
    }
    if (first_denied)
        *answer = denied(arena, "DescribeConfigs", of_topics ? first_denied : NULL);
    return true;
}

static bool ask_topic_configs(struct link *link, const struct question *question, struct broker_view *broker)
{
    struct names held = {0};
    for (size_t i = 0; !question->topics && i < broker->replicas.count; i++)
        if (!held.count || !text_equal(held.items[held.count - 1], broker->replicas.items[i].topic))
            VEC_PUSH(link->channel.arena, &held, broker->replicas.items[i].topic);
    return ask_configs(link, RESOURCE_TOPIC, question->topics ? question->topics : &held, question->topic_keys,
                       &broker->topic_configs, &broker->topic_configs_answer);
}

static bool ask_own_config(struct link *link, const struct question *question, struct broker_view *broker)
{
    const char *id = arena_printf(link->channel.arena, "%d", broker->id);
    struct configs configs = {0};
    broker->config_answer = answered;
    if (!ask_configs(link, RESOURCE_BROKER, &(struct names){&id, 1, 1}, question->broker_keys, &configs,
                     &broker->config_answer))
        return false;
    if (configs.count)
        broker->config = configs.items[0];
    return true;
}

/* The metadata of a large cluster is megabytes, and the same on every broker. */
static bool ask_offline(struct session *session, struct broker_task *task, struct offline_view *offline)
{
    struct survey_order *order = task->round->order;
    if (session->link.versions.newest[API_METADATA] < METADATA_WITH_OFFLINE_REPLICAS) {
        offline->answer = too_old(task->arena, "1.0", "offline replicas");
        return true;
    }
    const struct broker_task *asker = NULL;
    if (task->in_background || !atomic_compare_exchange_strong(&order->asks_for_offline, &asker, task))
        return true;
    /* Asked for all topics, Kafka leaves out the denied ones. Only a user who may see all is told that one is missing.
     */
    const char *made_up = "zkadmin.no-such-topic";
    struct metadata metadata, probe = {0};
    if (!session_metadata(session, order->question.topics, &metadata) ||
        (!order->question.topics && !session_metadata(session, &(struct names){&made_up, 1, 1}, &probe))) {
        order->asks_for_offline = NULL;
        return false;
    }
    *offline = metadata.offline;
    offline->answer =
        metadata.denied_topics.count ? denied(task->arena, "Describe", metadata.denied_topics.items[0]) : answered;
    if (probe.denied_topics.count)
        offline->answer =
            (struct answer){ANSWER_DENIED, "denied: this user lacks the ACL Describe on all topics", HINT_ACL};
    return true;
}

bool survey_broker(struct session *session, struct broker_task *task)
{
    const struct question *question = &((const struct survey_order *)task->round->order)->question;
    struct link *link = &session->link;
    struct survey *survey = task->data = ARENA_NEW(task->arena, struct survey, 1);
    struct broker_view *broker = &survey->broker;
    *broker = (struct broker_view){.id = task->broker, .latency_ms = session->latency_ms};

    if (task_is_in_the_way(task))
        return true;

    unsigned parts = question->parts;
    bool needs_replicas = parts & VIEW_OFFSETS || (parts & VIEW_TOPIC_CONFIGS && !question->topics);
    struct answer replicas_answer = answered;
    if ((parts & VIEW_LOG_DIRS || needs_replicas) && !ask_log_dirs(link, question, broker))
        return false;
    if (needs_replicas && broker->log_dirs_answer.status != ANSWER_OK &&
        !ask_what_it_holds(session, question, broker, &replicas_answer))
        return false;
    broker_view_settle(broker);
    if (parts & VIEW_OFFSETS) {
        broker->offsets_answer = replicas_answer;
        if (!ask_offsets(link, parts & VIEW_FOLLOWER_OFFSETS, broker) ||
            (parts & VIEW_OLDEST_MESSAGES && !ask_epochs_or_ages(link, VIEW_OLDEST_MESSAGES, broker)) ||
            (parts & VIEW_HISTORY && !ask_histories(link, task->round, question, broker)) ||
            (parts & VIEW_LEADER_EPOCHS && !ask_epochs_or_ages(link, VIEW_LEADER_EPOCHS, broker)))
            return false;
    }
    if (parts & VIEW_SERVED_TOPICS && !ask_served_topics(link, question->topics, broker))
        return false;
    if (parts & VIEW_TOPIC_CONFIGS) {
        broker->topic_configs_answer = question->topics ? answered : replicas_answer;
        if (!ask_topic_configs(link, question, broker))
            return false;
        broker_view_settle(broker);
    }
    return (!(parts & VIEW_GROUPS) || ask_groups(link, task->round, broker)) &&
           (!(parts & VIEW_BROKER_CONFIGS) || ask_own_config(link, question, broker)) &&
           (!(parts & VIEW_OFFLINE_REPLICAS) || ask_offline(session, task, &survey->offline));
}
