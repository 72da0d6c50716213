/* How the simulation reads what zkadmin wrote, so that it does not depend on zkadmin's own readers.
 * A value is a position in well-formed JSON. NULL is a value that is absent, and may be passed to each of these. */
#pragma once
#include "base/arena.h"

#include <stdbool.h>
#include <stdint.h>

#define SCAN_EACH(item, array) for (const char *item = scan_first(array); item; item = scan_next(item))

const char *scan_first(const char *array);
const char *scan_next(const char *item);
const char *scan_member(const char *object, const char *key);
const char *scan_value_of(const char *key);                      /* in an object, SCAN_EACH visits the keys */
bool scan_is(const char *value, const char *text);               /* a NULL text matches null and an absent value */
const char *scan_string(struct arena *arena, const char *value); /* NULL unless it is a string */
int64_t scan_number(const char *value, int64_t usual);           /* also from a string */
