/* Making the client library's handle: plain, with SASL or with TLS. */
#pragma once
#include "base/error.h"
#include "model/connection.h"

#include <zookeeper/zookeeper.h>

/* Refuses what the library cannot do, and credentials that cannot be read. */
bool handle_is_possible(const struct connection *connection, struct error *err);
/* Before the first handle, and before any other thread runs. */
void handle_set_up_library(void);
/* Tries the hosts in their order. Blocks while names resolve. NULL, with errno set, if it cannot even begin. */
zhandle_t *handle_new(struct arena *arena, const struct connection *connection, watcher_fn on_event, void *context);
