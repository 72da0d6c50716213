/* What a step is decided on, and what it can be. */
#pragma once
#include "base/error.h"
#include "cost/batch_cost.h"
#include "steps/next_action.h"
#include "steps/overrides.h"

/* The moves whose partitions were read for this turn. Reading all of a large run for each batch would take longer
 * than the batches, so mostly it is the current batch, or the moves that were next in line at the last full look. */
struct moves_read {
    struct indexes moves;
    bool whole;
    enum stage stage; /* of the run at the last full look */
    double byte_cap;  /* unless `whole`: of the batch that is next in line; see choose_batch */
};

struct disk_facts;
struct own_notices;
struct range_memory;

struct situation {
    const struct run *run;
    const struct cluster *cluster;
    struct moves_read moves_read;
    const char *stop;        /* why the run is to pause now, or NULL */
    const char *out_of_sync; /* partitions outside the run that newly fell out of sync, or NULL */
    int32_t minute_of_day;
    int64_t quiet_ms;               /* since the controller, the request or a topic that was read last changed */
    int64_t since_write_ms;         /* since our last write */
    int64_t since_batch_ms;         /* since the last batch ended */
    int64_t notice_delay_ms;        /* how long brokers may take to come to a new config notice */
    const struct disk_facts *disks; /* NULL unless the step depends on them */
    int64_t waited_ms;              /* from the end of the first look after our last write, to the start of this one */
    bool after_conflict;            /* our last attempt to write was not applied */
    int64_t now_ms;                 /* on the steady clock */
    /* What this process has learnt while it ran. Each may be NULL. */
    const struct cluster_view *survey; /* the sizes and disks that the next copies are planned on */
    const struct range_memory *range;
    const struct own_notices *notices;
};

enum step_kind {
    STEP_WAIT,
    STEP_READ_ALL,  /* decide again after reading all moves */
    STEP_NOTE,      /* only the head changes */
    STEP_CONFIGURE, /* `configs` */
    STEP_REASSIGN,  /* `request` */
    STEP_ELECT,     /* `request` */
    STEP_DEPOSE,    /* delete the request and depose the controller, if the states of `request` are unchanged */
    STEP_END,       /* the head says how; the lock is given up */
};

/* A broker is to put a replica in a directory. To name the one that it is in stops its move. */
struct disk_request {
    const char *topic;
    int32_t partition;
    broker_id broker;
    const char *path;
    const char *stops_because; /* NULL if it begins a move */
};

struct disk_requests {
    VEC_FIELDS(struct disk_request);
};

struct step {
    enum step_kind kind;
    const char *reason;   /* for the log; NULL if it is not worth a line */
    struct run_head head; /* as the step leaves it */
    struct config_writes configs;
    struct plan request;
    struct plan announced;              /* partitions whose state the controller shall read again; see steps/epochs.h */
    struct plan raised;                 /* partitions whose leader epoch goes up with the request */
    struct plan relied_on;              /* STEP_CONFIGURE: partitions whose ISRs let a minimum ISR change */
    struct disk_requests disk_requests; /* STEP_NOTE: for the brokers, once the head is written */
    struct disk_requests placements;    /* STEP_REASSIGN: where to create new replicas; sent before the request */
    struct names needless_notices;      /* STEP_CONFIGURE: ours in /config/changes, which go with this write */
    int64_t wait_ms;         /* STEP_WAIT: look again after this long; 0 if only the cluster can end the wait */
    enum error_kind outcome; /* STEP_END */
};

enum {
    MOST_ATTEMPTS = 3,       /* a race loses one request; what fails three times has a cause */
    MOST_HELD_STATES = 1000, /* fit in a transaction, with the longest topic names */
    STUCK_REQUEST_MS = 5000, /* of silence, after which a request that cannot end is taken to be stuck */
    UNANSWERED_MS = 20000,   /* and one that the controller could act on at once */
};

static inline struct step step_of(const struct situation *s, enum step_kind kind, const char *reason)
{
    return (struct step){.kind = kind, .reason = reason, .head = s->run->head};
}

static inline struct step wait_for(const struct situation *s, int64_t ms, const char *reason)
{
    return (struct step){.kind = STEP_WAIT, .reason = reason, .head = s->run->head, .wait_ms = ms};
}

static inline struct step end(const struct situation *s, enum run_state state, enum error_kind outcome,
                              const char *note)
{
    struct step step = step_of(s, STEP_END, NULL);
    step.head.state = state;
    step.head.note = note;
    step.outcome = outcome;
    return step;
}
