/* A user's znode holds quotas and SCRAM credentials side by side. */
#pragma once
#include "model/znode.h"

/* Leaves the quotas in `user`, and says whether it took anything away. Data that we cannot understand all goes. */
bool remove_credentials(struct arena *arena, struct znode *user);
/* Adds the credentials of `from` to `user`, which has none. */
void copy_credentials(struct arena *arena, struct znode *user, const struct znode *from);
