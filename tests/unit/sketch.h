/* Small clusters for the planner's tests, and the one checker that every plan must pass. */
#pragma once
#include "planner/planner.h"

enum { SKETCH_BROKERS = 16 }; /* ids are below this */

/* `racks` has a character for each of the brokers 1, 2, 3...: its rack, '-' for none, or 'x' if it is down.
 * `topics` gives replicas as digits: "12 23|31" is the topics t0 {0:[1,2], 1:[2,3]} and t1 {0:[3,1]}. */
struct cluster *sketch_cluster(struct arena *arena, const char *racks, const char *topics);
const char *sketch_text(struct arena *arena, const struct cluster *cluster); /* its `topics` */
struct broker_list sketch_brokers(struct arena *arena, const char *digits);

struct outcome {
    int64_t squares, copies, removed, topic_squares, leader_squares, topic_leader_squares, leader_changes;
    struct planned *planned;
};

/* Plans, checks that the plan is legal and final, and carries it out. False, with `err` set, if it is refused. */
bool sketch_plan(struct arena *arena, const char *name, struct cluster *cluster, const struct goal *goal,
                 struct outcome *outcome, struct error *err);
/* The sum over racks of the squared number of these brokers in it. */
int sketch_crowding(const struct cluster *cluster, struct broker_list replicas);
