/* Options whose sense depends on other options, or on the command. */
#pragma once
#include "cli/context.h"
#include "ops/stopping.h"

/* Refuses those that would have no effect, and a balance by load for which nothing can tell the load. `checks` is
 * for `check`, which makes no plan. */
bool balancing_options_agree(struct context *ctx, bool checks);
bool goal_of_options(struct context *ctx, struct goal *goal); /* which must agree */
bool refuse_idle_topic_options(struct context *ctx);          /* for a command that runs a whole plan */

bool broker_choice_of_options(struct context *ctx, struct broker_choice *choice); /* the LIST argument, or --rack */
