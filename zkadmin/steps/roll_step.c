#include "steps/roll_step.h"

#include "model/transit.h"
#include "steps/candidates.h"

/* A leader drops a silent follower within one and a half times replica.lag.time.max.ms, which is 30 s at most by
 * default. After that, an ISR that still lists a broker means it. */
enum { STALE_ISR_MS = 45 * 1000 };

broker_id roll_subject(struct arena *arena, const struct cluster *cluster, const struct roll *roll,
                       struct broker_list set_aside)
{
    if (roll->current.broker != NO_BROKER)
        return roll->current.broker;
    struct broker_list left = brokers_without(arena, brokers_without(arena, roll->brokers, roll->done), set_aside);
    return brokers_first(controller_last(arena, cluster, left));
}

bool roll_awaits_stop(const struct cluster *cluster, const struct roll *roll)
{
    const struct broker *broker = cluster_broker(cluster, roll->current.broker);
    return broker && broker->registered_zxid == roll->current.registered_zxid;
}

static struct roll_step waiting(enum roll_wait wait, const char *reason)
{
    return (struct roll_step){ROLL_WAIT, wait, .reason = reason};
}

static struct roll_step before_command(struct arena *arena, const struct roll_situation *s)
{
    struct stop_verdict verdict = judge_stop(arena, s->cluster, (struct broker_list){&s->broker, 1}, s->rules);
    const char *obstacle = stop_obstacle_text(arena, s->cluster, &verdict);
    if (verdict.answer == STOP_NEVER)
        return (struct roll_step){ROLL_SET_ASIDE,
                                  .reason = arena_printf(arena, "leaving out broker %d: %s", s->broker, obstacle)};
    if (verdict.answer == STOP_NOT_YET)
        return waiting(WAIT_FOR_SAFETY,
                       arena_printf(arena, "waiting until broker %d can stop: %s", s->broker, obstacle));
    return (struct roll_step){.action = ROLL_RESTART};
}

/* A command may return before the broker stops, and a killed broker stays registered until its session expires. */
static struct roll_step before_stop(struct arena *arena, const struct roll_situation *s)
{
    const struct restart *restart = &s->roll->current;
    if (s->command_may_run)
        return waiting(WAIT_FOR_COMMAND, arena_printf(arena, "waiting for the earlier command for broker %d (pid %d)",
                                                      s->broker, restart->pid));
    if (s->since_ended_ms < s->patience_ms)
        return waiting(WAIT_FOR_STOP, arena_printf(arena, "waiting to see whether broker %d stops", s->broker));
    if (s->command_was_ours)
        return (struct roll_step){.action = ROLL_NOT_RESTARTED};
    return (struct roll_step){
        ROLL_TRY_AGAIN, .reason = arena_printf(arena, "the earlier command did not restart broker %d", s->broker)};
}

/* A replica that a move is still copying was not in sync before, and Confluent's observers never are. */
static bool is_expected_in_sync(struct arena *arena, const struct roll_situation *s, const char *topic,
                                const struct partition *partition)
{
    if (!partition->state)
        return false;
    if (partition_leader(s->cluster, partition) == NO_BROKER)
        return brokers_contain(partition->state->isr, s->broker);
    return brokers_contain(settled_replicas(arena, s->cluster, NULL, topic, partition), s->broker) &&
           !topic_has_placement_constraints(s->cluster, topic);
}

/* After a quick restart the ISR can list the broker from its earlier life, until the controller has noticed. */
static bool has_rejoined(const struct roll_situation *s, const struct broker *broker, const struct partition *partition)
{
    return replica_is_in_sync(s->cluster, partition, broker->id) &&
           (partition->state->changed_ms >= broker->registered_ms || s->since_back_ms >= STALE_ISR_MS);
}

static struct roll_step after_start(struct arena *arena, const struct roll_situation *s, const struct broker *broker)
{
    struct plan behind = {0}, leaders = {0};
    CLUSTER_EACH_PARTITION (topic, partition, s->cluster) {
        if (topic->deleting || !brokers_contain(partition->replicas, broker->id) ||
            !is_expected_in_sync(arena, s, topic->name, partition))
            continue;
        if (!has_rejoined(s, broker, partition))
            plan_add(arena, &behind, topic->name, partition->id);
        else if (brokers_first(partition->replicas) == broker->id &&
                 candidacy_of(s->cluster, topic->name, partition) == CANDIDATE_READY)
            plan_add(arena, &leaders, topic->name, partition->id);
    }
    if (behind.count > 0)
        return waiting(WAIT_FOR_SYNC, arena_printf(arena, "waiting for broker %d to catch up on %s", broker->id,
                                                   plan_text(arena, &behind)));
    return (struct roll_step){ROLL_HAND_BACK, .leaders = leaders};
}

struct roll_step next_roll_step(struct arena *arena, const struct roll_situation *s)
{
    const struct broker *broker = cluster_broker(s->cluster, s->broker);
    if (!broker)
        return waiting(WAIT_FOR_START,
                       arena_printf(arena, "waiting for broker %d to register%s", s->broker,
                                    s->command_was_ours ? "" : "; start it, if nothing else is doing that"));
    if (s->roll->current.broker == NO_BROKER)
        return before_command(arena, s);
    if (s->roll->current.failed)
        return (struct roll_step){
            ROLL_TRY_AGAIN,
            .reason = arena_printf(arena, "the earlier command for broker %d failed, so it runs again", s->broker)};
    return roll_awaits_stop(s->cluster, s->roll) ? before_stop(arena, s) : after_start(arena, s, broker);
}
