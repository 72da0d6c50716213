/* An error names the place, the cause and the way out. It is filled once, passed up, and printed only by cli/. */
#pragma once
#include "base/arena.h"

#include <stdbool.h>

/* The values are the exit codes. */
enum error_kind {
    ERR_NONE = 0,
    ERR_REFUSED = 1,     /* failed, or refused because of the cluster's state */
    ERR_INPUT = 2,       /* bad usage or a malformed file */
    ERR_UNREACHABLE = 3, /* no ZooKeeper, no access, or no Kafka under the chroot */
    ERR_BUSY = 4,        /* still in progress, or another move or run is in the way */
};

struct error {
    enum error_kind kind;
    char message[2048]; /* one line; may hold foreign text, which is made printable when it is shown */
    char hint[1024];
    bool may_pass; /* nobody answered, so a later try can work */
    bool denied;   /* a write is barred for good: by an ACL, or because the parent of its znode is gone */
};

void error_fill(struct error *err, enum error_kind kind, const char *format, ...) PRINTF_LIKE(3, 4);
void error_fill_hint(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);
void error_fill_place(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);

static inline bool error_false(void)
{
    return false;
}

/* Each gives false, for `return error_set(...)`; as macros, they let the analyser see that. */
#define error_set(...) (error_fill(__VA_ARGS__), error_false())
#define error_hint(...) (error_fill_hint(__VA_ARGS__), error_false())
#define error_place(...) (error_fill_place(__VA_ARGS__), error_false()) /* puts "PLACE: " before the message */
