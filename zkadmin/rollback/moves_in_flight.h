/* Moves that are under way, whoever began them. For rollback/ only. */
#pragma once
#include "rollback/undo_plan.h"

struct flight {
    const struct move *move;           /* its target is not always known */
    const struct partition *partition; /* NULL if it does not exist, or its topic cannot be read */
    bool ours;
    struct broker_list original; /* empty if it cannot be known */
    bool order_is_lost;
};

struct flights {
    VEC_FIELDS(struct flight); /* in the order of `plan` */
    struct plan plan;
};

/* Those of the unfinished run's batch count as under way even if they have just finished. */
struct flights find_flights(struct arena *arena, const struct present *present, const struct plan *originals);

/* What stopping a move would cost. */
struct danger {
    const char *text; /* a clause; NULL if there is none */
    bool forbids;     /* else it is only a warning */
};

struct danger flight_danger(struct arena *arena, const struct present *present, const struct flight *flight);
/* Why nothing can be done for a partition that has no leader. */
const char *leaderless_text(const struct cluster *cluster, const struct move *move);
/* Why the controller must not be asked to reassign this partition at all, or NULL. */
const char *repeated_replica_text(struct arena *arena, const struct partition *partition);
