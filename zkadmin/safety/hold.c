#include "safety/hold.h"

#include <string.h>

void hold_key(struct hold *hold, const char *key, const char *value, const char *reason)
{
    const char *otherwise = config_get(hold->config, key);
    VEC_EACH (held, &hold->keys)
        if (text_equal(held->key, key))
            return;
    if (text_equal(otherwise, value))
        return;
    VEC_PUSH(hold->arena, &hold->keys, (struct config_edit){hold->config->entity, key, otherwise, value});
    hold->reason = hold->reason ? hold->reason : reason;
}

void hold_retention(struct hold *hold, const char *reason)
{
    hold_key(hold, KEY_RETENTION, "-1", reason);
    hold_key(hold, KEY_RETENTION_BYTES, "-1", reason);
}

static void hold_limit(struct hold *hold, const char *key, const char *value, int64_t amount)
{
    int64_t limit;
    if (amount <= 0)
        return;
    if (!config_value_number(value, &limit))
        hold_key(hold, key, "-1", "the brokers' default retention is not known");
    else if (limit >= 0 && amount > limit)
        hold_key(hold, key, "-1", "the retention would delete messages");
}

void hold_for_log(struct hold *hold, struct log_settings settings, struct log_extent extent)
{
    const char *policy = settings.cleanup_policy;
    if (!policy || strstr(policy, "delete")) {
        hold_limit(hold, KEY_RETENTION, settings.retention_ms, extent.age_ms);
        /* A remote tier counts towards the limit, and its size is not seen. */
        hold_limit(hold, KEY_RETENTION_BYTES, settings.retention_bytes,
                   config_is_tiered(hold->config) ? INT64_MAX : extent.bytes);
    }
    /* The policy may have changed since. One segment is at risk too: the next write can close it. */
    if (!extent.is_compacted && (!policy || strstr(policy, "compact")))
        hold_key(hold, KEY_COMPACTION_LAG, FOREVER_MS, "the logs were never compacted, and now may be");
}
