/* Asks the brokers about their log directories, and tells them what steps/disk_steps.h has decided. */
#pragma once
#include "executor/job.h"
#include "steps/disk_steps.h"

/* The caller sets `arena`, `job` and the arena of `trends`. */
struct run_disks {
    struct arena *arena;
    const struct job *job;
    struct disk_trends trends;
    struct disk_facts facts;
    const char *alarm;           /* why the batch in flight has to be turned back, or NULL. Once it is set, it stays */
    struct broker_list refusing; /* to be told the directory of a new replica */
    bool told_of_refusal;
    bool is_relieved; /* no full disk had to be seen to first, at the last look at all moves */
};

/* After each new sample: looks at the disks that the batch in flight is copied to. safety/disk_trend.h decides. */
void disks_watch_batch(struct run_disks *disks, struct arena *scratch, const struct situation *s,
                       const struct cluster_view *sample);
/* Whether the next turn must read all moves, since the head of the line does not show a full disk. */
bool disks_need_all_moves(const struct run_disks *disks, const struct run *run);
/* Sets `s->disks` if the next step needs that. It is valid as long as `scratch` is. Marks the brokers in the survey
 * that pick their directories themselves, and the directories that the run empties. */
void disks_look(struct run_disks *disks, struct arena *scratch, struct situation *s);
/* Before a step is committed: sends its `placements`. Where that fails, brokers choose for themselves. False if one has
 * just refused, so that the step must be decided again. */
bool disks_place(struct run_disks *disks, struct arena *scratch, const struct situation *s, const struct step *step);
/* After a step was committed, which proves that the run is still ours: sends its `disk_requests`. */
void disks_send(struct run_disks *disks, struct arena *scratch, const struct situation *s, const struct step *step);
