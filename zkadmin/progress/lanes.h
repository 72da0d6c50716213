/* A lane is all that one broker receives, or all that it sends. Kafka throttles each lane by itself, so the copies in
 * a lane share its rate, and the fullest lane sets the time. Pure. */
#pragma once
#include "progress/copies.h"

/* Kafka measures a throttle over 11 seconds. A broker may spend all of that at once, and then stand still. */
enum { THROTTLE_WINDOW_MS = 11 * 1000 };

struct lane {
    broker_id broker;
    bool sends;
    int64_t throttle; /* as the broker's config has it, or THROTTLE_OFF */
    /* Of the running copies. Rates are in bytes per second. */
    size_t running;
    double left, received, produced;
    double upkeep;        /* what in-sync followers fetch of those partitions; Kafka counts it against the throttle */
    double last_received; /* bytes, between the last two samples */
    int64_t grew_ms;      /* when one of them last grew */
    /* Of the waiting ones. */
    size_t waiting;
    double waiting_bytes, waiting_produced, waiting_growth;
};

struct lanes {
    VEC_FIELDS(struct lane); /* two for each live broker */
};

struct lanes lanes_of(struct arena *arena, const struct cluster *cluster, const struct copies *copies);
struct lane *lanes_find(const struct lanes *lanes, broker_id broker, bool sends); /* NULL if the broker is down */
double lane_load(const struct lane *lane); /* the rate that only keeps its running copies from falling behind */
