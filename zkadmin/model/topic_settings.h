/* The settings that decide what a topic keeps and risks: its own, or else the defaults of the brokers that hold it. */
#pragma once
#include "model/cluster.h"

enum topic_key { TOPIC_CLEANUP, TOPIC_RETENTION_MS, TOPIC_RETENTION_BYTES, TOPIC_MIN_ISR, TOPIC_UNCLEAN, TOPIC_KEYS };

enum setting_origin {
    SETTING_UNKNOWN, /* the topic's config is unreadable, or a broker that holds it has not told */
    SETTING_OWN,
    SETTING_DEFAULT,
    SETTING_MIXED, /* its brokers have different defaults */
};

struct topic_setting {
    enum setting_origin origin;
    const char *value; /* NULL if it is unknown or mixed */
};

struct topic_settings {
    struct topic_setting of[TOPIC_KEYS];
};

const char *topic_key_name(enum topic_key key); /* as in a topic's config */
/* One for each of the cluster's topics, in their order. Needs the configs. */
struct topic_settings *topic_settings_of(struct arena *arena, const struct cluster *cluster);

enum { NO_LIMIT = -1 };

/* NULL unless it is one of those keys, and all brokers are known to agree. */
const char *brokers_default_of(const struct cluster *cluster, const char *topic_key);

struct retention {
    bool known; /* else the rest says only what is */
    bool compacts, deletes;
    int64_t ms, bytes; /* for each partition; NO_LIMIT also where the policy does not delete */
};

struct retention retention_of(const struct topic_settings *settings);
bool setting_is_on(const char *value); /* which may be NULL */
