/* The steps of the planner by counts. Each changes a filled layout in place, with working memory from `arena`. */
#pragma once
#include "planner/counts/roles.h"

/* Least sum of squared loads, then fewest copies, then (if asked) fewest across racks, then fewest leaders removed.
 * Exact. */
void balance_counts(struct arena *arena, struct layout *layout);
/* The same, as far as `most_copies` reaches. */
void balance_within_budget(struct arena *arena, struct layout *layout);

/* The same, with rows placed as in the solved `whole`. With `only_crowded`, copies go only to rows that fill_rows had
 * to pin. */
void slice_rows(struct arena *arena, struct layout *layout, const struct layout *whole, bool only_crowded);

struct whole_job {
    struct layout replicas;
    const broker_index *leaders; /* of each row, or NOWHERE */
};

/* For a layout of leaders, in a plan that is a slice of `whole`. */
void slice_leaders(struct arena *arena, struct layout *layout, const struct whole_job *whole);

/* In place of balance_counts when topics come first: the loads end as even, but the copies are not yet the fewest. */
void spread_topics_greedily(struct arena *arena, struct layout *layout);
/* Evens each topic, and keeps the loads as even as they are. Unless topics come first, that costs nothing. */
void spread_topics(struct arena *arena, struct layout *layout, bool topics_first);
