#include "model/roll.h"

const char *const roll_state_names[] = {"running", "interrupted", "failed", "cancelled", "done"};

const char *roll_id(struct arena *arena, const struct roll *roll)
{
    return arena_printf(arena, "%s-roll", clock_compact_text(arena, roll->started_ms));
}

bool roll_holds_lock(const struct roll *roll, const struct run *run)
{
    return run && run->lock.token && text_equal(run->lock.token, roll->holder.token);
}

enum roll_state roll_state_of(const struct roll *roll, const struct run *run)
{
    if (brokers_contain_all(roll->done, roll->brokers))
        return ROLL_DONE;
    if (roll->cancelled)
        return ROLL_CANCELLED;
    if (roll->current.broker != NO_BROKER && roll->current.failed && !roll_holds_lock(roll, run))
        return ROLL_FAILED;
    return roll_holds_lock(roll, run) ? ROLL_RUNNING : ROLL_INTERRUPTED;
}
