/* The part of `cancel` that stops a rolling restart. */
#pragma once
#include "cli/running.h"

/* Asks, stops the roll and says so. `*found` tells whether one was going on; with --dry-run it still is. */
bool cancel_roll(struct running *running, bool *found);
