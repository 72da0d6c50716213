/* Reading what zkadmin is doing, for the commands that only show it. */
#pragma once
#include "model/activity.h"
#include "store/source.h"

/* `earlier` may be NULL; else its restarts are kept. A record that cannot be used shows nothing, and is no error. */
const struct activity *activity_load(struct arena *arena, const struct source *source, const struct activity *earlier,
                                     struct error *err);
/* The same for a caller that has read the latest run, which may be NULL. */
const struct activity *activity_load_beside(struct arena *arena, const struct source *source, const struct run *run,
                                            struct error *err);
