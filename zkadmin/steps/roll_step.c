#include "steps/roll_step.h"

#include "model/maintenance.h"
#include "model/transit.h"
#include "safety/serving.h"
#include "steps/candidates.h"

broker_id roll_next_broker(struct arena *arena, const struct cluster *cluster, const struct roll *roll,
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

bool broker_shares_an_isr(const struct cluster *cluster, broker_id id)
{
    CLUSTER_EACH_PARTITION (topic, partition, cluster)
        if (partition->state && partition->state->isr.count > 1 && brokers_contain(partition->state->isr, id))
            return true;
    return false;
}

/* It is also in none once its partitions are deleted or its followers lag, so some other broker has to lead without it.
 */
static bool has_left_its_isrs(const struct cluster *cluster, broker_id id)
{
    CLUSTER_EACH_PARTITION (topic, partition, cluster)
        if (partition->state && partition->state->leader != NO_BROKER && brokers_contain(partition->replicas, id) &&
            !brokers_contain(partition->state->isr, id))
            return !broker_shares_an_isr(cluster, id);
    return false;
}

static struct roll_step failing(struct arena *arena, const struct error *failure)
{
    return (struct roll_step){ROLL_FAIL, .failure = arena_copy(arena, failure, 1, sizeof *failure)};
}

static struct roll_step waiting(enum roll_wait wait, const char *reason)
{
    return (struct roll_step){ROLL_WAIT, wait, .reason = reason};
}

static struct roll_step before_command(struct arena *arena, const struct roll_situation *s)
{
    struct stop_verdict verdict =
        judge_stop(arena, s->cluster, (struct broker_list){&s->broker, 1}, NO_BROKER, s->guards);
    const char *obstacle = stop_obstacle_text(arena, s->cluster, &verdict);
    struct error failure = {0};
    if (!stop_can_be_decided(arena, s->cluster, &verdict, &failure))
        return failing(arena, &failure);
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
    /* It keeps its registration until it has closed its logs, which can take many minutes. */
    if ((restart->listeners.count > 0 && !broker_is_alive(s->cluster, s->broker)) ||
        (restart->shared_an_isr && has_left_its_isrs(s->cluster, s->broker)))
        return waiting(WAIT_FOR_SHUTDOWN, arena_printf(arena, "broker %d is stopping", s->broker));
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

/* A broker registers a little before it takes requests. */
static struct roll_step while_silent(struct arena *arena, const struct roll_situation *s)
{
    struct error failure = {0};
    if (s->lost_listener && s->since_back_ms >= s->patience_ms) {
        error_fill(&failure, ERR_UNREACHABLE, "since its restart, broker %d no longer answers on its listener %s",
                   s->broker, s->lost_listener);
        error_fill_hint(
            &failure,
            "see to its listeners and advertised.listeners; if clients do reach it, go on with --ask-brokers no");
    } else if (!s->lost_listener && broker_life(s->cluster, s->broker) == LIFE_OVERDUE) {
        error_fill(&failure, ERR_UNREACHABLE, "since its restart, %s",
                   broker_absence_text(arena, s->cluster, s->broker));
        error_fill_hint(&failure, OVERDUE_HINT);
    } else {
        return waiting(WAIT_FOR_ANSWER,
                       arena_printf(arena, "waiting for broker %d to answer%s%s", s->broker,
                                    s->lost_listener ? " on " : "", s->lost_listener ? s->lost_listener : ""));
    }
    return failing(arena, &failure);
}

void roll_fill_offline(struct arena *arena, const struct plan *offline, struct error *err)
{
    error_fill(err, ERR_REFUSED, "%s %s no leader now", plan_text(arena, offline), offline->count > 1 ? "have" : "has");
    error_fill_hint(err, "`zkadmin check` says which broker to start");
}

static struct roll_step after_start(struct arena *arena, const struct roll_situation *s, const struct broker *broker)
{
    struct plan behind = {0}, unserved = {0}, leaders = {0},
                offline = partitions_offline(arena, s->cluster, broker->id);
    if (offline.count > (size_t)s->roll->current.leaderless) {
        struct error failure = {0};
        roll_fill_offline(arena, &offline, &failure);
        return failing(arena, &failure);
    }
    if (s->lost_listener || !broker_is_alive(s->cluster, broker->id))
        return while_silent(arena, s);
    CLUSTER_EACH_PARTITION (topic, partition, s->cluster) {
        if (topic->deleting || !brokers_contain(partition->replicas, broker->id) ||
            !is_expected_in_sync(arena, s, topic->name, partition))
            continue;
        if (!replica_is_in_sync(s->cluster, partition, broker->id))
            plan_add(arena, &behind, topic->name, partition->id);
        else if (replica_service(s->cluster, topic->name, partition, broker) != SERVICE_PROVEN)
            plan_add(arena, &unserved, topic->name, partition->id);
        else if (brokers_first(partition->replicas) == broker->id &&
                 !maintenance_in_force(s->cluster->maintenance, broker->id, BROKER_DEMOTED) &&
                 candidacy_of(s->cluster, topic->name, partition) == CANDIDATE_READY)
            plan_add(arena, &leaders, topic->name, partition->id);
    }
    if (behind.count > 0)
        return waiting(WAIT_FOR_SYNC, arena_printf(arena, "waiting for broker %d to catch up on %s", broker->id,
                                                   plan_text(arena, &behind)));
    if (unserved.count > 0)
        return waiting(WAIT_FOR_SERVICE,
                       arena_printf(arena,
                                    "waiting for broker %d to serve %s; if that lasts, the controller is not "
                                    "acting, and `zkadmin elect --controller` replaces it",
                                    broker->id, plan_text(arena, &unserved)));
    return (struct roll_step){ROLL_HAND_BACK, .leaders = leaders};
}

struct roll_step next_roll_step(struct arena *arena, const struct roll_situation *s)
{
    /* At once, since only this process knows it: another would take any restart for the command's. */
    if (s->command_unstarted && s->roll->current.broker != NO_BROKER)
        return (struct roll_step){.action = ROLL_TRY_AGAIN};
    const struct broker *broker = cluster_broker(s->cluster, s->broker);
    if (!broker)
        return waiting(
            WAIT_FOR_START,
            arena_printf(arena, "waiting for broker %d to register%s", s->broker,
                         s->command_was_ours ? "" : "; start it with its data, if nothing else is doing that"));
    if (s->roll->current.broker == NO_BROKER)
        return before_command(arena, s);
    if (s->roll->current.failed)
        return (struct roll_step){
            ROLL_TRY_AGAIN,
            .reason = arena_printf(arena, "the earlier command for broker %d failed, so it runs again", s->broker)};
    return roll_awaits_stop(s->cluster, s->roll) ? before_stop(arena, s) : after_start(arena, s, broker);
}
