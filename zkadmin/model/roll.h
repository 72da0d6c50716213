/* A rolling restart that has begun and not ended. It lives in ZooKeeper, so any machine can go on with it.
 * Of the command it holds only a digest, since the words may be secret. */
#pragma once
#include "model/run.h"

enum { LEADERLESS_UNKNOWN = INT32_MAX };

/* The broker whose turn it is. It is recorded before its command starts. */
struct restart {
    broker_id broker; /* NO_BROKER between two brokers */
    int64_t since_ms;
    int64_t registered_zxid; /* before the command: any other registration proves the restart */
    const char *host;        /* where the command runs */
    int32_t pid;             /* of the command; 0 until it has started */
    bool failed;             /* the command has ended, and failed or restarted nothing. It is to run again */
    bool succeeded;          /* it has exited with code 0. With neither, nobody saw its end */
    struct names listeners;  /* sorted: they answered before the command, and so have to answer after it */
    bool shared_an_isr;      /* before the command: if it is in none later, it is shutting down */
    int32_t leaderless;      /* how many of its partitions were offline before the command; or LEADERLESS_UNKNOWN */
};

struct roll {
    bool exists;
    int32_t version; /* of the znode: the fence */
    struct holder holder;
    const char *started_by;     /* user@host */
    const char *reason;         /* or NULL */
    const char *awaited_window; /* "22:00-06:00 (UTC)" while it waits for that; else NULL */
    int64_t started_ms, updated_ms;
    bool whole_cluster;                        /* no brokers were named */
    bool cancelled;                            /* by `holder` */
    bool given_up;                             /* cancelled when it had stopped already, so the next roll begins anew */
    const char *command_salt, *command_digest; /* NULL in a record of version 1 */
    struct broker_list brokers, done;
    struct restart current;
};

enum roll_state { ROLL_RUNNING, ROLL_INTERRUPTED, ROLL_FAILED, ROLL_CANCELLED, ROLL_DONE };
extern const char *const roll_state_names[ROLL_DONE + 1];

struct rolls {
    VEC_FIELDS(struct roll);
};

const char *roll_id(struct arena *arena, const struct roll *roll);
/* `run` is the latest, which tells who holds the lock; or NULL. */
bool roll_holds_lock(const struct roll *roll, const struct run *run);
enum roll_state roll_state_of(const struct roll *roll, const struct run *run);

/* How a roll went in this process. */
struct roll_result {
    struct broker_list earlier;   /* restarted before it began */
    struct broker_list restarted; /* in that order */
    struct broker_list left;      /* not restarted, or not yet back in sync */
    struct broker_list unsafe;    /* of those, the ones that can never stop safely */
    struct names not_led;         /* partitions whose preferred leader did not get them back */
};
