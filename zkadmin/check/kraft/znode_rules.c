/* What the KRaft controllers will load from ZooKeeper. One entry that they cannot read stops the whole load, and by
 * then they have taken the cluster from its old controller. */
#include "check/kraft/rules.h"
#include "logs/offline.h"

#include <ctype.h>
#include <math.h>

void find_denied_kraft_znodes(struct inspection *in)
{
    find_unreadable_znodes(in);
    struct examples denied = {0};
    VEC_EACH (path, &in->checkup->kraft->denied)
        if (!cluster_unreadable(in->cluster, "%s", *path))
            ADD_EXAMPLE(in, &denied, "%s", *path);
    add_examples(in, &denied, "znode", "with read access denied, which the migration will load",
                 "put credentials that may read there into the file of --config");
}

void find_missing_cluster_id(struct inspection *in)
{
    if (!in->cluster->id && !cluster_unreadable(in->cluster, PATH_CLUSTER_ID))
        add_finding(in, 1, "upgrade the brokers: from Kafka 0.10.1 they create it. If it was lost, restore it",
                    "there is no " PATH_CLUSTER_ID ", and the controllers must be formatted with that id");
}

/* A controller that only waits has written nothing there that a new attempt could take for its own. */
void find_abandoned_migration(struct inspection *in)
{
    const struct migration_znode *znode = &in->checkup->kraft->migration;
    if (!in->cluster->controller.kraft && (znode->copied || znode->garbled))
        add_finding(in, 1,
                    arena_printf(in->arena, "if the controllers of that attempt are gone for good, run `%s`",
                                 suggest_deletion(in, PATH_MIGRATION)),
                    PATH_MIGRATION " is left from an earlier attempt, and new controllers would take it for their own");
}

void find_topics_without_id(struct inspection *in)
{
    struct examples topics = {0};
    VEC_EACH (topic, &in->cluster->topics)
        if (!topic->id && !topic->deleting && topic->partitions.count > 0 &&
            !partition_is_starting(in->cluster, topic, topic->partitions.items))
            ADD_EXAMPLE(in, &topics, "%s", topic->name);
    add_examples(
        in, &topics, "topic", "with no topic_id",
        lowest_protocol(in) >= PROTOCOL_VERSION(2, 8, 0)
            ? arena_printf(
                  in->arena,
                  "if a tool dropped the id from the znode, write it back from partition.metadata in a replica's "
                  "directory. If the topic never had one, it gets one after `%s`",
                  suggest(in, "elect --controller"))
            : "a controller gives each topic one when it starts with an " KEY_PROTOCOL_VERSION " of 2.8 or more");
}

static bool is_quota(const char *value)
{
    char *end;
    double number = strtod(value, &end);
    if (end == value || !isfinite(number) || strpbrk(value, "xX"))
        return false;
    end += *end && strchr("dDfF", *end);
    return end[strspn(end, " \t\r\n")] == '\0';
}

static bool is_base64(const char *text, size_t length)
{
    size_t letters = 0;
    while (letters < length && (isalnum((unsigned char)text[letters]) || text[letters] == '+' || text[letters] == '/'))
        letters++;
    size_t padding = length - letters;
    return letters % 4 != 1 &&
           (padding == 0 || (padding <= 2 && length % 4 == 0 && strspn(text + letters, "=") == padding));
}

/* salt=BASE64,stored_key=BASE64,server_key=BASE64,iterations=NUMBER, in any order. */
static bool is_scram_credential(const char *value)
{
    static const char *const fields[] = {"iterations=", "salt=", "stored_key=", "server_key="};
    unsigned seen = 0;
    while (*value) {
        size_t i = 0;
        while (i < COUNT_OF(fields) && !text_starts_with(value, fields[i]))
            i++;
        if (i == COUNT_OF(fields))
            return false;
        value += strlen(fields[i]);
        size_t length = strcspn(value, ",");
        if (i > 0 ? !is_base64(value, length) : length == 0 || strspn(value, "0123456789") != length)
            return false;
        seen |= 1U << i;
        value += length + (value[length] == ',');
    }
    return seen == (1U << COUNT_OF(fields)) - 1;
}

/* No value is shown, since it may be a credential. */
void find_bad_quotas(struct inspection *in)
{
    struct examples bad = {0};
    VEC_EACH (config, &in->checkup->kraft->quotas) {
        VEC_EACH (entry, &config->entries) {
            bool is_scram = text_equal(entry->key, "SCRAM-SHA-256") || text_equal(entry->key, "SCRAM-SHA-512");
            if (entry->value && !(is_scram ? is_scram_credential(entry->value) : is_quota(entry->value)))
                ADD_EXAMPLE(in, &bad, "%s of %s", text_shortened(in->arena, entry->key), config->entity);
        }
    }
    VEC_EACH (path, &in->checkup->kraft->garbled_quotas)
        ADD_EXAMPLE(in, &bad, "all of %s", *path + strlen(PATH_CONFIG "/"));
    add_examples(in, &bad, "setting", "that the controllers cannot load as a quota or a SCRAM credential",
                 "set each again, or delete it, with kafka-configs.sh; if that fails, correct the znode under "
                 "/config with zookeeper-shell.sh");
}

void find_bad_broker_config_names(struct inspection *in)
{
    struct examples bad = {0};
    struct text removals = {0};
    VEC_EACH (name, &in->checkup->kraft->broker_configs) {
        char *end;
        long long id = strtoll(*name, &end, 10);
        if (text_equal(*name, "<default>") ||
            (!*end && !isspace((unsigned char)**name) && id >= INT32_MIN && id <= INT32_MAX))
            continue;
        const char *path = arena_printf(in->arena, PATH_BROKER_CONFIGS "/%s", *name);
        ADD_EXAMPLE(in, &bad, "%s", path);
        if (bad.count <= MOST_EXAMPLES)
            text_printf(in->arena, &removals, "%s%s", removals.count ? "; " : "", suggest_deletion(in, path));
    }
    add_examples(in, &bad, "znode", "among the brokers' configs whose name is no broker id",
                 arena_printf(in->arena, "no broker reads such a config: run `%s`", text_string(&removals)));
}

void find_encrypted_passwords(struct inspection *in)
{
    struct examples secrets = {0};
    VEC_EACH (config, &in->cluster->configs) {
        if (entity_topic(config->entity))
            continue;
        VEC_EACH (entry, &config->entries)
            if (entry->value && strstr(entry->value, "encryptedPassword:"))
                ADD_EXAMPLE(in, &secrets, "%s of %s", entry->key, config->entity);
    }
    add_examples(in, &secrets, "dynamic setting", "encrypted with the brokers' password.encoder.secret",
                 "give the controllers that same secret, and then add --skip encrypted-password. If the brokers' "
                 "secrets differ, move these settings into server.properties");
}

void find_pending_deletions(struct inspection *in)
{
    struct examples topics = {0};
    VEC_EACH (deletion, &in->cluster->deletions)
        ADD_EXAMPLE(in, &topics, "%s", deletion->topic);
    add_examples(in, &topics, "topic", "marked for deletion, which the migration leaves behind with all messages",
                 "wait until the deletion ends; to keep a topic, remove its znode under " PATH_DELETIONS);
}

void find_unfinished_moves(struct inspection *in)
{
    struct plan in_flight = cluster_moves_in_flight(in->arena, in->cluster);
    if (run_is_open(in->run))
        add_finding(in, in_flight.count ? in_flight.count : 1,
                    in->run->lock.token ? arena_printf(in->arena, "wait with `%s`", suggest(in, "watch"))
                                        : arena_printf(in->arena, "finish it with `%s`", suggest(in, "resume")),
                    "run %s is not finished, and after the migration zkadmin can neither finish it nor clean up",
                    in->run->head.id);
    else if (in_flight.count > 0)
        add_finding(in, in_flight.count, arena_printf(in->arena, "wait with `%s`", suggest(in, "watch")),
                    "a reassignment is in flight, and the migration does not read its request: %s",
                    plan_text(in->arena, &in_flight));
}

void find_stateless_partitions(struct inspection *in)
{
    const struct cluster *cluster = in->cluster;
    struct examples stateless = {0};
    CLUSTER_EACH_PARTITION (topic, partition, cluster)
        if (!partition->state && partition_is_offline(cluster, topic, partition))
            ADD_EXAMPLE(in, &stateless, "%s-%d", topic->name, partition->id);
    const char *advice = advice_for_no_state(in);
    add_examples(in, &stateless, "partition",
                 "with no state znode, whose first replica the migration makes the leader even if it is empty",
                 advice ? advice : "start one of its replicas, and the controller elects it");
}

void find_single_replicas(struct inspection *in)
{
    struct examples topics = {0};
    struct new_factors factors = {0};
    VEC_EACH (topic, &in->cluster->topics) {
        if (topic->deleting || topic_factors(in->cluster, in->run, topic).least != 1)
            continue;
        size_t most = topic_factors(in->cluster, in->run, topic).most;
        ADD_EXAMPLE(in, &topics, "%s", topic->name);
        new_factors_add(in, &factors, topic->name, most > 2 ? most : 2);
    }
    add_examples(in, &topics, "topic", "with one replica, offline during each of the two restarts of that broker",
                 in->cluster->brokers.count > 1 ? run_when_possible(in, suggest_factors(in, &factors))
                                                : "plan for that downtime, or add a broker first");
}

/* KAFKA-16411 and KAFKA-16222, both fixed in every release from 3.8. */
void find_fragile_quota_names(struct inspection *in)
{
    struct examples names = {0};
    if (lowest_protocol(in) >= PROTOCOL_VERSION(3, 8, 0))
        return;
    VEC_EACH (config, &in->checkup->kraft->quotas)
        if (config->entries.count > 0 && (strchr(config->entity, '%') || strstr(config->entity, "<default>")))
            ADD_EXAMPLE(in, &names, "%s", config->entity);
    add_examples(in, &names, "quota", "with a default or escaped name, which releases before 3.8 can migrate wrongly",
                 "run Kafka 3.9 on the controllers");
}

void find_locked_znodes(struct inspection *in)
{
    if (in->checkup->kraft->is_locked)
        add_finding(in, 1, "give the controllers the brokers' ZooKeeper login, and zookeeper.set.acl=true",
                    "Kafka's znodes are locked, and the controllers will write to them");
}

void find_zookeeper_consumers(struct inspection *in)
{
    struct examples groups = {0};
    VEC_EACH (group, &in->checkup->kraft->consumer_groups)
        ADD_EXAMPLE(in, &groups, "%s", *group);
    add_examples(
        in, &groups, "consumer group", "with members that register in ZooKeeper",
        "move them to a client that needs only the brokers: they stop working when the brokers leave ZooKeeper");
}
