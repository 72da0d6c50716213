/* The throttle of a copy that outlived its run, for `resume`. */
#pragma once
#include "cli/running.h"

/* With no run open: puts the operator's values back where the copy has ended, and gives the exit code. */
int end_left_throttles(struct running *running);
