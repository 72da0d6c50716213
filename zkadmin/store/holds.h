/* The records of what a restore holds. */
#pragma once
#include "model/holds.h"
#include "store/source.h"

/* A tolerant source passes over those that cannot be read. */
bool holds_load(struct arena *arena, const struct source *source, struct holds *holds, struct error *err);
