/* What `describe` shows. */
#pragma once
#include "overview/overview.h"

#include <stdio.h>

struct overview_style {
    const struct plan *listed;           /* the partitions to show one by one; NULL for no such list */
    broker_id broker;                    /* whose replicas they are, or NO_BROKER */
    const struct capacities *capacities; /* as the operator gave them */
    bool with_settings;                  /* of each topic; the cluster then has their configs */
};

void report_overview(FILE *stream, struct arena *arena, const struct overview *overview, struct overview_style style);
void report_overview_json(FILE *stream, struct arena *arena, const struct overview *overview,
                          struct overview_style style);
