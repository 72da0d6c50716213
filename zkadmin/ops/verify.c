#include "ops/verify.h"

#include "base/clock.h"
#include "ops/task/brokers.h"
#include "ops/task/disks.h"
#include "progress/copy_trouble.h"

enum { SECOND_LOOK_MS = 2000 };

static bool read_meter(struct task *task, const struct cluster *brokers, const struct plan *partitions,
                       struct copy_meter *meter, struct meter_reading *reading)
{
    struct question question = {.parts = VIEW_FOLLOWER_OFFSETS | VIEW_TOPIC_CONFIGS,
                                .partitions = partitions,
                                .topic_keys = (const char *const[]){KEY_CLEANUP_POLICY, NULL}};
    const struct cluster_view *view;
    if (!task_ask(task, brokers, question, NONE_NEEDED, &view))
        return false;
    if (reading->view) {
        struct produce_rates rates = produce_rates_between(task->arena, reading->view, view, NULL);
        reading->rates = arena_copy(task->arena, &rates, 1, sizeof rates);
    }
    reading->view = view;
    reading->view_ms = reading->now_ms = clock_steady_ms();
    copy_meter_read(meter, reading);
    return true;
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
    reading.leaders_ms = reading.pacing ? leader_phase_ms(task->arena, run) : 0;
    struct plan partitions = {0};
    for (enum copy_stage stage = COPY_UNASKED; stage <= COPY_DONE; stage++)
        copies_list_partitions(task->arena, &reading.copies, stage, SIZE_MAX, &partitions);
    struct copy_meter meter = copy_meter_new(task->arena);
    if (!brokers || !read_meter(task, brokers, &partitions, &meter, &reading))
        return false;
    if (rates && copy_meter_sees_all(&meter) &&
        view_is_complete(task->arena, reading.view, VIEW_LOG_DIRS, &(struct error){0})) {
        clock_sleep(SECOND_LOOK_MS);
        if (!read_meter(task, brokers, &partitions, &meter, &reading))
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
    struct broker_list targets = plan_brokers(task->arena, plan);
    asker_probe(task->asker, cluster, targets);
    struct broker_list silent = brokers_silent(task->arena, cluster, targets, LIFE_SILENT);
    VEC_EACH (id, &silent)
        task_warn(task, "%s, so it does not count as in sync", broker_absence_text(task->arena, cluster, *id));

    *result = (struct verification){cluster, run, progress_of(task->arena, plan, run, cluster), .left_ms = -1};
    if (depth == VERIFY_BYTES_IF_UNFINISHED && progress_verdict(&result->progress) == ERR_NONE)
        return true;
    return measure(task, depth == VERIFY_RATES, result);
}
