/* What `check --audit` reads and asks beyond the usual check. */
#pragma once
#include "check/inputs.h"
#include "ops/task/task.h"

bool check_gather_audit(struct task *task, struct broker_list spare,
                        struct checkup *checkup); /* after the cluster and its holds */
