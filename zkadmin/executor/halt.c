#include "executor/halt.h"

enum {
    /* A controller that is deposed in mid-task can keep a half-built batch of broker requests. If it is elected again,
     * it deletes no replica until it restarts. So we wait for silence: longer if it has work that it may be about to
     * do, but not for ever, since the operator wants the move stopped. */
    IDLE_MS = 300,
    IDLE_WITH_WORK_MS = 2000,
    MOST_PATIENCE_MS = 10000,
    MOST_HELD_STATES = 1000, /* fit in a transaction, with the longest topic names */
    /* Before 2.1 a deposed controller goes on writing for a while. */
    SETTLE_MS = 3000,
};

static bool request_is_ours_to_halt(const struct situation *s)
{
    const struct run_body *body = s->run->body;
    VEC_EACH (move, &s->cluster->reassignment.moves)
        if (!plan_find(&body->plan, move->topic, move->partition) &&
            !plan_find(&body->others, move->topic, move->partition))
            return false;
    return true;
}

static struct step note_halt(const struct situation *s, enum halt halt, const char *reason)
{
    struct step step = step_of(s, STEP_NOTE, reason);
    step.head.halt = halt;
    return step;
}

static bool controller_has_work(const struct cluster *cluster, const struct plan *in_flight)
{
    VEC_EACH (move, in_flight) {
        const struct partition *partition = cluster_partition(cluster, move->topic, move->partition);
        bool to_start = partition && !brokers_contain_all(partition->replicas, move->target);
        if (to_start || (partition && partition_all_in_sync(cluster, partition, move->target)))
            return true;
    }
    return cluster->election.exists;
}

static struct step depose_when_idle(struct arena *arena, const struct situation *s)
{
    struct plan in_flight = cluster_moves_in_flight(arena, s->cluster);
    int64_t until_idle_ms = (controller_has_work(s->cluster, &in_flight) ? IDLE_WITH_WORK_MS : IDLE_MS) - s->quiet_ms;
    bool patient = s->since_write_ms < MOST_PATIENCE_MS;
    if (until_idle_ms > 0 && patient)
        return wait_for(s, until_idle_ms, "waiting for the controller to be idle");

    struct step step = step_of(s, STEP_HALT, "deleted the request and forced a controller election");
    if (until_idle_ms > 0)
        step.reason = arena_printf(arena, "%s; controller %d was still busy, so restart that broker when convenient",
                                   step.reason, s->cluster->controller.id);
    /* A replica that catches up just now would set it to work. */
    if (patient && in_flight.count <= MOST_HELD_STATES)
        step.request = in_flight;
    step.head.halt = HALT_SETTLING;
    step.head.halted_epoch = s->cluster->controller.epoch;
    return step;
}

/* Before 2.4 a controller reads the replicas once, when it is elected, and writes whole topics back from memory. */
static bool controller_missed_a_write(const struct cluster *cluster)
{
    VEC_EACH (topic, &cluster->topics)
        if (!topic->marks_moves && topic->changed_zxid > cluster->controller.elected_zxid)
            return true;
    return false;
}

struct step halt_step(struct arena *arena, const struct situation *s)
{
    const struct controller *controller = &s->cluster->controller;
    if (!request_is_ours_to_halt(s))
        return note_halt(s, HALT_NONE, "another tool has made a new request, which is left to finish");
    if (s->run->head.halt == HALT_NEEDED)
        return depose_when_idle(arena, s);
    if (controller->id == NO_BROKER || controller->epoch <= s->run->head.halted_epoch)
        return wait_for(s, 0, "waiting for a new controller");
    if (s->quiet_ms < SETTLE_MS)
        return wait_for(s, SETTLE_MS - s->quiet_ms, "waiting for the old controller to fall silent");
    if (s->cluster->reassignment.exists)
        return note_halt(s, HALT_NEEDED, "the old controller wrote the request again");
    if (controller_missed_a_write(s->cluster))
        return note_halt(s, HALT_NEEDED, "a topic changed after the new controller had read it");
    return note_halt(s, HALT_NONE, NULL);
}
