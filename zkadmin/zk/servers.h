/* Asks each server of the connect string on a session of its own. A client uses only the first that answers, and so
 * notices neither one that is down nor one that holds other znodes. */
#pragma once
#include "model/zookeeper_servers.h"
#include "zk/zk.h"

/* Begins to connect, and returns at once. */
void zk_greet_servers(struct zk *zk);
/* Waits until `patience_ms` after the greeting for those that have not connected, and as long again for answers. */
struct zookeeper_servers zk_ask_servers(struct zk *zk, struct arena *arena, int64_t patience_ms);
