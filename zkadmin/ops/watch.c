#include "ops/watch.h"

#include "ops/task/brokers.h"
#include "ops/task/disks.h"

bool watch_moves(struct task *task, const struct plan *plan, struct followed *followed)
{
    if (!task_start_job(task) || !task_meet_brokers(task) ||
        (plan && !task_ask_for_dirs(task, task->brokers ? task->brokers : &(struct cluster){0}, plan)))
        return false;
    task_start_clock(task);
    struct following following = {*task->source, plan, task->job.deadline_ms, task->job.observer, task->asker};
    bool ok = follow_moves(task->arena, &following, followed, task->err);
    task_end_progress(task);
    return ok;
}
