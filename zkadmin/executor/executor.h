/* The reconcile loop: read, decide the next step, write one transaction, wait. Every command that moves partitions
 * ends up here, and resuming is the same loop. */
#pragma once
#include "executor/job.h"
#include "model/txn.h"
#include "store/source.h"

struct ending {
    enum error_kind outcome;
    enum run_state state;
    const char *note;      /* or NULL */
    bool throttles_left;   /* on a batch that is still in flight */
    bool turns_back;       /* it paused because that batch would fill a disk, and has to be cancelled at once */
    const char *still_set; /* our throttles and retention, in words, or NULL; also filled if the run was cut short */
};

/* Drives the run that this process has begun or seized until it ends or pauses. False if it was cut short, by
 * ZooKeeper or by a process that took over; the run is then still open. It waits up to 30 minutes for a
 * ZooKeeper that has gone away. */
bool execute_run(struct arena *arena, const struct job *job, const struct run_body *body, struct ending *ending,
                 struct error *err);

/* The transactions that `run`, with its body, would commit if the controller did as it was asked. Reads only.
 * It books each batch on the disks as they are now. */
bool dry_run_of(struct arena *arena, const struct job *job, struct run run, struct dry_run *dry_run, struct error *err);
/* The same on any source, such as a snapshot. */
bool dry_run_from(struct arena *arena, const struct source *source, struct run run, struct dry_run *dry_run,
                  struct error *err);
