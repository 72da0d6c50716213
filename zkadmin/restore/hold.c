#include "restore/hold.h"

#include "model/static_settings.h"
#include "safety/hold.h"

#include <strings.h>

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

/* `log` is NULL for a replica that no inventory shows. */
static void judge_replica(struct hold *hold, const struct hold_question *q, broker_id id, const struct replica_log *log)
{
    if (log && !log_has_messages(log))
        return;
    bool all_is_seen = log && !config_is_tiered(q->config);
    hold_for_log(
        hold,
        (struct log_settings){value_on(q, id, KEY_CLEANUP_POLICY, KEY_BROKER_CLEANUP_POLICY),
                              value_on(q, id, KEY_RETENTION, KEY_BROKER_RETENTION),
                              value_on(q, id, KEY_RETENTION_BYTES, KEY_BROKER_RETENTION_BYTES)},
        (struct log_extent){all_is_seen ? q->order->now_ms + HOLD_GRACE_MS - log->oldest_segment_ms : INT64_MAX,
                            log ? log->bytes : INT64_MAX, !log || log->compacted});
}

static void judge_partition(struct hold *hold, const struct hold_question *q, const struct found_partition *partition)
{
    VEC_EACH (log, &partition->logs)
        judge_replica(hold, q, (*log)->broker, *log);
    VEC_EACH (id, &partition->replicas)
        if (!partition->best && brokers_contain(q->survey->coverage.missing, *id))
            judge_replica(hold, q, *id, NULL);
}

/* It may have been kept for ever, or compacted, or neither. */
static void hold_unknown(struct hold *hold, const struct hold_question *q)
{
    const char *reason = "no source has the config";
    bool compacted = false, may_be_compacted = false;
    VEC_EACH (partition, &q->topic->partitions) {
        VEC_EACH (log, &partition->logs) {
            compacted |= (*log)->compacted;
            may_be_compacted |=
                !text_equal(value_on(q, (*log)->broker, KEY_CLEANUP_POLICY, KEY_BROKER_CLEANUP_POLICY), "delete");
        }
    }
    hold_retention(hold, reason);
    if (compacted)
        hold_key(hold, KEY_COMPACTION_LAG, FOREVER_MS, reason);
    else if (may_be_compacted)
        hold_key(hold, KEY_CLEANUP_POLICY, "delete", reason);
}

/* Whichever broker starts first is the controller, and by its setting a replica that is behind would lead. */
static void judge_elections(struct hold *hold, const struct hold_question *q)
{
    bool is_behind = false;
    VEC_EACH (partition, &q->topic->partitions)
        is_behind |= partition->isr.count < partition->replicas.count;
    for (size_t i = 0; is_behind && i < q->survey->coverage.brokers.count; i++) {
        const char *value =
            value_on(q, q->survey->coverage.brokers.items[i], KEY_UNCLEAN_ELECTION, KEY_UNCLEAN_ELECTION);
        if (!value || strcasecmp(value, "false") != 0)
            hold_key(hold, KEY_UNCLEAN_ELECTION, "false", "a replica that is behind could be elected");
    }
}

const char *hold_keys(struct arena *arena, const struct hold_question *question, struct config_edits *keys)
{
    struct hold hold = {arena, question->config, *keys, NULL};
    bool is_internal = topic_is_kafkas_own(entity_topic(question->config->entity));
    if (question->topic) {
        if (!is_internal && !question->config_is_known)
            hold_unknown(&hold, question);
        for (size_t i = 0; !is_internal && question->config_is_known && i < question->topic->partitions.count; i++)
            judge_partition(&hold, question, &question->topic->partitions.items[i]);
        judge_elections(&hold, question);
    } else if (!question->broker_configs_are_known && !is_internal) {
        static const char *const limits[] = {KEY_RETENTION, KEY_RETENTION_BYTES};
        for (size_t i = 0; i < COUNT_OF(limits); i++)
            if (!config_get(question->config, limits[i]))
                hold_key(&hold, limits[i], "-1", "the snapshot lacks the brokers' configs");
    }
    *keys = hold.keys;
    return hold.reason;
}
