/* Copies that a run began and throttled, and that the cancel or rollback which ended it had to leave. Each keeps its
 * throttle until it ends. They are found from the record of our throttles, which outlives the run. Pure. */
#pragma once
#include "model/run.h"

/* Each with the brokers that still fetch as its target. Needs the topics of the run's overrides; the body is optional.
 */
struct plan left_copies(struct arena *arena, const struct run *run, const struct cluster *cluster);
