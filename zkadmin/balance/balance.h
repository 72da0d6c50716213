/* The one judge of balance by load: where each broker stands against its bands, now or after a plan. A leader is the
 * preferred one, a partition that is moving counts as arrived, and a topic that is being deleted does not count. */
#pragma once
#include "balance/bands.h"

/* What keeps a measure from being even, as far as the partitions and brokers alone tell. */
enum skew_cause {
    CAUSE_NONE,           /* nothing: it is even, or a plan could make it so */
    CAUSE_HUGE_PARTITION, /* one partition is more than any broker's band allows */
    CAUSE_RACKS,          /* or the replication factor. Also with no broker outside, since the bands follow them */
    CAUSE_OTHER_TOPICS,   /* those that were not chosen put a broker above its band by themselves */
    CAUSE_COARSE,         /* one partition is more than a band is wide. Certain only after a plan by load */
};

struct measure_verdict {
    bool known;                     /* else no broker has any of it, as with bytes in when the sizes have no rates */
    size_t outside;                 /* brokers that are outside their bands */
    size_t far_outside;             /* those of them that are beyond its drift too */
    double least, most;             /* on any broker that has a share */
    double least_ratio, most_ratio; /* to the share that its room gives it; 1 is even */
    broker_id worst;                /* the farthest outside its band, or NO_BROKER */
    enum skew_cause cause;
    struct partition_ref heaviest; /* the partition that CAUSE_HUGE_PARTITION and CAUSE_COARSE speak of */
    double heaviest_weight;
};

/* Replicas or leaders of one topic on one broker, outside their band. */
struct topic_skew {
    const char *topic;
    broker_id broker;
    bool of_leaders;
    int32_t count;
    struct topic_band band;
};

struct balance_report {
    const struct bands *bands; /* its `brokers` are those that were judged */
    struct weight *loads;      /* of each of them */
    struct measure_verdict verdicts[MEASURES];
    VEC(struct topic_skew) topics; /* the worst place of each chosen topic that has one, by name */
};

/* `plan` is NULL for the cluster as it is. The report borrows from the rules' cluster. */
struct balance_report balance_judge(struct arena *arena, const struct balance_rules *rules, const struct plan *plan);
bool balance_holds(const struct balance_report *report);   /* every measure and topic is inside its band */
double band_excess(const struct band *band, double value); /* how far outside; 0 if inside */
