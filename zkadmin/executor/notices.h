/* Reads /config/changes, for steps/notices.h. */
#pragma once
#include "steps/notices.h"
#include "zk/zk.h"

/* After `writes` were applied: adds their notices to `own`, which grows in `lasting`. */
void notices_find_own(struct arena *arena, struct zk *zk, const struct config_writes *writes, struct arena *lasting,
                      struct own_notices *own);
bool notices_count(struct arena *arena, struct zk *zk, size_t *count, struct error *err);
/* notice_delay_ms for that count, when no broker has been timed. */
bool notices_delay(struct arena *arena, struct zk *zk, int64_t *delay_ms, struct error *err);
