/* The step that `plan` and `rebalance` share: from the options to a plan and what it costs. */
#pragma once
#include "cli/context.h"
#include "format/json_write.h"
#include "model/comparison.h"

struct planning {
    struct cluster *cluster;    /* all topics, the configs of the chosen ones, and the states that the plan needed */
    const struct names *topics; /* the chosen ones, or NULL for all */
    const struct sizes *sizes;  /* or NULL */
    struct planned *planned;
    struct comparison comparison; /* of the chosen topics */
};

enum plan_use { PLAN_FOR_LATER, PLAN_FOR_NOW };

/* After context_open. Refuses while a run is open, and a plan whose peak passes --capacity. */
bool planning_make(struct context *ctx, enum plan_use use, struct planning *planning);
/* plan_moves, after adding to `cluster` the configs and states that it needs. */
struct planned *planning_solve(struct context *ctx, struct cluster *cluster, const struct goal *goal,
                               enum plan_use use);
void planning_warn(struct context *ctx, const struct planning *planning, const struct goal *goal, enum plan_use use);
void planning_warn_of_left_out(struct context *ctx, const struct planned *planned);
/* Why the goal will not hold once the plan is carried out, or NULL. */
const char *planning_shortfall(struct arena *arena, const struct planning *planning);
/* How good the plan is, in a few lines; `per_broker` puts the table of brokers first. */
void planning_report(FILE *stream, struct context *ctx, const struct planning *planning, bool per_broker);
/* These add their members to the object that is open. */
void planning_report_json(struct json_writer *out, struct arena *arena, const struct planning *planning);
void planning_left_out_json(struct json_writer *out, struct arena *arena, const struct planning *planning);

/* Shows the findings and gives false if the plan of `input` would take a broker past --capacity. */
bool planning_fits_capacity(struct context *ctx, const struct comparison_input *input);
/* The same for the faults of a file that is only read, such as a repeated partition. */
bool planning_file_is_sound(struct context *ctx, const struct plan *plan);
