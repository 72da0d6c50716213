/* How much of a batch a partition takes, and what batches cost beside their bytes. Batches are cut and all estimates
 * are made with these. Pure. */
#pragma once
#include "base/clock.h"
#include "model/cluster.h"
#include "model/run.h"

enum {
    /* Nothing acknowledges a throttle, so brokers get a moment to apply it. */
    THROTTLE_GRACE_MS = 500,
    /* Kafka 2.0 to 2.3 deletes a finished request twice, and the second time could hit the next. */
    BATCH_GAP_MS = 150,
    /* Beside its gap, a batch costs three writes, the reads between them and a probe. */
    BATCH_WORK_MS = 150,
    /* What a controller that is not busy takes to add one replica, until a run has measured it. */
    USUAL_PARTITION_MS = 15,
};

#define LONGEST_ESTIMATE_MS (1000.0 * DAY_MS)

/* The default limits are made for large copies, each of which has this weight. What is quick weighs less, so that a
 * broker takes up to 200 of it, and a batch up to 500: about as many as fit in one transaction. */
enum {
    FULL_WEIGHT = 20,
    LEAST_WEIGHT_IN_BATCH = 2,
    /* A producer can stall until the brokers have worked through the whole batch, so these go 50 to a broker. Their
     * batches are cheap, since they need no throttle. */
    LEADER_CHANGE_WEIGHT = 4,
};

int32_t weight_of_copy(const struct pacing *pacing, int64_t bytes); /* which may be SIZE_UNKNOWN */
/* Of a copy in a batch that lasts as long as a larger one does. So a batch holds no more bytes than a full one of
 * those. */
int32_t weight_beside(const struct pacing *pacing, int64_t bytes, int64_t larger_bytes);
int32_t weight_of_leader_change(const struct pacing *pacing);
int32_t weight_in_batch(int32_t weight);
/* `in_batches` is the sum of weight_in_batch, and `on_busiest` that of the weights to or from one broker. */
double batches_needed(const struct pacing *pacing, double in_batches, double on_busiest);

/* Before a batch with no throttle. Only a controller before 2.4 needs one. With no `topic`, any loaded one tells. */
int32_t batch_gap_ms(const struct cluster *cluster, const struct topic *topic);

struct batch_work {
    double batches, gap_ms; /* and what passes before each */
    double partitions;      /* the controller's work, in units of adding one replica */
};

struct batch_work copy_phase_work(const struct pacing *pacing, double batches, double partitions);
/* Of partitions that get another order, and of those that get an election, from or to this many brokers. */
struct batch_work leader_phase_work(const struct pacing *pacing, double reorders, double elections, double brokers,
                                    int32_t gap_ms);
/* The run needs its body. */
struct batch_work leader_phase_of(struct arena *arena, const struct cluster *cluster, const struct run *run);
double batches_ms(struct batch_work work, const struct pacing *pacing, double partition_ms);
