/* Reads one of ZooKeeper's transaction logs, log.ZXID, as a stream. */
#pragma once
#include "base/error.h"
#include "model/moment.h"
#include "zkfiles/jute.h"

#include <stdio.h>

enum write_kind { WRITE_CREATE, WRITE_DELETE, WRITE_DATA, WRITE_ACL, WRITE_CLOSE_SESSION };

struct logged_write {
    enum write_kind kind;
    struct span path, data, acl;
    int32_t version; /* the new one, of the data or of the ACL */
    bool ephemeral;
};

/* One that failed, or only opened a session, has no writes. It is valid until the next is read. */
struct logged_txn {
    struct stamp stamp;
    int64_t session;
    VEC(struct logged_write) writes;
};

/* The caller sets the first three fields and leaves the rest zero. */
struct txn_log {
    struct arena *arena;
    FILE *stream;
    const char *file;

    struct logged_txn txn;
    char *window;
    size_t capacity, start, end; /* what lies between the last two is read, and not yet taken */
    int64_t offset;              /* of `start` in the file */
    int read_errno;
    const char *fault; /* of a header, or of a record whose checksum is right */
};

/* NULL where no sound record follows. txn_log_ending then says why. */
const struct logged_txn *txn_log_next(struct txn_log *log);

enum log_ending {
    LOG_WHOLE,
    LOG_TORN,        /* as a crash leaves it: nothing sound comes after the broken record */
    LOG_INTERRUPTED, /* sound records come after the damage, and txn_log_next goes on with them */
    LOG_UNREADABLE,  /* from here on */
};

/* Searches the rest of the file. All but LOG_WHOLE fill `err`. */
enum log_ending txn_log_ending(struct txn_log *log, struct error *err);
