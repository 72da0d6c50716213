/* For "did you mean". */
#pragma once
#include <stddef.h>

/* The one of `known` that is a slip of the hand away from `word`, or NULL. */
const char *nearest_word(const char *word, const char *const *known, size_t count);
