/* From the operator's choice of topics and partitions to names. */
#pragma once
#include "model/choice.h"
#include "ops/task/task.h"

bool choice_names_topics(const struct topic_choice *choice); /* in any way but by --exclude */
bool choice_is_made(const struct topic_choice *choice);

/* The chosen topics, sorted, among those of the source; `*chosen` is NULL if no choice was made. An unknown topic, a
 * regex that matches nothing and an empty choice are errors. The topics of --partitions are among them, and
 * `task->only_partitions` says which of their partitions are meant. */
bool task_choose_topics(struct task *task, const struct names **chosen);
/* The same among the sorted `known`, for topics that come from a file. */
bool task_choose_topics_among(struct task *task, const struct names *known, const struct names **chosen);
/* After those: each refuses a partition of --partitions that the cluster, or the plan, lacks. */
bool task_require_chosen_partitions(struct task *task, const struct cluster *cluster);
bool task_require_chosen_partitions_in_plan(struct task *task, const struct plan *plan);
/* The first of these; and then it takes the partitions that were not chosen out of the cluster. */
bool task_keep_chosen_partitions(struct task *task, struct cluster *cluster);

/* Takes out of the sorted `topics` those that `pattern` matches, be that none or all. */
void drop_matching_topics(struct arena *arena, const char *pattern, struct names *topics);
