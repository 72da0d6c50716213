/* Code that decides knows no command line, so its advice names bare commands. Pasted like that, one would go to another
 * cluster, or lack the login that its guards need. */
#pragma once
#include "base/arena.h"

/* Ends each command in backticks that works on the live cluster with `connection_words`, unless it has them already.
 * Either text may be NULL. */
const char *complete_suggestions(struct arena *arena, const char *text, const char *connection_words);
