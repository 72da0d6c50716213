/* One thread and one session for each broker, and a second pair when a probe finds the first busy. Name look-up and
 * Kerberos block and cannot be cancelled, so the only way to keep a deadline is to walk away from a thread. Whatever
 * such a thread uses therefore belongs to its round, which lives until the caller and all threads have left it. */
#pragma once
#include "kafka/kafka.h"
#include "kafka/session.h"

#include <stdatomic.h>

struct broker_task {
    struct round *round;
    broker_id broker;
    bool in_background;  /* the broker has been late, and the caller may not wait for it */
    struct arena *arena; /* the thread's */
    void *data;          /* for the work. Once it has begun, the caller may read this only after ANSWER_OK */
    /* For the caller, after pool_run. */
    struct answer outcome;
    bool heard, throttled, on_next_listener;
    int32_t release;
    /* The pool's own. */
    struct worker *worker;
    int64_t answers_before;
    bool misled, done;
    struct answer reported;
};

struct round {
    struct arena *arena; /* the caller's to fill, before pool_run */
    void *order;
    /* Runs on a prepared session, and again if the connection had been lost. False if the channel failed. */
    bool (*work)(struct session *session, struct broker_task *task);
    bool probe;                /* instead of any work */
    bool apart;                /* of a probe: each task has a thread and a connection that end with it */
    struct broker_task *tasks; /* one for each endpoint, in their order */
    size_t count;
    atomic_bool abandoned;
    /* The pool's own. */
    int64_t began_ms, timeout_ms;
    bool wait_for_all;
    size_t users;
};

struct round *round_new(const struct endpoints *brokers);
void pool_run(struct kafka *kafka, struct round *round, const struct endpoints *brokers, int64_t timeout_ms,
              bool wait_for_all);
/* On the task's thread: nobody waits for it any more, and someone waits for the next. */
bool task_is_in_the_way(const struct broker_task *task);
void round_leave(struct kafka *kafka, struct round *round);
