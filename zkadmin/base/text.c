#include "base/text.h"

#include "base/utf8.h"

#include <stdio.h>
#include <string.h>

static char *reserve(struct arena *arena, struct text *text, size_t length)
{
    size_t needed = text->count + length + 1;
    if (!text->items || needed > text->capacity) {
        text->items = arena_grow(arena, text->items, text->capacity, 2 * needed);
        text->capacity = 2 * needed;
    }
    char *end = text->items + text->count;
    text->count += length;
    text->items[text->count] = '\0';
    return end;
}

void text_append(struct arena *arena, struct text *text, const char *bytes, size_t length)
{
    char *end = reserve(arena, text, length);
    if (length)
        memcpy(end, bytes, length);
}

void text_printf(struct arena *arena, struct text *text, const char *format, ...)
{
    char usual[256];
    va_list arguments;
    va_start(arguments, format);
    size_t length = (size_t)vsnprintf(usual, sizeof usual, format, arguments);
    va_end(arguments);
    if (length < sizeof usual) {
        text_append(arena, text, usual, length);
        return;
    }
    va_start(arguments, format);
    vsnprintf(reserve(arena, text, length), length + 1, format, arguments);
    va_end(arguments);
}

const char *text_string(const struct text *text)
{
    return text->items ? text->items : "";
}

bool text_equal(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

bool text_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

const char *text_plural(size_t count)
{
    return count == 1 ? "" : "s";
}

const char *text_shortened(struct arena *arena, const char *text)
{
    enum { MOST_BYTES = 40 };
    return strlen(text) <= MOST_BYTES ? text : arena_printf(arena, "%.*s...", MOST_BYTES - 3, text);
}

const char *text_printable(struct arena *arena, const char *text)
{
    const char *rest = text;
    while (*rest >= ' ' && *rest <= '~')
        rest++;
    if (!*rest)
        return text;

    struct text shown = {0};
    for (size_t left = strlen(text); left > 0;) {
        uint32_t c;
        size_t length = utf8_decode(text, left, &c);
        if (length > 0 && !character_steers_terminal(c)) {
            text_append(arena, &shown, text, length);
        } else {
            text_printf(arena, &shown, "\\x%02x", (unsigned char)*text);
            length = 1;
        }
        text += length;
        left -= length;
    }
    return shown.items;
}

const char *text_shell_word(struct arena *arena, const char *text)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.,:/+@=";
    if (*text && text[strspn(text, plain)] == '\0')
        return text;
    struct text word = {0};
    text_append(arena, &word, "'", 1);
    for (const char *c = text_printable(arena, text); *c; c++)
        text_append(arena, &word, *c == '\'' ? "'\\''" : c, *c == '\'' ? 4 : 1);
    text_append(arena, &word, "'", 1);
    return word.items;
}

int compare_by_name(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void names_sort_unique(struct names *names)
{
    VEC_SORT(names, compare_by_name);
    VEC_UNIQUE(names, compare_by_name);
}

bool names_contain(const struct names *sorted, const char *name)
{
    return VEC_SEARCH(sorted, &name, compare_by_name) != NULL;
}

const char *names_text(struct arena *arena, const struct names *names, size_t most_shown)
{
    struct text text = {0};
    for (size_t i = 0; i < names->count && i < most_shown; i++)
        text_printf(arena, &text, "%s%s", i ? ", " : "", names->items[i]);
    if (names->count > most_shown)
        text_printf(arena, &text, " and %zu more", names->count - most_shown);
    return text_string(&text);
}

char *text_write_number(char *at, int64_t number)
{
    char digits[NUMBER_TEXT_SIZE], *end = digits + sizeof digits, *first = end;
    uint64_t rest = number < 0 ? -(uint64_t)number : (uint64_t)number;
    do
        *--first = (char)('0' + rest % 10);
    while (rest /= 10);
    if (number < 0)
        *--first = '-';
    return mempcpy(at, first, (size_t)(end - first));
}
