#include "auth/files/jaas.h"

#include <ctype.h>
#include <strings.h>

enum { TOKEN_END = 0, TOKEN_WORD = 256, TOKEN_QUOTED, TOKEN_UNCLOSED };

struct parser {
    struct arena *arena;
    struct error *err;
    const char *file, *at;
    uint32_t line;
    bool counts_lines; /* not inside a property, whose lines were joined */
    int token;         /* one of the above, or a character */
    const char *text;
};

static bool is_word_character(char character)
{
    return character & 0x80 || isalnum((unsigned char)character) || (character && strchr(".-_$", character));
}

static void skip_to(struct parser *parser, const char *to)
{
    for (; parser->at < to; parser->at++)
        parser->line += parser->counts_lines && *parser->at == '\n';
}

static void skip_blanks_and_comments(struct parser *parser)
{
    for (const char *at; *(at = parser->at);) {
        if ((unsigned char)*at <= ' ') {
            skip_to(parser, at + 1);
        } else if (at[0] == '/' && at[1] == '*') {
            const char *end = strstr(at + 2, "*/");
            skip_to(parser, end ? end + 2 : at + strlen(at));
        } else if (*at == '/') { /* to Java's tokenizer, one slash begins a comment as two do */
            skip_to(parser, at + strcspn(at, "\r\n"));
        } else {
            return;
        }
    }
}

/* After a backslash, as java.io.StreamTokenizer has it. */
static unsigned char read_escape(const char **at)
{
    const char *letters = "abfnrtv", *letter = strchr(letters, **at);
    if (**at < '0' || **at > '7')
        return (unsigned char)(letter ? ((*at)++, "\a\b\f\n\r\t\v"[letter - letters]) : *(*at)++);
    unsigned number = 0;
    for (int digits = **at <= '3' ? 3 : 2; digits && **at >= '0' && **at <= '7'; digits--)
        number = number * 8 + (unsigned)(*(*at)++ - '0');
    return (unsigned char)number;
}

static void read_quoted(struct parser *parser)
{
    struct text text = {0};
    const char quote = *parser->at, *at = parser->at + 1;
    while (*at && *at != quote && *at != '\n' && *at != '\r') {
        char character = *at++;
        if (character == '\\' && *at)
            character = (char)read_escape(&at);
        text_append(parser->arena, &text, &character, 1);
    }
    parser->token = *at == quote ? TOKEN_QUOTED : TOKEN_UNCLOSED;
    parser->text = text_string(&text);
    skip_to(parser, at + (*at == quote));
}

static void advance(struct parser *parser)
{
    skip_blanks_and_comments(parser);
    const char *start = parser->at;
    if (*start == '"' || *start == '\'') {
        read_quoted(parser);
    } else if (is_word_character(*start)) {
        while (is_word_character(*parser->at))
            parser->at++;
        parser->token = TOKEN_WORD;
        parser->text = arena_strndup(parser->arena, start, (size_t)(parser->at - start));
    } else {
        parser->token = (unsigned char)*start;
        parser->at += *start != '\0';
    }
}

static bool expected(struct parser *parser, const char *what)
{
    error_set(parser->err, ERR_INPUT, "%s: line %u: the JAAS config needs %s", parser->file, parser->line,
              parser->token == TOKEN_UNCLOSED ? "a closing quote" : what);
    return error_hint(parser->err, "an entry is: MODULE required KEY=\"VALUE\" KEY=\"VALUE\";%s",
                      parser->counts_lines ? "" : " and each of its lines but the last ends with a backslash");
}

static bool take_symbol(struct parser *parser, char symbol, const char *what)
{
    if (parser->token != symbol)
        return expected(parser, what);
    advance(parser);
    return true;
}

static bool take_text(struct parser *parser, const char **text, const char *what)
{
    if (parser->token != TOKEN_WORD && parser->token != TOKEN_QUOTED)
        return expected(parser, what);
    *text = parser->text;
    advance(parser);
    return true;
}

static bool at_flag(const struct parser *parser)
{
    static const char *const flags[] = {"required", "requisite", "sufficient", "optional"};
    for (size_t i = 0; parser->token == TOKEN_WORD && i < COUNT_OF(flags); i++)
        if (strcasecmp(parser->text, flags[i]) == 0)
            return true;
    return false;
}

static bool take_entry(struct parser *parser, struct jaas_entry *entry)
{
    *entry = (struct jaas_entry){.file = parser->file, .line = parser->line};
    if (!take_text(parser, &entry->module, "the name of a login module"))
        return false;
    if (!at_flag(parser))
        return expected(parser, "the word `required` after the login module");
    advance(parser);
    while (parser->token != ';') {
        struct property option = {.line = parser->line};
        if (!take_text(parser, &option.key, "a semicolon at the end of the entry, or quotes around a value") ||
            !take_symbol(parser, '=', "`=` after each key, and quotes around a value") ||
            !take_text(parser, &option.value, "a value in quotes after each `=`"))
            return false;
        VEC_PUSH(parser->arena, &entry->options, option);
    }
    advance(parser);
    return true;
}

bool jaas_parse_entry(struct arena *arena, const char *file, uint32_t line, const char *text, struct jaas_entry *out,
                      struct error *err)
{
    struct parser parser = {arena, err, file, text, .line = line};
    advance(&parser);
    return take_entry(&parser, out) &&
           (parser.token == TOKEN_END || expected(&parser, "to end at the semicolon of its only entry"));
}

bool jaas_parse_file(struct arena *arena, const char *file, const struct text *content, const char *section,
                     struct jaas_entry *out, struct error *err)
{
    struct parser parser = {arena, err, file, text_string(content), 1, .counts_lines = true};
    *out = (struct jaas_entry){.file = file};
    for (advance(&parser); parser.token != TOKEN_END;) {
        const char *name = NULL;
        if (!take_text(&parser, &name, "the name of a section") ||
            !take_symbol(&parser, '{', "`{` after the name of a section"))
            return false;
        while (parser.token != '}') {
            struct jaas_entry entry;
            if (parser.token == TOKEN_END)
                return expected(&parser, "`};` at the end of a section");
            if (!take_entry(&parser, &entry))
                return false;
            if (!out->module && text_equal(name, section))
                *out = entry;
        }
        advance(&parser);
        if (!take_symbol(&parser, ';', "a semicolon after `}`"))
            return false;
    }
    return true;
}

const char *jaas_option(const struct jaas_entry *entry, const char *key)
{
    const struct property *option = properties_find(&entry->options, key);
    return option ? option->value : NULL;
}

bool jaas_option_is_on(const struct jaas_entry *entry, const char *key)
{
    const char *value = jaas_option(entry, key);
    return value && strcasecmp(value, "true") == 0;
}

const char *jaas_place(struct arena *arena, const struct jaas_entry *entry)
{
    return arena_printf(arena, "%s: line %u", entry->file, entry->line);
}

const char *java_system_property(struct arena *arena, const char *options, const char *name)
{
    /* Kafka's scripts split the options at blanks, whatever quotes they hold. */
    const char *prefix = arena_printf(arena, "-D%s=", name), *value = NULL;
    for (const char *word = options; word && *(word += strspn(word, " \t\n"));) {
        size_t length = strcspn(word, " \t\n");
        if (text_starts_with(word, prefix))
            value = arena_strndup(arena, word + strlen(prefix), length - strlen(prefix));
        word += length;
    }
    return value;
}
