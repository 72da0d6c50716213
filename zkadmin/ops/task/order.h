/* What the operator asked for, as far as several jobs read it. What only one job reads is in that job's own header. */
#pragma once
#include "model/run.h"

enum { NO_TIME_LIMIT = -1 };

/* All empty or NULL for the whole cluster. */
struct topic_choice {
    struct names topics;
    const char *regex, *file, *exclude;
    struct plan partitions; /* sorted; chosen beside the whole topics */
};

/* What was typed now, and so counts for more than a config file, or what a run has stored. */
struct typed {
    bool throttle, batch, per_broker, pause, window, retention;
    bool phase, min_isr, capacity;
    bool over;
};

struct job_order {
    struct topic_choice choice;
    struct pacing pacing;
    struct guards guards;
    struct typed typed;
    const char *sizes_file, *traffic_file; /* or NULL */
    int64_t history_ms;                    /* of each log, to take the mean produce rate from; 0 to measure live */
    int64_t over_ms;                       /* for which produce rates are measured */
    bool over_is_set;                      /* typed or configured */
    int64_t max_wait_ms;                   /* or NO_TIME_LIMIT */
    bool dry_run;
    const char *state_dir;             /* for the automatic snapshots; NULL for the usual place */
    const char *command_line, *reason; /* for the record of a run; either may be NULL */
};
