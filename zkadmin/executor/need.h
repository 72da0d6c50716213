/* What each partition of a run needs next, judged from the cluster alone. Pure. */
#pragma once
#include "model/run.h"

/* A stage begins when the one before has nothing left. */
enum stage { STAGE_REVERT, STAGE_DATA, STAGE_LEADERS, STAGE_FINISHED };

enum readiness {
    NEED_NOTHING,
    NEED_READY,
    NEED_BLOCKED,  /* for now */
    NEED_LEFT_OUT, /* its topic is gone */
    NEED_UNSAFE,   /* turning it back would delete the only good copies */
};

struct need {
    size_t move;
    enum readiness readiness;
    enum batch_kind kind;
    const struct partition *partition;
    struct broker_list to; /* when ready */
    const char *why;       /* when it is not */
    bool at_risk;
    int64_t bytes;
};

struct need need_of(struct arena *arena, const struct run *run, const struct cluster *cluster, size_t move);
enum stage need_stage(const struct need *need);

struct indexes {
    VEC_FIELDS(size_t);
};

struct needs {
    VEC_FIELDS(struct need);
};

struct survey {
    enum stage stage;            /* the earliest that any of the moves is in */
    struct needs ready, blocked; /* those of that stage; the ready ones in the order that they should go */
    struct needs abandoned;      /* left out or unsafe */
};

struct survey survey_moves(struct arena *arena, const struct run *run, const struct cluster *cluster,
                           const struct indexes *moves);
/* "foo-0: broker 5 is down (also foo-1, foo-2)"; `needs` is not empty. */
const char *needs_text(struct arena *arena, const struct run *run, const struct needs *needs);
