/* The one judge of which keys to hold, so that a config which comes back deletes no message that is kept now. */
#pragma once
#include "model/holds.h"

struct hold {
    struct arena *arena;
    const struct config *config; /* of the topic, as it would come back */
    struct config_edits keys;
    const char *reason; /* of the first key */
};

/* What would be in force for a log on one broker. NULL is not known. */
struct log_settings {
    const char *cleanup_policy, *retention_ms, *retention_bytes;
};

/* What is not known is INT64_MAX. */
struct log_extent {
    int64_t age_ms; /* of its oldest message, at the end of HOLD_GRACE_MS */
    int64_t bytes;
    bool is_compacted; /* already, so that compaction takes nothing that was meant to stay */
};

void hold_key(struct hold *hold, const char *key, const char *value, const char *reason);
void hold_retention(struct hold *hold, const char *reason); /* by time and by size */
void hold_for_log(struct hold *hold, struct log_settings settings, struct log_extent extent);
