/* What `diff --markdown` shows: the whole cost of a plan, for somebody who has to approve it. */
#pragma once
#include "check/finding.h"
#include "cost/plan_review.h"
#include "model/txn.h"
#include "report/plans/diff.h"

struct ticket {
    const struct diff_report *diff;
    const struct cluster *cluster; /* with all topics */
    const char *zookeeper;         /* or NULL */
    const char *sizes_source;      /* in words, or NULL if there are no sizes */
    struct plan_review review;
    struct findings findings; /* of preflight */
    struct pacing pacing;
    struct guards guards;
    const struct dry_run *dry_run; /* NULL if preflight refuses */
    const char *command;           /* that carries it out, or NULL */
    const char *cancel_command, *rollback_command;
};

void report_ticket(FILE *stream, struct arena *arena, const struct ticket *ticket);
