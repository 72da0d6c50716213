/* What a command is given, and the steps that commands share. Whatever gives false or NULL has filled `ctx->err`.
 * Everything lives in `ctx->arena`, and main closes the connection. */
#pragma once
#include "check/finding.h"
#include "cli/options/options.h"
#include "format/files/plan_file.h"
#include "logs/traffic.h"
#include "model/choice.h"
#include "store/asker.h"
#include "store/load.h"

#include <stdio.h>

struct context {
    struct arena *arena;
    const char *command;    /* its name */
    bool writes;            /* the command can change the cluster */
    bool is_drop_in;        /* for one of Kafka's scripts */
    struct names arguments; /* after the command; their number is already checked */
    struct options options;
    struct source source;           /* filled by context_open; `tolerant` and `watching` are the command's to set */
    struct asker *asker;            /* filled by context_open_brokers; NULL if they are not asked */
    bool told_of_brokers;           /* that some do not answer */
    const struct sizes *file_sizes; /* these two are read once, as either may be standard input */
    const struct traffic *traffic;
    struct partition_refs singles; /* filled by context_choose_topics; see model/choice.h */
    struct names warned;           /* sorted: the unreadable znodes that the operator has heard of */
    struct error err;              /* if it is filled when the command returns, main prints it */
};

/* For `return context_failure(ctx);` */
static inline int context_failure(const struct context *ctx)
{
    return (int)ctx->err.kind;
}

/* Opens --snapshot or else ZooKeeper as `ctx->source`. Refuses a place with no Kafka, and another --cluster-id. */
bool context_open(struct context *ctx);
/* For `restore`: connects whatever ZooKeeper holds, and leaves --cluster-id to the caller. The chroot may be missing:
 * "/" then reads as ZNODE_MISSING. */
bool context_open_bare(struct context *ctx);
void context_close(struct context *ctx); /* its connections, and its arena */
static inline struct cluster *context_load(struct context *ctx, struct load load)
{
    return cluster_load(ctx->arena, &ctx->source, load, &ctx->err);
}

static inline bool context_load_more(struct context *ctx, struct cluster *cluster, struct load load)
{
    return cluster_load_more(ctx->arena, &ctx->source, cluster, load, &ctx->err);
}

/* Refuses `id`, which may be NULL, if --cluster-id names another. `place` is where it was found. */
bool context_check_cluster_id(struct context *ctx, const char *id, const char *place);

/* The topics that the options choose, sorted, among those of the open source; `*chosen` is NULL if no topic option
 * was given. An unknown topic, a regex that matches nothing and an empty choice are errors. The topics of --partitions
 * are among them, and `ctx->singles` says which of their partitions are meant. */
bool context_choose_topics(struct context *ctx, const struct names **chosen);
/* The same among the sorted `known`, for topics that come from a file. */
bool context_choose_topics_among(struct context *ctx, const struct names *known, const struct names **chosen);
/* After those: each refuses a partition of --partitions that the cluster, or the plan, lacks. */
bool context_require_singles(struct context *ctx, const struct cluster *cluster);
bool context_require_singles_in_plan(struct context *ctx, const struct plan *plan);
/* The first of these; and then it takes the partitions that were not chosen out of the cluster. */
bool context_keep_singles(struct context *ctx, struct cluster *cluster);

/* A plan to carry out, or to compare with. */
struct plan *context_read_plan(struct context *ctx, const char *path);
bool context_plan_is_sound(struct context *ctx, const struct plan *plan); /* shows the faults of its file */
/* A file that holds a snapshot or else a plan, whose faults are shown. To compare, a file with only a current
 * assignment is taken as what `rollback` would make of it. */
bool context_read_plan_or_snapshot(struct context *ctx, const char *path, enum plan_role use, struct plan *plan,
                                   const struct snapshot **snapshot);
/* Reads --sizes and --traffic. `*sizes` is NULL without --sizes; context_sizes then asks the brokers. */
bool context_read_sizes(struct context *ctx, const struct sizes **sizes);
/* Where automatic snapshots go; it is created if need be. */
const char *context_state_dir(const struct context *ctx, struct error *err);

/* Asks "QUESTION [y/N] " unless --yes was given. No terminal is ERR_INPUT; any answer but yes is ERR_REFUSED. */
bool context_confirm(struct context *ctx, const char *format, ...) PRINTF_LIKE(2, 3);

/* One line on stderr, made printable; give no newline. Neither takes memory from the arena. */
void context_say(const struct context *ctx, const char *format, ...) PRINTF_LIKE(2, 3);  /* not with --quiet */
void context_warn(const struct context *ctx, const char *format, ...) PRINTF_LIKE(2, 3); /* "warning: ...", always */
void context_warn_of_each(const struct context *ctx, struct names sentences);
/* For sentences of the form "SUBJECT: what about it": says each thing once, with its subjects. */
void warn_grouped(const struct context *ctx, const struct names *sentences);
/* On stderr, each with its remedy: "error: " for a refusal, else "warning: ". If any refuses, fills `ctx->err` with a
 * summary and the exit code, and gives false. */
bool context_show_findings(struct context *ctx, const struct findings *findings);

void print_error(const struct error *err); /* on stderr, with its hint */

bool stream_is_terminal(FILE *stream); /* one that can redraw a line */

/* "zkadmin WORDS", then the user's --zookeeper and --config. Quote foreign words with text_shell_word. */
const char *context_suggest(const struct context *ctx, const char *format, ...) PRINTF_LIKE(2, 3);
/* Only that ending, with a space before it, or "": for layers that word their own remedies. */
const char *context_connection_words(const struct context *ctx);
