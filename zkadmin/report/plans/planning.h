/* A plan that zkadmin made: what it costs, and what it leaves out. */
#pragma once
#include "balance/balance.h"
#include "cost/plan_cost.h"
#include "format/json/write.h"
#include "planner/planner.h"

struct planning {
    struct cluster *cluster;    /* all topics, the configs of the chosen ones, and the states that the plan needed */
    const struct names *topics; /* the chosen ones, or NULL for all */
    const struct sizes *sizes;  /* or NULL */
    const struct goal *goal;
    struct planned *planned;
    struct balance_report before, after; /* only with sizes */
    struct plan_cost plan_cost;          /* of the chosen topics */
};

/* Why the goal will not hold once the plan is carried out, or NULL. */
const char *planning_shortfall(struct arena *arena, const struct planning *planning);
/* The clause for a drained directory that no plan can empty. */
const char *strays_in_dir_text(struct arena *arena, const struct replica_dir *dir, const struct plan *strays);
/* A sentence for each cause that keeps partitions out of the plan, with the way out. */
struct names left_out_texts(struct arena *arena, const struct planned *planned);
void put_left_out(struct json_writer *out, struct arena *arena,
                  const struct planning *planning); /* into the open object */
