/* Running the operator's own command. No shell sees it. */
#pragma once
#include "base/error.h"
#include "base/text.h"

#include <stdint.h>

/* The first word is looked up in PATH. `variables`, as NAME=VALUE, go on top of our environment. It shares our terminal
 * and standard input, and its output goes to our standard error. Gives its pid, or 0 with an ERR_INPUT. */
int32_t process_start(struct arena *arena, const struct names *words, const struct names *variables, struct error *err);
/* Does not wait. `*failure` is NULL after exit code 0, else "exited with code 3" or the like. */
bool process_has_ended(struct arena *arena, int32_t pid, const char **failure);
/* As setenv, for one of our libraries: the programs that we start do not inherit it. */
void process_set_own_variable(const char *name, const char *value);
