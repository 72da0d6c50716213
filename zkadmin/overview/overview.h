/* A cluster in numbers, as `describe` and the metrics give them. */
#pragma once
#include "cost/plan_cost.h"
#include "overview/amount.h"

/* Bytes per second, under the leaders of right now. */
struct broker_traffic {
    struct amount from_producers, to_consumers, to_followers; /* for what it leads */
    struct amount from_leaders;                               /* for what it follows */
};

struct broker_state {
    int64_t out_of_sync; /* its replicas of partitions at rest */
    int64_t bytes;       /* on its disks if it has just told them; else the sizes of its partitions */
    bool lacks_bytes;    /* of some of those */
    int64_t bytes_in;    /* the produce rates of all its replicas */
    struct broker_traffic traffic;
};

struct topic_total {
    const char *name;
    int64_t partitions, bytes, bytes_in; /* of one replica of each partition */
    int64_t replicated_bytes;
};

struct topic_totals {
    VEC_FIELDS(struct topic_total);
};

struct overview {
    const struct cluster *cluster;
    const struct run *run;
    const struct sizes *sizes;   /* or NULL */
    struct plan_cost usage;      /* with no plan: `before` is what each broker holds */
    int64_t *leading;            /* for each broker of `usage`: the partitions that it leads right now */
    struct broker_state *states; /* likewise */
    int64_t replicas;
    size_t offline, out_of_sync; /* partitions with no leader; others at rest that lack an in-sync replica */
    struct plan in_flight;
    struct disk_moves between_disks;      /* as the brokers show them, or else as the run records them */
    struct plan unmeasured;               /* partitions that lack the produce rate which others have */
    struct topic_totals largest, busiest; /* the first few, and none with nothing */
};

/* The cluster needs its states. `run` and `sizes` may be NULL. */
struct overview overview_of(struct arena *arena, const struct cluster *cluster, const struct run *run,
                            const struct sizes *sizes);

enum partition_health { PARTITION_HEALTHY, PARTITION_OUT_OF_SYNC, PARTITION_OFFLINE };
/* A partition that is being created, moved or deleted is not expected to have all of its replicas in sync. */
enum partition_health partition_health_of(const struct cluster *cluster, const struct topic *topic,
                                          const struct partition *partition);

/* Each gives NULL if it is not known. */
const struct broker_view *overview_disks(const struct overview *overview, broker_id id);
const char *overview_log_dir(const struct overview *overview, broker_id id, const struct move *partition);
