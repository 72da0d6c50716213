/* ZooKeeper behind a few calls that take whole batches. No libzookeeper type leaves zk/. For one thread.
 * No call waits longer than the timeout for a sign of life. A lost connection or an expired session is restored
 * underneath (with a sync, so that reads never go back in time); ephemerals and watches may be gone afterwards. */
#pragma once
#include "base/error.h"
#include "model/connection.h"
#include "model/txn.h"
#include "zk/features.h"

struct zk;

/* Connects whether or not the chroot exists; if it does not, "/" reads as missing. */
struct zk *zk_connect(const struct connection *connection, struct error *err);
void zk_close(struct zk *zk); /* NULL is fine */
/* Later paths are below `chroot`, which is "" or "/kafka". */
void zk_change_root(struct zk *zk, const char *chroot);

/* A missing or forbidden znode is a status, not an error. */
bool zk_read(struct zk *zk, struct arena *arena, const struct read *read, struct error *err);
/* For a caller that will watch first and then read that many znodes. Finding out how to read them quickly makes an old
 * server drop the connection, which zk_wait would take for a change; this gets it over with. */
bool zk_prepare_reads(struct zk *zk, size_t count, struct error *err);
/* True if a watch fired or the session changed since the last call; otherwise it waits that long for it, or until
 * interrupt_requested. Watches can be lost with a session, so poll as well. */
bool zk_wait(struct zk *zk, int64_t ms);
/* Adds the paths whose watches have fired since the last call. False at the first call, and if some may be missing. */
bool zk_take_changes(struct zk *zk, struct arena *arena, struct names *paths);

enum commit {
    COMMIT_APPLIED,
    COMMIT_CONFLICT, /* a version differs, or a znode is there or is not: nothing was written */
    COMMIT_UNKNOWN,  /* the connection was lost: read again before you act */
    COMMIT_FAILED,   /* access denied, too large, unreachable: nothing was written */
};

/* Never repeats a write. All but COMMIT_APPLIED fill `err`, naming the znode if one is to blame. */
enum commit zk_commit(struct zk *zk, const struct txn *txn, struct error *err);

int64_t zk_session_timeout_ms(const struct zk *zk);
