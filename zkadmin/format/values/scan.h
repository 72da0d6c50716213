/* What the parsers of option values share. */
#pragma once
#include "base/error.h"

#include <stdint.h>
#include <string.h>

#define TYPED_BLANKS " \t\r\n"

static inline const char *skip_blanks(const char *at)
{
    return at + strspn(at, TYPED_BLANKS);
}

/* Moves past decimal digits. False if there are none, or too many. */
static inline bool take_digits(const char **at, int64_t *number)
{
    const char *first = *at;
    for (*number = 0; **at >= '0' && **at <= '9'; (*at)++)
        if (__builtin_mul_overflow(*number, 10, number) || __builtin_add_overflow(*number, **at - '0', number))
            return false;
    return *at > first;
}

static inline bool refuse_value(const char *text, const char *cause, const char *hint, struct error *err)
{
    error_fill(err, ERR_INPUT, "'%.300s' %s", text, cause);
    return error_hint(err, "%s", hint);
}
