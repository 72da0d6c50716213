/* What survives of each leaderless partition, who is to lead it, and what that loses. */
#pragma once
#include "logs/survivors.h"
#include "model/txn.h"

#include <stdio.h>

void report_unclean_choices(FILE *stream, struct arena *arena, const struct unclean_choices *choices);
/* `dry_run` is NULL for a real one. */
void report_unclean_json(FILE *stream, struct arena *arena, const struct unclean_choices *choices,
                         const struct unclean_result *result, const struct dry_run *dry_run);
