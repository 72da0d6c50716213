/* What the stand-ins for Kafka's scripts share. Lines on stdout are Kafka 2.3.1's, since wrappers parse them; whatever
 * we have to add goes to stderr. */
#pragma once
#include "cli/context.h"

struct tool_option {
    const char *name;
    const char *value_name; /* NULL for a flag */
    const char *help;       /* NULL for one of Kafka's that is for its admin API, and is refused */
    const char *value;      /* filled by tool_parse: NULL if it was not given, "" for a flag */
};

enum parsed { PARSED_GO_ON, PARSED_ANSWERED, PARSED_BAD };

/* Answers --help and --version itself. */
enum parsed tool_parse(struct context *ctx, int argc, const char **argv, const char *purpose,
                       struct tool_option *options, size_t count);
bool tool_bad_usage(struct context *ctx, const char *format, ...) PRINTF_LIKE(2, 3); /* fills `err`; false */

bool tool_connect(struct context *ctx, const char *zookeeper, const char *command_config); /* which may be NULL */
bool tool_read_file(struct context *ctx, const char *path, struct text *content);
/* Whether a request that is one op of `txn`, its last, fits a znode. If so, checks that do not fit beside it go. */
bool tool_fit_request(struct txn *txn);

bool topic_is_unreadable(const struct cluster *cluster, const char *topic); /* and so missing from `cluster` */
/* Refuses a cluster that was loaded for some topics, if the znode of one of them is unreadable. */
bool tool_require_readable_topics(struct context *ctx, const struct cluster *cluster, const struct names *chosen);

/* Refuses a plan with no partitions. */
bool reassign_read_plan(struct context *ctx, const char *path, struct plan *plan);
/* Every partition of those of the sorted `topics` that exist. */
struct plan current_assignment(struct arena *arena, const struct cluster *cluster, const struct names *topics);

int tool_fail(struct context *ctx); /* shows `err` on stderr, and gives the exit code */

/* foo-0, for each of the sorted `moves` that is there more than once. */
struct names repeated_partitions(struct arena *arena, const struct plan *moves);
const char *joined(struct arena *arena, const struct names *names, const char *separator);

int reassign_main(struct context *ctx, int argc, const char **argv);
int election_main(struct context *ctx, int argc, const char **argv);
