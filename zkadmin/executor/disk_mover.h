/* The executor's errands to the brokers about log directories. steps/disk_steps.h decides. */
#pragma once
#include "executor/job.h"
#include "steps/disk_steps.h"

struct broker_watch {
    broker_id id;
    int64_t heard_ms, grew_ms, gained_ms; /* on the steady clock */
    uint64_t copies;                      /* a fingerprint of the sizes of its growing copies */
    int64_t least_left;                   /* that those have had to copy */
    size_t count;                         /* of those */
};

/* The caller sets the first three fields. */
struct disk_mover {
    struct arena *arena;
    const struct job *job;
    struct disk_trends *trends;
    struct disk_facts facts;
    VEC(struct broker_watch) watches; /* by id */
    struct broker_list refusing;      /* to be told the directory of a new replica */
    bool told_of_refusal;
};

/* Sets `s->disks` if the next step needs that. It is valid as long as `scratch` is. Marks the brokers in the
 * cluster's view that pick their directories themselves. */
void disk_mover_look(struct disk_mover *mover, struct arena *scratch, struct situation *s);
/* Before a step is committed: tells brokers where to create the replicas that it asks for. Where that fails, they
 * choose for themselves. False if one has just refused, so that the step must be decided again. */
bool disk_mover_place(struct disk_mover *mover, struct arena *scratch, const struct situation *s,
                      const struct step *step);
/* After a step was committed, which proves that the run is still ours: sends its `disk_requests`. */
void disk_mover_send(struct disk_mover *mover, struct arena *scratch, const struct situation *s,
                     const struct step *step);
