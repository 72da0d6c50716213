/* The replicas that must leave a full or a drained disk. They are chosen before the plan between brokers, which then
 * keeps those that go to another disk of their broker, and finds another broker for those with no `to`. */
#pragma once
#include "planner/goal.h"

bool goal_concerns_disks(const struct goal *goal);
/* Whether nothing is left for a planner between brokers. */
bool goal_stays_within_brokers(const struct goal *goal);
bool goal_drains_dir(const struct goal *goal, broker_id id, const char *path);
const struct disk_move *goal_off_disk(const struct goal *goal, const char *topic, int32_t partition,
                                      broker_id id); /* or NULL */
bool goal_evicts(const struct goal *goal, const char *topic, int32_t partition, broker_id id);
/* Whether the broker has no place for a new replica, once its drained directories are left aside. */
bool goal_leaves_no_disk(const struct goal *goal, broker_id id);
