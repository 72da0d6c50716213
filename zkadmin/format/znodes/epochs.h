/* The znodes whose numbers a restore raises. */
#pragma once
#include "model/cluster.h"
#include "model/znode.h"

enum { EPOCH_MARGIN = 100000 }; /* a bet on how far an epoch that was lost can have come past all that is known */

const char *encode_new_state(struct arena *arena, const struct partition_state *state);
/* `stored` is a state that decode_state took. Its leader, leader epoch and ISR are replaced; other fields survive. */
const char *encode_state(struct arena *arena, const struct znode *stored, const struct partition_state *state);

enum { PRODUCER_BLOCK_SIZE = 1000 };

struct producer_block {
    broker_id broker;
    int64_t start, end;
};

/* False if there is none yet, or it is malformed. */
bool decode_producer_block(const struct znode *node, struct producer_block *block);
const char *encode_producer_block(struct arena *arena, const struct producer_block *block);
