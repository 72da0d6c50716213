/* What each broker should carry: its share of every measure of load, and the band around that share. The planner by
 * load and the judge in balance.h both take their bands from here, so they cannot disagree. The bands depend on the
 * brokers and the partitions, and not on which broker has which. */
#pragma once
#include "balance/weights.h"
#include "model/capacity.h"

struct balance_rules {
    const struct cluster *cluster;       /* with all topics */
    const struct sizes *sizes;           /* a partition that they lack counts as empty */
    const struct names *topics;          /* that may move, sorted; NULL for all. The others still count as load */
    struct broker_list brokers;          /* that share the load; empty for all that are live */
    struct broker_list spare;            /* are left out, as is a broker whose disks have all failed */
    struct broker_list demoted;          /* have no share of what is led */
    const struct capacities *capacities; /* may be NULL */
    int32_t tolerance;                   /* percent: no band is narrower */
    bool ignore_racks;
    bool even_topics; /* a topic's band is its share, rounded down and up */
};

struct band {
    double even;  /* the share that the broker's room gives it */
    double share; /* the nearest to that which racks allow */
    double width; /* how far from the share is still balanced */
    double low, high;
    double drift; /* how far outside is still no reason for a plan */
};

struct banded_broker {
    broker_id id;
    int rack; /* counted from 0 */
    bool leads;
    int64_t capacity; /* 0 if unknown */
    int64_t room;     /* what its replicas may take before it is full, if the capacity is known */
    double size;      /* its room, against the mean */
    struct band bands[MEASURES];
};

/* The partitions that have so many replicas on these brokers. */
struct factor_class {
    int32_t factor;
    struct weight total;
    double *fraction; /* for each broker: how much of one such partition is its share */
};

struct bands {
    struct arena *arena;
    struct balance_rules rules;
    struct weighing weighing;
    VEC(struct banded_broker) brokers; /* sorted by id */
    int racks, leading;
    VEC(struct factor_class) classes;
    struct weight led;      /* by these brokers, in all */
    struct weight heaviest; /* of any one partition */
    int heaviest_factor[MEASURES];
    bool follow_capacity;      /* the brokers differ in their room */
    bool is_trickle[MEASURES]; /* there is so little of it that its band is wider than its percent */
};

struct topic_band {
    int32_t low, high;
};

int32_t measure_percent(enum measure measure, int32_t tolerance); /* the width of its band */
bool has_only_failed_disks(const struct balance_rules *rules, broker_id id);

/* Begin, add every partition, and settle. `factor` counts only its replicas on `bands->brokers`, and `led` says whether
 * one of those that may lead does. Its bytes are the mean of those replicas. */
struct bands *bands_begin(struct arena *arena, const struct balance_rules *rules);
void bands_add(struct bands *bands, const struct weight *weight, int factor, bool led);
void bands_settle(struct bands *bands);

int bands_find(const struct bands *bands, broker_id id); /* an index into `brokers`, or -1 */
/* For a topic whose partitions have at most `factor` replicas here; one such partition must have been added. */
const double *bands_fractions(const struct bands *bands, int factor);
struct topic_band bands_of_topic(const struct bands *bands, double share);
