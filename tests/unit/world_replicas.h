/* The simulation's own sets and lists of brokers, whose ids count from 1. */
#pragma once
#include "base/arena.h"

#include <stdbool.h>

enum { WORLD_BROKERS = 6, NOBODY = -1 };

typedef unsigned broker_set;
#define ONLY(id) ((id) == NOBODY ? 0U : 1U << (id))
#define SIZE_OF(set) __builtin_popcount(set)

struct replicas {
    int count, at[WORLD_BROKERS];
    broker_set set;
};

void replicas_append(struct replicas *list, int id); /* unless it is there */
/* `first`, and then those of `then` that are in `among`. */
struct replicas replicas_joined(struct replicas first, struct replicas then, broker_set among);
struct replicas replicas_in_order(broker_set set);
struct replicas replicas_from_json(const char *array); /* empty if the list is not legal */
bool replicas_equal(struct replicas a, struct replicas b);
const char *replicas_text(struct arena *arena, struct replicas replicas);
