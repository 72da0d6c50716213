/* Which log directories of a broker lie on one file system. Kafka does not say: each reports all of its own. Pure. */
#pragma once
#include "model/view.h"

/* Sets `shared_as` in each directory, once every broker is settled. Where the figures allow both, directories are taken
 * to share, which promises less room. */
void view_find_file_systems(struct cluster_view *view);
