#include "steps/notices.h"

#include "base/units.h"

enum {
    MOST_DELETIONS = 500, /* in one transaction */
    /* Longer than a broker's ZooKeeper session: one that stayed registered for this long has heard of the notice. */
    EXPIRY_MS = 30 * 1000,
    FORGET_MS = 14 * 60 * 1000, /* then Kafka is about to delete it */
    BROKER_MS_PER_NOTICE = 2,   /* beside the round trip; twice what Kafka 3.9 takes on a busy machine */
    USUAL_TRIP_MS = 1,          /* within one site, however far from it we are */
};

void own_notices_count_brokers(struct own_notices *notices, size_t brokers, int64_t now_ms)
{
    if (brokers < notices->most_brokers)
        notices->broker_missed_ms = now_ms;
    else
        notices->most_brokers = brokers;
}

void own_notices_add(struct arena *arena, struct own_notices *notices, const char *name,
                     const struct config_write *write, int64_t now_ms)
{
    bool may_expire = !write->beyond_lists;
    VEC_EACH (older, notices)
        may_expire &= older->may_expire || !text_equal(older->entity, write->config.entity);
    VEC_PUSH(
        arena, notices,
        (struct own_notice){arena_strdup(arena, name), arena_strdup(arena, write->config.entity), now_ms, may_expire});
}

static bool is_ours_to_delete(const struct own_notice *notice, int64_t now_ms)
{
    return now_ms - notice->written_ms <= FORGET_MS;
}

void own_notices_forget(struct own_notices *notices, const struct names *names, int64_t now_ms)
{
    VEC_KEEP_IF(notice, notices, is_ours_to_delete(notice, now_ms) && !names_contain(names, notice->name));
}

/* A notice only says "read this config again", so a newer one for the same config always replaces it. Expiry is for
 * lists alone, and waits while a broker is away: one that missed a rate or a retention would keep ours for good. */
struct names notices_to_delete(struct arena *arena, const struct situation *s, const struct config_writes *writes)
{
    const struct own_notices *notices = s->notices;
    struct names announced = {0}, needless = {0};
    if (!notices || notices->may_not_delete || writes->count == 0)
        return needless;
    VEC_EACH (write, writes)
        if (write->config_action != WRITE_NOTHING)
            VEC_PUSH(arena, &announced, write->config.entity);
    names_sort_unique(&announced);
    int64_t heard_by_ms = s->now_ms - EXPIRY_MS - s->notice_delay_ms;
    VEC_EACH (notice, notices) {
        bool among_newest = notice + FEW_NOTICES >= notices->items + notices->count;
        bool expired = notice->may_expire && !among_newest && notice->written_ms < heard_by_ms &&
                       notices->broker_missed_ms < heard_by_ms;
        if (needless.count < MOST_DELETIONS && is_ours_to_delete(notice, s->now_ms) &&
            (expired || names_contain(&announced, notice->entity)))
            VEC_PUSH(arena, &needless, notice->name);
    }
    names_sort_unique(&needless);
    return needless;
}

int64_t notice_delay_ms(size_t notices, int64_t trip_ms)
{
    return notices <= FEW_NOTICES ? 0
                                  : (int64_t)notices * (BROKER_MS_PER_NOTICE + (trip_ms < 0 ? USUAL_TRIP_MS : trip_ms));
}

const char *notices_wait_text(struct arena *arena, int64_t delay_ms)
{
    return arena_printf(
        arena,
        "waiting about %s for the brokers to read the throttle, because /config/changes holds many notices; Kafka "
        "deletes them after 15 minutes; never delete /config/changes itself",
        duration_text(arena, delay_ms));
}
