#include "report/table.h"

#include "base/utf8.h"
#include "base/wrap.h"
#include "report/screen.h"

#include <string.h>

enum {
    GAP = 2,
    NARROWEST_BAR = 4,   /* fewer signs show nothing */
    NARROWEST_NAME = 16, /* holds a rack in a cloud, or three brokers of four digits */
    NARROWEST_LAST = 20, /* about three words to a line */
};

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

static size_t width_of(const char *cell)
{
    return utf8_width(cell, strlen(cell));
}

struct columns {
    const char *layout;
    size_t count;
    size_t *widths, *full_widths; /* as they are printed, and of the widest cells */
    size_t last;                  /* of those that take room */
    size_t screen;                /* the terminal's width, or 0 */
};

static size_t total_width(const struct columns *columns)
{
    size_t total = 0;
    for (size_t i = 0; i < columns->count; i++)
        total += columns->widths[i] ? columns->widths[i] + GAP : 0;
    return total ? total - GAP : 0;
}

static size_t widest_cell(const struct table *table, size_t column, size_t limit)
{
    size_t widest = 0, step = strlen(table->layout);
    for (size_t i = column; i < table->cells.count; i += step) {
        size_t width = width_of(table->cells.items[i]);
        widest = width > widest && width <= limit ? width : widest;
    }
    return widest;
}

/* Takes from the widest column of that kind until the table fits, or none is wider than `narrowest`. */
static void narrow(struct columns *columns, char kind, size_t first, size_t end, size_t narrowest, size_t room)
{
    while (total_width(columns) > room) {
        size_t *widest = NULL;
        for (size_t i = first; i < end; i++)
            if (columns->layout[i] == kind && columns->widths[i] > (widest ? *widest : narrowest))
                widest = &columns->widths[i];
        if (!widest)
            return;
        --*widest;
    }
}

/* One long name must not push every row over the edge: its column is only as wide as the cells that fit. */
static void narrow_names(const struct table *table, struct columns *columns, size_t room)
{
    narrow(columns, 'l', 0, columns->last, NARROWEST_NAME, room);
    for (size_t i = 0; i < columns->last; i++) {
        size_t needed = columns->layout[i] == 'l' ? widest_cell(table, i, columns->widths[i]) : 0;
        columns->widths[i] = needed ? needed : columns->widths[i];
    }
}

/* The cells that would break their row in two. */
static size_t count_misfits(const struct table *table, const struct columns *columns, size_t room)
{
    size_t misfits = 0, left_for_last = room + columns->widths[columns->last];
    left_for_last = left_for_last > total_width(columns) ? left_for_last - total_width(columns) : 0;
    for (size_t i = 0; i < table->cells.count; i++) {
        size_t column = i % columns->count, width = width_of(table->cells.items[i]);
        if (column == columns->last)
            misfits += width > left_for_last && left_for_last < NARROWEST_LAST;
        else
            misfits += columns->layout[column] == 'l' && width > columns->widths[column];
    }
    return misfits;
}

static struct columns measure_columns(const struct table *table, size_t screen)
{
    struct columns columns = {table->layout, strlen(table->layout), .screen = screen};
    columns.widths = ARENA_NEW(table->arena, size_t, columns.count);
    columns.full_widths = ARENA_NEW(table->arena, size_t, columns.count);
    for (size_t i = 0; i < columns.count; i++) {
        columns.widths[i] = columns.full_widths[i] = widest_cell(table, i, SIZE_MAX);
        columns.last = columns.widths[i] ? i : columns.last;
    }
    size_t room = screen ? screen : USUAL_COLUMNS;
    narrow(&columns, 'b', 0, columns.count, NARROWEST_BAR, room);
    narrow(&columns, 'l', columns.last, columns.last + 1, NARROWEST_LAST, room);
    if (total_width(&columns) <= room)
        return columns;
    for (size_t i = 0; i < columns.count; i++) {
        columns.widths[i] = columns.layout[i] == 'b' ? 0 : columns.widths[i];
        columns.last = columns.widths[i] || i == 0 ? i : columns.last;
    }

    /* Either the names leave room for the last column, or its longer cells go below their rows. */
    struct columns roomy = columns;
    roomy.widths = arena_copy(table->arena, columns.widths, columns.count, sizeof *columns.widths);
    narrow_names(table, &columns, room);
    if (columns.layout[columns.last] != 'l')
        return columns;
    size_t heading = width_of(table->cells.items[columns.last]), last_width = columns.widths[columns.last];
    narrow_names(table, &roomy, room + last_width - (heading < last_width ? heading : last_width));
    return count_misfits(table, &roomy, room) < count_misfits(table, &columns, room) ? roomy : columns;
}

static size_t room_to_wrap(const char *cell)
{
    size_t room = NARROWEST_LAST;
    for (const char *word = cell; *word; word += strspn(word, " ")) {
        size_t length = strcspn(word, " "), width = utf8_width(word, length);
        room = width > room ? width : room;
        word += length;
    }
    return room;
}

/* Blanks are only written before some text, so that no line ends in one. */
static void print_row(FILE *stream, struct arena *arena, const struct columns *columns, const char *const *cells)
{
    size_t cursor = 0, left_edge = 0;
    for (size_t i = 0; i < columns->count; i++) {
        size_t room = columns->widths[i], full = columns->full_widths[i];
        const char *cell = cells[i];
        if (columns->layout[i] == 'b' && room < full)
            cell = arena_strndup(arena, cell, (strlen(cell) * room + full - 1) / full);
        size_t width = width_of(cell);
        size_t start = columns->layout[i] == 'r' ? left_edge + room - width : left_edge;
        left_edge += room ? room + GAP : 0;
        if (width == 0)
            continue;
        bool is_taken = cursor > 0 && cursor + GAP > start;
        bool is_cramped = columns->screen && columns->layout[i] == 'l' && start + width > columns->screen;
        bool goes_left = is_cramped && (i != columns->last || start + room_to_wrap(cell) > columns->screen);
        if (columns->screen && cursor > 0 && (is_taken || goes_left)) {
            fputc('\n', stream);
            cursor = 0;
            start = goes_left ? GAP : start;
        } else if (is_taken) {
            start = cursor + GAP;
        }
        fprintf(stream, "%*s%s", (int)(start - cursor), "",
                is_cramped ? wrap_indented(arena, cell, start, columns->screen) : cell);
        cursor = start + width;
    }
    fputc('\n', stream);
}

void table_print(FILE *stream, const struct table *table)
{
    struct columns columns = measure_columns(table, screen_columns(stream));
    for (size_t row = 0; (row + 1) * columns.count <= table->cells.count; row++) {
        print_row(screen_verbatim(stream), table->arena, &columns, &table->cells.items[row * columns.count]);
        if (row < table->asides.count)
            fputs(table->asides.items[row], stream);
    }
}

bool table_fits(FILE *stream, const struct table *table)
{
    size_t screen = screen_columns(stream);
    struct columns columns = measure_columns(table, SIZE_MAX);
    return total_width(&columns) <= (screen ? screen : USUAL_COLUMNS);
}

void table_print_rest(FILE *stream, size_t count)
{
    if (count > MOST_LISTED)
        fprintf(stream, "and %zu more; --json lists all\n", count - MOST_LISTED);
}
