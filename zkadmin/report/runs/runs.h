/* What a run will do, and the writes of a dry run, for people and for scripts. */
#pragma once
#include "format/json/write.h"
#include "model/run.h"
#include "model/txn.h"

/* Adds "throttle", "throttle_low" and "throttle_high" to the object that is open. */
void put_throttle(struct json_writer *out, const struct pacing *pacing);
/* "throttle 50 MB/s, batches of up to 50 partitions and 10 for each broker" */
const char *pacing_text(struct arena *arena, const struct pacing *pacing);
/* What a way back does to each partition and config, cut short if there are many. */
void report_run_body(FILE *stream, struct arena *arena, const struct run_body *body, const struct cluster *cluster);

void report_dry_run(FILE *stream, struct arena *arena, const struct dry_run *dry_run);
/* Adds its members to the object that is open. */
void put_dry_run(struct json_writer *out, const struct dry_run *dry_run);
