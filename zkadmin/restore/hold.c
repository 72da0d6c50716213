#include "restore/hold.h"

#include "model/static_settings.h"

#include <strings.h>

struct judgement {
    struct arena *arena;
    const struct hold_question *question;
    struct config_edits *keys;
    const char *reason;
};

static int compare_brokers(const void *a, const void *b)
{
    return COMPARE(((const struct inventory *)a)->broker, ((const struct inventory *)b)->broker);
}

/* What is in force on one broker, or NULL if that is not known. */
static const char *value_on(const struct hold_question *question, broker_id id, const char *key, const char *broker_key)
{
    const char *value = config_get(question->config, key);
    if (value || !question->broker_configs_are_known)
        return value;
    value = cluster_dynamic_setting(question->brokers, id, broker_key);
    const struct inventory *inventory =
        VEC_SEARCH(&question->survey->coverage.inventories, &(struct inventory){.broker = id}, compare_brokers);
    return value || !inventory ? value : config_get(&inventory->settings, broker_key);
}

static void hold(struct judgement *h, const char *key, const char *value, const char *reason)
{
    const struct config *config = h->question->config;
    VEC_EACH (held, h->keys)
        if (text_equal(held->key, key))
            return;
    if (text_equal(config_get(config, key), value))
        return;
    VEC_PUSH(h->arena, h->keys, (struct config_edit){config->entity, key, config_get(config, key), value});
    h->reason = h->reason ? h->reason : reason;
}

static void hold_retention(struct judgement *h, const char *reason)
{
    hold(h, KEY_RETENTION, "-1", reason);
    hold(h, KEY_RETENTION_BYTES, "-1", reason);
}

/* `amount` is what the limit is compared with. */
static void judge_limit(struct judgement *h, const char *value, const char *key, int64_t amount)
{
    int64_t limit;
    if (!config_value_number(value, &limit))
        hold(h, key, "-1", "the brokers' default retention is not known");
    else if (limit >= 0 && amount > limit)
        hold(h, key, "-1", "the retention would delete messages");
}

/* `log` is NULL for a replica that no inventory shows. */
static void judge_replica(struct judgement *h, broker_id id, const struct replica_log *log)
{
    const struct hold_question *q = h->question;
    const char *policy = value_on(q, id, KEY_CLEANUP_POLICY, KEY_BROKER_CLEANUP_POLICY);
    if (log && !log_has_messages(log))
        return;
    if (!policy || strstr(policy, "delete")) {
        bool all_is_seen = log && !config_is_tiered(q->config);
        judge_limit(h, value_on(q, id, KEY_RETENTION, KEY_BROKER_RETENTION), KEY_RETENTION,
                    all_is_seen ? q->order->now_ms + HOLD_GRACE_MS - log->oldest_segment_ms : INT64_MAX);
        judge_limit(h, value_on(q, id, KEY_RETENTION_BYTES, KEY_BROKER_RETENTION_BYTES), KEY_RETENTION_BYTES,
                    all_is_seen ? log->bytes : INT64_MAX);
    }
    /* The policy may have changed since. One segment is at risk too: the next write can close it. */
    if (log && !log->compacted && (!policy || strstr(policy, "compact")))
        hold(h, KEY_COMPACTION_LAG, FOREVER_MS, "the logs were never compacted, and now may be");
}

static void judge_partition(struct judgement *h, const struct found_partition *partition)
{
    VEC_EACH (log, &partition->logs)
        judge_replica(h, (*log)->broker, *log);
    VEC_EACH (id, &partition->replicas)
        if (!partition->best && brokers_contain(h->question->survey->coverage.missing, *id))
            judge_replica(h, *id, NULL);
}

/* It may have been kept for ever, or compacted, or neither. */
static void hold_unknown(struct judgement *h)
{
    const struct hold_question *q = h->question;
    const char *reason = "no source has the config";
    bool compacted = false, may_be_compacted = false;
    VEC_EACH (partition, &q->topic->partitions) {
        VEC_EACH (log, &partition->logs) {
            compacted |= (*log)->compacted;
            may_be_compacted |=
                !text_equal(value_on(q, (*log)->broker, KEY_CLEANUP_POLICY, KEY_BROKER_CLEANUP_POLICY), "delete");
        }
    }
    hold_retention(h, reason);
    if (compacted)
        hold(h, KEY_COMPACTION_LAG, FOREVER_MS, reason);
    else if (may_be_compacted)
        hold(h, KEY_CLEANUP_POLICY, "delete", reason);
}

/* Whichever broker starts first is the controller, and by its setting a replica that is behind would lead. */
static void judge_elections(struct judgement *h)
{
    const struct hold_question *q = h->question;
    bool is_behind = false;
    VEC_EACH (partition, &q->topic->partitions)
        is_behind |= partition->isr.count < partition->replicas.count;
    for (size_t i = 0; is_behind && i < q->survey->coverage.brokers.count; i++) {
        const char *value =
            value_on(q, q->survey->coverage.brokers.items[i], KEY_UNCLEAN_ELECTION, KEY_UNCLEAN_ELECTION);
        if (!value || strcasecmp(value, "false") != 0)
            hold(h, KEY_UNCLEAN_ELECTION, "false", "a replica that is behind could be elected");
    }
}

const char *hold_keys(struct arena *arena, const struct hold_question *question, struct config_edits *keys)
{
    struct judgement h = {arena, question, keys, NULL};
    bool is_internal = topic_is_kafkas_own(entity_topic(question->config->entity));
    if (!question->topic) {
        static const char *const limits[] = {KEY_RETENTION, KEY_RETENTION_BYTES};
        for (size_t i = 0; !question->broker_configs_are_known && !is_internal && i < COUNT_OF(limits); i++)
            if (!config_get(question->config, limits[i]))
                hold(&h, limits[i], "-1", "the snapshot lacks the brokers' configs");
        return h.reason;
    }
    if (!is_internal && !question->config_is_known)
        hold_unknown(&h);
    for (size_t i = 0; !is_internal && question->config_is_known && i < question->topic->partitions.count; i++)
        judge_partition(&h, &question->topic->partitions.items[i]);
    judge_elections(&h);
    return h.reason;
}
