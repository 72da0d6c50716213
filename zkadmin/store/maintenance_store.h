/* Reading and writing the record of drained and demoted brokers. */
#pragma once
#include "model/maintenance.h"
#include "model/txn.h"
#include "store/source.h"

/* Empty if there is no record. ERR_REFUSED means that it cannot be understood. */
const struct maintenance *maintenance_load(struct arena *arena, const struct source *source, struct error *err);
/* At `maintenance->version`; nothing if it is NULL. The znode is never deleted, so its version only rises. */
void txn_put_maintenance(struct arena *arena, struct txn *txn, const struct maintenance *maintenance);
