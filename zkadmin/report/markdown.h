/* Markdown in which foreign text stays text: it can open no tag, link or table cell. */
#pragma once
#include "base/text.h"

#include <stdio.h>

const char *markdown_text(struct arena *arena, const char *text);
const char *markdown_name(struct arena *arena, const char *name); /* as code if it is a plain name, else as text */

/* The cells are Markdown already, and a NULL one is left out with its column. A heading that begins with '>' is that of
 * a column of numbers. */
#define MARKDOWN_HEADINGS(stream, ...)                                                                                 \
    markdown_headings((stream), (const char *const[]){__VA_ARGS__}, COUNT_OF(((const char *const[]){__VA_ARGS__})))
#define MARKDOWN_ROW(stream, ...)                                                                                      \
    markdown_row((stream), (const char *const[]){__VA_ARGS__}, COUNT_OF(((const char *const[]){__VA_ARGS__})))
void markdown_headings(FILE *stream, const char *const *headings, size_t count);
void markdown_row(FILE *stream, const char *const *cells, size_t count);
