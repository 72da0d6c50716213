/* The lists of `describe --by`, for the topics that the operator chose. */
#pragma once
#include "ops/task/task.h"
#include "overview/group_list.h"
#include "overview/topic_list.h"

bool list_topics(struct task *task, struct topic_list *list);
bool list_groups(struct task *task, struct group_list *list); /* true also with a gap */
