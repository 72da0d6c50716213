/* Text for people. On a terminal its lines are broken to fit; a pipe or a log gets one line for each message. */
#pragma once
#include <stdio.h>

enum { USUAL_COLUMNS = 80 };

/* The stream to give a report for people: `stream` itself, unless that is a terminal as stdout or stderr. Then each
 * line goes there once it is complete, broken as base/wrap.h says. Not for JSON, metrics or the text of a file. */
FILE *screen(FILE *stream);
/* The stream behind a screen, or else `stream`: for a command without backticks, and for what is laid out already. */
FILE *screen_verbatim(FILE *stream);
size_t screen_columns(FILE *stream); /* 0 if it is no terminal */
