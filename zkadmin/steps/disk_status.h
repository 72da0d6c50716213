/* How far the moves between disks have come, for the progress line. Pure. */
#pragma once
#include "model/status.h"
#include "steps/situation.h"

/* Replaces the figures of `status` while the disks are what the run works on. */
void disk_status(const struct situation *s, struct status *status);
