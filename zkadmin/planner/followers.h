/* The order of the followers, so that the load of a rack or a broker that fails spreads evenly over the others. */
#pragma once
#include "planner/problem.h"

/* Reorders the lists of `planned->plan`, which costs nothing, and adds other partitions where that is worth it. It
 * copies nothing and changes no leader. */
void order_followers(struct arena *arena, const struct problem *problem, struct planned *planned);
