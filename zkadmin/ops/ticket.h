/* `diff --markdown`: judges the plan and makes its dry run as `execute` would, and writes nothing to the cluster. */
#pragma once
#include "ops/task/task.h"
#include "report/plans/ticket.h"

/* `plan` holds the chosen moves, and `command` is what carries them out, without its options; or NULL. */
const struct ticket *make_ticket(struct task *task, const struct diff_report *report, const struct plan *plan,
                                 const struct sizes *sizes, const char *command);
