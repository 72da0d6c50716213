/* Files and znodes are UTF-8, whatever the user's locale is. */
#pragma once
#include "base/error.h"

#include <stdint.h>

/* The length of the character at `bytes`, or 0 if it is broken. */
size_t utf8_decode(const char *bytes, size_t length, uint32_t *character);
size_t utf8_valid_length(const char *bytes, size_t length); /* up to the first broken character */
bool utf8_is_valid(const char *bytes, size_t length);

/* Where the text of a file begins, past a byte-order mark. NULL, with `err` set, unless it is UTF-8 with no NUL.
 * `file` may be NULL. */
const char *utf8_text_start(const char *file, const char *bytes, size_t length, struct error *err);
/* Puts "FILE: line 3, column 7" before the message. Columns count characters. */
void utf8_place_error(struct error *err, const char *file, const char *start, const char *at);
uint32_t count_line_ends(const char *from, const char *to);
