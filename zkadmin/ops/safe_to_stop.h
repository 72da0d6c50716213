/* `safe-to-stop`: whether brokers can stop now. */
#pragma once
#include "ops/stopping.h"

/* With a time limit in the order, it waits that long for the answer to become yes. */
bool ask_if_safe_to_stop(struct task *task, struct broker_choice choice, struct stop_report *report);
/* Once the report is shown: gives its warnings, and the exit code with the way out. */
enum error_kind conclude_safe_to_stop(struct task *task, const struct stop_report *report);
