#include "kafka/login_gate.h"

#include "base/clock.h"
#include "base/thread.h"

enum {
    OPEN_MS = 1000, /* after a success. Later logins have a trial of their own, since the password may have changed */
    /* The fifth failure, at which many sites lock an account, then comes after 20 minutes. */
    FIRST_PAUSE_MS = 5000,
    PAUSE_GROWTH = 8,
    LONGEST_PAUSE_MS = 15 * 60 * 1000,
    TICKET_PAUSE_MS = 1000,
};

void login_gate_init(struct login_gate *gate, struct arena *parent)
{
    *gate = (struct login_gate){PTHREAD_MUTEX_INITIALIZER, .arena = arena_child(parent), .pause_ms = FIRST_PAUSE_MS};
    steady_condition_init(&gate->verdict);
}

bool login_gate_enter(struct login_gate *gate, int64_t patience_ms, struct arena *arena, struct answer *refusal)
{
    pthread_mutex_lock(&gate->lock);
    int64_t now_ms;
    while ((now_ms = clock_steady_ms()) < gate->trial_until_ms)
        steady_condition_wait(&gate->verdict, &gate->lock, gate->trial_until_ms);
    bool closed = now_ms < gate->closed_until_ms;
    if (closed)
        *refusal = answer_copy(arena, gate->refusal);
    else if (now_ms >= gate->open_until_ms)
        gate->trial_until_ms = now_ms + patience_ms;
    pthread_mutex_unlock(&gate->lock);
    return !closed;
}

static void close_gate(struct login_gate *gate, struct answer refusal, int64_t pause_ms)
{
    arena_reset(gate->arena);
    gate->refusal = answer_copy(gate->arena, refusal);
    gate->open_until_ms = 0;
    gate->closed_until_ms = clock_steady_ms() + pause_ms;
}

void login_gate_leave(struct login_gate *gate, enum login_outcome outcome, struct answer refusal)
{
    pthread_mutex_lock(&gate->lock);
    if (outcome == LOGIN_ACCEPTED) {
        gate->ever_accepted = true;
        gate->open_until_ms = clock_steady_ms() + OPEN_MS;
        gate->closed_until_ms = 0;
        gate->pause_ms = FIRST_PAUSE_MS;
    } else if (outcome == LOGIN_LACKS_TICKET) {
        close_gate(gate, refusal, TICKET_PAUSE_MS);
    } else if (outcome == LOGIN_REVOKED || (outcome == LOGIN_REFUSED && !gate->ever_accepted)) {
        /* One broker that never took what others take says nothing about the account. */
        close_gate(gate, refusal, gate->pause_ms);
        gate->pause_ms =
            gate->pause_ms < LONGEST_PAUSE_MS / PAUSE_GROWTH ? gate->pause_ms * PAUSE_GROWTH : LONGEST_PAUSE_MS;
    }
    gate->trial_until_ms = 0;
    pthread_cond_broadcast(&gate->verdict);
    pthread_mutex_unlock(&gate->lock);
}
