/* Inside zk/: keeping a session alive, and how long to wait for one. */
#pragma once
#include "base/error.h"
#include "zk/session.h"
#include "zk/watches.h"

/* No wait is longer, so that a process that was suspended does not take its own absence for the server's silence. */
enum { WAIT_SLICE_MS = 100 };

/* More requests in flight would reach ZooKeeper's globalOutstandingLimit, and slow the brokers' requests too. */
enum { READS_WINDOW = 1000 };

enum attempt { ATTEMPT_GOES_ON, ATTEMPT_LOST, ATTEMPT_FAILED }; /* how a read fares on one connection */

/* A session with one server alone, for zk/servers.c. */
struct visit {
    const char *address;
    struct session *session;
};

struct zk {
    struct arena *arena;
    struct connection connection;
    SSL_CTX *tls;
    bool login_refused;           /* is why link_ready failed */
    struct session *session;      /* NULL between two */
    bool in_step;                 /* synced since the connection was last lost */
    bool renewed;                 /* zk_wait has yet to report a new session */
    uint64_t next_number;         /* for a request; an answer with a number from before a retry is passed over */
    int64_t silent_ms;            /* spent waiting since the last real answer */
    bool has_ephemerals;          /* or may have had */
    uint64_t multi_read_works_on; /* a session_connection_number, or 0 */
    int64_t round_trip_ms;        /* of the first multi-read on that connection */
    bool multi_read_was_cut, multi_read_refused;
    struct watches watches;
    bool was_denied; /* since the last read. A change of an ACL fires no watch, so no earlier answer is trusted */
    struct arena *changes_arena; /* these three are for zk_take_changes */
    struct names changes;
    bool changes_are_whole;
    struct text path; /* a buffer for link_path */
    VEC(struct visit) visits;
    int64_t visits_began_ms;
};

/* Leaves a session that is connected, logged in and in step with the ensemble's leader. */
bool link_ready(struct zk *zk, struct error *err);
/* As session_collect, for one slice of the timeout. NULL, with `err` set, once all of it is spent. */
const struct answers *link_collect(struct zk *zk, size_t wanted, struct error *err);
/* The code of the answer to one request; ZOPERATIONTIMEOUT if none came in time. */
int link_await(struct zk *zk, uint64_t number, size_t *failed_op);
/* Whether `code` says that the connection failed, not the request. If so, link_ready will restore it. */
bool link_was_lost(struct zk *zk, int code);
bool link_refused(const struct zk *zk, int code, const char *path, struct error *err); /* fills `err`; false */

const char *link_path(struct zk *zk, const char *path); /* with the chroot; lasts until the next call */
