#include "executor/disk_watch.h"

#include "base/clock.h"
#include "progress/batch_status.h"

enum { TIMEOUT_MS = 5000 }; /* a quarter of TURN_BACK_MS */

/* Only the leader's figure is sure to be the whole; the largest replica of a sample may be the copy itself. */
static struct arrival_list copies_to(struct arena *arena, const struct situation *s, const struct cluster_view *sample,
                                     broker_id id)
{
    struct arrival_list copies = {0};
    VEC_EACH (entry, &s->run->head.batch) {
        const struct partition *partition = run_partition(s->run, s->cluster, entry->move);
        if (!partition || !brokers_contain(entry->to, id) || brokers_contain(entry->from, id) ||
            entry_status(s->run, s->cluster, entry) != ENTRY_IN_PROGRESS)
            continue;
        const struct move *move = &s->run->body->plan.items[entry->move];
        struct arrival copy = arrival_of(s->cluster, move, id, s->run->body->records[entry->move].bytes);
        const struct replica_view *leader =
            view_replica(view_disks(sample, partition_leader(s->cluster, partition)), move->topic, move->partition);
        copy.bytes = leader && leader->bytes != SIZE_UNKNOWN ? leader->bytes : copy.bytes;
        VEC_PUSH(arena, &copies, copy);
    }
    return copies;
}

/* The sample does for most targets. It is too hasty for a slow one, and a --capacity needs all that the broker holds.
 */
static bool needs_own_question(const struct situation *s, const struct cluster_view *sample, broker_id id)
{
    const struct broker_view *sampled = view_broker(sample, id);
    if (view_disks(sample, id))
        return capacity_of(&s->run->head.guards.capacities, NULL, id) > 0;
    return sampled && sampled->log_dirs_answer.status == ANSWER_TIMED_OUT && broker_is_alive(s->cluster, id);
}

void disk_watch_look(struct disk_watch *watch, struct arena *scratch, const struct situation *s,
                     const struct cluster_view *sample)
{
    const struct run_head *head = &s->run->head;
    if (watch->alarm || head->kind == RUN_CANCEL || head->batch.kind != BATCH_DATA || !head->batch.submitted)
        return;
    struct broker_list targets = {0};
    VEC_EACH (entry, &head->batch)
        targets = brokers_union(scratch, targets, brokers_without(scratch, entry->to, entry->from));
    VEC(broker_id) asked = {0};
    VEC_EACH (id, &targets)
        if (needs_own_question(s, sample, *id))
            VEC_PUSH(scratch, &asked, *id);
    struct question question = {.parts = VIEW_LOG_DIRS, .timeout_ms = TIMEOUT_MS, .wait_for_all = true};
    const struct cluster_view *whole = asked.count == 0
                                           ? NULL
                                           : asker_ask_some(scratch, watch->job->asker, s->cluster,
                                                            (struct broker_list){asked.items, asked.count}, question);
    VEC_EACH (id, &targets) {
        struct room room = room_of(view_disks(whole, *id) ? whole : sample, &s->run->head.guards.capacities, *id);
        struct arrival_list copies = copies_to(scratch, s, sample, *id);
        const char *why = disk_trends_judge(scratch, &watch->trends, &room, &copies, clock_steady_ms()).why;
        if (why && !watch->alarm)
            watch->alarm = arena_strdup(watch->trends.arena, why);
    }
}
