/* Which of a broker's listeners we use. */
#pragma once
#include "base/error.h"
#include "model/client_config.h"
#include "model/znode.h"

const char *protocol_name(enum security_protocol protocol);
bool protocol_from_name(const char *name, enum security_protocol *protocol); /* in any case */

/* From /brokers/ids/ID: the listener of that name, or with NULL the first one that has this protocol. If there is none,
 * or the znode is unreadable, the endpoint says why; it still has the address of a listener of another protocol, if
 * there is one to probe. Listeners whose name says that they are the controller's come last. */
struct endpoint choose_endpoint(struct arena *arena, broker_id id, const struct znode *node, const char *listener,
                                enum security_protocol protocol);
/* One for each listener that has an address; none if the znode is unreadable. */
struct endpoints all_endpoints(struct arena *arena, broker_id id, const struct znode *node);
