/* A broker that is down when its replica is dropped is never told, and ZooKeeper keeps no trace of it. */
#pragma once
#include "executor/job.h"

struct left_replica {
    broker_id broker;
    size_t move; /* an index into the run's plan */
};

struct left_behind {
    VEC_FIELDS(struct left_replica);
};

void left_behind_note(struct arena *arena, struct left_behind *left, const struct cluster *cluster,
                      const struct batch *batch);
/* One line for each broker, with all of its directories. */
void left_behind_tell(struct arena *arena, struct left_behind *left, const struct job *job,
                      const struct run_body *body);
