/* What `cancel` and `rollback` share: show the way back, ask, take the open run over, and go. */
#pragma once
#include "model/snapshot.h"
#include "ops/run/driver.h"
#include "rollback/undo_plan.h"

/* A file that holds an earlier placement: a snapshot or a plan. */
struct earlier {
    const struct snapshot *snapshot;
    struct present then; /* what the snapshot holds */
    struct names moving; /* sorted */
    struct plan plan;
};

struct repaired;

struct takeover {
    struct driver driver;
    enum run_kind kind;
    const struct earlier *earlier; /* or NULL */
    const char *run_name;          /* of a rollback with no file: an id, or "last" */
    bool no_configs;
    bool no_placement;
    const struct repaired *repaired; /* what a rollback to a snapshot has done before its run; or NULL */
    const char *only_run; /* of a run that cancels itself, and must not cancel one that has replaced it; or NULL */
    /* Loads what it needs of `cluster`, which is `present->cluster`, and works out the way. It is called again once
     * the open run has been stopped, since that may have moved on meanwhile. */
    bool (*find_way)(struct takeover *back, struct cluster *cluster, struct present *present, struct undo_plan *way);

    /* For `find_way` to set. */
    const char *undoes;        /* the id of the run that a rollback takes back whole, or that a cancel ends; or NULL */
    bool restores_maintenance; /* to that before `undoes`, or else to that of the snapshot */
    const char *idle;          /* what to say if there is nothing to do and nothing was left */
    const char *not_compared;  /* a line for the preview, or NULL */
};

bool earlier_load(struct task *task, struct earlier *earlier); /* fills in what its snapshot holds */
bool earlier_require_same_cluster(struct task *task, const struct earlier *earlier, const struct cluster *cluster);
enum error_kind take_over(struct takeover *back); /* after task_start_job */
