/* The step that `plan` and `rebalance` share: from the options to a plan and what it costs. */
#pragma once
#include "cli/context.h"
#include "format/json_write.h"
#include "model/comparison.h"

struct planning {
    struct cluster *cluster;   /* all topics; states and configs only if the goal needed them */
    const struct sizes *sizes; /* or NULL */
    struct planned *planned;
    struct comparison comparison; /* of the chosen topics */
};

/* After context_open. Refuses while a run is open, and a plan whose peak passes --capacity. */
bool planning_make(struct context *ctx, struct planning *planning);
void planning_warn(struct context *ctx, const struct planning *planning, const struct goal *goal);
/* How good the plan is, in a few lines; `per_broker` puts the table of brokers first. */
void planning_report(FILE *stream, struct context *ctx, const struct planning *planning, bool per_broker);
/* Adds its members to the object that is open. */
void planning_report_json(struct json_writer *out, const struct planning *planning);

/* Shows the findings and gives false if the plan of `input` would take a broker past --capacity. */
bool planning_fits_capacity(struct context *ctx, const struct comparison_input *input);
/* The same for the faults of a file that is only read, such as a repeated partition. */
bool planning_file_is_sound(struct context *ctx, const struct plan *plan);
