/* One row for each command. Dispatch, --help and the refusal of a stray option all read it. */
#pragma once
#include "cli/context.h"

struct command {
    const char *name;
    const char *arguments; /* as help shows them; may be "" */
    size_t least, most;    /* arguments */
    option_set options;
    int (*run)(struct context *ctx);
    const char *summary, *example;
    enum asks asks;
    int (*report_failure)(struct context *ctx); /* NULL for the usual message and exit code */
    const char *trailer; /* as help shows the words after --, which are a command to run; NULL if it takes none */
};

extern const struct command command_table[];
extern const size_t command_count;

/* What every command takes. */
#define COMMON_OPTIONS                                                                                                 \
    (OPTION(ZOOKEEPER) | OPTION(TIMEOUT) | OPTION(CONFIG) | OPTION(CLUSTER_ID) | OPTION(JSON) | OPTION(QUIET) |        \
     OPTION(ASK_BROKERS) | OPTION(COMMAND_CONFIG) | OPTION(LISTENER) | OPTION(HELP) | OPTION(VERSION))
#define TOPIC_CHOICE (OPTION(TOPICS) | OPTION(TOPICS_REGEX) | OPTION(TOPICS_FILE))

const struct command *command_named(const char *name); /* or NULL */
