/* The end of a repair. A controller in office takes a topic that reappears for a new one, and fails on its states. Only
 * a new controller reads them, and hands them to the brokers. */
#pragma once
#include "ops/task/task.h"

/* For the states that are newer than PATH_OPEN_REPAIR, which it deletes when the brokers have them. `saved` is the
 * snapshot's cluster, and `repairs` as in struct repair_input. */
bool make_brokers_take_states(struct task *task, const struct cluster *saved, int32_t repairs);
