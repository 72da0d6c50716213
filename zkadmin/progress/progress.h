/* How far a plan has come: the one judgement behind verify, watch, check and the executor's progress. */
#pragma once
#include "base/error.h"
#include "model/run.h"

enum move_status {
    MOVE_PENDING,     /* an open run has yet to submit it */
    MOVE_IN_PROGRESS, /* moving, or in place and catching up */
    MOVE_DONE,        /* the replicas equal the target, and all are in sync */
    MOVE_FAILED,      /* none of these: a vanished request is not success */
    MOVE_STATUS_COUNT,
};

extern const char *const move_status_names[MOVE_STATUS_COUNT];

struct progress {
    const struct plan *plan;
    enum move_status *statuses; /* one for each move */
    size_t counts[MOVE_STATUS_COUNT];
};

/* The znode of its topic or state, if that is unreadable. */
const struct unreadable *move_unreadable(const struct move *move, const struct cluster *cluster);
/* The cluster needs the states of the plan's partitions. `run` is NULL, or has its body if it is open. */
enum move_status move_status_of(const struct move *move, const struct run *run, const struct cluster *cluster);
struct progress progress_of(struct arena *arena, const struct plan *plan, const struct run *run,
                            const struct cluster *cluster);
/* What a partition that is not done looks like now, in a few words. */
const char *move_detail(struct arena *arena, const struct move *move, const struct cluster *cluster);
enum error_kind progress_verdict(const struct progress *progress);
