/* The transactions after a given one, in order and across logs and epochs, for as long as none is missing. */
#pragma once
#include "zkfiles/data_dir.h"

struct log_cursor {
    struct stamp last;  /* the latest that was given; at first the starting zxid, with its time once a log shows it */
    bool crossed_epoch; /* where zxids cannot show that the end of the epoch before is missing */
    bool failed;
    struct error err; /* if it failed. The hint is the caller's to give */

    struct data_dir *dir;
    struct arena *scratch;
    size_t next_log;
    struct txn_log log;
    enum log_ending ending; /* of what was read since `last`; the next zxid tells whether it cost anything */
    struct error damage;
};

struct log_cursor *log_cursor_open(struct data_dir *dir, int64_t after_zxid);
const struct logged_txn *log_cursor_next(struct log_cursor *cursor); /* NULL at the end, and if it failed */
void log_cursor_close(struct log_cursor *cursor);
