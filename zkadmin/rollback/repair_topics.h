/* The part of plan_repair for lost and deleted topics. */
#pragma once
#include "rollback/repair_parts.h"

void repair_topics(struct repairer *r);
struct names topics_to_create(struct arena *arena, const struct repair_input *in); /* the deleted ones, if asked */
void create_deleted_topics(struct repairer *r);
