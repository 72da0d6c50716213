/* The next step of a rolling restart, from its record and the cluster. Pure. */
#pragma once
#include "model/roll.h"
#include "safety/stop_risk.h"

struct roll_situation {
    const struct roll *roll;
    const struct cluster *cluster; /* loaded for a stop of `broker` */
    broker_id broker;              /* of roll_next_broker */
    const struct guards *guards;
    const char *lost_listener; /* after its restart: one that answered before and does not now; or NULL */
    bool command_was_ours;     /* this process ran it, and it succeeded */
    bool command_unstarted;    /* this process recorded the turn, and did not get further */
    bool command_may_run;      /* an earlier process left it, and its pid is still there */
    int64_t patience_ms;       /* for a sign that it is stopping, and for its listeners to answer again */
    int64_t since_ended_ms;    /* since the command was last seen running, or this process began */
    int64_t since_back_ms;     /* since the new registration was first seen */
};

enum roll_action {
    ROLL_WAIT,
    ROLL_RESTART,
    ROLL_SET_ASIDE,     /* it can never stop safely */
    ROLL_TRY_AGAIN,     /* the command of an earlier process failed, or restarted nothing */
    ROLL_NOT_RESTARTED, /* ours restarted nothing */
    ROLL_FAIL,          /* with `failure` */
    ROLL_HAND_BACK,     /* it is back and in sync, and `leaders`, which may be none, are all that is left to do */
};

enum roll_wait {
    WAIT_NONE,
    WAIT_FOR_SAFETY,
    WAIT_FOR_COMMAND,
    WAIT_FOR_STOP,
    WAIT_FOR_SHUTDOWN,
    WAIT_FOR_START,
    WAIT_FOR_ANSWER,
    WAIT_FOR_SYNC,
    WAIT_FOR_SERVICE
};

struct roll_step {
    enum roll_action action;
    enum roll_wait wait;
    const char *reason; /* or NULL */
    struct plan leaders;
    const struct error *failure;
};

/* Whose turn it is, or NO_BROKER. The controller can change during a roll, so each turn looks for it anew. */
broker_id roll_next_broker(struct arena *arena, const struct cluster *cluster, const struct roll *roll,
                           struct broker_list set_aside);
struct roll_step next_roll_step(struct arena *arena, const struct roll_situation *s);
void roll_fill_offline(struct arena *arena, const struct plan *offline,
                       struct error *err); /* a roll has failed of these */
/* Whether it is in an ISR together with another. A controlled shutdown begins by leaving all those. */
bool broker_shares_an_isr(const struct cluster *cluster, broker_id id);
/* Whether the broker whose turn it is still has the registration from before its command. */
bool roll_awaits_stop(const struct cluster *cluster, const struct roll *roll);
