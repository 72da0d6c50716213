/* Moves that are under way, whoever began them. For rollback/ only. */
#pragma once
#include "rollback/way_back.h"

struct flight {
    const struct move *move;           /* its target is not always known */
    const struct partition *partition; /* NULL if it does not exist */
    bool ours;
    struct broker_list original; /* empty if it cannot be known */
    bool order_is_lost;
};

struct flights {
    VEC_FIELDS(struct flight); /* in the order of `plan` */
    struct plan plan;
};

/* Those of the unfinished run's batch count as under way even if they have just landed. */
struct flights find_flights(struct arena *arena, const struct present *present, const struct plan *originals);
/* Why it would be unsafe to stop this move, or NULL. */
const char *flight_danger(struct arena *arena, const struct cluster *cluster, const struct flight *flight);
