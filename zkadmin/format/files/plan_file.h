/* The files that Kafka's own tools take and print: plans, topics to move, and partitions to elect.
 * `file` names the content in messages. Read it with file_read and JSON_FILE_LIMIT. Results do not borrow it. */
#pragma once
#include "format/json/read.h"
#include "model/plan.h"

#include <stdio.h>

/* What Kafka's tool prints holds the current assignment, a proposed one, or both. A bare plan serves any role.
 * The text of `kafka-topics --describe` serves any but the first. */
enum plan_role {
    PLAN_TO_CARRY_OUT, /* the proposed one; a current assignment alone is refused */
    PLAN_WAY_BACK,     /* the current one, without its log directories; a proposal alone is refused */
    PLAN_TO_COMPARE,   /* as to carry out */
};

/* Sorted. Empty or repeated replicas and repeated partitions stay in, for preflight to report. */
bool plan_parse(struct arena *arena, const char *file, const struct text *content, enum plan_role role,
                struct plan *plan, struct error *err);

enum plan_style {
    PLAN_IN_LINES,       /* a line for each partition, with log_dirs only if the plan names a directory */
    PLAN_AS_KAFKA_PRINTS /* one line, with log_dirs */
};

void plan_write(FILE *stream, const struct plan *plan, enum plan_style style); /* ends with a newline */

/* {"topics":[{"topic":"t"}]}: the names as listed, repeats included. The list may be empty. */
bool topics_file_parse(struct arena *arena, const char *file, const struct text *content, struct names *topics,
                       struct error *err);
/* {"partitions":[{"topic":"t","partition":0}]}: sorted moves with no target, repeats included. A plan will do too. */
bool election_file_parse(struct arena *arena, const char *file, const struct text *content, struct plan *partitions,
                         struct error *err);
