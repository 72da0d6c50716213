/* From argv to a command with its options and arguments. */
#pragma once
#include "cli/command_table.h"

/* Fills the context. `*command` is set whenever one was recognised, even after an error. With --help or --version,
 * only `options.given` is filled, and there may be no command. */
bool command_line_parse(struct context *ctx, int argc, const char **argv, const struct command **command);
