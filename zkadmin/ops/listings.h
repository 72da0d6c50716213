/* The lists of `describe --by`, for the topics that the operator chose. */
#pragma once
#include "cost/group_list.h"
#include "cost/topic_list.h"
#include "ops/task/task.h"

bool list_topics(struct task *task, struct topic_list *list);
bool list_groups(struct task *task, struct group_list *list); /* true also with a gap */
