/* What is wrong with a cluster, for cron. A healthy move, a paused run and skew that racks force are not. Pure. */
#pragma once
#include "check/finding.h"
#include "model/difference.h"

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

struct rule_count {
    const char *id;
    enum severity severity;
    size_t count;
};

struct health {
    enum severity status;
    struct findings findings;      /* the worst first */
    VEC(struct rule_count) counts; /* for each rule that was not skipped, zeros included */
    struct names notes;            /* what was not judged, and why; they leave the status alone */
};

struct health health_of(struct arena *arena, const struct checkup *checkup);
struct names health_rule_ids(struct arena *arena);
/* Whether `evening` would be used: skew says nothing in mid-move, or when it is skipped. */
bool checkup_measures_skew(struct arena *arena, const struct checkup *checkup);
