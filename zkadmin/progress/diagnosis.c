#include "progress/diagnosis.h"

#include "base/units.h"
#include "model/paths.h"

#include <string.h>

enum { IGNORED_AFTER_MS = 8 * 1000 }; /* a controller that works takes a request up within seconds */

static const char *diagnose_move(struct arena *arena, const struct cluster *cluster, const struct move *move)
{
    const struct partition *partition = cluster_partition(cluster, move->topic, move->partition);
    if (!partition)
        return NULL;
    broker_id dead = cluster_first_dead(cluster, move->target);
    if (dead != NO_BROKER)
        return arena_printf(
            arena, "%s is stuck: target %s; start it with its data, or take the move back with `zkadmin cancel`",
            move_name(arena, move), broker_absence_text(arena, cluster, dead));
    if (partition_leader(cluster, partition) != NO_BROKER || cluster_topic(cluster, move->topic)->deleting ||
        cluster_unreadable(cluster, STATE_PATH, move->topic, move->partition))
        return NULL;
    struct broker_list last = partition->state ? partition->state->isr : partition->replicas;
    bool running = last.count > 0 && cluster_first_dead(cluster, last) == NO_BROKER;
    return arena_printf(arena, "%s is stuck: it has no leader to copy from; %s %s", move_name(arena, move),
                        running ? "look for a failed disk in the log of broker" : "start one of brokers",
                        brokers_text(arena, last));
}

/* A controller at work has added the new replicas, and finishes as soon as they are in sync. */
static bool is_being_copied(const struct cluster *cluster, const struct move *move)
{
    const struct partition *partition = cluster_partition(cluster, move->topic, move->partition);
    return partition && brokers_contain_all(partition->replicas, move->target) &&
           !partition_all_in_sync(cluster, partition, move->target);
}

static const char *diagnose_request(struct arena *arena, const struct cluster *cluster)
{
    const struct request *request = &cluster->reassignment;
    if (request->moves.count == 0)
        return "the request is stuck: it is unreadable or empty, and nobody acts on it; `zkadmin cancel` clears it";
    /* A run reads only its own partitions, so it can say nothing of another tool's. */
    VEC_EACH (move, &request->moves) {
        const struct partition *partition =
            cluster_has_loaded(cluster, move->topic) ? cluster_partition(cluster, move->topic, move->partition) : NULL;
        if (!cluster_has_loaded(cluster, move->topic) || (partition && partition->state_unread) ||
            is_being_copied(cluster, move))
            return NULL;
    }
    return arena_printf(arena, "the request is stuck: nobody acts on %s; `zkadmin cancel` clears it",
                        move_name(arena, &request->moves.items[0]));
}

static const char *diagnose_slowness(struct arena *arena, const struct cluster *cluster, const struct move *move,
                                     int64_t quiet_ms)
{
    const struct partition *partition = cluster_partition(cluster, move->topic, move->partition);
    int64_t lowest = INT64_MAX, rate;
    VEC_EACH (id, &partition->replicas) {
        const char *key = *id == partition_leader(cluster, partition) ? KEY_LEADER_RATE : KEY_FOLLOWER_RATE;
        if (config_get_number(cluster_config(cluster, broker_entity(arena, *id)), key, &rate) && rate < lowest)
            lowest = rate;
    }
    const char *slow = arena_printf(arena, "%s is slow: nothing has finished for over %s", move_name(arena, move),
                                    duration_text(arena, quiet_ms));
    if (lowest == INT64_MAX)
        return arena_printf(arena, "%s; it may be large, or see the logs of brokers %s", slow,
                            brokers_text(arena, move->target));
    return arena_printf(
        arena,
        "%s; a move cannot finish while the throttle of %s is below the produce rate: if so, raise it with "
        "`zkadmin throttle RATE`",
        slow, rate_text(arena, lowest));
}

const char *diagnose(struct arena *arena, const struct cluster *cluster, const struct plan *moves, int64_t quiet_ms,
                     int64_t patience_ms)
{
    const char *cause = NULL;
    for (size_t i = 0; i < moves->count && !cause; i++)
        cause = diagnose_move(arena, cluster, &moves->items[i]);
    if (cause)
        return cause;
    if (cluster->controller.id == NO_BROKER)
        return "there is no controller, so nobody acts on requests";
    if (quiet_ms >= IGNORED_AFTER_MS && cluster->reassignment.exists && (cause = diagnose_request(arena, cluster)))
        return cause;
    if (quiet_ms >= IGNORED_AFTER_MS && cluster->election.exists)
        return "the leader election is stuck: nobody acts on it; `zkadmin cancel` clears it";
    if (quiet_ms < patience_ms)
        return NULL;
    /* In doubling steps, so that a log gets a new line only now and then. */
    while (patience_ms <= quiet_ms / 2)
        patience_ms *= 2;
    VEC_EACH (move, moves)
        if (is_being_copied(cluster, move))
            return diagnose_slowness(arena, cluster, move, patience_ms);
    return NULL;
}

const char *diagnosis_during_cancel(struct arena *arena, const char *diagnosis)
{
    const char *advice = diagnosis ? strstr(diagnosis, "`zkadmin cancel`") : NULL;
    for (; advice && advice > diagnosis; advice--)
        if (text_starts_with(advice, ", or "))
            return arena_printf(arena, "%.*s", (int)(advice - diagnosis), diagnosis);
    return diagnosis;
}
