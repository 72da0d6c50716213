/* The result of `check`: for a monitoring system, for scripts, and for Prometheus. */
#pragma once
#include "check/health/health.h"
#include "overview/overview.h"

#include <stdio.h>

struct health_report {
    const char *source;              /* the ZooKeeper address or the snapshot, as the user gave it */
    const struct overview *overview; /* NULL if the cluster could not be read */
    struct health health;
    bool skew_measured;
    const struct balance_report *load; /* NULL unless it was judged */
    int64_t checked_ms, took_ms;
};

/* A status line as monitoring plugins print it, and then each finding with its remedy. */
void report_health(FILE *stream, struct arena *arena, const struct health_report *report);
void report_health_json(FILE *stream, struct arena *arena, const struct health_report *report);
void report_health_metrics(FILE *stream, struct arena *arena, const struct health_report *report);
