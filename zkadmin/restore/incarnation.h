/* Which topic id is the current one, where a broker that was down still has logs of an earlier topic of that name. */
#pragma once
#include "restore/found.h"

/* `logs` are all of one topic name; `*id` becomes NULL if none has an id. False, with the refusal in `err`, if the
 * evidence conflicts or falls short. */
bool find_current_id(struct arena *arena, const struct restore_order *order, struct logs logs, const char **id,
                     struct error *err);
