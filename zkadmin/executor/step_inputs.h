/* Reads just that part of the cluster which a step is decided on. */
#pragma once
#include "steps/step.h"
#include "store/source.h"

struct cluster *load_for_step(struct arena *arena, const struct source *source, const struct run *run,
                              const struct moves_read *moves_read, struct error *err);
