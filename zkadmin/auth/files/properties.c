#include "auth/files/properties.h"

#include "base/utf8.h"

#define BLANKS " \t\f"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct scanner {
    const char *at;
    uint32_t line;
};

static void skip_line_end(struct scanner *scanner)
{
    if (*scanner->at)
        scanner->at += scanner->at[0] == '\r' && scanner->at[1] == '\n' ? 2 : 1;
    scanner->line++;
}

/* Joins the lines that end in an odd number of backslashes. False for a comment or a blank line. */
static bool read_logical_line(struct arena *arena, struct scanner *scanner, struct text *joined)
{
    for (bool goes_on = true; goes_on;) {
        const char *start = scanner->at + strspn(scanner->at, BLANKS);
        size_t length = strcspn(start, "\r\n"), backslashes = 0;
        scanner->at = start + length;
        skip_line_end(scanner);
        if (!joined->count && (*start == '#' || *start == '!'))
            return false;
        while (backslashes < length && start[length - 1 - backslashes] == '\\')
            backslashes++;
        goes_on = backslashes % 2;
        text_append(arena, joined, start, length - goes_on);
        if (goes_on && (!start[length] || !start[length + 1])) /* at the end, Java takes even an empty one */
            return true;
    }
    return joined->count > 0;
}

/* The UTF-16 unit of \uXXXX, or 0. */
static uint32_t escaped_unit(const char *at, const char *end)
{
    char digits[5] = "";
    if (end - at < 6 || at[0] != '\\' || at[1] != 'u')
        return 0;
    memcpy(digits, at + 2, 4);
    return strspn(digits, "0123456789abcdefABCDEF") == 4 ? (uint32_t)strtoul(digits, NULL, 16) : 0;
}

/* NULL if an escape is malformed. */
static const char *unescaped(struct arena *arena, const char *at, const char *end)
{
    struct text text = {0};
    while (at < end) {
        uint32_t character = (unsigned char)*at++;
        if (character == '\\' && *at == 'u') {
            if (!(character = escaped_unit(at - 1, end)))
                return NULL;
            at += 5;
            uint32_t low = escaped_unit(at, end);
            if (character >> 10 == 0xd800 >> 10 && low >> 10 == 0xdc00 >> 10) {
                character = 0x10000 + ((character & 0x3ff) << 10 | (low & 0x3ff));
                at += 6;
            }
        } else if (character == '\\' && at < end) {
            character = (unsigned char)*at++;
            const char *letters = "tnrf", *letter = strchr(letters, (int)character);
            character = letter ? (uint32_t) "\t\n\r\f"[letter - letters] : character;
        }
        uint8_t bytes[4] = "?"; /* as Java writes half of a pair */
        int length = utf8_encode(character, bytes);
        text_append(arena, &text, (const char *)bytes, length > 0 ? (size_t)length : 1);
    }
    return text_string(&text);
}

bool properties_parse(struct arena *arena, const char *file, const struct text *content, struct properties *out,
                      struct error *err)
{
    *out = (struct properties){0};
    struct scanner scanner = {text_string(content), 1};
    if (strlen(scanner.at) != content->count) {
        error_set(err, ERR_INPUT, "%s: it holds a NUL byte, so it is not a properties file", file);
        return error_hint(err, "check that this is the right file, and that it was not saved as UTF-16");
    }
    if (text_starts_with(scanner.at, BYTE_ORDER_MARK))
        scanner.at += strlen(BYTE_ORDER_MARK);
    while (*scanner.at) {
        struct property property = {.line = scanner.line};
        struct text line = {0};
        if (!read_logical_line(arena, &scanner, &line))
            continue;
        const char *key_end = line.items;
        while (*key_end && !strchr("=:" BLANKS, *key_end))
            key_end += key_end[0] == '\\' && key_end[1] ? 2 : 1;
        const char *value = key_end + strspn(key_end, BLANKS);
        if (*value == '=' || *value == ':')
            value += 1 + strspn(value + 1, BLANKS);
        property.key = unescaped(arena, line.items, key_end);
        property.value = unescaped(arena, value, line.items + line.count);
        if (!property.key || !property.value) {
            error_set(err, ERR_INPUT, "%s: line %u: \\u needs four hexadecimal digits, not all zero", file,
                      property.line);
            return error_hint(err, "write \\\\ for a backslash");
        }
        VEC_PUSH(arena, out, property);
    }
    return true;
}

const struct property *properties_find(const struct properties *properties, const char *key)
{
    for (size_t i = properties->count; i--;)
        if (text_equal(properties->items[i].key, key))
            return &properties->items[i];
    return NULL;
}
