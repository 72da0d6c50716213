/* The result of `elect --controller`. */
#pragma once
#include "model/brokers.h"
#include "model/txn.h"

#include <stdio.h>

struct controller_outcome {
    broker_id before, after; /* NO_BROKER if there was none; if no new one has taken office */
    int32_t epoch;
    bool acts;
    size_t brokers_compared;
    struct broker_list stale; /* of those */
    struct dry_run dry_run;
};

void report_controller(FILE *stream, const struct controller_outcome *outcome);
void report_controller_json(FILE *stream, const struct controller_outcome *outcome);
