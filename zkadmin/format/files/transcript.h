/* What Kafka's tools print, saved as it came: JSON objects between lines of prose. */
#pragma once
#include "format/json/read.h"

struct transcript {
    struct json_document *document;
    const char *cursor;  /* from json_open */
    struct json passage; /* an object, or where a line of prose begins */
    bool is_prose;
};

bool transcript_next(struct transcript *transcript); /* false at the end, and after an error */
bool transcript_says(const struct transcript *transcript, const char *words);
/* Refuses any "version" but 1. Like Kafka, takes a missing one for 1. */
void expect_version_one(struct json root);
