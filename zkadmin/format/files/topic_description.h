/* The text of `kafka-topics --describe`, of any Kafka release: often the only record of where partitions were. */
#pragma once
#include "format/json/read.h"
#include "model/plan.h"

/* Where it begins, or NULL if `text` is something else. */
const char *topic_description_start(const char *text);
/* Sorted. A partition in mid-move gets the replicas that it came from. `text` is from json_open, and the document
 * only serves for errors. */
bool topic_description_parse(struct json_document *document, const char *text, struct plan *plan);
