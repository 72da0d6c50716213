/* Changing the record of drained and demoted brokers. A run writes it as it begins, so that it holds however the run
 * ends; see `struct run_body`. */
#pragma once
#include "model/maintenance.h"
#include "ops/run/driver.h"

struct maintenance_cause maintenance_cause_now(const struct task *task, const char *run); /* `run` may be NULL */
/* `next` may be NULL in both. */
void preview_maintenance(const struct task *task, const struct maintenance *now, const struct maintenance *next);
/* Where nothing has to move, and so there is no run: asks, writes and tells. A dry run only tells. */
bool write_maintenance_alone(struct driver *driver, const struct maintenance *now, const struct maintenance *next);
/* Refuses a plan that was made for another record than ZooKeeper has now. */
bool require_same_maintenance(struct task *task, const struct cluster *planned_on);
