/* Loading what judge_stop needs, which for one broker of many is a small part of the states. */
#pragma once
#include "store/load.h"

/* `cluster` has all topics, and gets states and configs. */
bool load_for_stop(struct arena *arena, const struct source *source, struct cluster *cluster,
                   struct broker_list brokers, struct error *err);
