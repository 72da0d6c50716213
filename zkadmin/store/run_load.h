/* Reading runs, from ZooKeeper or a snapshot. */
#pragma once
#include "model/run.h"
#include "store/source.h"

/* The latest run's head, the lock and the overrides. With no run at all, `head.id` is NULL. */
struct run *run_load(struct arena *arena, const struct source *source, struct error *err);
/* The same, with the body if the run is open. */
struct run *run_load_whole(struct arena *arena, const struct source *source, struct error *err);
struct run_body *run_load_body(struct arena *arena, const struct source *source, const struct run_head *head,
                               struct error *err);

struct run_history {
    VEC_FIELDS(struct run_head); /* newest first */
};

bool run_load_history(struct arena *arena, const struct source *source, const struct run *latest,
                      struct run_history *history, struct error *err);
