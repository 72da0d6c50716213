#include "ops/run/history.h"

#include "ops/run/snapshots.h"
#include "store/capture.h"
#include "store/run_load.h"

struct run *load_latest_run(struct task *task)
{
    struct run *run = run_load_whole(task->arena, task->source, task->err);
    if (run && run->head.id && run->head.state == RUN_FAILED &&
        !(run->body = run_load_body(task->arena, task->source, &run->head, task->err)))
        return NULL;
    return run;
}

const struct run_head *find_recorded_run(struct task *task, const struct run *latest, const char *name)
{
    struct run_history history;
    if (!run_load_history(task->arena, task->source, latest, &history, task->err))
        return NULL;
    bool last = text_equal(name, "last");
    VEC_EACH (head, &history)
        if (last || text_equal(head->id, name))
            return head;
    error_fill(task->err, ERR_REFUSED, "no run %s%sis recorded", last ? "" : name, last ? "" : " ");
    const char *directory = state_dir_of(task);
    const char *file =
        directory ? snapshot_labelled_in(task->arena, directory, arena_printf(task->arena, "before-%s", name)) : NULL;
    if (file)
        error_fill_hint(
            task->err, "the snapshot from before it is still there: `%s`",
            task_suggest(task, "%s %s", task->writes ? "rollback" : "diff", text_shell_word(task->arena, file)));
    else
        error_fill_hint(task->err, "`%s` lists the runs", task_suggest(task, "runs"));
    return NULL;
}

const struct run_head *run_ended_by_cancel(struct task *task, const struct run *latest, const struct run_head *cancel)
{
    if (cancel->undoes)
        return find_recorded_run(task, latest, cancel->undoes);
    /* In older records only the order tells: the run before was still open. */
    struct run_history history;
    if (!run_load_history(task->arena, task->source, latest, &history, task->err))
        return NULL;
    const struct run_head *found = cancel;
    for (size_t i = 1; i < history.count && found->kind == RUN_CANCEL; i++)
        if (text_equal(history.items[i - 1].id, found->id) && history.items[i].state == RUN_CANCELLED)
            found = &history.items[i];
    return found;
}
