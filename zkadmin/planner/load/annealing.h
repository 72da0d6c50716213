/* A copy of the layout on which random steps are quick to try and to take back. anneal.c says when, and how hot. */
#pragma once
#include "planner/load/search.h"

enum { LIMITS = OF_TOPICS + 1 }; /* the gauges, and the topics */

struct sized {
    double size;
    int32_t index;
};

/* Costs and excesses are in shares of a broker. */
struct annealing {
    struct arena *arena;
    struct search *s;
    struct partition_load *partitions; /* copies */
    double (*values)[GAUGES];          /* of each broker */
    int16_t *topic_counts;             /* replicas and leaders, for each topic and broker */
    VEC(struct sized) by_size;         /* the partitions that can change */
    double per_share[LIMITS];
    double curve;           /* how much more a large excess weighs than two of half the size */
    double excess[LIMITS];  /* over all brokers */
    int32_t misses[LIMITS]; /* brokers with some: the sums are not exact */
    double allowed[LIMITS], weight[LIMITS];
    double price[LIMITS]; /* of an excess that is allowed: it is part of the cost */
    double stiffness;     /* what all weights are multiplied by, to stand up to those prices */
    double cost, best_cost;
    double run_cost; /* the best of this run, once it has left its start */
    double copy_cost, leader_cost;
    broker_index *best; /* each partition's leader and replicas */
    size_t places;
};

static inline bool annealing_is_beyond(const struct annealing *a, int limit)
{
    return a->misses[limit] > 0 && (a->allowed[limit] == 0 || a->excess[limit] > a->allowed[limit]);
}

struct annealing annealing_of(struct search *s, double curve);
double annealing_excess(const struct annealing *a, int limit); /* as `allowed`, it admits the present layout */
double annealing_price(const struct annealing *a);             /* of all excesses */
/* Keeps each trial by chance, the likelier the hotter and the less it harms, and notes the best layout in the limits.
 */
void annealing_try(struct annealing *a, int64_t trials, double heat);
void annealing_go_to_best(struct annealing *a);
void annealing_end(struct annealing *a); /* takes the search to the best layout */
