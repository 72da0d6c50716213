/* The steps that solve a layout. Each changes it in place, and takes its working memory from `arena`. */
#pragma once
#include "planner/layout.h"

/* Comes first: completes each row beyond its pinned brokers, spread over racks at the least cost. Of the copies that
 * only fix a rack violation it makes at most `repairs`, and pins the rows that it had to leave. */
void fill_rows(struct arena *arena, struct layout *layout, int64_t repairs);

/* Least sum of squared loads, then fewest copies, then fewest leaders removed. Exact. */
void balance_counts(struct arena *arena, struct layout *layout);
/* The same, as far as `most_copies` reaches. */
void balance_within_budget(struct arena *arena, struct layout *layout);

/* The same, with rows placed as in the solved `whole`. With `only_crowded`, copies go only to rows that fill_rows had
 * to pin. */
void place_as_whole(struct arena *arena, struct layout *layout, const struct layout *whole, bool only_crowded);

struct whole_job {
    struct layout replicas;
    const broker_index *leaders; /* of each row, or NOWHERE */
};

/* For a layout of leaders, in a plan that is a slice of `whole`. */
void lead_towards(struct arena *arena, struct layout *layout, const struct whole_job *whole);

/* In place of balance_counts when topics come first: the loads end as even, but the copies are not yet the fewest. */
void spread_topics_greedily(struct arena *arena, struct layout *layout);
/* Evens each topic, and keeps the loads as even as they are. Unless topics come first, that costs nothing. */
void spread_topics(struct arena *arena, struct layout *layout, bool topics_first);
