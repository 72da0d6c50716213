/* `diff --markdown`: judges and rehearses the plan as `execute` would, and writes nothing to the cluster. */
#pragma once
#include "cli/context.h"
#include "report/plans/diff.h"

/* `plan` holds the chosen moves, and `command` is what carries them out, without its options; or NULL. */
bool diff_print_ticket(struct context *ctx, const struct diff_report *report, const struct plan *plan,
                       const struct sizes *sizes, const char *command);
