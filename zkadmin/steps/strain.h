/* Signs that a broker has too much to do: it answers slowly, or its followers fall behind. Pure. */
#pragma once
#include "model/plan.h"
#include "model/view.h"

enum strain_kind { STRAIN_SLOW, STRAIN_SILENT, STRAIN_LAG };

/* It borrows nothing, so that it can be remembered. */
struct strain {
    broker_id broker;
    enum strain_kind kind;
    int64_t latency_ms, usual_ms; /* STRAIN_SLOW */
    char partition[264];          /* STRAIN_LAG: one of those that lag */
};

struct strains {
    VEC_FIELDS(struct strain);
};

const char *strain_text(struct arena *arena, const struct strain *strain);

struct usual_latency {
    broker_id id;
    int64_t older_ms, newer_ms, newer_since_ms;
};

/* The quickest answer of each broker in the last 10 to 20 minutes. */
struct usual_latencies {
    VEC_FIELDS(struct usual_latency);
};

/* Learns from `view`, and adds the brokers that were slow or silent in it. `usual` grows in `lasting`. */
void find_slow_brokers(struct arena *arena, struct strains *strains, struct arena *lasting,
                       struct usual_latencies *usual, const struct cluster_view *view, int64_t now_ms);

struct follower {
    const char *topic;
    int32_t partition;
    broker_id broker;
    int64_t due_offset; /* the leader's end at the last look, or OFFSET_UNKNOWN */
    bool has_kept_up;   /* one that never did was behind for another reason */
};

/* A sample of the cluster's followers, since asking for all of them every second would itself be a strain. */
struct followers {
    VEC_FIELDS(struct follower);
};

/* Each broker's largest, from a view with all offsets. Those of `earlier` keep their past. Borrows from neither. */
struct followers choose_followers(struct arena *arena, const struct cluster_view *view,
                                  const struct followers *earlier);
/* Learns from a view with the followers' offsets, and adds each broker that has a follower which still lacks what its
 * leader had at the last look. The partitions of the sorted `moving` do not count. */
void find_lagging_followers(struct arena *arena, struct strains *strains, struct followers *followers,
                            const struct cluster_view *view, const struct plan *moving);
