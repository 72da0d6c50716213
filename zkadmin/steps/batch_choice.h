/* Chooses the copies of the next batch so that a move in batches takes no longer than everything at once. Pure. */
#pragma once
#include "steps/batch_fill.h"

/* Moves them to the head of `ready`, which is sorted by urgency, and gives the byte cap for their batch_fill.
 * `backlog` is of all that is left to copy. */
double choose_batch(struct arena *arena, const struct run *run, const struct cluster *cluster, struct actions ready,
                    const struct broker_bytes *backlog);

enum { USUAL_MOST_NEXT = 2000 }; /* how far down the line a batch looks: several of the largest batches */
