/* `diff`: compares the source with a file. The file is always the "after": what `execute` of a plan or `rollback` to a
 * snapshot would bring about. */
#pragma once
#include "ops/task/task.h"
#include "report/plans/diff.h"

/* Must not be moved once it is filled. */
struct comparison {
    struct diff_report report;
    struct plan changes;
    struct plan_cost_input costed; /* those changes, with the chosen topics and the sizes */
};

/* With `snapshot`, or if that is NULL with `plan`, in which it leaves only the chosen moves. A ticket is worth reading
 * the leader of every partition that is copied, however many. */
bool compare_with_file(struct task *task, const struct snapshot *snapshot, struct plan *plan, bool for_ticket,
                       struct comparison *comparison);
/* Once the report is shown: gives the findings, and false if the changes would take a broker past --capacity. */
bool comparison_fits_capacity(struct task *task, const struct comparison *comparison);
