/* Aligned columns for people. Cells are made printable, and a column whose cells are all empty takes no room.
 * Nothing is cut. Where a terminal is too narrow, text in the last column is wrapped, and a row goes on below a name
 * that is too long for its column. In a pipe a row stays one line. */
#pragma once
#include "base/text.h"

#include <stdio.h>

enum { MOST_LISTED = 20 }; /* rows of a list that can be long; JSON has them all */

struct table {
    struct arena *arena;
    const char
        *layout; /* a letter for each column: 'l' aligns it left, 'r' right; a 'b' is a bar, which gives way first */
    struct names cells;  /* row by row, the heading included */
    struct names asides; /* printable lines below each row, "" for none; or empty */
};

void table_cell(struct table *table, const char *format, ...) PRINTF_LIKE(2, 3);
/* Several cells as they are; NULL is an empty one. */
#define TABLE_CELLS(table, ...)                                                                                        \
    table_cells((table), (const char *const[]){__VA_ARGS__}, COUNT_OF(((const char *const[]){__VA_ARGS__})))
void table_cells(struct table *table, const char *const *cells, size_t count);
void table_print(FILE *stream, const struct table *table);
/* Whether each row fits one line with no column narrowed: of the terminal, or else of USUAL_COLUMNS. */
bool table_fits(FILE *stream, const struct table *table);
/* Says how many of `count` rows were left out after MOST_LISTED, if any. */
void table_print_rest(FILE *stream, size_t count);
