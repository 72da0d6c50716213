/* What a plan has to do with the remembered brokers: those that it heeds, and those that it drains, demotes or
 * releases. */
#pragma once
#include "model/maintenance.h"
#include "ops/plan/solve.h"
#include "ops/task/task.h"
#include "report/plans/planning.h"

/* Loads the record into `cluster`, names the brokers that stay as they are, and adds them to the goal. Refuses
 * while a roll has a broker down. */
bool plan_heed_maintenance(struct task *task, struct cluster *cluster, struct goal *goal);
struct broker_list brokers_to_empty(struct arena *arena, const struct planning *planning);
/* A broker that keeps partitions outside the chosen ones is neither drained nor demoted. */
struct maintenance_change maintenance_change_of(const struct task *task, const struct planning *planning);
/* Says what of the goal will not be remembered. */
void note_unremembered(const struct task *task, const struct planning *planning, enum plan_use use);
