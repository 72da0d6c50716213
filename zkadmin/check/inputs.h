/* What the rules are given. */
#pragma once
#include "check/finding.h"
#include "model/diff.h"

/* Where a rule applies. Each scope fills only those inputs that its rules read. */
enum rule_scope {
    IN_EXECUTE = 1,
    IN_TAKEOVER = 2, /* cancel and rollback, which deal with whatever is moving, and guard each partition themselves */
    IN_RESUME = 4,
    IN_ELECT = 8,
    IN_EACH_WRITE = 16,
    IN_PLANNING = 32,
    IN_CHECK = 64,
    IN_FILE = 128,     /* a plan that is only read */
    IN_CAPACITY = 256, /* a plan that is only made or compared */
};

struct preflight {
    enum rule_scope scope;
    const struct cluster *cluster; /* all topics; the states and configs of the plan's */
    const struct plan *plan;
    const struct run *run;   /* the latest, or NULL */
    struct names unwritable; /* znodes that we need and may not write */
    enum phases phases;
    int32_t min_isr;              /* the brokers' default; 0 if unknown */
    const struct sizes *sizes;    /* or NULL */
    int64_t capacity;             /* bytes of disk on each broker; 0 if unknown */
    const char *connection_words; /* the end of each suggested command, or NULL */
};

struct thresholds {
    int32_t min_isr;                                  /* the brokers' default; 0 if unknown */
    int32_t replica_skew, leader_skew, non_preferred; /* percent */
    int64_t stuck_after_ms;
};

struct checkup {
    const struct cluster *cluster; /* with states and configs */
    const struct run *run;         /* with its body if it is open; or NULL */
    const struct plan *evening;    /* the planner's way to an even cluster, or NULL if there is none right now */
    const char *not_evened;        /* why the planner refused, or NULL */
    const struct plan *plan;       /* that shall hold, or NULL */
    struct cluster_state baseline; /* its cluster is NULL if there is none */
    const char *baseline_file;
    struct thresholds thresholds;
    struct names skip;            /* ids, sorted */
    const char *connection_words; /* the end of each suggested command */
    const char *zookeeper;        /* its address, or NULL */
};
