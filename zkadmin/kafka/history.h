/* Asks a leader when the messages of its logs were written. */
#pragma once
#include "kafka/pool.h"

/* Fills `histories`, once the broker has told its offsets. Empty logs get none, nor do those that it cannot search. */
bool ask_histories(struct link *link, const struct round *round, const struct question *question,
                   struct broker_view *broker);
