/* Takes the inventory of one broker, on its host. It opens files only to read them. */
#pragma once
#include "inventory/replica.h"

/* Each path is a log directory or the broker's server.properties. A disk or a log that cannot be read is marked in the
 * result. NULL, with `err` set, if the paths do not lead to one broker. */
struct inventory *inventory_take(struct arena *arena, const struct names *paths, struct reading_cost *cost,
                                 struct error *err);
