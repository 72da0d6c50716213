#include "executor/step.h"

#include "base/clock.h"
#include "base/units.h"
#include "executor/halt.h"
#include "executor/limits.h"
#include "model/fate.h"

enum {
    /* Nothing acknowledges a throttle, so brokers get a moment to apply it. */
    THROTTLE_GRACE_MS = 500,
    /* Kafka 2.0 to 2.3 deletes a finished request twice, and the second time could hit the next. */
    BATCH_GAP_MS = 150,
    STUCK_REQUEST_MS = 5000,
};

static const struct policies restore_all = {POLICY_RESTORE, POLICY_RESTORE};
static const struct policies keep_throttles = {POLICY_KEEP, POLICY_RESTORE};

static struct step note_batch(const struct situation *s, struct batch batch, const char *reason)
{
    struct step step = step_of(s, STEP_NOTE, reason);
    step.head.batch = batch;
    return step;
}

/* Configs come first. `then` is decided again, the same way, once they are written. */
static struct step after_configs(struct arena *arena, const struct situation *s, struct policies policies,
                                 struct step then)
{
    struct step step = step_of(s, STEP_CONFIGURE, NULL);
    step.configs = overrides_to_write(arena, s->run, s->cluster, policies);
    return step.configs.count ? step : then;
}

static struct step end(const struct situation *s, enum run_state state, enum error_kind outcome, const char *note)
{
    struct step step = step_of(s, STEP_END, NULL);
    step.head.state = state;
    step.head.note = note;
    step.outcome = outcome;
    return step;
}

static struct step fail(struct arena *arena, const struct situation *s, const char *why)
{
    return after_configs(arena, s, restore_all, end(s, RUN_FAILED, ERR_REFUSED, why));
}

/* Copying goes on without us, so its throttle stays. Short retention never does. */
static struct step pause_now(struct arena *arena, const struct situation *s)
{
    const struct run_head *head = &s->run->head;
    bool copying = head->halt != HALT_NONE || batch_count(s->run, s->cluster, FATE_FLYING) > 0;
    /* A cancel that waits for a broker which never returns must not stand in the way of the plan that replaces it. */
    bool gives_way = head->kind == RUN_CANCEL && !copying && !s->run->body->others.count;
    return after_configs(arena, s, copying ? keep_throttles : restore_all,
                         end(s, gives_way ? RUN_FAILED : RUN_PAUSED, ERR_BUSY, s->stop));
}

static struct policies policies_for(enum batch_kind kind)
{
    return kind == BATCH_REVERT ? keep_throttles : (struct policies){POLICY_APPLY, POLICY_APPLY};
}

static struct batch entries_with_fate(struct arena *arena, const struct situation *s, enum fate fate)
{
    const struct batch *batch = &s->run->head.batch;
    struct batch found = {.kind = batch->kind, .attempts = batch->attempts};
    VEC_EACH (entry, batch)
        if (entry_fate(s->run, s->cluster, entry) == fate)
            VEC_PUSH(arena, &found, *entry);
    return found;
}

static const char *batch_text(struct arena *arena, const struct situation *s, const struct batch *batch)
{
    struct plan moves = batch_plan(arena, s->run, batch);
    return plan_text(arena, &moves);
}

static struct step follow_batch(struct arena *arena, const struct situation *s)
{
    const struct batch *batch = &s->run->head.batch;
    if (batch_count(s->run, s->cluster, FATE_FLYING) > 0)
        return after_configs(arena, s, policies_for(batch->kind), wait_for(s, 0, NULL));
    if (batch_left_request_stuck(s->run, s->cluster)) {
        if (s->quiet_ms < STUCK_REQUEST_MS)
            return wait_for(s, STUCK_REQUEST_MS - s->quiet_ms, NULL);
        struct batch gone = entries_with_fate(arena, s, FATE_GONE);
        return fail(arena, s,
                    arena_printf(arena, "the request is stuck, since the topic of %s was deleted in mid-move",
                                 batch_text(arena, s, &gone)));
    }
    struct batch diverted = entries_with_fate(arena, s, FATE_DIVERTED);
    if (diverted.count > 0)
        return fail(
            arena, s,
            arena_printf(arena, "something else changed or took back the move of %s", batch_text(arena, s, &diverted)));
    struct batch dropped = entries_with_fate(arena, s, FATE_DROPPED);
    if (dropped.count == 0)
        return note_batch(s, (struct batch){0}, NULL);
    const char *what =
        arena_printf(arena, "the controller dropped the %s for %s",
                     batch->kind == BATCH_ELECTION ? "election" : "request", batch_text(arena, s, &dropped));
    if (batch->attempts >= MOST_ATTEMPTS)
        return fail(arena, s, arena_printf(arena, "%s, %d times", what, batch->attempts));
    return note_batch(s, dropped, arena_printf(arena, "%s; trying again", what));
}

/* Why no batch of this kind may be submitted now, or NULL. */
static const char *closed_gate(struct arena *arena, const struct situation *s, enum batch_kind kind)
{
    const struct window *window = &s->run->head.pacing.window;
    if (s->cluster->controller.id == NO_BROKER)
        return "waiting for a controller: there is none";
    if (s->cluster->reassignment.exists)
        return "waiting for another tool's reassignment to end; `zkadmin watch` tells whether it is stuck";
    if (kind != BATCH_REVERT && s->cluster->election.exists)
        return "waiting for a leader election to end; if it is stuck, `zkadmin cancel` clears it";
    if (kind != BATCH_REVERT && !window_contains(*window, s->minute_of_day))
        return arena_printf(arena, "waiting for the window %s", window_text(arena, &s->run->head.pacing));
    return NULL;
}

static struct batch fill_batch(struct arena *arena, const struct situation *s, const struct needs *ready,
                               enum batch_kind kind)
{
    struct batch batch = {0};
    struct limits limits = limits_new(arena, s->cluster, &s->run->head.pacing);
    VEC_EACH (need, ready) {
        if (need->kind != kind ||
            !limits_admit(&limits, kind, s->run->body->plan.items[need->move].topic, need->partition, need->to))
            continue;
        batch.kind = kind;
        VEC_PUSH(arena, &batch,
                 (struct batch_entry){need->move, brokers_copy(arena, need->partition->replicas),
                                      brokers_copy(arena, need->to), need->partition->state->leader_epoch});
    }
    return batch;
}

const char *submission_text(struct arena *arena, enum batch_kind kind, const struct plan *moves)
{
    static const char *const verbs[] = {[BATCH_REVERT] = "turning back",
                                        [BATCH_DATA] = "copying",
                                        [BATCH_ORDER] = "reordering",
                                        [BATCH_ELECTION] = "electing leaders of"};
    return arena_printf(arena, "%s %zu partition%s: %s", verbs[kind], moves->count, text_plural(moves->count),
                        plan_text(arena, moves));
}

/* The staged batch was throttled for the replicas that it had then; leaders and ISRs are judged afresh. */
static struct step submit_batch(struct arena *arena, const struct situation *s)
{
    const struct batch *staged = &s->run->head.batch;
    struct needs still_ready = {0};
    VEC_EACH (entry, staged) {
        struct need need = need_of(arena, s->run, s->cluster, entry->move);
        if (need.readiness == NEED_READY && brokers_equal(need.partition->replicas, entry->from))
            VEC_PUSH(arena, &still_ready, need);
    }
    struct batch batch = fill_batch(arena, s, &still_ready, staged->kind);
    if (batch.count == 0 || closed_gate(arena, s, batch.kind))
        return note_batch(s, (struct batch){0}, NULL);
    batch.attempts = staged->attempts;
    if (batch.count < staged->count)
        return note_batch(s, batch, NULL);

    bool throttled = batch.kind == BATCH_DATA && s->run->head.pacing.throttle != THROTTLE_OFF;
    int64_t grace = (throttled ? THROTTLE_GRACE_MS : BATCH_GAP_MS) - s->since_write_ms;
    if (grace > 0)
        return after_configs(arena, s, policies_for(batch.kind), wait_for(s, grace, NULL));
    struct step step = step_of(s, batch.kind == BATCH_ELECTION ? STEP_ELECT : STEP_REASSIGN, NULL);
    batch.submitted = true;
    batch.attempts++;
    step.head.batch = batch;
    step.request = batch_plan(arena, s->run, &batch);
    step.reason = submission_text(arena, batch.kind, &step.request);
    return after_configs(arena, s, policies_for(batch.kind), step);
}

/* From 2.4 a halted move carries on by its marks. Before, it would keep old and new replicas for good. */
static struct plan moves_to_hand_back(struct arena *arena, const struct situation *s)
{
    struct plan moves = {0};
    VEC_EACH (move, &s->run->body->others) {
        const struct partition *partition = cluster_partition(s->cluster, move->topic, move->partition);
        if (!s->run->head.handed_back && brokers_are_legal_replicas(move->target) && partition &&
            !partition_is_moving(s->cluster, move->topic, partition) &&
            !brokers_equal(partition->replicas, move->target))
            VEC_PUSH(arena, &moves, *move);
    }
    return moves;
}

static struct step close_run(struct arena *arena, const struct situation *s, const struct needs *abandoned)
{
    if (s->run->head.edits_made < s->run->body->edits.count) {
        struct step step = step_of(s, STEP_CONFIGURE, NULL);
        step.configs = edits_to_write(arena, &s->run->body->edits, s->cluster, &step.head.edits_made);
        step.reason = arena_printf(arena, "changed %zu config%s", step.configs.count, text_plural(step.configs.count));
        return step;
    }
    struct plan others = moves_to_hand_back(arena, s);
    if (others.count > 0) {
        const char *gate = closed_gate(arena, s, BATCH_REVERT);
        struct step step = step_of(s, STEP_REASSIGN,
                                   arena_printf(arena, "handed %zu other move%s back to the controller", others.count,
                                                text_plural(others.count)));
        step.request = others;
        step.head.handed_back = true;
        return gate ? wait_for(s, 0, gate) : step;
    }
    if (abandoned->count == 0)
        return end(s, RUN_DONE, ERR_NONE, NULL);
    bool may_heal = false;
    VEC_EACH (need, abandoned)
        may_heal |= need->readiness == NEED_UNSAFE;
    return end(s, may_heal ? RUN_FAILED : RUN_DONE, ERR_REFUSED,
               arena_printf(arena, "left out %s", needs_text(arena, s->run, abandoned)));
}

static struct step stage_batch(struct arena *arena, const struct situation *s, const struct survey *survey)
{
    if (survey->ready.count == 0)
        return wait_for(s, 0, arena_printf(arena, "waiting for %s", needs_text(arena, s->run, &survey->blocked)));
    enum batch_kind kind = survey->ready.items[0].kind;
    const char *gate = closed_gate(arena, s, kind);
    if (gate)
        return wait_for(s, 0, gate);
    if (kind != BATCH_REVERT && s->suffering)
        return wait_for(
            s, 0,
            arena_printf(arena, "holding the next batch: %s fell out of sync since this command began", s->suffering));
    int64_t pause_ms = s->run->head.pacing.pause_ms;
    if (kind != BATCH_REVERT && s->since_batch_ms < pause_ms)
        return wait_for(s, pause_ms - s->since_batch_ms,
                        arena_printf(arena, "resting for %s between batches", duration_text(arena, pause_ms)));
    return note_batch(s, fill_batch(arena, s, &survey->ready, kind), NULL);
}

static struct step choose_next(struct arena *arena, const struct situation *s, const struct survey *survey)
{
    if (!s->sight.whole && (survey->stage != s->sight.stage || survey->ready.count == 0))
        return step_of(s, STEP_LOOK, NULL);
    if (survey->stage == STAGE_FINISHED)
        return after_configs(arena, s, restore_all, close_run(arena, s, &survey->abandoned));
    if (survey->stage == STAGE_LEADERS && s->phases == PHASE_DATA)
        return after_configs(arena, s, restore_all,
                             end(s, RUN_PAUSED, ERR_NONE, "the data phase is done; the leader phase is left"));
    if (survey->stage == STAGE_DATA && s->phases == PHASE_LEADERS)
        return after_configs(
            arena, s, restore_all,
            end(s, RUN_PAUSED, ERR_REFUSED, "--phase leaders would have to copy replicas; run the data phase first"));
    struct step step = stage_batch(arena, s, survey);
    /* The next batch swaps the last one's throttles for its own; with none in view they come off. */
    return step.kind == STEP_NOTE
               ? step
               : after_configs(arena, s, survey->stage == STAGE_REVERT ? keep_throttles : restore_all, step);
}

struct step next_step(struct arena *arena, const struct situation *situation)
{
    const struct run_head *head = &situation->run->head;
    if (situation->stop)
        return pause_now(arena, situation);
    if (head->halt != HALT_NONE)
        return after_configs(arena, situation, keep_throttles, halt_step(arena, situation));
    if (head->batch.count > 0)
        return head->batch.submitted ? follow_batch(arena, situation) : submit_batch(arena, situation);
    struct arena *scratch = arena_new();
    struct survey survey = survey_moves(scratch, situation->run, situation->cluster, &situation->sight.moves);
    struct step step = choose_next(arena, situation, &survey);
    arena_free(scratch);
    return step;
}
