/* Finds the znodes that are gone under running brokers. */
#pragma once
#include "model/lost.h"
#include "store/asker.h"
#include "store/source.h"

/* Asks for VIEW_SERVED_TOPICS, of the `count` brokers that have run longest among those that answer: one that has
 * started since a loss has never heard of that topic. NULL if there is none. */
const struct cluster_view *ask_for_served_topics(struct arena *arena, const struct asker *asker,
                                                 const struct cluster *cluster, size_t count);
/* Sets `cluster->lost`, unless the source is a snapshot. `cluster` has all topics, and only the states that it has
 * loaded are missed. With a NULL asker no topic is. */
bool load_lost_znodes(struct arena *arena, const struct source *source, const struct asker *asker,
                      struct cluster *cluster, struct error *err);
