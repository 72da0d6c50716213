#include "steps/disk_facts.h"

struct replica_state replica_state_of(const struct situation *s, const struct disk_move *move)
{
    const struct disk_attempt *attempt = VEC_SEARCH(&s->disks->attempts, move, disk_move_compare);
    const struct broker_copying *copying = VEC_FIND_ID(&s->disks->brokers, move->broker);
    struct replica_state seen = {.broker = view_disks(s->disks->view, move->broker),
                                 .attempt = attempt ? *attempt : (struct disk_attempt){0},
                                 .silent_ms = INT64_MAX};
    if (copying) {
        seen.silent_ms = s->disks->told_ms - copying->heard_ms;
        seen.still_ms = s->disks->told_ms - copying->grew_ms;
        seen.losing_ms = s->disks->told_ms - copying->gained_ms;
        seen.alarm = copying->alarm;
    }
    seen.replica = view_replica(seen.broker, move->topic, move->partition);
    seen.future = view_future_replica(seen.broker, move->topic, move->partition);
    seen.path = replica_path(seen.broker, seen.replica);
    seen.future_path = replica_path(seen.broker, seen.future);
    return seen;
}

bool disk_move_is_wanted(const struct run *run, const struct disk_move *move)
{
    const struct move *planned = plan_find(&run->body->plan, move->topic, move->partition);
    return planned && dirs_are_required(planned->dirs) && text_equal(dirs_path(planned->dirs, move->broker), move->to);
}

bool run_is_between_batches(const struct run_head *head)
{
    return head->batch.count == 0 && head->deposing == DEPOSING_NONE;
}
