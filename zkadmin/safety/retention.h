/* Whether --retention may shorten a topic's retention. The preview and each batch ask here. Pure. */
#pragma once
#include "model/cluster.h"

enum retention_verdict {
    RETENTION_SHORTENS,
    RETENTION_TIERED, /* it would delete the history in remote storage, which a move does not even copy */
    RETENTION_INTERNAL,
    RETENTION_COMPACTED,
    RETENTION_SHORT_ALREADY, /* on at least one of its brokers */
    RETENTION_UNREADABLE,    /* a config that decides it cannot be read */
    RETENTION_VERDICT_COUNT,
};

/* `own` is the topic's retention.ms without our override, or NULL. Needs the configs of the topic and the brokers. */
enum retention_verdict retention_verdict(struct arena *arena, const struct cluster *cluster, const struct topic *topic,
                                         const char *own, int64_t retention_ms);
