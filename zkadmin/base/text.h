/* Building text, lists of names, and keeping foreign text harmless. Results live in the arena. */
#pragma once
#include "base/vec.h"

#include <stdbool.h>
#include <stdint.h>

/* A zeroed text is empty. `items` is NUL-terminated after any append. */
struct text {
    VEC_FIELDS(char);
};

void text_append(struct arena *arena, struct text *text, const char *bytes, size_t length);
void text_printf(struct arena *arena, struct text *text, const char *format, ...) PRINTF_LIKE(3, 4);
const char *text_string(const struct text *text); /* never NULL */

enum { NUMBER_TEXT_SIZE = sizeof "-9223372036854775808" };
/* In decimal, with no NUL after it; gives its end. For what is done for each partition, where printf is too slow. */
char *text_write_number(char *at, int64_t number);

bool text_equal(const char *a, const char *b); /* either may be NULL */
bool text_starts_with(const char *text, const char *prefix);
const char *text_plural(size_t count); /* "" or "s" */

const char *text_shortened(struct arena *arena, const char *text); /* to fit a column */

/* Control characters and broken UTF-8 become \xNN: safe for a terminal, and valid UTF-8. */
const char *text_printable(struct arena *arena, const char *text);
/* One word of a suggested command, quoted if a shell needs that. */
const char *text_shell_word(struct arena *arena, const char *text);

struct names {
    VEC_FIELDS(const char *);
};

int compare_by_name(const void *a, const void *b); /* names, or structs that begin with theirs */
void names_sort_unique(struct names *names);
bool names_contain(const struct names *sorted, const char *name);
/* "a, b, c and 7 more" */
const char *names_text(struct arena *arena, const struct names *names, size_t most_shown);
