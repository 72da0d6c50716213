/* A plan against the brokers' disks, and against the traffic that its copies have to outrun. */
#include "base/units.h"
#include "check/advice.h"
#include "model/offline.h"
#include "model/strays.h"

/* Before Kafka 2.7 the controller does not tell a broker that a replica is new. A broker with a failed disk then
 * takes it for one that lay there, and does not create it. */
static bool copies_hang_on_failed_disks(const struct inspection *in)
{
    const struct cluster *cluster = in->cluster;
    const struct broker *controller = cluster_broker(cluster, cluster->controller.id);
    return !cluster->controller.since_3_4 && controller && controller->format < FORMAT_OF_2_7 &&
           disk_space_of(view_broker(in->cluster->view, controller->id)).total == 0;
}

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
                        arena_printf(in->arena, "repair the disk and restart broker %d, or %s", broker->id, or_else),
                        "the log directory %s of broker %d has failed, %s: %s", failed->path, broker->id, consequence,
                        examples_text(in, &moves));
    }
}

void find_hanging_targets(struct inspection *in)
{
    if (copies_hang_on_failed_disks(in))
        find_on_failed_disks(in, true, "and before Kafka 2.7 a move to such a broker never ends",
                             "plan again with --ask-brokers yes");
    find_on_failed_disks(in, false, "and a move that keeps a replica there never ends",
                         arena_printf(in->arena, "first run `%s`", suggest(in, "rebalance --repair")));
}

void find_damaged_targets(struct inspection *in)
{
    if (!copies_hang_on_failed_disks(in))
        find_on_failed_disks(in, true, "so its other disks get the new replicas", "plan again with --ask-brokers yes");
}

/* What one broker would hold, with whatever else is on its disks. */
struct fill {
    broker_id id;
    int64_t capacity, before, peak, after;
    bool peak_is_limit; /* with --capacity and a sizes file, since no broker may be there to tell of a full disk */
};

struct fills {
    VEC_FIELDS(struct fill);
};

/* A stray that the plan assigns to its broker again is counted as a replica. */
static int64_t stray_bytes(const struct inspection *in, const struct broker_view *broker)
{
    int64_t bytes = 0;
    VEC_EACH (replica, &broker->replicas) {
        if (replica->bytes <= 0 || !cluster_has_loaded(in->cluster, replica->topic) ||
            !replica_is_stray(in->cluster, broker->id, replica->topic, replica->partition))
            continue;
        const struct move *move = plan_find(in->preflight->plan, replica->topic, replica->partition);
        if (!move || !brokers_contain(move->target, broker->id))
            bytes = bytes_sum(bytes, replica->bytes);
    }
    return bytes;
}

static struct fill fill_of(const struct inspection *in, const struct broker_change *change)
{
    const struct preflight *preflight = in->preflight;
    const struct broker_view *disks = disks_of(in, change->id);
    int64_t stated = capacity_of(&preflight->guards.capacities, NULL, change->id), others = 0;
    struct disk_space space = disk_space_of(disks);
    if (!stated && space.total - space.usable > space.replica_bytes)
        others = space.total - space.usable - space.replica_bytes;
    bool peak_is_limit = stated && !preflight->sizes->from_brokers;
    if (!peak_is_limit && disks && disks == view_broker(preflight->cluster->view, change->id))
        others = bytes_sum(others, stray_bytes(in, disks));
    /* What lay on a failed disk takes no room on the others. */
    int64_t lost = !stated && view_failed_dir(disks) && change->before.bytes > space.replica_bytes
                       ? change->before.bytes - space.replica_bytes
                       : 0;
    return (struct fill){change->id,
                         stated ? stated : space.total,
                         bytes_sum(change->before.bytes, others) - lost,
                         bytes_sum(change->peak.bytes, others) - lost,
                         bytes_sum(change->after.bytes, others) - lost,
                         peak_is_limit};
}

static bool knows_any_capacity(const struct inspection *in)
{
    const struct capacities *given = &in->preflight->guards.capacities;
    if (!in->preflight->sizes)
        return false;
    VEC_EACH (broker, &in->cluster->brokers)
        if (disk_space_of(disks_of(in, broker->id)).total > 0)
            return true;
    return given && (given->count > 0 || given->others > 0);
}

/* Without a capacity the sizes decide nothing here, and the summary of the plan names what they lack. */
static struct plan_cost disk_use(const struct inspection *in)
{
    const struct preflight *preflight = in->preflight;
    struct plan_cost_input input = {
        .cluster = in->cluster, .plan = preflight->plan, .run = in->run, .sizes = preflight->sizes};
    return knows_any_capacity(in) ? plan_cost_of(in->arena, &input) : (struct plan_cost){0};
}

/* The brokers that the plan adds to, and takes past their capacity at the peak. */
static struct fills overfilled(const struct inspection *in)
{
    struct plan_cost plan_cost = disk_use(in);
    struct fills fills = {0};
    VEC_EACH (change, &plan_cost.brokers) {
        struct fill fill = change->bytes_in > 0 ? fill_of(in, change) : (struct fill){0};
        if (fill.capacity > 0 && fill.peak > fill.capacity)
            VEC_PUSH(in->arena, &fills, fill);
    }
    return fills;
}

static bool ends_overfull(const struct fill *fill)
{
    return fill->after > fill->capacity && fill->after > fill->before;
}

static void add_fills(struct inspection *in, const struct fills *fills, bool at_peak, const char *condition,
                      const char *remedy)
{
    bool alike = true;
    VEC_EACH (fill, fills)
        alike &= fill->capacity == fills->items->capacity;
    struct examples brokers = {0};
    VEC_EACH (fill, fills)
        ADD_EXAMPLE(in, &brokers, "broker %d (%s%s%s)", fill->id,
                    bytes_text(in->arena, at_peak ? fill->peak : fill->after), alike ? "" : " of ",
                    alike ? "" : bytes_text(in->arena, fill->capacity));
    if (fills->count > 0)
        add_examples(in, &brokers, "broker",
                     arena_printf(in->arena, "%s the capacity%s%s %s",
                                  at_peak && in->rule->refusal == ERR_NONE ? "that may pass" : "past",
                                  alike ? " of " : "", alike ? bytes_text(in->arena, fills->items->capacity) : "",
                                  condition),
                     remedy);
}

#define AT_THE_PEAK "while both old and new replicas exist"
#define MOVE_LESS "move less at a time (--max-copies, --topics), or add brokers"

void find_overfilled_brokers(struct inspection *in)
{
    struct fills fills = overfilled(in), at_peak = {0}, at_end = {0};
    VEC_EACH (fill, &fills) {
        if (fill->peak_is_limit)
            VEC_PUSH(in->arena, &at_peak, *fill);
        else if (ends_overfull(fill))
            VEC_PUSH(in->arena, &at_end, *fill);
    }
    add_fills(in, &at_peak, true, AT_THE_PEAK, MOVE_LESS);
    add_fills(in, &at_end, false, "when the plan is done",
              "plan with --balance load, free space on these disks, or add brokers");
}

void find_high_peaks(struct inspection *in)
{
    struct fills fills = overfilled(in);
    VEC_KEEP_IF(fill, &fills, !fill->peak_is_limit && !ends_overfull(fill));
    add_fills(in, &fills, true, AT_THE_PEAK,
              "a run holds its next batch when a disk is about to fill; to avoid that, " MOVE_LESS);
}

/* A replica lies in one log directory, however much room the others have. */
void find_oversized_replicas(struct inspection *in)
{
    struct examples oversized = {0};
    VEC_EACH (move, in->preflight->plan) {
        const struct partition *partition = cluster_partition(in->cluster, move->topic, move->partition);
        int64_t bytes = sizes_find(in->preflight->sizes, move->topic, move->partition);
        if (!partition || bytes <= 0)
            continue;
        VEC_EACH (id, &move->target) {
            const struct broker_view *disks = brokers_contain(partition->replicas, *id) ? NULL : disks_of(in, *id);
            struct disk_space space = disk_space_of(disks);
            if (space.largest > 0 && bytes > space.largest && bytes <= space.total &&
                !capacity_of(&in->preflight->guards.capacities, NULL, *id))
                ADD_EXAMPLE(in, &oversized, "%s-%d (%s; broker %d has at most %s)", move->topic, move->partition,
                            bytes_text(in->arena, bytes), *id, bytes_text(in->arena, space.largest));
        }
    }
    add_examples(in, &oversized, "replica", "larger than each disk of the target",
                 "choose a broker with a larger disk, or shorten the topic's retention first");
}

void find_unsized_partitions(struct inspection *in)
{
    const struct capacities *given = &in->preflight->guards.capacities;
    if (!given || (given->count == 0 && given->others == 0))
        return;
    struct plan_cost plan_cost = disk_use(in);
    struct examples unsized = {0};
    VEC_EACH (move, &plan_cost.unsized)
        ADD_EXAMPLE(in, &unsized, "%s-%d", move->topic, move->partition);
    add_examples(
        in, &unsized, "partition", "of unknown size, not counted against --capacity",
        in->preflight->sizes && !in->preflight->sizes->from_brokers
            ? "make the sizes file again with `zkadmin sizes`, or with kafka-log-dirs.sh --describe for all topics"
            : "no broker told of them; --ask-brokers yes says why");
}

static int64_t produce_rate(const struct inspection *in, const struct move *move)
{
    const struct produce_rate *measured = produce_rate_of(in->preflight->rates, move->topic, move->partition);
    const struct partition_size *saved = sizes_entry(in->preflight->sizes, move->topic, move->partition);
    return measured ? measured->bytes_per_second : saved ? saved->bytes_in : 0;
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
        int64_t rate = produce_rate(in, move), followers = (int64_t)(copies + (in_sync ? in_sync - 1 : 0));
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
