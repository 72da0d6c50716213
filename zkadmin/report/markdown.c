#include "report/markdown.h"

#include <ctype.h>

static bool is_within_word(const char *start, const char *at)
{
    return at > start && isalnum((unsigned char)at[-1]) && isalnum((unsigned char)at[1]);
}

const char *markdown_text(struct arena *arena, const char *text)
{
    struct text out = {0};
    const char *start = text_printable(arena, text);
    for (const char *at = start; *at; at++) {
        /* Not every dialect takes a backslash before these. */
        if (strchr("<>&|~$@", *at) || text_starts_with(at, "://"))
            text_printf(arena, &out, "&#%d;", *at);
        else if (strchr("\\`*[]#", *at) || (*at == '_' && !is_within_word(start, at)))
            text_printf(arena, &out, "\\%c", *at);
        else
            text_append(arena, &out, at, 1);
    }
    return text_string(&out);
}

const char *markdown_name(struct arena *arena, const char *name)
{
    bool plain = *name != '\0';
    for (const char *at = name; *at; at++)
        plain &= isalnum((unsigned char)*at) || strchr("._-/", *at);
    return plain ? arena_printf(arena, "`%s`", name) : markdown_text(arena, name);
}

void markdown_headings(FILE *stream, const char *const *headings, size_t count)
{
    fputc('\n', stream);
    for (size_t i = 0; i < count; i++)
        if (headings[i])
            fprintf(stream, "| %s ", headings[i] + (*headings[i] == '>'));
    fputs("|\n", stream);
    for (size_t i = 0; i < count; i++)
        if (headings[i])
            fputs(*headings[i] == '>' ? "|--:" : "|---", stream);
    fputs("|\n", stream);
}

void markdown_row(FILE *stream, const char *const *cells, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (cells[i])
            fprintf(stream, "| %s ", cells[i]);
    fputs("|\n", stream);
}
