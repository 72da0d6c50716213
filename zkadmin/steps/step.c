#include "steps/step.h"

#include "base/clock.h"
#include "base/units.h"
#include "progress/batch_status.h"
#include "safety/edit_harm.h"
#include "steps/batch_choice.h"
#include "steps/depose_controller.h"
#include "steps/disk_placement.h"
#include "steps/disk_steps.h"
#include "steps/epochs.h"
#include "steps/hand_back.h"
#include "steps/notices.h"
#include "steps/reliance.h"
#include "steps/throttle_range.h"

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
    step.reason = step.configs.note.items;
    step.head.pacing = pacing_after_writes(arena, step.head.pacing, &step.configs);
    return step.configs.count ? step : then;
}

static struct step fail(struct arena *arena, const struct situation *s, const char *why)
{
    return after_configs(arena, s, restore_all, end(s, RUN_FAILED, ERR_REFUSED, why));
}

/* Copying goes on without us, so its throttle stays. Short retention never does. */
static struct step pause_now(struct arena *arena, const struct situation *s)
{
    const struct run_head *head = &s->run->head;
    bool copying = head->deposing != DEPOSING_NONE || batch_count(s->run, s->cluster, ENTRY_IN_PROGRESS) > 0 ||
                   head->disk_moves.count > 0 || copies_behind_request(arena, s).count > 0;
    /* A cancel that waits for a broker which never returns must not stand in the way of the plan that replaces it. */
    bool gives_way = head->kind == RUN_CANCEL && !copying && !s->run->body->others.count;
    return after_configs(arena, s, copying ? keep_throttles : restore_all,
                         end(s, gives_way ? RUN_FAILED : RUN_PAUSED, ERR_BUSY, s->stop));
}

static struct policies policies_for(enum batch_kind kind)
{
    return kind == BATCH_REVERT ? keep_throttles : (struct policies){POLICY_APPLY, POLICY_APPLY};
}

static struct batch entries_with_status(struct arena *arena, const struct situation *s, enum entry_status status)
{
    const struct batch *batch = &s->run->head.batch;
    struct batch found = {.kind = batch->kind, .attempts = batch->attempts};
    VEC_EACH (entry, batch)
        if (entry_status(s->run, s->cluster, entry) == status)
            VEC_PUSH(arena, &found, *entry);
    return found;
}

static const char *batch_text(struct arena *arena, const struct situation *s, const struct batch *batch)
{
    struct plan moves = batch_plan(arena, s->run, batch);
    return plan_text(arena, &moves);
}

static struct batch fill_batch(struct arena *arena, const struct situation *s, const struct actions *ready,
                               enum batch_kind kind, double byte_cap)
{
    struct batch batch = {0};
    struct batch_fill fill = batch_fill_new(arena, s->run, s->cluster, byte_cap);
    VEC_EACH (action, ready) {
        if (action->kind != kind || !batch_fill_admit(&fill, action))
            continue;
        batch.kind = kind;
        VEC_PUSH(arena, &batch,
                 (struct batch_entry){action->move, brokers_copy(arena, action->partition->replicas),
                                      brokers_copy(arena, action->to), action->partition->state->leader_epoch});
    }
    return batch;
}

/* Kafka's own balancing may move a leader as soon as the order has changed, so the two are paced as one. */
static struct batch elections_after(struct arena *arena, const struct situation *s, const struct batch *finished)
{
    struct actions ready = {0};
    for (size_t i = 0; finished->kind == BATCH_ORDER && i < finished->count; i++) {
        struct action action = next_action(arena, s->run, s->cluster, finished->items[i].move);
        if (action.readiness == ACTION_READY)
            VEC_PUSH(arena, &ready, action);
    }
    return fill_batch(arena, s, &ready, BATCH_ELECTION, 0);
}

/* From 2.4 a move is turned back at once. A controller whose last request was deleted by hand notices no new one. */
static bool revert_is_unanswered(const struct situation *s, const struct batch *in_progress)
{
    VEC_EACH (entry, in_progress) {
        const struct partition *partition = run_partition(s->run, s->cluster, entry->move);
        if (!partition || partition->adding.count == 0 || !brokers_equal(partition->replicas, entry->from))
            return false;
    }
    return in_progress->kind == BATCH_REVERT && s->cluster->reassignment.exists &&
           s->cluster->controller.id != NO_BROKER;
}

static struct step await_batch(struct arena *arena, const struct situation *s, const struct batch *in_progress)
{
    struct actions unreadable = {0};
    VEC_EACH (entry, in_progress)
        if (run_unreadable(s->run, s->cluster, entry->move))
            VEC_PUSH(arena, &unreadable, next_action(arena, s->run, s->cluster, entry->move));
    if (unreadable.count == in_progress->count && s->quiet_ms >= STUCK_REQUEST_MS)
        return after_configs(arena, s, keep_throttles,
                             end(s, RUN_PAUSED, ERR_REFUSED,
                                 arena_printf(arena, "the batch in flight cannot be followed: %s",
                                              actions_text(arena, s->run, &unreadable))));
    struct step step = wait_for(s, unreadable.count == in_progress->count ? STUCK_REQUEST_MS - s->quiet_ms : 0, NULL);
    if (revert_is_unanswered(s, in_progress) && s->quiet_ms >= UNANSWERED_MS) {
        step = step_of(s, STEP_NOTE, "the controller has not noticed the request, so another controller is elected");
        step.head.deposing = DEPOSING_NEEDED;
    }
    return after_configs(arena, s, policies_for(in_progress->kind), step);
}

static struct step follow_batch(struct arena *arena, const struct situation *s)
{
    const struct batch *batch = &s->run->head.batch;
    struct step announcement = announce_new_epochs(arena, s);
    if (announcement.announced.count > 0)
        return announcement;
    struct batch in_progress = entries_with_status(arena, s, ENTRY_IN_PROGRESS);
    if (in_progress.count > 0)
        return await_batch(arena, s, &in_progress);
    if (batch_left_request_stuck(s->run, s->cluster)) {
        if (s->quiet_ms < STUCK_REQUEST_MS)
            return wait_for(s, STUCK_REQUEST_MS - s->quiet_ms, NULL);
        struct batch gone = entries_with_status(arena, s, ENTRY_TOPIC_GONE);
        return fail(arena, s,
                    arena_printf(arena, "the request is stuck, since the topic of %s was deleted in mid-move",
                                 batch_text(arena, s, &gone)));
    }
    struct batch diverted = entries_with_status(arena, s, ENTRY_CHANGED_BY_OTHERS);
    if (diverted.count > 0)
        return fail(
            arena, s,
            arena_printf(arena, "something else changed or took back the move of %s", batch_text(arena, s, &diverted)));
    struct batch dropped = entries_with_status(arena, s, ENTRY_DROPPED);
    if (dropped.count == 0)
        return note_batch(s, elections_after(arena, s, batch), NULL);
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

const char *submission_text(struct arena *arena, enum batch_kind kind, const struct plan *moves)
{
    static const char *const verbs[] = {[BATCH_REVERT] = "turning back",
                                        [BATCH_DATA] = "copying",
                                        [BATCH_ORDER] = "reordering",
                                        [BATCH_ELECTION] = "electing leaders of"};
    return arena_printf(arena, "%s %zu partition%s: %s", verbs[kind], moves->count, text_plural(moves->count),
                        plan_text(arena, moves));
}

static int64_t gap_before_ms(const struct situation *s, const struct batch *batch)
{
    const struct topic *topic = cluster_topic(s->cluster, s->run->body->plan.items[batch->items->move].topic);
    return batch_gap_ms(s->cluster, topic);
}

/* The staged batch was throttled for the replicas that it had then; leaders and ISRs are judged afresh. */
static struct step submit_batch(struct arena *arena, const struct situation *s)
{
    const struct batch *staged = &s->run->head.batch;
    struct actions still_ready = {0};
    VEC_EACH (entry, staged) {
        struct action action = next_action(arena, s->run, s->cluster, entry->move);
        if (action.readiness == ACTION_READY && brokers_equal(action.partition->replicas, entry->from))
            VEC_PUSH(arena, &still_ready, action);
    }
    struct batch batch = fill_batch(arena, s, &still_ready, staged->kind, 0);
    if (batch.count == 0 || closed_gate(arena, s, batch.kind))
        return note_batch(s, (struct batch){0}, NULL);
    batch.attempts = staged->attempts;
    if (batch.count < staged->count)
        return note_batch(s, batch, NULL);

    bool throttled = batch.kind == BATCH_DATA && s->run->head.pacing.throttle != THROTTLE_OFF;
    int64_t throttle_ms = s->notice_delay_ms > THROTTLE_GRACE_MS ? s->notice_delay_ms : THROTTLE_GRACE_MS;
    int64_t grace_ms = throttled ? throttle_ms : gap_before_ms(s, &batch);
    if (grace_ms > s->since_write_ms)
        return after_configs(arena, s, policies_for(batch.kind),
                             wait_for(s, grace_ms - s->since_write_ms,
                                      grace_ms >= 5 * SECOND_MS ? notices_wait_text(arena, grace_ms) : NULL));
    struct step step = step_of(s, batch.kind == BATCH_ELECTION ? STEP_ELECT : STEP_REASSIGN, NULL);
    batch.submitted = true;
    batch.attempts++;
    step.head.batch = batch;
    step.request = batch_plan(arena, s->run, &batch);
    step.reason = submission_text(arena, batch.kind, &step.request);
    if (entry_hands_over(s->run, batch.items))
        step.reason = arena_printf(arena, "handing over: %s", step.reason);
    if (step.kind == STEP_REASSIGN)
        add_epoch_cures(arena, s->cluster, &step);
    step.placements = place_new_replicas(arena, s, &batch);
    return after_configs(arena, s, policies_for(batch.kind), step);
}

static struct plan partitions_judged(struct arena *arena, const struct cluster *cluster,
                                     const struct config_edits *edits, size_t first, size_t end)
{
    struct names topics = {0};
    bool all = false;
    for (const struct config_edit *edit = edits->items + first; edit < edits->items + end; edit++) {
        if (!edit_needs_states(edit) || text_equal(edit->before, edit->after))
            continue;
        all |= !entity_topic(edit->entity);
        if (entity_topic(edit->entity))
            VEC_PUSH(arena, &topics, entity_topic(edit->entity));
    }
    names_sort_unique(&topics);
    struct plan partitions = {0};
    CLUSTER_EACH_PARTITION (topic, partition, cluster)
        if (all || names_contain(&topics, topic->name))
            plan_add(arena, &partitions, topic->name, partition->id);
    return partitions;
}

static struct step close_run(struct arena *arena, const struct situation *s, const struct actions *abandoned)
{
    struct edit_guard guard = {.cluster = s->cluster, .run = s->run, .guards = &s->run->head.guards};
    struct screened_edits screened = screen_edits(arena, &guard, &s->run->body->edits);
    if (s->run->head.edits_made < screened.edits.count) {
        struct step step = step_of(s, STEP_CONFIGURE, NULL);
        step.configs = edits_to_write(arena, &screened.edits, s->cluster, &step.head.edits_made);
        step.relied_on =
            partitions_judged(arena, s->cluster, &screened.edits, s->run->head.edits_made, step.head.edits_made);
        step.reason = arena_printf(arena, "changed %zu config%s", step.configs.count, text_plural(step.configs.count));
        return step;
    }
    struct hand_back others = plan_hand_back(arena, s->run, s->cluster);
    if (others.moves.count > 0) {
        const char *gate = closed_gate(arena, s, BATCH_REVERT);
        struct step step = step_of(s, STEP_REASSIGN,
                                   arena_printf(arena, "handed %zu other move%s back to the controller",
                                                others.moves.count, text_plural(others.moves.count)));
        step.request = others.moves;
        step.head.handed_back = true;
        add_epoch_cures(arena, s->cluster, &step);
        return gate ? wait_for(s, 0, gate) : step;
    }
    struct names left = {0};
    if (abandoned->count > 0)
        VEC_PUSH(arena, &left, arena_printf(arena, "left out %s", actions_text(arena, s->run, abandoned)));
    if (others.withheld)
        VEC_PUSH(arena, &left, others.withheld);
    if (others.begun)
        VEC_PUSH(arena, &left, others.begun);
    if (screened.refusals.count > 0)
        VEC_PUSH(arena, &left, remarks_text(arena, &screened.refusals, 3));
    /* An edit that was held back at its turn may be harmless by now, and is then no longer among the refusals. */
    size_t from_first = 0;
    struct config_writes missed = {0};
    if (s->run->head.kind == RUN_ROLLBACK)
        missed = edits_to_write(arena, &screened.edits, s->cluster, &from_first);
    if (missed.count > 0)
        VEC_PUSH(arena, &left,
                 arena_printf(arena, "%s still lacks %s; `zkadmin resume` tries again", missed.items[0].config.entity,
                              missed.items[0].changes.items));
    bool unremoved = false;
    VEC_EACH (override, &s->run->overrides)
        unremoved |= cluster_unreadable_config(s->cluster, override->entity) != NULL;
    if (unremoved)
        VEC_PUSH(arena, &left, "a config znode is unreadable, so our settings in it could not be removed");
    if (left.count == 0)
        return end(s, RUN_DONE, ERR_NONE, NULL);
    bool may_heal =
        screened.refusals.count + missed.count > 0 || unremoved || (others.withheld && !s->run->head.handed_back);
    VEC_EACH (action, abandoned)
        may_heal |= action->readiness == ACTION_UNSAFE;
    struct text note = {0};
    VEC_EACH (part, &left)
        text_printf(arena, &note, "%s%s", note.count ? "; " : "", *part);
    return end(s, may_heal ? RUN_FAILED : RUN_DONE, ERR_REFUSED, text_string(&note));
}

static struct step stage_batch(struct arena *arena, const struct situation *s, const struct survey *survey)
{
    if (survey->ready.count == 0 || (survey->stage == STAGE_LEADERS && s->run->head.guards.phases == PHASE_DATA))
        return pause_if_overdue(
            arena, s, &survey->blocked,
            wait_for(s, 0, arena_printf(arena, "waiting for %s", actions_text(arena, s->run, &survey->blocked))));
    enum batch_kind kind = survey->ready.items[0].kind;
    const char *gate = closed_gate(arena, s, kind);
    struct batch going_on = copies_behind_request(arena, s);
    if (going_on.count > 0)
        gate = arena_printf(arena,
                            "waiting for another tool's reassignment to end, while Kafka goes on copying %s; another "
                            "`zkadmin cancel` does not wait",
                            batch_text(arena, s, &going_on));
    if (gate)
        return wait_for(s, 0, gate);
    if (kind != BATCH_REVERT && s->out_of_sync)
        return wait_for(s, 0,
                        arena_printf(arena, "holding the next batch: %s fell out of sync since this command began",
                                     s->out_of_sync));
    int64_t pause_ms = s->run->head.pacing.pause_ms;
    if (kind != BATCH_REVERT && s->since_batch_ms < pause_ms)
        return wait_for(s, pause_ms - s->since_batch_ms,
                        arena_printf(arena, "resting for %s between batches", duration_text(arena, pause_ms)));
    struct broker_bytes backlog = broker_bytes_of(arena, s->cluster, &survey->ready);
    double byte_cap =
        s->moves_read.whole ? choose_batch(arena, s->run, s->cluster, survey->ready, &backlog) : s->moves_read.byte_cap;
    return note_batch(s, fill_batch(arena, s, &survey->ready, kind, byte_cap), NULL);
}

/* The next `resume` is no longer held to it. */
static struct step end_phase(const struct situation *s, enum error_kind outcome, const char *note)
{
    struct step step = end(s, RUN_PAUSED, outcome, note);
    step.head.guards.phases = PHASES_BOTH;
    return step;
}

static struct step end_data_phase(struct arena *arena, const struct situation *s, const struct actions *abandoned)
{
    struct actions uncopied = {0};
    VEC_EACH (action, abandoned)
        if (action->readiness == ACTION_UNSAFE &&
            (!action->partition ||
             !brokers_contain_all(action->partition->replicas, s->run->body->plan.items[action->move].target)))
            VEC_PUSH(arena, &uncopied, *action);
    if (uncopied.count == 0)
        return end_phase(s, ERR_NONE, "the data phase is done; the leader phase is left");
    return end(s, RUN_PAUSED, ERR_REFUSED,
               arena_printf(arena, "the data phase left out %s. To go on without that, resume with --phase leaders",
                            actions_text(arena, s->run, &uncopied)));
}

/* The run that was taken over may have asked for one, which would move a leader after we have said "done". */
static bool election_is_pending(const struct situation *s)
{
    VEC_EACH (move, &s->cluster->election.moves)
        if (s->run->head.kind != RUN_EXECUTE && plan_find(&s->run->body->plan, move->topic, move->partition))
            return true;
    return false;
}

static struct step choose_next(struct arena *arena, const struct situation *s, const struct survey *survey)
{
    bool past_our_phase = survey->stage == STAGE_LEADERS && s->run->head.guards.phases == PHASE_DATA;
    if (!s->moves_read.whole && (survey->stage != s->moves_read.stage || survey->ready.count == 0 || past_our_phase))
        return step_of(s, STEP_READ_ALL, NULL);
    struct actions abandoned = {.items = survey->abandoned.items, .count = survey->abandoned.count};
    struct step on_disks;
    if (survey->stage != STAGE_REVERT && disk_step(arena, s, survey->stage == STAGE_FINISHED, &abandoned, &on_disks))
        return after_configs(arena, s, restore_all, on_disks);
    if (survey->stage == STAGE_FINISHED && election_is_pending(s))
        return after_configs(arena, s, restore_all, wait_for(s, 0, closed_gate(arena, s, BATCH_ELECTION)));
    if (survey->stage == STAGE_FINISHED)
        return after_configs(arena, s, restore_all, close_run(arena, s, &abandoned));
    if (past_our_phase && survey->earliest == STAGE_LEADERS)
        return after_configs(arena, s, restore_all, end_data_phase(arena, s, &survey->abandoned));
    if ((survey->stage == STAGE_DATA || survey->earliest == STAGE_DATA) && s->run->head.guards.phases == PHASE_LEADERS)
        return after_configs(
            arena, s, restore_all,
            end_phase(s, ERR_REFUSED, "--phase leaders would have to copy replicas; run the data phase first"));
    struct step step = stage_batch(arena, s, survey);
    /* The next batch swaps the last one's throttles for its own; with none in view they come off. */
    return step.kind == STEP_NOTE
               ? step
               : after_configs(arena, s, survey->stage == STAGE_REVERT ? keep_throttles : restore_all, step);
}

static struct step step_at_present_rate(struct arena *arena, const struct situation *situation)
{
    const struct run_head *head = &situation->run->head;
    if (situation->stop)
        return pause_now(arena, situation);
    struct step rescue;
    if (disk_rescue_step(arena, situation, &rescue))
        return rescue;
    if (head->deposing != DEPOSING_NONE)
        return after_configs(arena, situation, keep_throttles, deposing_step(arena, situation));
    if (head->batch.count > 0)
        return head->batch.submitted ? follow_batch(arena, situation) : submit_batch(arena, situation);
    struct arena *scratch = arena_new();
    struct survey survey = survey_moves(scratch, situation->run, situation->cluster, &situation->moves_read.moves,
                                        !situation->moves_read.whole);
    struct step step = choose_next(arena, situation, &survey);
    bool has_work = survey.ready.count > 0 || survey.stage == STAGE_FINISHED;
    arena_free(scratch);
    if (step.kind != STEP_WAIT || !has_work)
        return step;
    /* Waiting would let a cancelled copy run to its end, with nobody watching its disk. */
    if (left_copy_has_revived(situation))
        return fail(arena, situation,
                    "a move that was left has a leader again and is being copied; another `zkadmin cancel` can turn it "
                    "back now");
    return depose_if_stuck(situation, step);
}

/* A run that would only wait moves its throttle within the range. The record and the brokers' rates change in one
 * transaction. */
static struct step step_at_best_rate(struct arena *arena, const struct situation *s)
{
    struct step step = step_at_present_rate(arena, s);
    struct rate_choice choice = range_choose_for(arena, s->range, &s->run->head);
    if (step.kind != STEP_WAIT || choice.rate == s->run->head.pacing.throttle)
        return step;
    struct run run = *s->run;
    struct situation changed = *s;
    run.head.pacing.throttle = choice.rate;
    changed.run = &run;
    step = step_at_present_rate(arena, &changed);
    if (step.kind == STEP_WAIT)
        return step_of(&changed, STEP_NOTE, choice.reason);
    step.reason = step.reason ? arena_printf(arena, "%s; %s", choice.reason, step.reason) : choice.reason;
    return step;
}

struct step next_step(struct arena *arena, const struct situation *situation)
{
    struct step step = step_at_best_rate(arena, situation);
    step.needless_notices = notices_to_delete(arena, situation, &step.configs);
    return step;
}
