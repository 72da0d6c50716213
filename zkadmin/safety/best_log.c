/* A leader is elected with all that was acknowledged, so the log whose last batch has the highest epoch, and among
 * those the longest, lacks nothing. That fails where epochs are missing or began again. Timestamps come from producers
 * and prove little, so they overrule it only if the brokers' own clocks do not contradict them. */
#include "safety/best_log.h"

enum {
    PRODUCER_SKEW_MS = 1000, /* between the clocks of two producers */
    BROKER_SKEW_MS = 2000,   /* between two brokers that append one batch; a failover takes longer */
};

static bool was_written_later(const struct replica_log *a, const struct replica_log *b)
{
    return a->written_ms > b->written_ms + BROKER_SKEW_MS;
}

/* Copies of one log that begin at one offset begin with one batch, until they are compacted. */
bool log_is_of_earlier_topic(const struct replica_log *old, const struct replica_log *log)
{
    int64_t skew_ms = old->start_offset == log->start_offset ? 0 : PRODUCER_SKEW_MS;
    return !(old->topic_id && log->topic_id) && !log->compacted && old->last_ms != NOT_RECORDED &&
           log->start_offset < old->end_offset && log->first_ms > old->last_ms + skew_ms &&
           log->first_ms > old->first_ms && !was_written_later(old, log);
}

/* Whether `a` went on after `b` was left, whatever their epochs and lengths. */
static bool supersedes(const struct replica_log *a, const struct replica_log *b)
{
    if (log_is_of_earlier_topic(b, a))
        return true;
    if (!log_has_messages(b)) /* retention empties a stray too, and leaves its offset */
        return log_has_messages(a) && !b->topic_id && ((b->unassigned && !a->unassigned) || was_written_later(a, b));
    if (b->last_ms == NOT_RECORDED || a->last_ms <= b->last_ms + PRODUCER_SKEW_MS || was_written_later(b, a))
        return false;
    if (a->last_epoch == NOT_RECORDED && b->last_epoch == NOT_RECORDED)
        return b->high_watermark <= a->end_offset; /* a leader crashed with a tail that nobody had copied */
    return a->high_watermark > b->end_offset;      /* the topic's znodes were made anew, with epoch 0 */
}

int compare_logs(const struct replica_log *a, const struct replica_log *b)
{
    if (!a->unreadable != !b->unreadable)
        return a->unreadable ? -1 : 1;
    if (supersedes(a, b) != supersedes(b, a))
        return supersedes(a, b) ? 1 : -1;
    if (log_has_messages(a) && log_has_messages(b) && a->last_epoch != b->last_epoch)
        return COMPARE(a->last_epoch, b->last_epoch);
    if (a->end_offset != b->end_offset)
        return COMPARE(a->end_offset, b->end_offset);
    if (log_has_messages(a) != log_has_messages(b))
        return log_has_messages(a) ? 1 : -1;
    if (a->last_epoch == NOT_RECORDED && a->last_ms != b->last_ms)
        return COMPARE(a->last_ms, b->last_ms);
    return COMPARE(b->trailing_zeros, a->trailing_zeros);
}
