/* What the log directories of a plan do to the disks, and how far that has come. Pure. */
#pragma once
#include "model/disks.h"
#include "model/run.h"

struct disk_change {
    broker_id broker;
    const struct log_dir *dir; /* as it is now */
    int64_t after;             /* bytes of replicas */
    struct dir_space space;    /* now */
    int64_t used_after;
    bool relieved_first; /* by moves that come before the copies */
};

struct disk_cost {
    VEC(struct disk_change) disks; /* of the brokers that have several, by broker and path */
    struct disk_moves moves;       /* sorted */
    size_t placed;                 /* new replicas whose directory the plan names */
    size_t only_disks;             /* partitions that have such a move and keep their list of replicas */
    int64_t bytes_moved;
    int64_t copy_ms;     /* what the busiest broker needs at the throttle; -1 without one */
    struct names uneven; /* from the planner: a sentence for each broker whose disks stay so */
};

/* `view` is whole, and `sizes` may be NULL. Directories that the brokers do not have are passed over. `placed` is
 * where a run would put new replicas, from safety/disk_forecast.h. */
struct disk_cost disk_cost_of(struct arena *arena, const struct cluster *cluster, const struct cluster_view *view,
                              const struct plan *plan, const struct sizes *sizes, const struct capacities *given,
                              int64_t throttle, const struct disk_moves *placed);

enum dirs_status { DIRS_HOLD, DIRS_COPYING, DIRS_DIFFER }; /* the worst of a partition's replicas counts */
/* Of the directories that a move requires, as far as `view` tells, which may be NULL. `*culprit` is then that replica,
 * with the directory that is required as its `to`; `culprit` may be NULL. */
enum dirs_status move_dirs_status(const struct move *move, const struct cluster_view *view, struct disk_move *culprit);
struct plan partitions_requiring_dirs(struct arena *arena, const struct plan *plan);
/* Of the live brokers on which the plan requires a directory, one that does not tell its own; or NO_BROKER. */
broker_id first_untold_broker(const struct plan *plan, const struct cluster_view *view);
/* For the way back: notes where the replicas lie that the run drops or moves. `view` may be NULL. */
void record_original_dirs(struct arena *arena, struct run_body *body, const struct cluster_view *view);
