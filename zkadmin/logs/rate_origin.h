/* Where the rates of partitions come from, in words. */
#pragma once
#include "base/text.h"
#include "model/sizes.h"

/* Printable lines of at most 78 columns: "bytes in: the mean of the last 24h". None without rates. */
struct names rate_origin_lines(struct arena *arena, const struct sizes *sizes);
