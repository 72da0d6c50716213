/* The --config file: lines of `key = value`, blank lines, and comment lines that begin with # or ;.
 * A value may be a secret, so no message shows one, nor a line that could not be split. */
#pragma once
#include "base/error.h"
#include "base/text.h"

#include <stdint.h>

enum { CONFIG_FILE_LIMIT = 64 * 1000 }; /* for file_read */

struct setting {
    const char *key;   /* letters, digits, '.', '-' and '_' */
    const char *value; /* without the blanks, or one pair of quotes, around it; may be empty */
    uint32_t line;
};

struct settings {
    VEC_FIELDS(struct setting);
};

/* In the file's order. A repeated key is refused; an unknown one is the caller's to refuse (see nearest_word). */
bool config_file_parse(struct arena *arena, const char *file, const struct text *content, struct settings *settings,
                       struct error *err);
