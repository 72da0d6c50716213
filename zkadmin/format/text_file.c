#include "format/text_file.h"

#include <string.h>

const char *utf8_text_start(const char *file, const char *bytes, size_t length, struct error *err)
{
    static const char mark[] = "\xef\xbb\xbf";
    size_t skipped = length >= strlen(mark) && memcmp(bytes, mark, strlen(mark)) == 0 ? strlen(mark) : 0;
    size_t valid = utf8_valid_length(bytes, strnlen(bytes, length));
    if (valid == length)
        return bytes + skipped;
    error_fill(err, ERR_INPUT, "it is not UTF-8 text%s", bytes[valid] ? "" : ": it holds a NUL byte");
    utf8_place_error(err, file, bytes + skipped, bytes + valid);
    error_fill_hint(err, "save it as UTF-8; in PowerShell, use Set-Content -Encoding utf8 in place of >");
    return NULL;
}

uint32_t count_line_ends(const char *from, const char *to)
{
    uint32_t count = 0;
    for (; (from = memchr(from, '\n', (size_t)(to - from))); from++)
        count++;
    return count;
}

void utf8_place_error(struct error *err, const char *file, const char *start, const char *at)
{
    if (!file)
        return;
    size_t column = 1;
    for (const char *c = at; c > start && c[-1] != '\n'; c--)
        column += (c[-1] & 0xc0) != 0x80;
    error_fill_place(err, "%s: line %u, column %zu", file, count_line_ends(start, at) + 1, column);
}
