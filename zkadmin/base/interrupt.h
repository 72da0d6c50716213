/* Ctrl-C, SIGTERM and a closed terminal, as a flag that a loop looks at between two writes. */
#pragma once
#include <stdbool.h>

/* A second Ctrl-C or SIGTERM ends the process at once. */
void interrupt_catch(void);
bool interrupt_requested(void);
