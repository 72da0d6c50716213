/* {"version":1,"partitions":[{"topic":"t","partition":0,"replicas":[1,2]}]}, which files and znodes share. */
#pragma once
#include "format/json/read.h"
#include "format/json/write.h"
#include "model/plan.h"

enum move_fields { MOVE_NAME_ONLY, MOVE_WITH_REPLICAS, MOVE_WITH_LOG_DIRS };

/* Appends the move of one row, and gives it. */
struct move *moves_read_row(struct json row, enum move_fields fields, struct plan *plan);
void moves_write(struct json_writer *out, const struct plan *plan, enum move_fields fields);
