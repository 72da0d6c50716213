/* What each broker sends once a rack or a broker has failed, for the planner and for the summary of a plan. Kafka then
 * elects the first live replica in sync; all are taken to be in sync, and the preferred ones to lead. */
#pragma once
#include "balance/weights.h"

struct failover_rules {
    const struct cluster *cluster;
    const struct weighing *weighing; /* NULL to count leaders */
    const struct names *topics;      /* that count, sorted; NULL for all */
    struct broker_list idle;         /* are meant to lead nothing, and so are left out of the mean */
    bool ignore_racks;
};

/* What a partition's leader sends. */
struct sending {
    double to_consumers, to_each_follower;
};

/* A broker is an index into the cluster's. A failure is a broker, or else `brokers` plus a rack. */
struct failovers;

/* Who takes a partition over in a failure, and what it then sends. */
struct succession {
    int failure, successor; /* the second is -1 if no replica survives */
    double amount;
};

struct busiest_survivor {
    const struct broker *failed; /* or one of the failed rack; NULL if no failure leaves two brokers with load */
    broker_id id;
    double amount, ratio;  /* to the mean of the survivors */
    double highest_amount; /* in any failure: that of a larger rack can leave more load, though more evenly */
};

/* Each is of the failure with the highest ratio: of racks where there are several, else of brokers. */
struct failover_change {
    bool of_racks;
    enum { FAILOVER_LEADERS, FAILOVER_TRAFFIC, FAILOVER_BYTES_LED } measure;
    struct busiest_survivor before, after;
};

/* Of the cluster once its moves have ended. NULL if it has too many brokers for a table of all pairs. */
struct failovers *failovers_of(struct arena *arena, const struct failover_rules *rules);
/* `next_size` starts at 0, and the partitions come in the cluster's order. */
struct sending failovers_weigh(const struct failovers *f, size_t *next_size, const char *topic, int32_t partition);
/* To give a partition another order of followers: take it out with -1, and put it back with 1. */
void failovers_add(struct failovers *f, struct broker_list replicas, struct sending sending, int sign);
/* Carries a plan out, and gives the busiest survivor before and after it. */
struct failover_change failovers_follow(struct failovers *f, const struct plan *plan);

/* If the leader fails, alone or with its rack, and the follower at `place` is listed before the others. */
struct succession failovers_succession(const struct failovers *f, struct broker_list replicas, size_t place,
                                       struct sending sending, bool with_rack);
bool failovers_may_lead(const struct failovers *f, broker_id id); /* it is registered, and not idle */
double failovers_sent(const struct failovers *f, int failure, int survivor);
double failovers_mean(const struct failovers *f, int failure);
struct busiest_survivor failovers_busiest(const struct failovers *f);

/* For a plan from a file: by traffic if the sizes, which may be NULL, tell it. NULL if only some topics are loaded. */
const struct failover_change *failover_change_of(struct arena *arena, const struct cluster *cluster,
                                                 const struct sizes *sizes, const struct plan *plan);
