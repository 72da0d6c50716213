/* Where the text of a file begins, and where in it an error is. */
#pragma once
#include "base/error.h"
#include "base/utf8.h"

/* Where the text of a file begins, past a byte-order mark. NULL, with `err` set, unless it is UTF-8 with no NUL.
 * `file` may be NULL. */
const char *utf8_text_start(const char *file, const char *bytes, size_t length, struct error *err);
/* Puts "FILE: line 3, column 7" before the message. Columns count characters. */
void utf8_place_error(struct error *err, const char *file, const char *start, const char *at);
uint32_t count_line_ends(const char *from, const char *to);
