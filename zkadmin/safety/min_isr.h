/* The one judge of whether writes with acks=all stop, also where min.insync.replicas is not known. */
#pragma once
#include "safety/verdict.h"

/* The values that the minimum may have. Where nobody told or stated it, those are the ones that people choose: from 1
 * up to 2, or to one less than the replication factor. */
struct min_isr {
    int32_t least, most;
    enum fact missing; /* if they differ */
};

/* The topic's own, else the highest that one of `leaders` would demand. Needs the configs. */
struct min_isr min_isr_of(const struct cluster *cluster, const struct guards *guards, const char *topic,
                          struct broker_list leaders, size_t replication_factor);

struct isr_change {
    struct min_isr before, after; /* under the present leader, and under the next */
    size_t in_sync_before, in_sync_after;
    size_t shortened_to; /* its replicas in the end, if those are fewer than it had; else 0 */
};

/* Harmful if it takes such writes now and would not, or if it is left with too few replicas ever to take them. */
struct verdict judge_isr_change(struct arena *arena, const struct isr_change *change);

/* From Kafka 3.7 a leader lowers the minimum to the number of replicas. */
enum min_isr_cap { CAP_NO, CAP_MAYBE, CAP_YES };
enum min_isr_cap min_isr_cap_on(const struct cluster *cluster, broker_id leader);
