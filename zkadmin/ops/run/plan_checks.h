/* The one builder of a preflight: for execute, a retry, a takeover, the ticket and the drop-in. */
#pragma once
#include "check/preflight/preflight.h"
#include "ops/task/task.h"

struct plan_checks {
    unsigned scope;          /* of enum rule_scope */
    struct cluster *cluster; /* as struct preflight wants it. It gets the view of the log directories */
    const struct plan *plan;
    const struct run *run;
    bool continues_run;                /* the plan is what is left of that run */
    bool asks_anew;                    /* the operator has had time to change things, so no earlier answer counts */
    const struct sizes *sizes;         /* or NULL. Those that the brokers told are replaced if they now tell more */
    const struct produce_rates *rates; /* if NULL, they are measured where they matter, which takes a second */
};

/* Adds the order, the znodes that we may not write, and what the plan's brokers tell right now. */
bool plan_checks_find(struct task *task, struct plan_checks *checks, struct findings *findings);
/* The same, and shows the findings; `silently`, only if any refuses. False if one does. */
bool plan_checks_pass(struct task *task, struct plan_checks *checks, bool silently);
/* Waits while a broker that the plan needs is registered and silent, until it answers, its session ends or should
 * have, or --max-wait is over. Call it before the cluster is loaded for the checks, which then tell the result. */
bool plan_checks_await_brokers(struct task *task, const struct plan *plan);
