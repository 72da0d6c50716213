/* `roll`: chooses between a new roll and the unfinished one, shows it, asks, and lets ops/roll.h carry it out. */
#pragma once
#include "model/roll.h"
#include "ops/stopping.h"

struct restart_order {
    struct broker_choice choice;
    struct names command; /* that restarts one broker */
    bool start_over;
};

struct restart_outcome {
    struct stop_report preview;
    struct roll_result result;
    struct names dry_run; /* lines that tell what it would do */
};

/* False if there is no outcome to show. With one, the error is filled too if the roll is not complete. */
bool restart_brokers(struct task *task, const struct restart_order *order, struct restart_outcome *outcome);
