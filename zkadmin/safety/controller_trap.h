/* A new controller never starts to work beside some unreadable znodes, so no election may be forced then. */
#pragma once
#include "model/cluster.h"

/* For the znode that cluster_controller_trap gave: why not, and the way out. */
const char *controller_trap_text(struct arena *arena, const struct unreadable *trap);
