#include "report/table.h"

#include <string.h>

void table_cell(struct table *table, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    TABLE_CELLS(table, arena_vprintf(table->arena, format, arguments));
    va_end(arguments);
}

void table_cells(struct table *table, const char *const *cells, size_t count)
{
    for (size_t i = 0; i < count; i++)
        VEC_PUSH(table->arena, &table->cells, cells[i] ? text_printable(table->arena, cells[i]) : "");
}

static int width_of(const char *cell)
{
    int width = 0;
    for (; *cell; cell++)
        width += (*cell & 0xc0) != 0x80; /* not the continuation of a character */
    return width;
}

/* Blanks are owed until some text follows them, so that no line ends in one. */
static void print_row(FILE *stream, const char *layout, const int *widths, const char *const *cells)
{
    int owed = 0;
    for (size_t column = 0; layout[column]; column++) {
        if (widths[column] == 0)
            continue;
        int padding = widths[column] - width_of(cells[column]);
        int leading = layout[column] == 'r' ? padding : 0;
        owed += leading;
        if (*cells[column]) {
            fprintf(stream, "%*s%s", owed, "", cells[column]);
            owed = 0;
        }
        owed += padding - leading + 2;
    }
    fputc('\n', stream);
}

void table_print(FILE *stream, const struct table *table)
{
    size_t columns = strlen(table->layout);
    int *widths = ARENA_NEW(table->arena, int, columns);
    for (size_t i = 0; i < table->cells.count; i++) {
        int width = width_of(table->cells.items[i]);
        widths[i % columns] = width > widths[i % columns] ? width : widths[i % columns];
    }
    for (size_t row = 0; (row + 1) * columns <= table->cells.count; row++) {
        print_row(stream, table->layout, widths, &table->cells.items[row * columns]);
        if (row < table->asides.count)
            fputs(table->asides.items[row], stream);
    }
}

void table_print_rest(FILE *stream, size_t count)
{
    if (count > MOST_LISTED)
        fprintf(stream, "and %zu more; --json lists all\n", count - MOST_LISTED);
}
