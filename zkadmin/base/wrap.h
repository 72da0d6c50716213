/* Breaking a line of prose so that it fits a terminal. */
#pragma once
#include "base/arena.h"

/* `line` is printable. It is broken at blanks, and a list that is too long for a line after its commas. A command in
 * backticks is never broken, so that it can be pasted: if it is too long it gets a line of its own. Later lines begin
 * below the text that follows a label, as in "error: " or "--batch N   ". With 0 columns nothing is broken. */
const char *wrap_line(struct arena *arena, const char *line, size_t columns);
/* The same for text that begins in the column `indent`, as its later lines then do. */
const char *wrap_indented(struct arena *arena, const char *text, size_t indent, size_t columns);
