/* The JSON document of a rolling restart. */
#pragma once
#include "model/roll.h"
#include "report/restarts/stop.h"

/* `preview` is the order as it was judged at the start. `note` says why the roll is not complete, or is NULL. */
void report_roll_json(FILE *stream, struct arena *arena, const struct stop_report *preview,
                      const struct roll_result *result, bool dry_run, const char *note);
