/* Reading and asking what the stop of a broker and its return are judged by. For one broker of many that is a small
 * part of the cluster. Each takes a NULL asker. */
#pragma once
#include "store/asker.h"
#include "store/load.h"

/* `cluster` has all topics, and gets states and configs. */
bool load_for_stop(struct arena *arena, const struct source *source, struct cluster *cluster,
                   struct broker_list brokers, struct error *err);
/* After that: probes the brokers that would have to carry on, learns their settings, and sets the view. False if it
 * took so long that the states should be read again. */
bool ask_before_stop(struct arena *arena, const struct asker *asker, struct cluster *cluster,
                     struct broker_list brokers);
/* Sets the view, for replica_service of `asked` on these partitions. */
void ask_what_is_served(struct arena *arena, const struct asker *asker, struct cluster *cluster,
                        struct broker_list asked, const struct plan *partitions);

/* The names of the broker's listeners that answer. */
struct names ask_listeners(struct arena *arena, const struct asker *asker, const struct broker *broker);
/* Of those `names` that it still advertises, one that does not answer, with its address and the cause; or NULL. */
const char *ask_for_lost_listener(struct arena *arena, const struct asker *asker, const struct broker *broker,
                                  const struct names *names);
