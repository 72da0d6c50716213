/* What one broker is asked for a view, on its own thread. */
#pragma once
#include "kafka/pool.h"

/* A round's order. Its lists are sorted and have no repeats. */
struct survey_order {
    struct question question;
    _Atomic(const struct broker_task *) asks_for_offline; /* the first to get that far */
};

/* A task's data. */
struct survey {
    struct broker_view broker;
    struct offline_view offline;
};

bool survey_broker(struct session *session, struct broker_task *task);
