/* Pieces that several reports share. */
#pragma once
#include "format/json/write.h"
#include "model/plan.h"

const char *number_text(struct arena *arena, int64_t number);
const char *counted(struct arena *arena, int64_t count, const char *noun); /* 1 topic, 2 topics */
/* Up to `width` signs. Anything above zero shows, so that an empty broker stands out from one that is nearly so. */
const char *bar_text(struct arena *arena, int64_t amount, int64_t full, int width);
struct json_writer json_document(FILE *stream); /* with its root object open */
/* Begins a row of an array with its "topic" and "partition". */
void json_begin_partition(struct json_writer *out, const char *topic, int32_t partition);
void json_put_partitions(struct json_writer *out, const char *key, const struct plan *plan); /* without targets */
void json_put_broker(struct json_writer *out, const char *key, broker_id id);                /* NO_BROKER gives null */
void json_put_known(struct json_writer *out, const char *key, bool known, int64_t value);    /* else null */
/* Cut short, as a list of throttled replicas can fill pages. */
const char *config_value_text(struct arena *arena, const char *value);

void report_line(FILE *stream, struct arena *arena, const char *line); /* made printable */
