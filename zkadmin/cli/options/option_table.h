/* One row for each option. Parsing, --config and --help read it; the man page and completion are made from --help. */
#pragma once
#include "cli/options/options.h"

/* `field` is the option's place in struct options. An error quotes the value, and leaves the option to the caller. */
typedef bool value_parser(struct arena *arena, const char *text, void *field, struct error *err);

enum option_trait {
    CONFIGURABLE = 1, /* --config may give it a default */
    REPEATABLE = 2,   /* repeats add up to one list */
    READS_FILE = 4,   /* so "-" is standard input */
    NAMES_PATH = 8,   /* so in --config it is relative to that file */
};

struct option_row {
    const char *name;
    const char *value;   /* its name in help; NULL for a flag */
    value_parser *parse; /* NULL for an option that only needs to be noticed */
    size_t offset;
    unsigned traits;
    const char *help;
    char letter;
};

extern const struct option_row option_table[OPTION_COUNT];

enum option_id option_named(const char *name); /* without the dashes; OPTION_COUNT if there is none */
bool option_parse(struct arena *arena, enum option_id id, const char *text, struct options *options, struct error *err);

static inline option_set option_bit(enum option_id id)
{
    return (option_set)1 << id;
}
