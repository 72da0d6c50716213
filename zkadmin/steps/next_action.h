/* What each partition of a run needs next, judged from the cluster alone. Pure. */
#pragma once
#include "model/run.h"
#include "safety/replica_change.h"

/* A stage begins when the ones before have nothing left that is ready. */
enum stage { STAGE_REVERT, STAGE_HAND_OVER, STAGE_DATA, STAGE_LEADERS, STAGE_FINISHED };

enum readiness {
    ACTION_NOTHING,
    ACTION_READY,
    ACTION_BLOCKED,  /* for now */
    ACTION_LEFT_OUT, /* its topic is gone */
    ACTION_UNSAFE,   /* its step would do harm or cannot be done: the run ends without it, unless that changes first */
};

struct action {
    size_t move;
    enum readiness readiness;
    enum batch_kind kind;
    const struct partition *partition;
    struct broker_list to; /* when ready */
    const char *why;       /* when it is not */
    bool hands_over;       /* a new order or an election, ahead of the copy */
    bool at_risk, relieves;
    int64_t bytes, sent; /* of one replica; of all that its leader has to send */
    size_t place;        /* in the line; see survey_moves */
};

struct action next_action(struct arena *arena, const struct run *run, const struct cluster *cluster, size_t move);
enum stage action_stage(const struct action *action);

/* Why this run may not ask the controller for that change, or NULL. */
const char *reason_not_to_request(struct arena *arena, const struct run *run, const struct cluster *cluster,
                                  const struct replica_change *change);

struct indexes {
    VEC_FIELDS(size_t);
};

struct actions {
    VEC_FIELDS(struct action);
};

struct survey {
    enum stage stage;         /* the earliest in which a move is ready; if none is, `earliest` */
    enum stage earliest;      /* that any of the moves is in */
    struct actions ready;     /* those of `stage`, in the order that they should go */
    struct actions blocked;   /* those of the earliest stage that has any */
    struct actions abandoned; /* left out or unsafe */
};

/* With `lined_up`, moves that are equally urgent keep their order; else the largest go first. */
struct survey survey_moves(struct arena *arena, const struct run *run, const struct cluster *cluster,
                           const struct indexes *moves, bool lined_up);
/* "foo-0: broker 5 is down (also foo-1, foo-2); bar-0: it has no leader"; `actions` is not empty. */
const char *actions_text(struct arena *arena, const struct run *run, const struct actions *actions);
