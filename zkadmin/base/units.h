/* Quantities as people read them. */
#pragma once
#include "base/arena.h"

#include <stdint.h>

const char *bytes_text(struct arena *arena, int64_t bytes);           /* 512 B, 50 MB, 1.25 GB: decimal */
const char *rate_text(struct arena *arena, int64_t bytes_per_second); /* 50 MB/s */
const char *duration_text(struct arena *arena, int64_t ms);           /* 250ms, 45s, 3m 20s, 2h 5m, 3d 4h */

/* "1 GB to 4 GB", or "4 GB" if both ends read the same. */
const char *range_text(struct arena *arena, const char *low, const char *high);
