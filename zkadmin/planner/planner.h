/* From a cluster and a goal to the least disturbing plan. Pure: the same input gives the same plan. */
#pragma once
#include "planner/goal.h"

/* The cluster must come with all topics, and with the configs of the chosen ones. States are costly and optional: a
 * partition without one is taken to be in sync and led by its first replica. This tells where that guess could keep a
 * partition out of a plan that needs it. */
bool goal_needs_state(const struct goal *goal, const struct partition *partition);
/* Whether the move is right only under the leader that the planner saw or guessed: it shall copy within a rack, or
 * change no leader. */
bool move_relies_on_leader(const struct goal *goal, const struct partition *partition, const struct move *move);
/* NULL, with `err` set, if the goal is impossible. */
struct planned *plan_moves(struct arena *arena, const struct cluster *cluster, const struct goal *goal,
                           struct error *err);
