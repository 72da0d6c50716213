#include "model/remarks.h"

#include <string.h>

void remark_add(struct arena *arena, struct remarks *remarks, const char *subject, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    VEC_PUSH(arena, remarks, (struct remark){subject, arena_vprintf(arena, format, arguments)});
    va_end(arguments);
}

void remarks_append(struct arena *arena, struct remarks *remarks, const struct remarks *more)
{
    VEC_EACH (remark, more)
        VEC_PUSH(arena, remarks, *remark);
}

struct names remarks_as_sentences(struct arena *arena, const struct remarks *remarks)
{
    struct names sentences = {0};
    VEC_EACH (remark, remarks)
        VEC_PUSH(arena, &sentences,
                 remark->subject ? arena_printf(arena, "%s: %s", remark->subject, remark->text) : remark->text);
    return sentences;
}

const char *remarks_text(struct arena *arena, const struct remarks *remarks, size_t most)
{
    struct names sentences = remarks_as_sentences(arena, remarks);
    return names_text(arena, &sentences, most);
}

int compare_remarks(const void *left, const void *right)
{
    const struct remark *a = left, *b = right;
    int by_subject = strcmp(a->subject, b->subject);
    return by_subject ? by_subject : strcmp(a->text, b->text);
}
