/* How two states of a cluster differ. The temporary overrides of a run, and its moves half-way, are no difference. */
#pragma once
#include "model/access.h"
#include "model/run.h"

struct cluster_state {
    const struct cluster *cluster; /* with its configs */
    const struct run *run;         /* or NULL */
};

struct placement_change {
    const char *topic;
    int32_t partition;
    struct broker_list before, after;
};

enum topic_change_kind { TOPIC_ADDED, TOPIC_REMOVED, TOPIC_RECREATED, TOPIC_RESIZED };

struct topic_change {
    const char *topic;
    enum topic_change_kind kind;
    size_t partitions_before, partitions_after;
};

struct diff {
    VEC(struct placement_change) placements; /* of partitions that both have; sorted like a plan */
    VEC(struct topic_change) topics;
    struct config_edits configs;     /* of brokers, and of topics that both have; print them with config_shown_value */
    struct broker_list gone, joined; /* registered only before, and only after */
    struct access_changes access;    /* diff_between leaves it empty: see access_differences */
};

extern const char *const topic_change_names[TOPIC_RESIZED + 1];

struct diff diff_between(struct arena *arena, struct cluster_state before, struct cluster_state after);
/* What a plan would change. Moves of partitions that the cluster lacks go to `unknown`. */
struct diff diff_to_plan(struct arena *arena, struct cluster_state before, const struct plan *plan,
                         struct plan *unknown);
struct plan diff_as_plan(struct arena *arena, const struct diff *diff);
bool diff_is_empty(const struct diff *diff);
