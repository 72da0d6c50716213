/* Inside check/: what a rule is, and how it adds findings. It never stops the others, so the operator sees every
 * problem at once. */
#pragma once
#include "check/inputs.h"

struct inspection;

struct rule {
    const char *id;
    enum severity severity;
    enum error_kind refusal;
    unsigned scopes;
    void (*find)(struct inspection *in);
};

struct inspection {
    struct arena *arena;
    const struct cluster *cluster;
    const struct run *run;             /* or NULL */
    const struct preflight *preflight; /* for the rules of preflight */
    const struct checkup *checkup;     /* for those of the health check */
    struct diff *drift;                /* from the baseline, once a rule has asked for it */
    const struct rule *rule;           /* the one that is running */
    struct findings findings;
};

void inspect_with(struct inspection *in, const struct rule *rule);
void add_finding(struct inspection *in, size_t count, const char *remedy, const char *format, ...) PRINTF_LIKE(4, 5);

enum { MOST_EXAMPLES = 5 };

/* Counts cases and keeps the words for the first few, so that a million of them cost no text. */
struct examples {
    size_t count;
    struct names first;
};

#define ADD_EXAMPLE(in, examples, ...)                                                                                 \
    do {                                                                                                               \
        if ((examples)->count++ < MOST_EXAMPLES)                                                                       \
            VEC_PUSH((in)->arena, &(examples)->first, arena_printf((in)->arena, __VA_ARGS__));                         \
    } while (0)

const char *examples_text(const struct inspection *in, const struct examples *examples); /* a, b and 7 more */
/* Adds "3 NOUNs CONDITION: a, b, c", if there are any. */
void add_examples(struct inspection *in, const struct examples *examples, const char *noun, const char *condition,
                  const char *remedy);

/* Whether `rebalance` refuses, or hangs, while this finding stands. */
bool finding_blocks_planning(const struct finding *finding);
