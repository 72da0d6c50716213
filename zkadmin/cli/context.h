/* What a command is given, and the steps that commands share before and after their job. Whatever gives false or NULL
 * has filled `ctx->err`. Everything lives in `ctx->arena`, and main closes the connections. */
#pragma once
#include "cli/options/options.h"
#include "format/files/plan_file.h"
#include "ops/run/outcome.h"
#include "ops/task/task.h"
#include "report/runs/ticker.h"

/* When a command asks the brokers, unless --ask-brokers says otherwise. */
enum asks {
    ASKS_AUTO,
    ASKS_IF_NEEDED,    /* only for a goal that cannot do without them */
    ASKS_ALWAYS,       /* and each must answer */
    ASKS_AT_MOST_AUTO, /* even with `yes`, none that is silent may stand in its way */
};

struct command_policy {
    bool writes; /* the command can change the cluster */
    enum asks asks;
};

/* Must not be moved after context_init. */
struct context {
    struct arena *arena;
    const char *command;    /* its name, for messages */
    bool is_drop_in;        /* for one of Kafka's scripts */
    struct names arguments; /* after the command; their number is already checked */
    struct options options;
    struct source source; /* filled by context_open */
    struct task task;     /* for the job. It shares the arena, the source and the error */
    struct ticker ticker;
    struct names warned; /* sorted: the unreadable znodes that the operator has heard of */
    struct error err;    /* if it is filled when the command returns, main prints it */
};

void context_init(struct context *ctx);                                       /* after this, messages can be shown */
void context_take_options(struct context *ctx, struct command_policy policy); /* completes `ctx->task` */
void context_close(struct context *ctx);                                      /* its connections, and its arena */

/* For `return context_failure(ctx);` */
static inline int context_failure(const struct context *ctx)
{
    return (int)ctx->err.kind;
}

/* cli/connect.c */

/* Opens --snapshot or else ZooKeeper as `ctx->source`. Refuses a place with no Kafka, and another --cluster-id. */
bool context_open(struct context *ctx);
/* For `restore`: connects whatever ZooKeeper holds, and leaves --cluster-id to the caller. The chroot may be missing:
 * "/" then reads as ZNODE_MISSING. */
bool context_open_bare(struct context *ctx);
/* Refuses `id`, which may be NULL, if --cluster-id names another. `place` is where it was found. */
bool context_check_cluster_id(struct context *ctx, const char *id, const char *place);

/* cli/files.c */

/* A plan to carry out, or to compare with. */
struct plan *context_read_plan(struct context *ctx, const char *path);
bool context_plan_is_sound(struct context *ctx, const struct plan *plan); /* shows the faults of its file */
/* A file that holds a snapshot or else a plan, whose faults are shown. To compare, a file with only a current
 * assignment is taken as what `rollback` would make of it. */
bool context_read_plan_or_snapshot(struct context *ctx, const char *path, enum plan_role use, struct plan *plan,
                                   const struct snapshot **snapshot);
/* A snapshot, a plan, or what Kafka's tool printed, as the state to go back to. */
const struct earlier *context_read_earlier(struct context *ctx, const char *path);

/* cli/messages.c */

/* Messages and progress go to stderr. A question needs a terminal, unless --yes was given. */
struct dialog context_dialog(struct context *ctx);
void print_error(const struct error *err); /* on stderr, with its hint */
int print_run_outcome(struct context *ctx, const struct run_outcome *outcome, enum error_kind code); /* gives `code` */

/* Short for those of the task. */
#define context_say(ctx, ...) task_say(&(ctx)->task, __VA_ARGS__)
#define context_warn(ctx, ...) task_warn(&(ctx)->task, __VA_ARGS__)
#define context_confirm(ctx, ...) task_confirm(&(ctx)->task, __VA_ARGS__)
#define context_suggest(ctx, ...) task_suggest(&(ctx)->task, __VA_ARGS__)
#define context_load(ctx, ...) task_load(&(ctx)->task, __VA_ARGS__)
