/* Inside zk/: the data of many znodes in one request, which servers take from 3.6. It costs them a thirtieth of as many
 * single requests. Each znode has its own result, under the same ACL check; it cannot be watched or give its ACL.
 *
 * A server cannot be asked whether it knows the request, and one that does not drops the connection. So the first on
 * each connection goes alone, and only while the session has nothing to lose. After one refusal no more are sent. */
#pragma once
#include "zk/link.h"

bool multi_read_is_worth_it(const struct zk *zk, unsigned parts, size_t count);
/* Reads the znodes from `done` on, and counts that up for each that it hands over. */
enum attempt multi_read_rest(struct zk *zk, struct arena *arena, const struct read *read, size_t *done,
                             struct error *err);
