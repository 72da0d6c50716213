/* The way back from moves in flight (cancel) or to a saved state (rollback), as a run for the executor. Pure. */
#pragma once
#include "base/error.h"
#include "model/choice.h"
#include "model/remarks.h"
#include "model/run.h"

struct undo_plan {
    struct run_body body;
    bool deposes;             /* the request has to be taken from the controller, by forcing an election */
    bool leaves_moves;        /* some go on */
    bool takes_foreign_moves; /* back: those that another tool began */
    struct remarks conflicts; /* what cannot be undone and is left as it is */
    struct remarks remarks;   /* what else the operator should know */
};

/* The live cluster has all topics, and the states and configs of those in question. The run is the latest, with its
 * body if run_is_unfinished. */
struct present {
    const struct cluster *cluster;
    const struct run *run;
    const struct sizes *sizes;        /* or NULL */
    int64_t throttle;                 /* for the forecast of what producers add meanwhile */
    const struct run_body *cancelled; /* if the latest run is a cancel, of the run that it ended; or NULL */
    /* From the operator's options. */
    const struct guards *guards;
    bool no_configs;
};

/* `originals`, which may be NULL, is the operator's word on where the moves of another tool set out from. */
bool undo_plan_by_cancel(struct arena *arena, const struct present *present, const struct plan *originals,
                         struct undo_plan *way, struct error *err);

/* A state to go back to. */
struct saved_state {
    struct plan placement;
    broker_id *leaders;        /* one for each of those */
    struct config_edits edits; /* not yet screened: they can be harmful, or hold secrets */
    bool covers_throttles;     /* the edits also remove what another tool's move left */
    struct remarks conflicts, remarks;
};

struct undo_scope {
    const struct names *topics;         /* NULL for all, and for the brokers' configs too */
    const struct plan *only_partitions; /* as in model/choice.h. The configs of their topics stay */
    /* The rest is for a snapshot. */
    bool no_placement;
    struct names repaired_topics, repaired_configs; /* sorted; these stay as the repair has left them */
};

/* Each takes only what is in `scope`, and leaves out as conflicts what no longer is as it was. */
struct saved_state saved_from_plan(struct arena *arena, const struct present *present, const struct plan *plan,
                                   struct undo_scope scope);
struct saved_state saved_from_run(struct arena *arena, const struct present *present, const struct run_head *head,
                                  const struct run_body *body, struct undo_scope scope);
/* `then` is what a snapshot holds, and `moving` the partitions that it says were in flight, sorted. */
struct saved_state saved_from_snapshot(struct arena *arena, const struct present *present, const struct present *then,
                                       const struct names *moving, struct undo_scope scope);

struct undo_plan undo_plan_by_rollback(struct arena *arena, const struct present *present,
                                       const struct saved_state *saved);

/* Open, or a cancel that gave up: either may have left old and new replicas side by side. */
bool run_is_unfinished(const struct run *run);
/* Whether the controller is in the middle of ending a move: it takes the old replicas out of the ISR first. */
bool a_move_is_ending(struct arena *arena, const struct cluster *cluster);
/* The moves between disks that a cancel has to make, once those of `run` have ended. */
struct disk_moves disk_moves_to_take_back(struct arena *arena, const struct run *run);
/* The brokers whose life decides whether the moves in flight can go back. Needs their states. */
struct broker_list brokers_to_go_back_to(struct arena *arena, const struct present *present,
                                         const struct plan *originals);
/* The partitions whose states a cancel needs, beside those. */
struct plan partitions_to_take_back(struct arena *arena, const struct present *present, const struct plan *originals);
