/* The JSON documents of what a command did. */
#pragma once
#include "model/snapshot.h"
#include "model/txn.h"
#include "report/plans/planning.h"
#include "steps/candidates.h"

/* What a command has gathered around its run. */
struct run_report {
    const char *snapshot_before, *snapshot_after; /* paths, or NULL */
    const struct plan_cost *plan_cost;            /* for the JSON report; or NULL */
    const struct planning *planning;              /* if this process made the plan; or NULL */
    struct names conflicts;                       /* what is left undone; they make the exit code 1 */
    struct names put_back;                        /* what a rollback has written beside its run, in words */
};

struct run_result {
    const char *id; /* NULL if there was nothing to do */
    enum run_state state;
    const char *note, *goal_missed;
    size_t partitions;
};

void report_run_json(FILE *stream, struct arena *arena, const struct run_report *report,
                     const struct run_result *result);
void report_dry_run_json(FILE *stream, struct arena *arena, const struct run_report *report,
                         const struct dry_run *dry_run);
void report_election_json(FILE *stream, const struct candidates *candidates, const struct election_result *result);
void report_snapshot_json(FILE *stream, const struct snapshot *snapshot, const char *path, const struct names *denied);
void report_error_json(FILE *stream, const struct error *err);
void report_planning_json(FILE *stream, struct arena *arena, const struct planning *planning);
