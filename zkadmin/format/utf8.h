/* Files and znodes are UTF-8, whatever the user's locale is. */
#pragma once
#include "base/error.h"

#include <stdint.h>

/* The length of the character at `bytes`, or 0 if it is broken. */
size_t utf8_decode(const char *bytes, size_t length, uint32_t *character);
size_t utf8_valid_length(const char *bytes, size_t length); /* up to the first broken character */
bool utf8_is_valid(const char *bytes, size_t length);
