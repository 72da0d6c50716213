#include "model/activity.h"

bool activity_is_rolling(const struct activity *activity)
{
    return activity && activity->roll.exists && activity->roll_state == ROLL_RUNNING;
}

const struct restart *activity_restart(const struct activity *activity, broker_id id)
{
    for (size_t i = 0; activity && i < activity->restarts.count; i++)
        if (activity->restarts.items[i].broker == id)
            return &activity->restarts.items[i];
    return NULL;
}

const char *activity_roll_text(struct arena *arena, const struct activity *activity)
{
    if (!activity || !activity->roll.exists || activity->roll_state == ROLL_CANCELLED)
        return NULL;
    const struct roll *roll = &activity->roll;
    const char *doing = roll_state_names[activity->roll_state];
    if (activity->roll_state == ROLL_RUNNING && roll->current.broker != NO_BROKER)
        doing = arena_printf(arena, "restarting broker %d", roll->current.broker);
    else if (activity->roll_state == ROLL_RUNNING && roll->awaited_window)
        doing = arena_printf(arena, "waiting for its window %s", roll->awaited_window);
    return arena_printf(arena, "a roll by %s %s %s; %zu of %zu broker%s done%s%s", roll->started_by,
                        activity->roll_state == ROLL_FAILED ? "has" : "is", doing, roll->done.count,
                        roll->brokers.count, text_plural(roll->brokers.count), roll->reason ? "; reason: " : "",
                        roll->reason ? roll->reason : "");
}

const char *activity_window_text(struct arena *arena, const struct activity *activity)
{
    const struct run_head *head = activity ? activity->awaits_window : NULL;
    return head ? arena_printf(arena, "run %s waits for its window %s", head->id, window_text(arena, &head->pacing))
                : NULL;
}
