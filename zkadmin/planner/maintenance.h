/* Keeping drained and demoted brokers so, in every plan that does not release them. */
#pragma once
#include "planner/goal.h"

/* Adds those of `cluster->maintenance` to the goal. Refuses a goal that asks for replicas on a drained broker. */
bool goal_heed_maintenance(struct arena *arena, const struct cluster *cluster, struct goal *goal, struct error *err);
/* The demoted brokers that must get no new replica, since a partition could end up with no other leader. */
struct broker_list demoted_to_close(struct arena *arena, const struct cluster *cluster, const struct goal *goal);
