/* Bringing lost znodes back, from a snapshot, from the brokers' disks, or from both. */
#pragma once
#include "ops/task/task.h"
#include "report/runs/restore.h"

/* The task's source is a ZooKeeper, whose chroot may be missing. `order` needs its sources, brokers and choice of
 * conflicts; `saved` is NULL if there is no snapshot. `report` has a restoration if that was carried out, only
 * shown, or refused. */
enum error_kind restore_cluster(struct task *task, struct restore_order *order, struct restore_report *report);
