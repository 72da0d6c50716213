/* What a run knows of the moves between disks, from the brokers and from its own requests. Pure. */
#pragma once
#include "safety/disk_trend.h"
#include "steps/situation.h"

/* What this process has asked of one replica. Losing it costs only another try. */
struct disk_attempt {
    const char *topic;
    int32_t partition;
    broker_id broker;
    int starts, stops;
    bool was_stopped;
    const char *failure; /* why it is not to be tried again, or NULL */
};

/* How the copies between one broker's disks advance. Times are on the steady clock. */
struct broker_copying {
    broker_id id;
    int64_t heard_ms;        /* when it last told its directories */
    int64_t grew_ms;         /* when one of its copies last grew */
    int64_t gained_ms;       /* when those last came nearer to their ends than ever before */
    uint64_t fingerprint;    /* of their sizes */
    int64_t least_left;      /* that they have had to copy */
    size_t count;            /* of them */
    struct disk_alarm alarm; /* of this turn: a disk that they are about to fill */
};

struct disk_facts {
    const struct cluster_view *view;    /* of this turn, narrowed; NULL if the brokers are not asked */
    VEC(struct disk_attempt) attempts;  /* sorted */
    VEC(struct broker_copying) brokers; /* by id */
    int64_t told_ms;                    /* when `view` came */
};

/* One replica, as its broker sees it. */
struct replica_state {
    const struct broker_view *broker; /* NULL if it is silent */
    const struct replica_view *replica, *future;
    const char *path, *future_path;
    struct disk_attempt attempt;
    int64_t silent_ms, still_ms, losing_ms; /* since the three times of its broker_copying */
    struct disk_alarm alarm;
};

struct replica_state replica_state_of(const struct situation *s, const struct disk_move *move);
bool disk_move_is_wanted(const struct run *run, const struct disk_move *move); /* by the run's own plan */
bool run_is_between_batches(const struct run_head *head);
