/* A run's guards as JSON: in its record, and in `runs --json`. */
#pragma once
#include "format/json/read.h"
#include "format/json/write.h"
#include "model/guards.h"

bool guards_are_set(struct arena *arena, const struct guards *guards);
void put_guards(struct json_writer *out, const struct guards *guards); /* as the member "guards" */
struct guards get_guards(struct json object, struct arena *arena);     /* a missing key is not set */
