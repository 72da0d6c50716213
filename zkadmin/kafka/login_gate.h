/* All brokers check a login against one account, which a few failures can lock. So one broker's thread tries it while
 * the others wait, and they share its refusal. */
#pragma once
#include "model/view.h"

#include <pthread.h>

struct login_gate {
    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t verdict;
    struct arena *arena; /* of the refusal */
    struct answer refusal;
    int64_t trial_until_ms, open_until_ms, closed_until_ms, pause_ms;
    bool ever_accepted;
};

enum login_outcome {
    LOGIN_ACCEPTED,
    LOGIN_UNDECIDED, /* the connection failed */
    LOGIN_REFUSED,
    LOGIN_REVOKED,      /* by a broker that has accepted it before, or by the KDC */
    LOGIN_LACKS_TICKET, /* which costs the account nothing, and may pass */
};

void login_gate_init(struct login_gate *gate, struct arena *parent);
/* Waits for the verdict on a login that is being tried, for at most `patience_ms` each time. False, with a copy of the
 * refusal, if none may be tried now. After true, call login_gate_leave. */
bool login_gate_enter(struct login_gate *gate, int64_t patience_ms, struct arena *arena, struct answer *refusal);
void login_gate_leave(struct login_gate *gate, enum login_outcome outcome, struct answer refusal);
