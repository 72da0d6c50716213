/* `elect`: finds the chosen partitions that need another leader, shows them, asks, and says what is left. Each gives
 * false if there is no outcome to show. With one, the error is filled too if some partition lacks the leader wanted. */
#pragma once
#include "logs/survivors.h"
#include "model/txn.h"
#include "ops/task/task.h"
#include "steps/candidates.h"

struct preferred_outcome {
    struct candidates candidates;
    struct election_result result;
    struct dry_run dry_run;
    bool skipped_demoted;
};

bool elect_preferred_leaders(struct task *task, struct preferred_outcome *outcome);

struct unclean_outcome {
    struct unclean_choices choices;
    struct unclean_result result;
    struct dry_run dry_run;
    bool all_have_leaders;
};

bool elect_unclean_leaders(struct task *task, struct unclean_outcome *outcome);
