/* Reading the ACLs, quotas and SCRAM users, for access_differences. */
#pragma once
#include "store/source.h"

/* The source's snapshot, or else one of just those znodes. It holds credentials, and must not be saved. */
const struct snapshot *load_access(struct arena *arena, const struct source *source, struct error *err);
