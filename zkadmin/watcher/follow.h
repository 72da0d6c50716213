/* Follows moves to their end, whoever began them; with no plan, also a roll. Reads only. */
#pragma once
#include "model/status.h"
#include "progress/copies.h"
#include "store/asker.h"
#include "store/source.h"

struct following {
    struct source source;
    const struct plan *plan; /* NULL for the open run and whatever is in flight */
    int64_t deadline_ms;     /* on the steady clock */
    struct observer observer;
    const struct asker *asker; /* NULL if the brokers are not asked */
};

/* The last look, in the caller's arena. */
struct followed {
    const struct cluster *cluster;
    struct progress progress;
    const char *unfinished; /* why it stopped before the end, or NULL */
    bool saw_roll;          /* running, in this look or an earlier one */
    struct copied_bytes bytes;
    struct broker_list untold; /* with no plan: the brokers whose moves between disks could not be seen */
};

bool follow_moves(struct arena *arena, const struct following *following, struct followed *followed, struct error *err);
