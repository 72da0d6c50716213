/* Sentences of the form "SUBJECT: text", in two parts, so that a text that many subjects share can be said once. */
#pragma once
#include "base/text.h"

struct remark {
    const char *subject; /* NULL if the text is the whole sentence */
    const char *text;
};

struct remarks {
    VEC_FIELDS(struct remark);
};

void remark_add(struct arena *arena, struct remarks *remarks, const char *subject, const char *format, ...)
    PRINTF_LIKE(4, 5);
void remarks_append(struct arena *arena, struct remarks *remarks, const struct remarks *more);
struct names remarks_as_sentences(struct arena *arena, const struct remarks *remarks);
const char *remarks_text(struct arena *arena, const struct remarks *remarks, size_t most); /* as names_text */

int compare_remarks(const void *left, const void *right); /* of those that have a subject */
