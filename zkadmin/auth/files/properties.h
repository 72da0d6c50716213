/* A .properties file, read as java.util.Properties reads a stream: in ISO 8859-1. Keys and values come out as UTF-8.
 * Unlike Java, it skips a byte-order mark and refuses a NUL. Errors never quote the file. */
#pragma once
#include "base/error.h"
#include "base/text.h"

#include <stdint.h>

struct property {
    const char *key, *value;
    uint32_t line; /* where it begins */
};

struct properties {
    VEC_FIELDS(struct property); /* in the file's order */
};

bool properties_parse(struct arena *arena, const char *file, const struct text *content, struct properties *out,
                      struct error *err);
const struct property *properties_find(const struct properties *properties, const char *key); /* the last, or NULL */
