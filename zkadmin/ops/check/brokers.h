/* What `check` learns from the brokers. One that does not answer is a finding, and must not hide an outage. */
#pragma once
#include "check/inputs.h"
#include "ops/task/task.h"

/* Before the topics are read, which then have the brokers' settings. Each does nothing if they are not to be asked. */
bool check_ask_before(struct task *task, struct checkup *checkup, const struct cluster_view **view);
/* After it: looks again at whatever may be only a moment's state. */
bool check_ask_after(struct task *task, struct checkup *checkup);
