/* Fills one batch: within the limits, within the disks, and within a cap on the bytes of each broker. Pure. */
#pragma once
#include "safety/disk_room.h"
#include "steps/limits.h"
#include "steps/next_action.h"

/* Bytes of copies, for each live broker in the cluster's order. */
struct broker_bytes {
    double *into, *out_of;
};

struct batch_fill {
    struct arena *arena;
    const struct run *run;
    struct limits limits;
    double byte_cap; /* for what one broker sends or receives; 0 for none */
    struct broker_bytes bytes;
    struct room **rooms; /* in the same order; NULL until a broker is to get a copy. A trial leaves them out */
    size_t count;
    int64_t first_bytes; /* of the first partition, which as a rule is the largest */
};

struct batch_fill batch_fill_new(struct arena *arena, const struct run *run, const struct cluster *cluster,
                                 double byte_cap);
/* Takes a ready action into the batch if it fits. The first one always does. */
bool batch_fill_admit(struct batch_fill *fill, const struct action *action);

struct broker_bytes broker_bytes_of(struct arena *arena, const struct cluster *cluster, const struct actions *ready);
void broker_bytes_remove(struct broker_bytes *bytes, const struct cluster *cluster, const struct action *action);
