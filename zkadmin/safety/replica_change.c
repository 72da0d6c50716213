#include "safety/replica_change.h"

#include "safety/min_isr.h"

/* In mid-move the list of replicas is longer than the factor, and before Kafka 2.4 nothing marks the extra ones. */
static size_t replication_factor(const struct replica_change *change)
{
    return change->origin.count ? change->origin.count
           : change->to.count   ? change->to.count
                                : change->partition->replicas.count;
}

static struct min_isr min_isr_under(const struct cluster *cluster, const struct guards *guards,
                                    const struct replica_change *change, struct broker_list leaders)
{
    return min_isr_of(cluster, guards, change->topic, leaders, replication_factor(change));
}

/* A silent broker counts as in sync before the change and not after it, since either may be true. */
static struct verdict judge_ending(struct arena *arena, const struct cluster *cluster, const struct guards *guards,
                                   const struct replica_change *change, struct broker_list next_leaders, size_t after)
{
    broker_id leader = partition_leader(cluster, change->partition);
    size_t now = partition_count_listed_in_sync(cluster, change->partition), had = change->origin.count;
    struct isr_change isr = {.after = min_isr_under(cluster, guards, change, next_leaders),
                             .in_sync_before = had > 0 && had < now ? had : now,
                             .in_sync_after = after,
                             .shortened_to = change->to.count < had ? change->to.count : 0};
    isr.before =
        leader == NO_BROKER ? isr.after : min_isr_under(cluster, guards, change, (struct broker_list){&leader, 1});
    struct verdict verdict = judge_isr_change(arena, &isr);
    if (verdict.why && isr.after.least > isr.before.least && next_leaders.count == 1)
        verdict.why = arena_printf(arena, "led by broker %d, %s", brokers_first(next_leaders), verdict.why);
    return verdict;
}

struct verdict judge_cut(struct arena *arena, const struct cluster *cluster, const struct guards *guards,
                         const struct replica_change *change)
{
    const struct partition *partition = change->partition;
    if (brokers_contain_all(change->to, partition->replicas))
        return verdict_safe();
    /* The last member of an ISR stays listed when its disk fails, so without a leader the ISR proves nothing. */
    broker_id leader = partition_leader(cluster, partition);
    const char *kept = brokers_text(arena, change->to);
    if (leader == NO_BROKER)
        return verdict_harmful(
            HARM_FORBIDDEN,
            arena_printf(arena, "it has no leader, so keeping only [%s] could delete its last copy", kept));
    size_t after = partition_count_in_sync(cluster, partition, change->to);
    if (after == 0)
        return verdict_harmful(HARM_FORBIDDEN,
                               arena_printf(arena,
                                            "none of the replicas [%s] is alive and in sync, so keeping only them "
                                            "would delete its only good copies",
                                            kept));
    /* The present leader stays if it can; else the first replica in sync takes over. */
    const broker_id *next = change->to.items;
    while (brokers_contain(change->to, leader) ? *next != leader : !replica_is_in_sync(cluster, partition, *next))
        next++;
    struct broker_list next_leaders = broker_is_alive(cluster, *next) ? (struct broker_list){next, 1} : change->to;
    struct verdict verdict = judge_ending(arena, cluster, guards, change, next_leaders, after);
    if (verdict.why)
        verdict.why = arena_printf(arena, "with only [%s], %s", kept, verdict.why);
    return verdict;
}

/* A change of leader alone waits for no replica, and the new leader may demand more. */
struct verdict judge_move(struct arena *arena, const struct cluster *cluster, const struct guards *guards,
                          const struct replica_change *change)
{
    const struct partition *partition = change->partition;
    bool keeps_replicas =
        partition_leader(cluster, partition) != NO_BROKER && brokers_same_set(partition->replicas, change->to);
    size_t after = keeps_replicas ? partition_count_listed_in_sync(cluster, partition) : change->to.count;
    return judge_ending(arena, cluster, guards, change, (struct broker_list){change->to.items, change->to.count > 0},
                        after);
}

/* A new replica raises a capped minimum at once, long before it is in sync. */
struct verdict judge_any_copy(struct arena *arena, const struct cluster *cluster, const struct guards *guards,
                              const struct replica_change *change)
{
    const struct partition *partition = change->partition;
    size_t replicas = partition->replicas.count;
    broker_id leader = partition->state ? partition_leader(cluster, partition) : brokers_first(partition->replicas);
    enum min_isr_cap cap = min_isr_cap_on(cluster, leader);
    if (cap == CAP_NO || (partition->state && partition_count_listed_in_sync(cluster, partition) < replicas))
        return verdict_safe();
    struct min_isr minimum = min_isr_under(cluster, guards, change, (struct broker_list){&leader, 1});
    bool too_few = replicas < (size_t)minimum.least;
    if (!too_few && (cap != CAP_YES || replicas >= (size_t)minimum.most))
        return verdict_safe();
    const char *has = arena_printf(arena, "it has %zu replica%s", replicas, text_plural(replicas));
    if (!too_few)
        return verdict_unknown(HARM_DOWNTIME, minimum.missing,
                               arena_printf(arena,
                                            "%s, and writes with acks=all fail during the copy if " KEY_MIN_ISR
                                            ", which is not known, is higher",
                                            has));
    const char *why = arena_printf(arena,
                                   "%s and " KEY_MIN_ISR " is %d, so writes with acks=all, which work from Kafka 3.7, "
                                   "would fail during the copy",
                                   has, minimum.least);
    return cap == CAP_YES ? verdict_harmful(HARM_DOWNTIME, why) : verdict_unknown(HARM_DOWNTIME, FACT_RELEASE, why);
}

struct verdict judge_copying(struct arena *arena, const struct cluster *cluster, const struct guards *guards,
                             const struct replica_change *change)
{
    bool copies = !brokers_contain_all(change->partition->replicas, change->to);
    return copies ? judge_any_copy(arena, cluster, guards, change) : verdict_safe();
}

/* A marked move is turned back at once. Any other request waits until all of `to` is listed in the ISR. */
struct verdict judge_request(struct arena *arena, const struct cluster *cluster, const struct guards *guards,
                             const struct replica_change *change)
{
    const struct partition *partition = change->partition;
    if (partition_is_marked(partition) || !partition->state || brokers_contain_all(partition->state->isr, change->to))
        return judge_cut(arena, cluster, guards, change);
    struct verdict copying = judge_copying(arena, cluster, guards, change);
    return verdict_worse(copying, judge_move(arena, cluster, guards, change));
}
