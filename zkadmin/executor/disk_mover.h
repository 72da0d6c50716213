/* Asks the brokers about their log directories, and tells them what steps/disk_steps.h has decided. */
#pragma once
#include "executor/job.h"
#include "steps/disk_steps.h"

/* The caller sets the first three fields. */
struct disk_mover {
    struct arena *arena;
    const struct job *job;
    struct disk_trends *trends;
    struct disk_facts facts;
    struct broker_list refusing; /* to be told the directory of a new replica */
    bool told_of_refusal;
};

/* Sets `s->disks` if the next step needs that. It is valid as long as `scratch` is. Marks the brokers in the
 * survey that pick their directories themselves. */
void disk_mover_look(struct disk_mover *mover, struct arena *scratch, struct situation *s);
/* Before a step is committed: sends its `placements`. Where that fails, brokers choose
 * for themselves. False if one has just refused, so that the step must be decided again. */
bool disk_mover_place(struct disk_mover *mover, struct arena *scratch, const struct situation *s,
                      const struct step *step);
/* After a step was committed, which proves that the run is still ours: sends its `disk_requests`. */
void disk_mover_send(struct disk_mover *mover, struct arena *scratch, const struct situation *s,
                     const struct step *step);
