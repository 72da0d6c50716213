/* The steps that the commands which write share: before the first write, and from the run's start to its report. */
#pragma once
#include "cli/plan_checks.h"
#include "cli/planning.h"
#include "executor/executor.h"
#include "report/runs/results.h"
#include "report/runs/ticker.h"

/* Must not be moved once it is opened. */
struct running {
    struct context *ctx;
    struct job job;
    struct ticker ticker;
    struct run_report report;
    struct cluster *brokers; /* as they were registered at the start, with no topics; NULL if they are not met */
};

/* context_open, and a job that reports to stderr and may ask the brokers. */
bool running_open(struct context *ctx, struct running *running);
bool running_meet_brokers(struct running *running); /* the second half of that */
/* If `*sizes` is NULL, takes them from the brokers; it stays NULL if they do not tell. */
bool running_complete_sizes(struct running *running, const struct sizes **sizes);
/* From here on, signals pause the run, and --max-wait counts. */
void running_start_clock(struct running *running);
/* Where to show what is about to be done: NULL with --quiet if nobody will be asked. */
FILE *running_preview_stream(const struct running *running);

/* The latest run, with its body if it is open or has failed. */
struct run *running_load_run(struct running *running);
bool running_refuse_idle_topic_options(struct context *ctx);
/* Puts the options that were typed on top of `pacing`, shows the result and warns of what is dangerous in it. */
bool running_set_pacing(struct running *running, const struct plan *plan, struct pacing *pacing);
void running_warn_of_throttle(const struct context *ctx, int64_t rate);
/* Its path, or NULL. If `err` is NULL, a failure is only a warning. `moment` is "before" or "after". */
const char *running_save_snapshot(struct running *running, const char *moment, const char *run_id, struct error *err);

/* Asks "ACTION on cluster X (PHASES)?", as context_confirm does. */
bool running_confirm(struct running *running, const struct cluster *cluster, const char *action);

struct goal_verdict {
    const char *shortfall; /* why the goal does not hold, or NULL */
    struct names achieved; /* lines such as "broker 4 is empty" */
    bool some_lag;         /* a partition that was only reordered has a replica that is not in sync */
};

/* Reads the cluster again. `plan` is that of the run which had this goal. */
bool running_judge_goal(struct running *running, const struct run_goal *goal, const struct plan *plan,
                        struct goal_verdict *verdict);
/* Reads the run's topics again: fills `some_lag`, and warns of partitions that were added with too many replicas. */
bool running_review_moves(struct running *running, enum run_kind kind, const struct run_body *body,
                          struct goal_verdict *verdict);

/* Each gives the exit code. */
int running_nothing_to_do_for(struct running *running, const struct run_goal *goal, const struct plan *plan,
                              const char *why);
int running_nothing_to_do(struct running *running, const char *why);
int running_show_dry_run(struct running *running, const struct dry_run *dry_run);
int running_dry_run(struct running *running, struct run run, const struct run_head *head, const struct run_body *body);
/* `start` is what became of run_begin or run_seize. */
int running_drive(struct running *running, enum commit start, const struct run_head *head, const struct run_body *body);
int running_resume(struct running *running, struct run *run);
