/* What `describe --by group` shows. */
#pragma once
#include "overview/group_list.h"

#include <stdio.h>

void report_group_list(FILE *stream, struct arena *arena, const struct group_list *list);
void report_group_list_json(FILE *stream, const struct group_list *list);
