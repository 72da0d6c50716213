/* Notices partitions outside the run that fall out of sync after we began: a sign that copying hurts. */
#pragma once
#include "model/plan.h"
#include "zk/zk.h"

struct health {
    struct arena *arena;    /* set by the caller; the rest starts as zero */
    struct arena *latest;   /* holds `suffering` */
    struct names excused;   /* were out of sync from the start */
    int64_t next_survey_ms; /* all states are read for this, so a large cluster is surveyed less often */
    const char *suffering;  /* or NULL */
};

bool health_update(struct health *health, struct zk *zk, const struct plan *run_plan, struct error *err);
