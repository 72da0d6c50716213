/* Whether a broker tells its clients what ZooKeeper holds. It hears each change from the controller, a little later.
 * ISRs and leader epochs are not compared: a healthy controller passes some of their changes on late, or never. Pure.
 */
#pragma once
#include "model/client_config.h"
#include "model/cluster.h"
#include "model/view.h"

struct stale_broker {
    broker_id id;
    /* Of its oldest difference. */
    int64_t since_ms;  /* when the last thing happened that it may be waiting for, by ZooKeeper's clock */
    const char *text;  /* "knows no topic foo" */
    const char *topic; /* or NULL */
};

struct stale_brokers {
    VEC_FIELDS(struct stale_broker); /* sorted by id */
};

struct metadata_comparison {
    const struct cluster *cluster;     /* with states */
    const struct endpoints *listeners; /* on which the brokers are asked; sorted by id */
    int64_t elected_ms;                /* of the controller */
};

/* Adds those of `view`, which has VIEW_SERVED_TOPICS, that differ. */
void stale_brokers_add(struct arena *arena, const struct metadata_comparison *comparison,
                       const struct cluster_view *view, struct stale_brokers *stale);
/* After this long a change has reached every broker, unless the controller fails at it. */
int64_t time_to_spread_ms(const struct cluster *cluster);
/* Sorted topics with about that many partitions in all, or else the smallest. A broker that has stopped hearing lacks
 * the newest changes, so these are the topics that changed last up to `until_ms`, after those that lack a state. */
struct names topics_worth_comparing(struct arena *arena, const struct cluster *cluster, int64_t until_ms,
                                    size_t most_partitions);
