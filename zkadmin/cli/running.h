/* The steps that the commands which write share: before the first write, and from the run's start to its report. */
#pragma once
#include "check/preflight.h"
#include "cli/context.h"
#include "executor/executor.h"
#include "model/comparison.h"
#include "report/ticker.h"

/* Must not be moved once it is opened. */
struct running {
    struct context *ctx;
    struct job job;
    struct ticker ticker;
    const char *snapshot_before, *snapshot_after; /* paths, or NULL */
    const struct comparison *comparison;          /* for the JSON report; or NULL */
    struct names conflicts;                       /* what is left undone; they make the exit code 1 */
};

/* context_open, and a job that reports to stderr. */
bool running_open(struct context *ctx, struct running *running);
/* From here on, signals pause the run, and --max-wait counts. */
void running_start_clock(struct running *running);
/* Where to show what is about to be done: NULL with --quiet if nobody will be asked. */
FILE *running_preview_stream(const struct running *running);

/* The latest run, with its body if it is open or has failed. */
struct run *running_load_run(struct running *running);
/* Adds the options and the znodes that we may not write, and shows the findings; `silently`, only if any refuses. */
bool running_preflight(struct running *running, struct preflight preflight, bool silently);
bool running_refuse_idle_topic_options(struct context *ctx);
/* Puts the options that were typed on top of `pacing`, shows the result and warns of what is dangerous in it. */
bool running_set_pacing(struct running *running, const struct plan *plan, struct pacing *pacing);
void running_warn_of_throttle(const struct context *ctx, int64_t rate);
/* Its path, or NULL. If `err` is NULL, a failure is only a warning. `moment` is "before" or "after". */
const char *running_save_snapshot(struct running *running, const char *moment, const char *run_id, struct error *err);

/* Each gives the exit code. */
int running_nothing_to_do(struct running *running, const char *why);
int running_show_rehearsal(struct running *running, const struct rehearsal *rehearsal);
int running_rehearse(struct running *running, struct run run, const struct run_head *head, const struct run_body *body);
/* `start` is what became of run_begin or run_seize. */
int running_drive(struct running *running, enum commit start, const struct run_head *head, const struct run_body *body);
int running_resume(struct running *running, struct run *run);
