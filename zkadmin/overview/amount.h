/* A sum over partitions, of which some may not be known. */
#pragma once
#include "model/bounds.h"

#include <stdbool.h>

struct amount {
    int64_t sum; /* of the known ones */
    bool has_unknown;
};

static inline void amount_add(struct amount *amount, bool known, int64_t value)
{
    amount->sum += known ? least(value, INT64_MAX - amount->sum) : 0;
    amount->has_unknown |= !known;
}

static inline void amount_merge(struct amount *amount, struct amount part)
{
    amount_add(amount, true, part.sum);
    amount->has_unknown |= part.has_unknown;
}
