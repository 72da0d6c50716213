/* A plan against failed disks, and against the traffic that its copies have to outrun. */
#include "base/units.h"
#include "check/advice.h"
#include "logs/offline.h"

/* The moves that wait for this broker: for a new replica, or for one that it has lost with its disk. */
static struct examples moves_waiting_for(struct inspection *in, const struct broker_view *broker, bool new_replicas)
{
    struct examples moves = {0};
    VEC_EACH (move, in->preflight->plan) {
        const struct partition *partition = cluster_partition(in->cluster, move->topic, move->partition);
        if (!partition || !brokers_contain(awaited_brokers(in, move), broker->id))
            continue;
        bool is_new = !brokers_contain(partition->replicas, broker->id);
        bool changes = !brokers_equal(partition->replicas, move->target);
        if (new_replicas
                ? is_new
                : !is_new && changes &&
                      replica_is_on_failed_disk(in->cluster, in->cluster->view, move->topic, partition, broker->id))
            ADD_EXAMPLE(in, &moves, "%s-%d", move->topic, move->partition);
    }
    return moves;
}

static void find_on_failed_disks(struct inspection *in, bool new_replicas, const char *consequence, const char *or_else)
{
    if (!in->cluster->view)
        return;
    VEC_EACH (broker, &in->cluster->view->brokers) {
        const struct log_dir *failed = view_failed_dir(broker);
        struct examples moves = failed ? moves_waiting_for(in, broker, new_replicas) : (struct examples){0};
        if (moves.count > 0)
            add_finding(in, moves.count,
                        arena_printf(in->arena, "%s; or %s", advice_for_failed_disk(in, broker->id), or_else),
                        "the log directory %s of broker %d has failed, %s: %s", failed->path, broker->id, consequence,
                        examples_text(in, &moves));
    }
}

void find_hanging_targets(struct inspection *in)
{
    if (copies_hang_on_a_failed_disk(in->cluster, in->cluster->view))
        find_on_failed_disks(in, true, "and before Kafka 2.7 a move to such a broker never ends",
                             "plan again with --ask-brokers yes");
    find_on_failed_disks(in, false, "and a move that keeps a replica there never ends",
                         arena_printf(in->arena, "first run `%s`", suggest(in, "rebalance --repair")));
}

void find_damaged_targets(struct inspection *in)
{
    if (!copies_hang_on_a_failed_disk(in->cluster, in->cluster->view))
        find_on_failed_disks(in, true, "so its other disks get the new replicas", "plan again with --ask-brokers yes");
}

/* A leader counts what it sends to followers that are in sync against the throttle too, though it never slows them. */
void find_throttle_below_traffic(struct inspection *in)
{
    int64_t throttle = in->preflight->throttle, highest = 0;
    struct examples busy = {0};
    VEC_EACH (move, in->preflight->plan) {
        const struct partition *partition = cluster_partition(in->cluster, move->topic, move->partition);
        size_t copies = partition ? brokers_count_missing(partition->replicas, move->target) : 0;
        if (throttle <= 0 || copies == 0)
            continue;
        size_t in_sync = partition_count_in_sync(in->cluster, partition, partition->replicas);
        int64_t rate = higher_produce_rate(in->preflight->rates, in->preflight->sizes, move->topic, move->partition),
                followers = (int64_t)(copies + (in_sync ? in_sync - 1 : 0));
        int64_t needed = rate > INT64_MAX / followers ? INT64_MAX : rate * followers;
        if (needed < throttle)
            continue;
        ADD_EXAMPLE(in, &busy, "%s-%d (%s%s)", move->topic, move->partition, rate_text(in->arena, rate),
                    followers > 1 ? arena_printf(in->arena, " to each of %d followers", (int)followers) : "");
        highest = needed > highest ? needed : highest;
    }
    add_examples(
        in, &busy, "partition",
        arena_printf(in->arena,
                     "with a produce rate above what the throttle of %s allows, so that the copy may never finish",
                     rate_text(in->arena, throttle)),
        arena_printf(in->arena, "give a --throttle of %s or more, or move them at a quieter time",
                     rate_text(in->arena, bytes_sum(highest, highest))));
}
