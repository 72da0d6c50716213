/* Throttles and shortened retention: the config writes that bring the cluster in line with the current batch, and
 * the record of what they replaced. Pure. */
#pragma once
#include "model/run.h"

enum policy {
    POLICY_RESTORE, /* except on the copies that a cancel or rollback had to leave */
    POLICY_REMOVE,  /* on those too */
    POLICY_KEEP,    /* leave it as it is */
    POLICY_APPLY,   /* what the batch needs, unless the operator has edited it since */
    POLICY_INSIST,  /* what the batch needs; an edit becomes the value to come back to */
};

struct policies {
    enum policy throttles, retention;
};

enum write_action { WRITE_NOTHING, WRITE_PUT, WRITE_DELETE };

/* A config and the record of its overrides always change in one transaction. */
struct config_write {
    struct config config;
    enum write_action config_action;
    struct text changes; /* for a dry run */
    bool beyond_lists;   /* more changes than the lists of throttled replicas */
    struct override record;
    enum write_action record_action;
};

struct config_writes {
    VEC_FIELDS(struct config_write);
    size_t bytes;
    bool full;           /* one more did not fit */
    struct names spared; /* topics that --retention must leave alone from now on */
    struct text note;    /* why, for the log */
};

/* As many as fit in a transaction; none if all is as it should be. An unreadable config keeps its record. */
struct config_writes overrides_to_write(struct arena *arena, const struct run *run, const struct cluster *cluster,
                                        struct policies policies);
/* For the head that is written with `writes`. */
struct pacing pacing_after_writes(struct arena *arena, struct pacing pacing, const struct config_writes *writes);
/* Lasting edits from `*next` on, as many as fit; advances `*next`. A key that someone has edited since is left, and so
 * is a config that has a config_obstacle. */
struct config_writes edits_to_write(struct arena *arena, const struct config_edits *edits,
                                    const struct cluster *cluster, size_t *next);
