#include "format/files/config_file.h"

#include "format/text_file.h"

#define BLANKS " \t"

static const char key_characters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_";

static bool is_blank(char c)
{
    return c == ' ' || c == '\t';
}

/* What a web page or a word processor makes of blanks and quotes. In a password it would go unnoticed. */
static bool is_typeset(const char *at)
{
    static const char *const characters[] = {"\u00a0", "\u2018", "\u2019", "\u201c", "\u201d"};
    for (size_t i = 0; i < COUNT_OF(characters); i++)
        if (text_starts_with(at, characters[i]))
            return true;
    return false;
}

static bool refuse_typeset(struct error *err)
{
    error_fill(err, ERR_INPUT, "this line holds a no-break space or a curly quote");
    return error_hint(err,
                      "type the line again; if that character is part of the value, put straight quotes around it");
}

static bool is_plain_value(const char *first, const char *end, struct error *err)
{
    for (const char *c = first; c < end; c++) {
        if (is_typeset(c))
            return refuse_typeset(err);
        /* A comment, or part of a password? Either guess could log in as someone else. */
        if ((*c == '#' || *c == ';') && is_blank(c[-1])) {
            error_fill(err, ERR_INPUT, "the value seems to be followed by a comment");
            return error_hint(err, "put the comment on a line of its own; if it is part of the value, quote the value");
        }
    }
    return true;
}

static bool read_value(struct arena *arena, const char *first, const char *end, struct setting *setting,
                       struct error *err)
{
    while (end > first && is_blank(end[-1]))
        end--;
    if (end > first && (*first == '"' || *first == '\'')) {
        if (end - first < 2 || end[-1] != *first) {
            error_fill(err, ERR_INPUT, "the value begins with a quote but does not end with it");
            return error_hint(err, "close the quotes, and put any comment on a line of its own");
        }
        first++;
        end--;
    } else if (!is_plain_value(first, end, err)) {
        return false;
    }
    setting->value = arena_strndup(arena, first, (size_t)(end - first));
    return true;
}

static bool read_setting(struct arena *arena, const char *first, const char *end, struct setting *setting,
                         struct error *err)
{
    size_t key_length = strspn(first, key_characters);
    const char *equals = first + key_length + strspn(first + key_length, BLANKS);
    if (is_typeset(equals))
        return refuse_typeset(err);
    if (key_length == 0 || *equals != '=') {
        error_fill(err, ERR_INPUT, "this line is not of the form `key = value`");
        return error_hint(err, "write one `key = value` a line, with no [sections]; a comment begins with #");
    }
    setting->key = arena_strndup(arena, first, key_length);
    return read_value(arena, equals + 1 + strspn(equals + 1, BLANKS), end, setting, err);
}

static bool is_new(const struct settings *settings, const char *key, struct error *err)
{
    VEC_EACH (earlier, settings) {
        if (strcmp(earlier->key, key) == 0) {
            error_fill(err, ERR_INPUT, "%s is already set on line %u", key, earlier->line);
            return error_hint(err, "remove the one that is not meant");
        }
    }
    return true;
}

bool config_file_parse(struct arena *arena, const char *file, const struct text *content, struct settings *settings,
                       struct error *err)
{
    *settings = (struct settings){0};
    const char *at = utf8_text_start(file, text_string(content), content->count, err);
    if (!at)
        return false;
    for (uint32_t line = 1; *at; line++) {
        const char *first = at + strspn(at, BLANKS), *end = first + strcspn(first, "\r\n");
        at = end + (end[0] == '\r' && end[1] == '\n' ? 2 : *end != '\0');
        if (first == end || *first == '#' || *first == ';')
            continue;
        struct setting setting = {.line = line};
        if (!read_setting(arena, first, end, &setting, err) || !is_new(settings, setting.key, err))
            return error_place(err, "%s: line %u", file, line);
        VEC_PUSH(arena, settings, setting);
    }
    return true;
}
