#include "base/wrap.h"

#include "base/text.h"
#include "base/utf8.h"

#include <ctype.h>
#include <string.h>

enum { LONGEST_LABEL = sizeof "warning:" - 1, USUAL_HANG = 2 };

/* A quoted name in the command can hold backticks of its own. NULL if nothing closes it. */
static const char *closing_backtick(const char *opening)
{
    bool quoted = false;
    for (const char *c = opening + 1; *c; c++) {
        if (*c == '\'')
            quoted = !quoted;
        else if (!quoted && *c == '\\' && c[1])
            c++;
        else if (!quoted && *c == '`' && !isalnum((unsigned char)c[1]))
            return c;
    }
    return strrchr(opening + 1, '`');
}

/* "12 GB" reads badly across two lines. */
static bool is_before_unit(const char *blank)
{
    const char *unit = blank + 1 + (blank[1] && strchr("kMGTP", blank[1]));
    return isdigit((unsigned char)blank[-1]) && unit[0] == 'B' && !isalpha((unsigned char)unit[1]);
}

/* The end of what must stay on one line. */
static const char *end_of_word(const char *word, bool ends_at_comma)
{
    const char *c = word;
    for (; *c && (*c != ' ' || is_before_unit(c)); c++) {
        const char *closing = *c == '`' ? closing_backtick(c) : NULL;
        if (closing)
            c = closing;
        else if (*c == ',' && ends_at_comma)
            return c + 1;
    }
    return c;
}

static const char *wrapped(struct arena *arena, const char *text, size_t column, size_t indent, size_t columns)
{
    struct text lines = {0};
    const char *list_end = text;
    for (const char *rest = text; *rest;) {
        size_t blanks = strspn(rest, " ");
        const char *word = rest + blanks;
        const char *end = end_of_word(word, word < list_end);
        if (word >= list_end && indent + utf8_width(word, (size_t)(end - word)) > columns) {
            list_end = end;
            end = end_of_word(word, true);
        }
        size_t width = utf8_width(word, (size_t)(end - word));
        bool break_helps = column + blanks > indent || width <= columns;
        if (rest > text && width > 0 && column + blanks + width > columns && break_helps) {
            /* A word that only fits further left begins there. */
            column = indent + width > columns && width <= columns ? columns - width : indent;
            text_printf(arena, &lines, "\n%*s", (int)column, "");
            rest = word;
            blanks = 0;
        }
        text_append(arena, &lines, rest, (size_t)(end - rest));
        column += blanks + width;
        rest = end;
    }
    return text_string(&lines);
}

static size_t hanging_indent(const char *line, size_t columns)
{
    size_t margin = strspn(line, " ");
    const char *gap = strstr(line + margin, "  "), *colon = strstr(line, ": ");
    size_t after_gap = gap ? utf8_width(line, (size_t)(gap - line)) + strspn(gap, " ") : columns;
    if (after_gap <= columns / 2)
        return after_gap;
    if (colon && (size_t)(colon - line) < margin + LONGEST_LABEL)
        return utf8_width(line, (size_t)(colon - line)) + strlen(": ");
    return margin + USUAL_HANG;
}

const char *wrap_line(struct arena *arena, const char *line, size_t columns)
{
    if (columns == 0 || utf8_width(line, strlen(line)) <= columns)
        return line;
    return wrapped(arena, line, 0, hanging_indent(line, columns), columns);
}

const char *wrap_indented(struct arena *arena, const char *text, size_t indent, size_t columns)
{
    return columns == 0 ? text : wrapped(arena, text, indent, indent, columns);
}
