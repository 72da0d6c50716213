/* Option values as operators type them. Nothing is wrapped or read as octal, and no count is rounded.
 * An error (ERR_INPUT) quotes the value and has a hint; the caller puts the option before it with error_place. */
#pragma once
#include "base/error.h"
#include "model/capacity.h"
#include "model/connection.h"
#include "model/moment.h"
#include "model/replica_dirs.h"
#include "model/run.h"
#include "model/view.h"

enum { BROKER_LIST_LIMIT = 10000 };

bool parse_count(const char *text, int32_t least, int32_t most, int32_t *count, struct error *err);
bool parse_int64(const char *text, int64_t least, int64_t most, int64_t *number, struct error *err);

/* 500G, 1.5 TB, 2TiB, or plain bytes. Above zero. */
bool parse_bytes(const char *text, int64_t *bytes, struct error *err);
/* 50M, 50MB/s, 50MiB, or plain bytes per second; "off" gives THROTTLE_OFF. Zero and bits (50Mbps) are refused. */
bool parse_rate(const char *text, int64_t *bytes_per_second, struct error *err);
/* A rate, or a range such as 20M-200M, which starts at its low end. */
bool parse_throttle(struct arena *arena, const char *text, struct pacing *pacing, struct error *err);
/* 250ms, 90s, 5m, 1h30m, 1.5h, 2d, or 0. Any other number needs its unit. */
bool parse_duration(const char *text, int64_t *ms, struct error *err);
/* The same, but a plain number counts seconds, and zero is refused: for --timeout. */
bool parse_seconds(const char *text, int64_t *ms, struct error *err);
/* 22:00-06:00. Equal ends are refused. */
bool parse_window(const char *text, struct window *window, struct error *err);
/* A zxid, decimal or after 0x; or a time with its zone: 2027-01-02T08:15:00Z, 2027-01-02 09:15:00.250+01:00. */
bool parse_moment(const char *text, struct past_moment *moment, struct error *err);

/* Lists are split at commas and blanks, and must not be empty. */

/* 1,2,5-8, in the order typed. A broker that is named twice is refused. */
bool parse_broker_list(struct arena *arena, const char *text, struct broker_list *brokers, struct error *err);
/* The same, but an entry may also be one log directory of a broker, as in 1,2:/disk-1. Only a comma ends a path. */
bool parse_brokers_and_dirs(struct arena *arena, const char *text, struct broker_list *brokers,
                            struct replica_dirs *dirs, struct error *err);
/* OLD:NEW, or a list of such pairs: old.items[i] gives way to replacing.items[i]. No broker may occur twice. */
bool parse_replacements(struct arena *arena, const char *text, struct broker_list *old, struct broker_list *replacing,
                        struct error *err);
/* 2T, or 1-6:2T,7-9:4T, or both: a size with no brokers is for all others. */
bool parse_capacities(struct arena *arena, const char *text, struct capacities *capacities, struct error *err);
/* Adds to `topics`, which is then sorted and has no repeats. Each must be a name that Kafka allows. */
bool parse_topic_list(struct arena *arena, const char *text, struct names *topics, struct error *err);
bool is_topic_name(const char *text);
/* orders-0,orders-3. Sorted for move_compare, without repeats. */
bool parse_partition_list(struct arena *arena, const char *text, struct plan *partitions, struct error *err);

/* host[:port],[::1]:port/chroot. Fills hosts and chroot, in the form that the client library takes. */
bool parse_connect(struct arena *arena, const char *text, struct connection *connection, struct error *err);
/* /kafka, or / for the root, which gives "". */
bool parse_chroot(struct arena *arena, const char *text, const char **chroot, struct error *err);
