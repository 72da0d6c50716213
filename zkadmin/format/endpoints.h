/* Which of a broker's listeners we use. */
#pragma once
#include "base/error.h"
#include "model/client_config.h"
#include "model/znode.h"

const char *protocol_name(enum security_protocol protocol);
bool protocol_from_name(const char *name, enum security_protocol *protocol); /* in any case */

/* From /brokers/ids/ID: the listener of that name, or with NULL the first one that has this protocol. If there is none,
 * or the znode is unreadable, the endpoint has no host and says why. */
struct endpoint choose_endpoint(struct arena *arena, broker_id id, const struct znode *node, const char *listener,
                                enum security_protocol protocol);
