/* Which moves between disks relieve a full one, and so come before all else in a run. Pure. */
#pragma once
#include "model/capacity.h"
#include "model/disks.h"
#include "model/run.h"

/* As the broker tells it; before Kafka 3.3, its replicas against an equal part of --capacity; else 0. */
double dir_fill_percent(const struct capacities *given, const struct broker_view *broker, const struct log_dir *dir);
bool dir_is_nearly_full(const struct capacities *given, const struct broker_view *broker, const struct log_dir *dir);
/* Its disk is above RELIEVED_PERCENT, and the target will be less full than that one is now. */
bool move_relieves_disk(const struct capacities *given, const struct broker_view *broker, const struct disk_move *move);
/* Those that a run of the plan would begin with, sorted. `view` is whole, or NULL. */
struct disk_moves relieving_moves(struct arena *arena, const struct capacities *given, const struct cluster_view *view,
                                  const struct plan *plan);
/* Marks the moves between brokers that take a replica off a nearly full disk. `view` may be NULL. */
void record_relief(struct run_body *body, const struct capacities *given, const struct cluster_view *view);
