/* The answer of Prometheus to an instant query, whose series have the label `topic` and may have `partition`. */
#pragma once
#include "format/json/read.h"
#include "logs/traffic.h"

/* Settled, and never empty. It also takes the answer's "data" alone, or the bare list that promtool prints. */
bool traffic_parse(struct arena *arena, const char *file, const struct text *content, struct traffic *traffic,
                   struct error *err);
