#include "base/utf8.h"

#include <string.h>
#include <unistr.h>
#include <uniwidth.h>

size_t utf8_decode(const char *bytes, size_t length, uint32_t *character)
{
    int taken = u8_mbtoucr(character, (const uint8_t *)bytes, length);
    return taken > 0 ? (size_t)taken : 0;
}

size_t utf8_valid_length(const char *bytes, size_t length)
{
    size_t ascii = 0; /* nearly all is, and can be passed a word at a time */
    for (uint64_t word; ascii + sizeof word <= length; ascii += sizeof word) {
        memcpy(&word, bytes + ascii, sizeof word);
        if (word & UINT64_C(0x8080808080808080))
            break;
    }
    const uint8_t *broken = length ? u8_check((const uint8_t *)bytes + ascii, length - ascii) : NULL;
    return broken ? (size_t)(broken - (const uint8_t *)bytes) : length;
}

size_t utf8_width(const char *bytes, size_t length)
{
    size_t ascii = 0;
    while (ascii < length && (unsigned char)bytes[ascii] < 0x80)
        ascii++;
    return ascii == length ? length : ascii + (size_t)u8_width((const uint8_t *)bytes + ascii, length - ascii, "UTF-8");
}

bool utf8_is_valid(const char *bytes, size_t length)
{
    return utf8_valid_length(bytes, length) == length;
}

int utf8_encode(uint32_t character, uint8_t bytes[static 4])
{
    return u8_uctomb(bytes, character, 4);
}

uint16_t *utf8_to_utf16(const char *text, size_t *count)
{
    return u8_to_u16((const uint8_t *)text, strlen(text), NULL, count);
}

bool character_steers_terminal(uint32_t c)
{
    return c < 0x20 || (c >= 0x7f && c < 0xa0) || (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
}
