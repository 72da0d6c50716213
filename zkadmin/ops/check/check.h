/* `check`: reads the cluster, asks the brokers, and lets the rules judge. */
#pragma once
#include "check/inputs.h"
#include "ops/task/task.h"
#include "planner/goal.h"
#include "report/cluster/health.h"

struct check_order {
    struct checkup checkup; /* with what comes from the operator. The job adds what it learns, and the rules read it */
    struct goal goal;       /* of the `rebalance` by which skew is judged */
    bool kraft, audit;
};

/* Of `checkup->baseline_file`. It needs no open source. */
bool check_read_baseline(struct task *task, struct checkup *checkup);
/* For a ZooKeeper that holds no Kafka, or another: true, with a report, if the address names separate ones. */
bool check_servers_alone(struct task *task, struct check_order *order, struct health_report *report);
/* False if the cluster could not be judged. The caller adds the source and the times to `report`. */
bool check_health(struct task *task, struct check_order *order, struct health_report *report);
