/* Reads just that part of the cluster which a step is decided on. */
#pragma once
#include "executor/step.h"
#include "store/source.h"

struct cluster *sight_load(struct arena *arena, const struct source *source, const struct run *run,
                           const struct sight *sight, struct error *err);
