#include "ops/verify.h"

#include "base/clock.h"
#include "ops/task/brokers.h"
#include "ops/task/disks.h"
#include "progress/copy_trouble.h"
#include "watcher/sampler.h"

enum { SECOND_LOOK_MS = 2000 };

static bool read_meter(struct task *task, struct sampler *sampler, const struct plan *partitions,
                       struct copy_meter *meter, struct meter_reading *reading)
{
    reading->view = sampler_take_and_keep(sampler, reading->cluster, partitions).view;
    reading->rates = &sampler->latest.rates;
    reading->view_ms = reading->now_ms = sampler->latest.taken_ms;
    copy_meter_read(meter, reading);
    return task_accept_missing_answers(task, reading->view);
}

/* Rates need a second look. Whoever has just waited for a silent broker is not kept for it. */
static bool measure(struct task *task, bool rates, struct verification *result)
{
    const struct run *run = result->run;
    if (!task_may_ask_brokers(task))
        return true;
    struct cluster *brokers = task_load_brokers(task);
    struct meter_reading reading = {copies_of_progress(task->arena, &result->progress, run, result->cluster, NULL),
                                    brokers, .pacing = run->body && run->lock.token ? &run->head.pacing : NULL};
    if (reading.pacing)
        reading.leaders = leader_phase_of(task->arena, result->cluster, run);
    struct plan partitions = {0};
    for (enum copy_stage stage = COPY_UNASKED; stage <= COPY_DONE; stage++)
        copies_list_partitions(task->arena, &reading.copies, stage, SIZE_MAX, &partitions);
    struct copy_meter meter = copy_meter_new(task->arena);
    struct sampler sampler = sampler_new(task->arena, task->asker);
    if (!brokers || !read_meter(task, &sampler, &partitions, &meter, &reading))
        return false;
    if (rates && copy_meter_sees_all(&meter) &&
        view_is_complete(task->arena, reading.view, VIEW_LOG_DIRS, &(struct error){0})) {
        clock_sleep(SECOND_LOOK_MS);
        if (!read_meter(task, &sampler, &partitions, &meter, &reading))
            return false;
        result->rate = copy_meter_rate(&meter);
        result->trouble = copy_trouble_of(task->arena, &meter, reading.view, 0, NULL).text;
        result->left_ms = result->trouble ? -1 : copy_meter_left_ms(&meter, reading.now_ms);
    }
    result->bytes = copy_meter_bytes(&meter);
    return true;
}

bool verify_plan(struct task *task, const struct plan *plan, enum verify_depth depth, struct verification *result)
{
    const struct run *run;
    struct cluster *cluster = task_load(task, (struct load){.parts = LOAD_STATES, .partitions = plan, .run = &run});
    if (!cluster || !task_ask_for_dirs(task, cluster, plan) || !task_open_brokers(task, cluster))
        return false;
    task_probe_and_name(task, cluster, plan_brokers(task->arena, plan), TONE_WARNING);

    *result = (struct verification){cluster, run, progress_of(task->arena, plan, run, cluster), .left_ms = -1};
    if (depth == VERIFY_BYTES_IF_UNFINISHED && progress_verdict(&result->progress) == ERR_NONE)
        return true;
    return measure(task, depth == VERIFY_RATES, result);
}
