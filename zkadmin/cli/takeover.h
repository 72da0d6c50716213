/* What `cancel` and `rollback` share: show the way back, ask, take the open run over, and go. */
#pragma once
#include "cli/running.h"
#include "model/snapshot.h"
#include "rollback/undo_plan.h"

/* A file that holds an earlier placement: one of the two. */
struct earlier {
    const struct snapshot *snapshot;
    struct present then; /* what the snapshot holds */
    struct names moving; /* sorted */
    struct plan plan;
};

struct takeover {
    struct running running;
    enum run_kind kind;
    const char *undoes;       /* the id of the run that a rollback takes back whole, or that a cancel ends; or NULL */
    const char *idle;         /* what to say if there is nothing to do and nothing was left */
    const char *not_compared; /* a line for the preview, or NULL */
    const struct earlier *earlier;
    /* Loads what it needs of `cluster`, which is `present->cluster`, and works out the way. It is called again once
     * the open run has been stopped, since that may have moved on meanwhile. */
    bool (*find_way)(struct takeover *back, struct cluster *cluster, struct present *present, struct undo_plan *way);
};

/* A snapshot, a plan, or what Kafka's tool printed. */
struct earlier *takeover_read(struct context *ctx, const char *path);
bool takeover_require_same_cluster(struct context *ctx, const struct earlier *earlier, const struct cluster *cluster);
int takeover_go(struct takeover *back);

/* For a run that has just paused because its batch must not go on: does what `zkadmin cancel --yes` would, under that
 * run's guards. Gives the exit code, which is never 0. */
int cancel_own_run(struct running *running, const char *run_id, const char *why);
