#include "ops/task/task.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "check/preflight/preflight.h"
#include "format/znodes/znodes.h"
#include "model/paths.h"
#include "report/fields.h"
#include "report/table.h"

/* Before all else: brokers in KRaft mode do not register, and would be reported as dead. */
static bool require_no_kraft(struct task *task)
{
    struct znode node = {.path = PATH_CONTROLLER};
    struct cluster cluster = {0};
    if (!source_read(task->arena, task->source, &(struct read){.nodes = &node, .count = 1, .parts = READ_DATA},
                     task->err))
        return false;
    return node.status != ZNODE_FOUND || !decode_controller(&node, &cluster.controller, &(struct error){0}) ||
           require_zookeeper_controller(&cluster, task->err);
}

bool task_start_job(struct task *task)
{
    task->job = (struct job){.zk = task->source->zk,
                             .me = holder_for_this_process(task->arena),
                             .deadline_ms = INT64_MAX,
                             .observer = task->dialog.progress,
                             .asker = task->asker,
                             .command_line = task->order.command_line,
                             .reason = task->order.reason};
    return !task->writes || require_no_kraft(task);
}

void task_start_clock(struct task *task)
{
    interrupt_catch();
    if (task->order.max_wait_ms != NO_TIME_LIMIT)
        task->job.deadline_ms = clock_steady_ms() + task->order.max_wait_ms;
}

void task_end_progress(const struct task *task)
{
    task->dialog.end_progress(task->dialog.context);
}

/* It takes nothing from the task's arena, since a job that waits all night may say much. */
void task_tell(const struct task *task, enum tone tone, const char *format, ...)
{
    struct arena *scratch = arena_new();
    va_list arguments;
    va_start(arguments, format);
    task->dialog.tell(task->dialog.context, tone, arena_vprintf(scratch, format, arguments), NULL);
    va_end(arguments);
    arena_free(scratch);
}

void task_warn_of_each(const struct task *task, struct names sentences)
{
    VEC_EACH (sentence, &sentences)
        task_warn(task, "%s", *sentence);
}

enum { MOST_SUBJECTS = 10 };

void task_warn_grouped(const struct task *task, const struct remarks *remarks)
{
    struct {
        const char *text;
        struct names subjects;
    } groups[MOST_LISTED] = {0};
    size_t count = 0, unlisted = 0;
    VEC_EACH (remark, remarks) {
        size_t i = 0;
        while (i < count && !text_equal(groups[i].text, remark->text))
            i++;
        if (i == MOST_LISTED) {
            unlisted++;
            continue;
        }
        if (i == count)
            groups[count++].text = remark->text;
        if (remark->subject)
            VEC_PUSH(task->arena, &groups[i].subjects, remark->subject);
    }
    for (size_t i = 0; i < count; i++)
        task_warn(task, "%s%s%s", names_text(task->arena, &groups[i].subjects, MOST_SUBJECTS),
                  groups[i].subjects.count > 0 ? ": " : "", groups[i].text);
    if (unlisted > 0)
        task_warn(task, "and %zu more warning%s like these", unlisted, text_plural(unlisted));
}

bool task_show_findings(struct task *task, const struct findings *findings)
{
    const struct finding *gravest = gravest_refusal(findings);
    size_t refusals = 0;
    VEC_EACH (finding, findings) {
        task->dialog.tell(task->dialog.context, finding->refusal != ERR_NONE ? TONE_REFUSAL : TONE_WARNING,
                          finding->message, finding->remedy);
        refusals += finding->refusal != ERR_NONE;
    }
    if (!gravest)
        return true;
    error_set(task->err, gravest->refusal, "refused for %zu reason%s, and nothing was written", refusals,
              text_plural(refusals));
    if (task->dialog.errors_stand_alone)
        error_set(task->err, gravest->refusal, "%s (%zu reason%s in all; nothing was written)", gravest->message,
                  refusals, text_plural(refusals));
    return false;
}

FILE *task_preview_stream(const struct task *task)
{
    return task->dialog.terse && !task->dialog.confirm ? NULL : task->dialog.preview;
}

void task_preview(const struct task *task, const char *format, ...)
{
    FILE *stream = task_preview_stream(task);
    if (!stream)
        return;
    va_list arguments;
    va_start(arguments, format);
    report_line(stream, task->arena, arena_vprintf(task->arena, format, arguments));
    va_end(arguments);
    fflush(stream);
}

bool task_confirm(struct task *task, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *question = arena_vprintf(task->arena, format, arguments);
    va_end(arguments);
    return !task->dialog.confirm || task->dialog.confirm(task->dialog.context, question, task->err);
}

const char *task_suggest(const struct task *task, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *words = arena_vprintf(task->arena, format, arguments);
    va_end(arguments);
    return arena_printf(task->arena, "zkadmin %s%s", words, task->connection_words);
}
