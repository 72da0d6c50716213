/* All that a job is given: the cluster, the operator's order, and a way to talk to them. cli/ fills one, and so can a
 * test. Whatever gives false or NULL has filled `task->err`, and everything lives in `task->arena`. */
#pragma once
#include "auth/files/java_loader.h"
#include "check/finding.h"
#include "executor/job.h"
#include "logs/traffic.h"
#include "model/remarks.h"
#include "ops/task/order.h"
#include "store/load.h"

#include <stdio.h>

enum tone {
    TONE_ASIDE, /* only for somebody who sits and waits */
    TONE_NOTE,
    TONE_WARNING,
    TONE_REFUSAL,
};

/* The only ways from a job to the operator while it works. Its result is a struct, which the caller prints. */
struct dialog {
    void *context;
    void (*tell)(void *context, enum tone tone, const char *line, const char *hint); /* the hint may be NULL */
    bool (*confirm)(void *context, const char *question, struct error *err); /* NULL if the answer is yes beforehand */
    struct observer progress;
    void (*end_progress)(void *context);
    FILE *preview;           /* for what is about to be done */
    bool terse;              /* so there is a preview only before a question */
    bool errors_stand_alone; /* the error may be all that is read, so it must name a cause */
};

enum ask_brokers { ASK_AUTO, ASK_YES, ASK_NO };

/* Whether and how the brokers are asked. */
struct asking {
    enum ask_brokers mode;
    const char *command_config, *listener; /* or NULL */
    struct java_settings java;
    int64_t timeout_ms;
    bool timeout_is_set;
};

struct task {
    struct arena *arena;
    struct error *err;
    struct source *source;        /* open; `tolerant` and `watching` are the job's to set */
    const char *zookeeper;        /* its address, as the operator wrote it */
    const char *connection_words; /* the end of each suggested command, with a space before it; or "" */
    bool writes;                  /* the job can change the cluster */
    struct job_order order;
    struct asking asking;
    struct dialog dialog;

    /* Zero at first. */
    struct job job;                 /* of task_start_job */
    struct asker *asker;            /* of task_open_brokers; NULL if they are not asked. The caller closes it */
    struct cluster *brokers;        /* of task_meet_brokers: as they were registered then, with no topics; or NULL */
    bool is_patient;                /* with slow brokers, like a job that writes: the operator acts on its answer */
    bool told_of_brokers;           /* that some do not answer */
    const struct sizes *file_sizes; /* these two are read once, as either may be standard input */
    const struct traffic *traffic;
    struct plan only_partitions; /* of task_choose_topics; see model/choice.h */
};

/* For a job that gives the exit code. */
static inline enum error_kind task_failure(const struct task *task)
{
    return task->err->kind;
}

static inline struct cluster *task_load(struct task *task, struct load load)
{
    return cluster_load(task->arena, task->source, load, task->err);
}

static inline bool task_load_more(struct task *task, struct cluster *cluster, struct load load)
{
    return cluster_load_more(task->arena, task->source, cluster, load, task->err);
}

/* Makes this process one that can hold a run. A job that writes is refused if KRaft is in charge. */
bool task_start_job(struct task *task);
/* From here on, signals pause the job, and --max-wait counts. */
void task_start_clock(struct task *task);
void task_end_progress(const struct task *task);

/* Each is one line; give no newline. */
void task_tell(const struct task *task, enum tone tone, const char *format, ...) PRINTF_LIKE(3, 4);
#define task_say(task, ...) task_tell(task, TONE_NOTE, __VA_ARGS__)
#define task_warn(task, ...) task_tell(task, TONE_WARNING, __VA_ARGS__)
void task_warn_of_each(const struct task *task, struct names sentences);
void task_warn_grouped(const struct task *task, const struct remarks *remarks); /* each text once, with its subjects */
/* Each with its remedy. If any refuses, fills the error with a summary and gives false. */
bool task_show_findings(struct task *task, const struct findings *findings);

FILE *task_preview_stream(const struct task *task); /* NULL if nobody would look */
void task_preview(const struct task *task, const char *format, ...) PRINTF_LIKE(2, 3);
bool task_confirm(struct task *task, const char *format, ...) PRINTF_LIKE(2, 3);

/* "zkadmin WORDS", then the connection words. Quote foreign words with text_shell_word. */
const char *task_suggest(const struct task *task, const char *format, ...) PRINTF_LIKE(2, 3);
