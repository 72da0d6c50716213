/* --help and --version. scripts/dev/man-page and the bash completion read this output, so they follow its layout. */
#pragma once
#include "cli/command_table.h"

void print_help(const struct command *command); /* NULL for the overview */
void print_version(void);
