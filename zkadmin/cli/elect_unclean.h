/* `elect --unclean`. */
#pragma once
#include "cli/running.h"

/* `cluster` holds the chosen partitions, with their states. Gives the exit code. */
int elect_unclean(struct running *running, struct cluster *cluster);
