/* What `safe-to-stop` and `roll` share: which brokers are meant, and the warnings beside a verdict. */
#pragma once
#include "ops/task/task.h"
#include "report/restarts/stop.h"

/* At most one of these. With neither, all registered brokers are meant, one at a time. */
struct broker_choice {
    struct broker_list listed;
    const char *rack;
};

/* Needs all topics. */
bool stopping_choose(struct task *task, const struct cluster *cluster, struct broker_choice choice,
                     struct broker_list *chosen);
struct stop_report stopping_judge(const struct task *task, struct arena *arena, const struct cluster *cluster,
                                  struct broker_list brokers, broker_id restarting, bool one_by_one);
/* Of moves that would stall, and znodes that --allow-downtime passed over. */
void stopping_warn(const struct task *task, const struct stop_report *report);
/* The way out of a STOP_NEVER. */
const char *stopping_hint(const struct task *task, const struct stop_verdict *verdict);
