#include "cli/sentences.h"

#include "report/table.h"

enum { MOST_SUBJECTS = 10 };

struct group {
    const char *rest; /* from the colon on; a sentence with no subject is all here */
    struct names subjects;
};

void warn_grouped(const struct context *ctx, const struct names *sentences)
{
    struct group groups[MOST_LISTED];
    size_t count = 0, unlisted = 0;
    VEC_EACH (sentence, sentences) {
        const char *colon = strstr(*sentence, ": "), *rest = colon ? colon : *sentence;
        size_t i = 0;
        while (i < count && !text_equal(groups[i].rest, rest))
            i++;
        if (i == MOST_LISTED) {
            unlisted++;
            continue;
        }
        if (i == count)
            groups[count++] = (struct group){.rest = rest};
        if (colon)
            VEC_PUSH(ctx->arena, &groups[i].subjects,
                     arena_printf(ctx->arena, "%.*s", (int)(colon - *sentence), *sentence));
    }
    for (size_t i = 0; i < count; i++)
        context_warn(ctx, "%s%s", names_text(ctx->arena, &groups[i].subjects, MOST_SUBJECTS), groups[i].rest);
    if (unlisted > 0)
        context_warn(ctx, "and %zu more warning%s like these", unlisted, text_plural(unlisted));
}
