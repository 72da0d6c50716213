/* What zkadmin is doing to a cluster that Kafka's znodes do not show: a roll, and a run that waits for its window. */
#pragma once
#include "model/roll.h"

struct activity {
    struct roll roll; /* the unfinished one, if it exists */
    enum roll_state roll_state;
    /* The turns that a running roll had while the cluster was read: one may have ended meanwhile, and another begun. */
    VEC(struct restart) restarts;
    const struct run_head *awaits_window; /* the run that does, or NULL */
};

/* `activity` may be NULL in all of these. */
bool activity_is_rolling(const struct activity *activity);
const struct restart *activity_restart(const struct activity *activity, broker_id id); /* or NULL */
/* One sentence each, or NULL if there is nothing to say. */
const char *activity_roll_text(struct arena *arena, const struct activity *activity);
const char *activity_window_text(struct arena *arena, const struct activity *activity);
