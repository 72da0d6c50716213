/* What the commands ask of the rules about disk space, beside their findings. */
#pragma once
#include "check/inputs.h"
#include "safety/disk_forecast.h"

struct disk_forecast preflight_disk_forecast(struct arena *arena, const struct preflight *preflight);
/* The brokers on which the plan fits only if they can be told where to put each new replica. */
struct broker_list brokers_needing_dir_choice(struct arena *arena, const struct preflight *preflight);
