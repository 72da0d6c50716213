/* Ctrl-C, SIGTERM and a closed terminal, as a flag that a loop looks at between two writes. */
#pragma once
#include <stdbool.h>

/* Only a second Ctrl-C ends the process at once. */
void interrupt_catch(void);
bool interrupt_requested(void);
