#include "check/inspection.h"

void inspect_with(struct inspection *in, const struct rule *rule)
{
    in->rule = rule;
    rule->find(in);
}

void add_finding(struct inspection *in, size_t count, const char *remedy, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *message = arena_vprintf(in->arena, format, arguments);
    va_end(arguments);
    const struct rule *rule = in->rule;
    VEC_PUSH(in->arena, &in->findings,
             (struct finding){rule->id, rule->severity, rule->refusal, message, remedy, count});
}

const char *examples_text(const struct inspection *in, const struct examples *examples)
{
    const char *shown = names_text(in->arena, &examples->first, MOST_EXAMPLES);
    size_t rest = examples->count - examples->first.count;
    return rest ? arena_printf(in->arena, "%s and %zu more", shown, rest) : shown;
}

void add_examples(struct inspection *in, const struct examples *examples, const char *noun, const char *condition,
                  const char *remedy)
{
    if (examples->count > 0)
        add_finding(in, examples->count, remedy, "%zu %s%s %s: %s", examples->count, noun, text_plural(examples->count),
                    condition, examples_text(in, examples));
}

bool finding_blocks_planning(const struct finding *finding)
{
    static const char *const ids[] = {"no-controller",  "garbled-request", "missing-rack",
                                      "missing-broker", "silent-broker",   "stale-metadata"};
    for (size_t i = 0; i < COUNT_OF(ids); i++)
        if (text_equal(finding->id, ids[i]))
            return true;
    return false;
}
