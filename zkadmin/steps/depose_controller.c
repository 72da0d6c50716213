#include "steps/depose_controller.h"

#include "model/transit.h"
#include "safety/controller_trap.h"

enum {
    /* A controller that is deposed in mid-task can keep a half-built batch of broker requests. If it is elected again,
     * it deletes no replica until it restarts. So we wait for silence: longer if it has work that it may be about to
     * do, but not for ever, since the operator wants the move stopped. */
    IDLE_MS = 300,
    IDLE_WITH_WORK_MS = 2000,
    MOST_PATIENCE_MS = 10000,
};

static bool request_is_ours_to_clear(const struct situation *s)
{
    const struct run_body *body = s->run->body;
    VEC_EACH (move, &s->cluster->reassignment.moves)
        if (!plan_find(&body->plan, move->topic, move->partition) &&
            !plan_find(&body->others, move->topic, move->partition))
            return false;
    return true;
}

static struct step note_deposing(const struct situation *s, enum deposing deposing, const char *reason)
{
    struct step step = step_of(s, STEP_NOTE, reason);
    step.head.deposing = deposing;
    return step;
}

static bool is_to_start_or_finish(const struct cluster *cluster, const struct move *move)
{
    const struct partition *partition = cluster_partition(cluster, move->topic, move->partition);
    return partition && (!brokers_contain_all(partition->replicas, move->target) ||
                         partition_all_in_sync(cluster, partition, move->target));
}

static bool controller_has_work(const struct cluster *cluster, const struct plan *in_flight)
{
    VEC_EACH (move, in_flight)
        if (is_to_start_or_finish(cluster, move))
            return true;
    return cluster->election.exists;
}

int64_t until_controller_idle_ms(const struct cluster *cluster, int64_t quiet_ms, int64_t waited_ms)
{
    bool may_have_work = cluster->reassignment.exists || cluster->election.exists;
    return waited_ms < MOST_PATIENCE_MS ? (may_have_work ? IDLE_WITH_WORK_MS : IDLE_MS) - quiet_ms : 0;
}

/* The moves in flight go on, so the run stays open and keeps their throttles. */
static struct step refuse_to_depose(struct arena *arena, const struct situation *s, const struct unreadable *trap)
{
    struct step step = step_of(s, STEP_END, NULL);
    step.head.state = RUN_PAUSED;
    step.head.note = controller_trap_text(arena, trap);
    step.outcome = ERR_REFUSED;
    return step;
}

bool controller_remembers_moves(const struct cluster *cluster)
{
    enum { FORMAT_OF_0_10_2 = 4 };
    const struct broker *controller = cluster_broker(cluster, cluster->controller.id);
    int32_t release = broker_release(cluster, cluster->controller.id);
    return release > 0 ? release < RELEASE(0, 11)
                       : controller && controller->format > 0 && controller->format < FORMAT_OF_0_10_2;
}

static struct step depose_when_idle(struct arena *arena, const struct situation *s)
{
    const struct unreadable *trap = cluster_controller_trap(s->cluster);
    if (trap)
        return refuse_to_depose(arena, s, trap);
    struct plan in_flight = cluster_moves_in_flight(arena, s->cluster);
    int64_t until_idle_ms = (controller_has_work(s->cluster, &in_flight) ? IDLE_WITH_WORK_MS : IDLE_MS) - s->quiet_ms;
    bool patient = s->waited_ms < MOST_PATIENCE_MS;
    if (until_idle_ms > 0 && patient)
        return wait_for(s, until_idle_ms, "waiting for the controller to be idle");

    struct step step = step_of(s, STEP_DEPOSE, "deleted the request and forced a controller election");
    if (until_idle_ms > 0)
        step.reason = arena_printf(arena, "%s; controller %d was still busy, so restart that broker when convenient",
                                   step.reason, s->cluster->controller.id);
    if (controller_remembers_moves(s->cluster))
        step.reason = arena_printf(
            arena,
            "%s; restart broker %d: before Kafka 0.11 it begins these moves again if it is ever the controller again",
            step.reason, s->cluster->controller.id);
    /* A replica that catches up just now would set it to work. */
    bool guarded = patient || (until_idle_ms <= 0 && !s->after_conflict);
    if (guarded && in_flight.count <= MOST_HELD_STATES)
        step.request = in_flight;
    step.head.deposing = DEPOSING_SETTLING;
    step.head.deposed_epoch = s->cluster->controller.epoch;
    return step;
}

bool controller_missed_a_write(const struct cluster *cluster)
{
    VEC_EACH (topic, &cluster->topics)
        if (!topic->marks_moves && topic->changed_zxid > cluster->controller.elected_zxid)
            return true;
    return false;
}

struct step deposing_step(struct arena *arena, const struct situation *s)
{
    const struct controller *controller = &s->cluster->controller;
    if (!request_is_ours_to_clear(s))
        return note_deposing(s, DEPOSING_NONE, "another tool has made a new request, which is left to finish");
    if (s->run->head.deposing == DEPOSING_NEEDED)
        return depose_when_idle(arena, s);
    if (controller->id == NO_BROKER || controller->epoch <= s->run->head.deposed_epoch)
        return wait_for(s, 0, "waiting for a new controller");
    if (s->quiet_ms < SETTLE_MS)
        return wait_for(s, SETTLE_MS - s->quiet_ms, "waiting until the old controller has stopped writing");
    if (s->cluster->reassignment.exists)
        return note_deposing(s, DEPOSING_NEEDED, "the old controller wrote the request again");
    if (controller_missed_a_write(s->cluster))
        return note_deposing(s, DEPOSING_NEEDED, "a topic changed after the new controller had read it");
    return note_deposing(s, DEPOSING_NONE, NULL);
}

/* After how much silence an entry of the request is taken to be stuck; INT64_MAX while it is being copied. */
static int64_t stuck_after_ms(const struct cluster *cluster, const struct move *move)
{
    const struct partition *partition = cluster_partition(cluster, move->topic, move->partition);
    if (!partition || partition_leader(cluster, partition) == NO_BROKER ||
        cluster_first_dead(cluster, move->target) != NO_BROKER)
        return STUCK_REQUEST_MS;
    /* The controller never acts on the entry of a topic that was deleted and created again. */
    return is_to_start_or_finish(cluster, move) ? UNANSWERED_MS : INT64_MAX;
}

bool left_copy_has_revived(const struct situation *s)
{
    const struct run *run = s->run;
    if (run->head.kind != RUN_CANCEL || !run->body->left_leaderless || !s->moves_read.whole)
        return false;
    bool copies = false;
    VEC_EACH (move, &s->cluster->reassignment.moves) {
        const struct partition *partition = other_partition(run->body, s->cluster, move);
        if (!partition || !plan_find(&run->body->others, move->topic, move->partition))
            continue;
        if (partition_leader(s->cluster, partition) == NO_BROKER)
            return false;
        copies |= stuck_after_ms(s->cluster, move) == INT64_MAX;
    }
    return copies;
}

struct batch copies_behind_request(struct arena *arena, const struct situation *s)
{
    const struct run_head *head = &s->run->head;
    struct batch copies = {.kind = BATCH_DATA, .submitted = true};
    if (head->kind == RUN_EXECUTE || head->batch.count > 0 || head->deposing != DEPOSING_NONE ||
        !s->cluster->reassignment.exists)
        return copies;
    VEC_EACH (move, &s->moves_read.moves) {
        struct action action = next_action(arena, s->run, s->cluster, *move);
        if (action.readiness == ACTION_READY && action.kind == BATCH_REVERT &&
            !brokers_contain_all(action.partition->state->isr,
                                 brokers_without(arena, action.partition->replicas, action.to)))
            VEC_PUSH(arena, &copies, (struct batch_entry){*move, action.to, .to = action.partition->replicas});
    }
    return copies;
}

struct step depose_if_stuck(const struct situation *s, struct step wait)
{
    const struct plan *requested = &s->cluster->reassignment.moves;
    if (s->run->head.kind == RUN_EXECUTE || s->cluster->controller.id == NO_BROKER || requested->count == 0)
        return wait;
    VEC_EACH (move, requested)
        if (!plan_find(&s->run->body->others, move->topic, move->partition))
            return wait;
    if (!s->moves_read.whole)
        return step_of(s, STEP_READ_ALL, NULL);
    int64_t after_ms = 0;
    VEC_EACH (move, requested) {
        int64_t ms = stuck_after_ms(s->cluster, move);
        after_ms = ms > after_ms ? ms : after_ms;
    }
    if (after_ms == INT64_MAX)
        return wait;
    if (s->quiet_ms < after_ms)
        return wait_for(s, after_ms - s->quiet_ms, "waiting to see whether the request in flight is stuck");
    struct step step =
        note_deposing(s, DEPOSING_NEEDED, "the request that was left in flight is stuck, so it is cleared");
    step.head.handed_back = false;
    return step;
}
