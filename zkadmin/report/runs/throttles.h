/* The replication throttles of a cluster, for people and for scripts. The cluster needs all configs. */
#pragma once
#include "format/json/write.h"
#include "model/run.h"

void report_throttles(FILE *stream, struct arena *arena, const struct cluster *cluster, const struct run *run);
void report_throttles_json(FILE *stream, const struct cluster *cluster, const struct run *run);
