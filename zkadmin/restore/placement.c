/* A directory does not say whether it is a replica, a stray or a copy that was given up. So a topic keeps the
 * replication factor that it had, unless its partitions agree on another, and each takes that many logs, the best
 * first. A wrong guess costs no message: a log that is left out stays on its disk, and one that is behind stays out of
 * the ISR. */
#include "restore/placement.h"

#include "model/transit.h"
#include "safety/best_log.h"

enum {
    FETCH_MS = 200,              /* by which a follower that keeps up writes later or sooner than its leader */
    CLOCK_SKEW_MS = 2000,        /* between two brokers */
    STOPPING_MS = 5 * 60 * 1000, /* in which brokers are stopped one after another */
};

struct broker_tally {
    broker_id id;
    int64_t written_ms; /* its last write to any log */
    size_t leads;       /* partitions that prefer it */
};

struct placer {
    struct arena *arena;
    const struct restore_order *order;
    struct survey *survey;
    struct plan saved_moves, present_moves;
    VEC(struct broker_tally) brokers;
    VEC(broker_id) behind;
};

const char *log_name(struct arena *arena, const struct replica_log *log)
{
    return arena_printf(arena, "%s-%d on broker %d", log->topic, log->partition, log->broker);
}

static struct broker_tally *tally_of(const struct placer *p, broker_id id)
{
    return VEC_FIND_ID(&p->brokers, id);
}

static struct broker_list known_replicas(const struct placer *p, const struct found_topic *topic,
                                         const struct partition *known)
{
    if (!known)
        return (struct broker_list){0};
    return arrived_replicas(topic->known_from_present ? &p->present_moves : &p->saved_moves, topic->name, known);
}

static bool was_replica(const struct found_partition *partition, broker_id id)
{
    return partition->known && brokers_contain(partition->known->replicas, id);
}

static bool is_current(const struct found_partition *partition, const struct replica_log *log)
{
    return compare_logs(log, partition->best) == 0;
}

/* A copy that was given up has old messages, or was written after the log that it copied. */
static bool is_just_behind(const struct replica_log *log, const struct replica_log *best)
{
    return log_has_messages(log) && log->last_ms >= best->last_ms - STOPPING_MS &&
           log->written_ms >= best->written_ms - STOPPING_MS && log->written_ms - CLOCK_SKEW_MS <= best->written_ms;
}

/* A replica lags because its broker is down. This one lacks acknowledged messages, though its broker wrote on. */
static bool was_abandoned(const struct placer *p, const struct found_partition *partition,
                          const struct replica_log *log)
{
    return log->unassigned ||
           (partition->best->high_watermark > log->end_offset && !is_just_behind(log, partition->best) &&
            tally_of(p, log->broker)->written_ms + FETCH_MS >= partition->best->written_ms);
}

static bool ranks_higher(const struct placer *p, const struct found_partition *partition, const struct replica_log *a,
                         const struct replica_log *b)
{
    if (is_current(partition, a) != is_current(partition, b))
        return is_current(partition, a);
    if (was_abandoned(p, partition, a) != was_abandoned(p, partition, b))
        return was_abandoned(p, partition, b);
    int order = compare_logs(a, b);
    return order ? order > 0 : was_replica(partition, a->broker) && !was_replica(partition, b->broker);
}

static void rank_logs(struct placer *p, struct found_partition *partition)
{
    struct logs ranked = {0};
    VEC_EACH (log, &partition->logs) {
        if (log_is_of_earlier_topic(*log, partition->best) && !was_replica(partition, (*log)->broker)) {
            VEC_PUSH(p->arena, &p->survey->strays, log_name(p->arena, *log));
            continue;
        }
        VEC_PUSH(p->arena, &ranked, *log);
        size_t place = ranked.count - 1;
        for (; place > 0 && ranks_higher(p, partition, *log, ranked.items[place - 1]); place--)
            ranked.items[place] = ranked.items[place - 1];
        ranked.items[place] = *log;
    }
    partition->logs = ranked;
}

struct counts {
    VEC_FIELDS(int32_t); /* one for each partition that was found, sorted */
};

static size_t median(const struct counts *counts)
{
    return (size_t)counts->items[(counts->count - 1) / 2];
}

/* How many logs the partitions of a topic have: at all, without those that were abandoned, and up to date. */
struct census {
    struct counts held, kept, current;
};

static struct census take_census(const struct placer *p, const struct found_topic *topic)
{
    struct census census = {0};
    VEC_EACH (partition, &topic->partitions) {
        int32_t kept = 0, current = 0;
        if (!partition->best)
            continue;
        VEC_EACH (log, &partition->logs) {
            /* Where the best one is unassigned too, the brokers ran on a ZooKeeper that had lost the topic. */
            bool counts =
                !was_abandoned(p, partition, *log) || ((*log)->unassigned && partition->logs.items[0]->unassigned);
            kept += counts;
            current += counts && is_current(partition, *log);
        }
        VEC_PUSH(p->arena, &census.held, (int32_t)partition->logs.count);
        VEC_PUSH(p->arena, &census.kept, kept);
        VEC_PUSH(p->arena, &census.current, current);
    }
    VEC_SORT(&census.held, compare_by_id);
    VEC_SORT(&census.kept, compare_by_id);
    VEC_SORT(&census.current, compare_by_id);
    return census;
}

/* `known` is 0 if nothing says what it was. */
static size_t replication_factor(const struct census *census, size_t known)
{
    if (census->kept.count == 0)
        return known;
    size_t least = (size_t)census->kept.items[0], most = (size_t)census->kept.items[census->kept.count - 1];
    if (known == 0)
        return median(&census->kept);
    if (least > known && median(&census->current) > known)
        return least < median(&census->current) ? least : median(&census->current);
    return most < known && median(&census->held) < known ? most : known;
}

/* Those that stay keep their places, and newcomers take the places of those that left. */
static struct broker_list in_known_order(struct arena *arena, struct broker_list chosen, struct broker_list known)
{
    struct broker_list newcomers = brokers_without(arena, chosen, known);
    VEC(broker_id) ids = {0};
    size_t next = 0;
    VEC_EACH (id, &known) {
        if (brokers_contain(chosen, *id) && !brokers_contain((struct broker_list){ids.items, ids.count}, *id))
            VEC_PUSH(arena, &ids, *id);
        else if (next < newcomers.count)
            VEC_PUSH(arena, &ids, newcomers.items[next++]);
    }
    return brokers_union(arena, (struct broker_list){ids.items, ids.count}, newcomers);
}

static const char *partition_name(const struct placer *p, const struct found_topic *topic,
                                  const struct found_partition *partition)
{
    return arena_printf(p->arena, "%s-%d", topic->name, partition->id);
}

static bool is_unseen(const struct placer *p, broker_id id)
{
    return brokers_contain(p->survey->coverage.partial, id) || brokers_contain(p->order->drained, id);
}

/* Every log that was found was already behind or unassigned, and the broker that was in sync has a disk that is not
 * seen. */
static bool best_may_be_unseen(const struct placer *p, const struct found_partition *partition)
{
    const struct partition_state *state = partition->known ? partition->known->state : NULL;
    VEC_EACH (log, &partition->logs)
        if (!(*log)->unassigned &&
            (!state || !was_replica(partition, (*log)->broker) || brokers_contain(state->isr, (*log)->broker)))
            return false;
    for (size_t i = 0; state && i < state->isr.count; i++)
        if (is_unseen(p, state->isr.items[i]))
            return true;
    return false;
}

static void place_found(struct placer *p, const struct found_topic *topic, struct found_partition *partition,
                        size_t factor)
{
    struct broker_list known = known_replicas(p, topic, partition->known);
    VEC(broker_id) chosen = {0};
    VEC(broker_id) current = {0};
    VEC_EACH (log, &partition->logs) {
        if (chosen.count > 0 && chosen.count >= factor) {
            VEC_PUSH(p->arena, &p->survey->strays, log_name(p->arena, *log));
            continue;
        }
        VEC_PUSH(p->arena, &chosen, (*log)->broker);
        if (is_current(partition, *log))
            VEC_PUSH(p->arena, &current, (*log)->broker);
    }
    if (best_may_be_unseen(p, partition))
        VEC_PUSH(p->arena, &p->survey->nowhere, partition_name(p, topic, partition));
    partition->logs.count = chosen.count;
    bool thinned = false;
    VEC_EACH (id, &known) {
        if (chosen.count >= known.count || brokers_contain((struct broker_list){chosen.items, chosen.count}, *id))
            continue;
        if (brokers_contain(p->survey->coverage.missing, *id))
            VEC_PUSH(p->arena, &chosen, *id);
        thinned |= is_unseen(p, *id);
    }
    if (thinned)
        VEC_PUSH(p->arena, &p->survey->thinned, partition_name(p, topic, partition));
    partition->replicas = in_known_order(p->arena, (struct broker_list){chosen.items, chosen.count}, known);
    struct broker_list behind =
        brokers_without(p->arena, partition->replicas, (struct broker_list){current.items, current.count});
    partition->isr = brokers_without(p->arena, partition->replicas, behind);
    VEC_EACH (id, &behind)
        VEC_PUSH(p->arena, &p->behind, *id);
}

/* It comes back as it was known, if the operator accepts that; or else empty, on brokers that remain. */
static void place_lost(struct placer *p, const struct found_topic *topic, struct found_partition *partition,
                       size_t factor)
{
    const struct partition *known = partition->known;
    struct broker_list all = p->survey->coverage.brokers, isr = {0};
    VEC_PUSH(p->arena, &p->survey->nowhere, partition_name(p, topic, partition));
    if (known)
        partition->replicas = brokers_without(p->arena, known->replicas, p->order->drained);
    if (known && known->state)
        isr = brokers_without(p->arena, known->state->isr,
                              brokers_without(p->arena, known->state->isr, partition->replicas));
    VEC(broker_id) fresh = {0};
    for (size_t i = 0; i < all.count && (i < factor || i == 0); i++)
        VEC_PUSH(p->arena, &fresh, all.items[((size_t)partition->id + i) % all.count]);
    if (partition->replicas.count == 0)
        partition->replicas = (struct broker_list){fresh.items, fresh.count};
    isr = isr.count ? isr : partition->replicas;
    struct broker_list trusted = brokers_without(p->arena, isr, p->order->stale_brokers);
    partition->isr = trusted.count ? trusted : isr;
}

static void place_topic(struct placer *p, struct found_topic *topic)
{
    VEC_EACH (partition, &topic->partitions)
        rank_logs(p, partition);
    struct census census = take_census(p, topic);
    VEC_EACH (partition, &topic->partitions) {
        const struct partition *model = partition->known ? partition->known : topic->partitions.items[0].known;
        size_t factor = replication_factor(&census, known_replicas(p, topic, model).count);
        (partition->best ? place_found : place_lost)(p, topic, partition, factor);
        if (partition->known && !brokers_same_set(partition->known->replicas, partition->replicas))
            VEC_PUSH(p->arena, &p->survey->moved, partition_name(p, topic, partition));
        else if (!partition->known && topic->known)
            VEC_PUSH(p->arena, &p->survey->added, partition_name(p, topic, partition));
    }
}

/* Disks do not hold the order of the replicas. Where nothing else does, the broker that leads least comes first. */
static void spread_leaders(struct placer *p, bool of_known)
{
    VEC_EACH (topic, &p->survey->topics) {
        VEC_EACH (partition, &topic->partitions) {
            if ((partition->known != NULL) != of_known)
                continue;
            struct broker_tally *first = tally_of(p, brokers_first(partition->replicas));
            VEC_EACH (id, &partition->replicas)
                if (!of_known && tally_of(p, *id)->leads < first->leads)
                    first = tally_of(p, *id);
            if (!first)
                continue;
            first->leads++;
            partition->replicas = brokers_led_by(p->arena, first->id, partition->replicas);
        }
    }
}

void place_replicas(struct arena *arena, const struct restore_order *order, struct survey *survey)
{
    struct placer p = {.arena = arena,
                       .order = order,
                       .survey = survey,
                       .saved_moves = cluster_moves_in_flight(arena, order->saved_cluster),
                       .present_moves = cluster_moves_in_flight(arena, order->present_cluster)};
    VEC_EACH (id, &survey->coverage.brokers)
        VEC_PUSH(arena, &p.brokers, (struct broker_tally){.id = *id});
    VEC_EACH (inventory, &survey->coverage.inventories) {
        struct broker_tally *tally = tally_of(&p, inventory->broker);
        VEC_EACH (dir, &inventory->dirs)
            VEC_EACH (log, &dir->logs)
                tally->written_ms = log->written_ms > tally->written_ms ? log->written_ms : tally->written_ms;
    }
    VEC_EACH (topic, &survey->topics)
        place_topic(&p, topic);
    spread_leaders(&p, true);
    spread_leaders(&p, false);
    survey->behind = brokers_sorted_unique(arena, (struct broker_list){p.behind.items, p.behind.count});
}
