#include "store/activity_load.h"

#include "store/roll_store.h"
#include "store/run_load.h"

/* The minute of a snapshot is past, and not worth working out. */
static bool awaits_window(const struct source *source, const struct run *run)
{
    const struct run_head *head = &run->head;
    return source->zk && head->id && head->state == RUN_RUNNING && run->lock.token && head->batch.count == 0 &&
           head->disk_moves.count == 0 && head->pacing.window.start != head->pacing.window.end &&
           !window_contains(head->pacing.window, clock_minute_of_day(head->pacing.time_zone));
}

static struct activity *load(struct arena *arena, const struct source *source, const struct run *run, struct error *err)
{
    struct activity *activity = ARENA_NEW(arena, struct activity, 1);
    struct error cause = {0};
    if (!roll_load(arena, source, &activity->roll, &cause)) {
        if (cause.may_pass) {
            *err = cause;
            return NULL;
        }
        activity->roll.exists = false;
    }
    activity->roll_state = roll_state_of(&activity->roll, run);
    if (activity_is_rolling(activity) && activity->roll.current.broker != NO_BROKER)
        VEC_PUSH(arena, &activity->restarts, activity->roll.current);
    activity->awaits_window = run && awaits_window(source, run) ? &run->head : NULL;
    return activity;
}

const struct activity *activity_load_beside(struct arena *arena, const struct source *source, const struct run *run,
                                            struct error *err)
{
    struct activity *activity = load(arena, source, run, err);
    if (!activity || !activity->roll.exists || activity->roll_state != ROLL_INTERRUPTED)
        return activity;
    /* A roll takes the lock as it writes its record, which can have happened since the run was read. */
    struct error ignored;
    const struct run *again = run_load(arena, source, &ignored);
    return again ? load(arena, source, again, err) : activity;
}

const struct activity *activity_load(struct arena *arena, const struct source *source, const struct activity *earlier,
                                     struct error *err)
{
    struct error cause = {0};
    const struct run *run = run_load(arena, source, &cause);
    if (!run && cause.may_pass) {
        *err = cause;
        return NULL;
    }
    const struct activity *now = activity_load_beside(arena, source, run, err);
    if (!now || !earlier)
        return now;
    struct activity *both = arena_copy(arena, now, 1, sizeof *now);
    VEC_EACH (restart, &earlier->restarts)
        VEC_PUSH(arena, &both->restarts, *restart);
    return both;
}
