/* Files, znodes and our output are UTF-8, whatever the user's locale is. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The length of the character at `bytes`, or 0 if it is broken. */
size_t utf8_decode(const char *bytes, size_t length, uint32_t *character);
size_t utf8_valid_length(const char *bytes, size_t length); /* up to the first broken character */
size_t utf8_width(const char *bytes, size_t length);        /* the columns that it takes on a terminal */
bool utf8_is_valid(const char *bytes, size_t length);
int utf8_encode(uint32_t character, uint8_t bytes[static 4]); /* the length; negative for half a surrogate pair */
uint16_t *utf8_to_utf16(const char *text, size_t *count);     /* for the caller to free; NULL if the text is broken */
bool character_steers_terminal(uint32_t character);           /* a control character, or one that rearranges lines */
