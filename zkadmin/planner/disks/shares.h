/* How the bytes of a broker are shared among its disks. Only numbers. */
#pragma once
#include "planner/disks/search.h"

struct disk_size {
    double total;       /* 0 if it is not known; then all disks count as equal */
    double other_files; /* all but the replicas */
};

/* Sets the band of each bin, `percent` wide on either side. Shares follow the sizes, but no disk gets so much that it
 * is above RELIEVED_PERCENT with its other files, while another is less full. */
void set_disk_bands(struct arena *arena, struct disk_problem *problem, const struct disk_size *sizes, double percent);
