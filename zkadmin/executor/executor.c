#include "executor/executor.h"

#include "base/clock.h"
#include "base/units.h"
#include "check/preflight/preflight.h"
#include "executor/begin.h"
#include "executor/disks.h"
#include "executor/isr_guard.h"
#include "executor/left_behind.h"
#include "executor/notices.h"
#include "executor/run_copies.h"
#include "executor/step_inputs.h"
#include "executor/strain_watch.h"
#include "executor/transaction.h"
#include "model/bounds.h"
#include "model/throttles.h"
#include "progress/batch_status.h"
#include "progress/diagnosis.h"
#include "steps/depose_controller.h"
#include "steps/disk_status.h"
#include "steps/move_queue.h"
#include "steps/reliance.h"
#include "store/commit.h"
#include "store/run_load.h"
#include "watcher/wait.h"

/* A slow look is otherwise followed by a long rest, in which a move between disks could fill one. */
enum { LONGEST_UNWATCHED_MS = TURN_BACK_MS / 10 };

struct executor {
    struct arena *arena, *scratch;
    const struct job *job;
    const struct run_body *body;
    struct move_queue move_queue;
    struct waiting wait;
    struct strain_watch strain_watch;
    struct run_disks disks;
    struct run_copies *copies;
    struct isr_guard isr_guard;
    struct own_notices notices;
    struct left_behind left_behind;
    bool told_of_denial, timed_broker_trip;
    bool samples;           /* the last look showed copies that the brokers are asked about */
    bool was_denied;        /* the last write */
    int64_t broker_trip_ms; /* to ZooKeeper; negative if it is not known */
    int64_t wrote_ms, batch_ended_ms;
    int64_t read_ms; /* when the first look since our last write ended */
    int64_t probed_ms;
    struct arena *words;            /* holds the next two */
    const char *set, *about_to_set; /* our overrides as last read; and those of a write since */
    int setbacks;                   /* writes in a row that were not applied */
    struct error failure;           /* of a write; the run then pauses, if it still can */
    struct ending ending;           /* of the last STEP_END that was sent */
    struct error *err;
};

enum turn { TURN_AGAIN, TURN_ENDED, TURN_CUT_SHORT };

static const char *reason_to_stop(const struct executor *x)
{
    if (x->failure.kind != ERR_NONE)
        return x->failure.message;
    return x->disks.alarm ? x->disks.alarm : wait_reason_to_stop(&x->wait);
}

/* What copies that wait to be turned back look like to their watch: the batch in flight of an ordinary run. */
static const struct situation *with_copies_in_flight(struct arena *arena, const struct situation *s)
{
    struct batch copies = copies_behind_request(arena, s);
    if (copies.count == 0)
        return s;
    struct run *run = arena_copy(arena, s->run, 1, sizeof *run);
    struct situation *copying = arena_copy(arena, s, 1, sizeof *s);
    run->head.kind = RUN_EXECUTE;
    run->head.batch = copies;
    copying->run = run;
    return copying;
}

/* Adds what the brokers tell to what ZooKeeper showed. A run that is to stop does not wait for them. */
static void hear_brokers(struct executor *x, struct situation *s, struct cluster *cluster)
{
    s->survey = run_copies_survey(x->scratch, x->copies, s, x->batch_ended_ms);
    cluster->view = s->survey;
    s->stop = reason_to_stop(x);
    const struct situation *copying = with_copies_in_flight(x->scratch, s);
    x->samples = run_copies_are_sampled(&copying->run->head);
    if (!s->stop && !x->copies->must_survey && x->samples && sampler_is_due(&x->copies->watch.sampler)) {
        run_copies_sample(x->scratch, x->copies, copying);
        disks_watch_batch(&x->disks, x->scratch, copying, x->copies->watch.sampler.latest.view);
        s->stop = x->disks.alarm;
    }
    disks_look(&x->disks, x->scratch, s);
}

static bool estimate_notice_delay(struct executor *x, struct situation *s)
{
    const struct run_head *head = &s->run->head;
    bool awaits_throttle = (head->batch.kind == BATCH_DATA && !head->batch.submitted) || head->disk_moves.count > 0;
    size_t count = 0;
    if ((awaits_throttle || x->notices.count > FEW_NOTICES) && !notices_count(x->scratch, x->job->zk, &count, x->err))
        return false;
    if (awaits_throttle && count > FEW_NOTICES && x->job->asker && !x->timed_broker_trip && !s->stop) {
        const struct batch_entry *entry = head->batch.items;
        x->timed_broker_trip = true;
        x->broker_trip_ms = asker_time_zookeeper_trip(
            x->job->asker, s->cluster, head->batch.count ? brokers_first(entry->to) : head->disk_moves.items->broker,
            head->batch.count ? x->body->plan.items[entry->move].topic : head->disk_moves.items->topic);
    }
    s->notice_delay_ms = notice_delay_ms(count, x->broker_trip_ms);
    return true;
}

static bool look(struct executor *x, const struct run *run, struct situation *situation)
{
    const struct run_head *head = &run->head;
    const char *stop = reason_to_stop(x);
    bool between_batches = head->batch.count == 0 && head->deposing == DEPOSING_NONE;
    if (!stop && head->kind != RUN_CANCEL && (between_batches || !x->isr_guard.latest) &&
        !isr_guard_update(&x->isr_guard, x->job->zk, &x->body->plan, x->err))
        return false;
    watcher_begin_look(&x->wait.watcher);
    x->move_queue.wants_all |= disks_need_all_moves(&x->disks, run);
    struct moves_read moves_read = move_queue_to_read(x->scratch, &x->move_queue, head);
    struct source source = job_source(x->job);
    source.watching = true;
    struct cluster *cluster = load_for_step(x->scratch, &source, run, &moves_read, x->err);
    if (!cluster || !require_zookeeper_controller(cluster, x->err))
        return false;
    int64_t now = clock_steady_ms();
    x->read_ms = x->read_ms > x->wrote_ms ? x->read_ms : now;
    *situation = (struct situation){
        .run = run,
        .cluster = cluster,
        .moves_read = moves_read,
        .stop = reason_to_stop(x),
        .out_of_sync = x->isr_guard.out_of_sync,
        .minute_of_day = clock_minute_of_day(head->pacing.time_zone),
        .quiet_ms = watcher_quiet_ms(&x->wait.watcher, cluster),
        .since_write_ms = now - x->wrote_ms,
        .since_batch_ms = x->batch_ended_ms ? now - x->batch_ended_ms : INT64_MAX,
        .waited_ms = x->wait.watcher.look_began_ms - x->read_ms,
        .after_conflict = x->setbacks > 0,
        .now_ms = now,
        .range = &x->strain_watch.memory,
        .notices = &x->notices,
    };
    hear_brokers(x, situation, cluster);
    own_notices_count_brokers(&x->notices, cluster->brokers.count, now);
    return estimate_notice_delay(x, situation);
}

/* With sizes, a batch is slow only after twice the time that its bytes take at the throttle. */
static int64_t patience_ms(const struct run *run)
{
    double bytes = 0;
    VEC_EACH (entry, &run->head.batch)
        bytes += (double)run->body->records[entry->move].bytes;
    int64_t rate = run->head.pacing.throttle_low ? run->head.pacing.throttle_low : run->head.pacing.throttle;
    double ms = rate == THROTTLE_OFF ? 0 : 2 * 1000 * bytes / (double)rate;
    return ms < USUAL_PATIENCE_MS ? USUAL_PATIENCE_MS : ms > (double)DAY_MS ? DAY_MS : (int64_t)ms;
}

/* The data phase asks for the old leader too, so the controller waits for it even if the plan drops it. */
static const char *dead_leader_text(struct arena *arena, const struct situation *s)
{
    VEC_EACH (entry, &s->run->head.batch) {
        const struct move *move = &s->run->body->plan.items[entry->move];
        broker_id dead = cluster_first_dead(s->cluster, brokers_without(arena, entry->to, move->target));
        if (s->run->head.batch.kind == BATCH_DATA && dead != NO_BROKER &&
            entry_status(s->run, s->cluster, entry) == ENTRY_IN_PROGRESS)
            return arena_printf(
                arena,
                "%s is stuck: its old leader, broker %d, is down; start it with its data, or `zkadmin cancel` and "
                "run the plan again to go on without it",
                move_name(arena, move), dead);
    }
    return NULL;
}

static void show_status(struct executor *x, const struct situation *s, const struct step *step)
{
    struct status status = move_queue_status(&x->move_queue, s);
    bool copying = run_copies_measure(x->scratch, x->copies, &x->move_queue, s, &status);
    status.obstacle = step->kind == STEP_WAIT ? step->reason : NULL;
    status.obstacle_is_routine = step->wait_ms > 0 || !window_contains(s->run->head.pacing.window, s->minute_of_day);
    if (step->kind == STEP_WAIT && status.in_flight > 0) {
        struct plan moves = batch_plan(x->scratch, s->run, &s->run->head.batch);
        status.obstacle = dead_leader_text(x->scratch, s);
        if (!status.obstacle)
            status.obstacle = copy_watch_diagnose(x->scratch, &x->copies->watch, s->cluster, &moves,
                                                  x->wait.watcher.still_ms, patience_ms(s->run));
        status.obstacle_is_routine = false;
    }
    disk_status(s, &status);
    if (s->run->head.kind == RUN_CANCEL && status.in_flight > 0)
        status.obstacle = diagnosis_during_cancel(x->scratch, status.obstacle);
    watcher_estimate(&x->wait.watcher, &status);
    if (copying && status.left_ms >= 0)
        status.left_ms += (int64_t)batches_ms(leader_phase_of(x->scratch, s->cluster, s->run), &s->run->head.pacing,
                                              USUAL_PARTITION_MS);
    copy_watch_screen_time(&x->copies->watch, &x->wait.watcher, &status);
    if (copying)
        copy_watch_fill_time(&x->copies->watch, &status);
    x->job->observer.status(x->job->observer.context, &status);
}

static enum turn after_setback(struct executor *x, enum commit result, struct error *cause)
{
    if (result == COMMIT_FAILED && cause->may_pass) {
        *x->err = *cause;
        return TURN_CUT_SHORT;
    }
    /* A new look may show that only some moves need that znode. */
    bool is_first_denial = cause->denied && !x->was_denied;
    x->was_denied = cause->denied;
    if (is_first_denial || commit_again(&x->setbacks, result, cause))
        return TURN_AGAIN;
    if (x->failure.kind != ERR_NONE) {
        *x->err = x->failure;
        return TURN_CUT_SHORT;
    }
    x->failure = *cause;
    return TURN_AGAIN;
}

static enum commit commit_step(struct executor *x, const struct situation *s, const struct step *step,
                               struct error *err)
{
    if (step->kind != STEP_CONFIGURE)
        return step_commit(x->scratch, x->job, step, s, &x->told_of_denial, err);
    struct run written = {0};
    VEC_EACH (write, &step->configs)
        if (write->record_action == WRITE_PUT)
            VEC_PUSH(x->scratch, &written.overrides, write->record);
    x->about_to_set = overrides_text(x->words, &written);
    enum commit result = step_commit(x->scratch, x->job, step, s, &x->told_of_denial, err);
    if (result == COMMIT_APPLIED && !x->notices.may_not_delete)
        notices_find_own(x->scratch, x->job->zk, &step->configs, x->arena, &x->notices);
    /* They are forgotten whatever became of the transaction, in case one is why it failed. */
    own_notices_forget(&x->notices, &step->needless_notices, s->now_ms);
    if (result != COMMIT_FAILED || step->needless_notices.count == 0)
        return result;
    /* An ACL may let us create notices and not delete them. Nothing was written, so the step is decided again. */
    x->notices.may_not_delete = true;
    return COMMIT_CONFLICT;
}

static enum turn write_step(struct executor *x, const struct situation *s, struct step *step)
{
    step->head.updated_ms = clock_wall_ms();
    if (step->kind == STEP_END)
        x->ending = (struct ending){.outcome = step->outcome,
                                    .state = step->head.state,
                                    .note = arena_strdup(x->arena, step->head.note),
                                    .turns_back = x->disks.alarm != NULL,
                                    .throttles_left = s->run->overrides.count > 0};
    struct error cause = {0};
    if (!disks_place(&x->disks, x->scratch, s, step))
        return TURN_AGAIN;
    enum commit result = commit_step(x, s, step, &cause);
    if (result != COMMIT_CONFLICT)
        x->wrote_ms = clock_steady_ms();
    if ((s->run->head.batch.submitted && !step->head.batch.submitted) ||
        step->head.disk_moves.count < s->run->head.disk_moves.count)
        x->batch_ended_ms = clock_steady_ms();
    if (step->kind == STEP_REASSIGN && (result == COMMIT_APPLIED || result == COMMIT_UNKNOWN))
        left_behind_note(x->arena, &x->left_behind, s->cluster, &step->head.batch);
    if (result != COMMIT_APPLIED)
        return after_setback(x, result, &cause);
    x->setbacks = 0;
    x->was_denied = false;
    job_say(x->job, step->reason);
    disks_send(&x->disks, x->scratch, s, step);
    return step->kind == STEP_END ? TURN_ENDED : TURN_AGAIN;
}

static enum turn overtaken(struct executor *x, const struct run *run)
{
    if (!run->exists)
        error_fill(x->err, ERR_REFUSED, "the record of this run was deleted from ZooKeeper");
    else
        error_fill(x->err, ERR_BUSY, "%s has taken over; this process writes nothing more",
                   holder_text(x->scratch, &run->head.holder));
    error_fill_hint(x->err, "`zkadmin runs` shows what became of the run");
    return TURN_CUT_SHORT;
}

static enum turn take_lock_again(struct executor *x, struct run *run)
{
    struct error cause = {0};
    enum commit result = run_seize(x->scratch, x->job, run, run->head, &cause);
    if (result != COMMIT_APPLIED)
        return after_setback(x, result, &cause);
    job_say(x->job, "the lock was lost with the ZooKeeper session; nobody else took it, so the run goes on");
    return TURN_AGAIN;
}

/* True if `step` was decided on what no longer holds. A broker that is new or back also tells its settings. */
static bool brokers_tell_news(struct executor *x, const struct situation *s, const struct step *step)
{
    const struct asker *asker = x->job->asker;
    if (!asker || (step->kind == STEP_WAIT && clock_steady_ms() - x->probed_ms < PROBE_EVERY_MS))
        return false;
    struct broker_list relied_on = step_relies_on(x->scratch, s, step);
    if (relied_on.count == 0)
        return false;
    bool changed = asker_probe(asker, s->cluster, relied_on);
    x->probed_ms = clock_steady_ms();
    const struct cluster_view *told =
        asker->facts->any_answered ? asker_learn_settings(x->scratch, asker, s->cluster, relied_on) : NULL;
    for (size_t i = 0; told && i < told->brokers.count; i++)
        changed |= told->brokers.items[i].config_answer.status == ANSWER_OK;
    return changed;
}

static enum turn take_turn(struct executor *x)
{
    struct run *run = run_load(x->scratch, &(struct source){.zk = x->job->zk, .watching = true}, x->err);
    if (!run)
        return TURN_CUT_SHORT;
    wait_note_answer(&x->wait);
    bool ours = text_equal(run->head.holder.token, x->job->me.token);
    if (run->exists) {
        arena_reset(x->words);
        x->set = ours ? overrides_text(x->words, run) : NULL;
        x->wait.at_stake = x->set ? arena_printf(x->words, "still set: %s", x->set) : NULL;
        x->about_to_set = NULL;
    }
    if (!ours)
        return overtaken(x, run);
    if (run->head.state != RUN_RUNNING)
        return TURN_ENDED; /* our last write was applied, though its answer was lost */
    if (!text_equal(run->lock.token, x->job->me.token))
        return take_lock_again(x, run);
    run->body = x->body;

    struct situation situation;
    if (!look(x, run, &situation))
        return TURN_CUT_SHORT;
    struct step step = next_step(x->scratch, &situation);
    /* A disk may have filled since the batch was staged, so copies begin only on a survey of this very turn. */
    bool begins_copies = step.kind == STEP_REASSIGN && step.head.batch.kind == BATCH_DATA && x->job->asker;
    x->copies->must_survey = begins_copies && !x->copies->must_survey;
    if (x->copies->must_survey || brokers_tell_news(x, &situation, &step))
        return TURN_AGAIN;
    move_queue_learn(&x->move_queue, &situation, &step);
    if (step.kind == STEP_READ_ALL)
        return TURN_AGAIN;
    show_status(x, &situation, &step);
    if (step.kind != STEP_WAIT)
        return write_step(x, &situation, &step);
    int64_t wait_ms = strain_watch_look(&x->strain_watch, x->scratch, &situation);
    if (step.wait_ms > 0)
        wait_ms = least(wait_ms, most(step.wait_ms - (clock_steady_ms() - situation.now_ms), 1));
    if (x->samples)
        wait_ms = sampler_shorten_wait(&x->copies->watch.sampler, wait_ms);
    if (run->head.disk_moves.count > 0)
        wait_ms = least(wait_ms, LONGEST_UNWATCHED_MS);
    if (wait_ms > 0)
        wait_for_change(&x->wait, wait_ms);
    return TURN_AGAIN;
}

static const char *still_set_text(const struct executor *x)
{
    if (!x->about_to_set || text_equal(x->set, x->about_to_set))
        return arena_strdup(x->arena, x->set);
    return arena_printf(x->arena, "%s%sif our last write arrived, %s", x->set ? x->set : "", x->set ? "; and " : "",
                        x->about_to_set);
}

bool execute_run(struct arena *arena, const struct job *job, const struct run_body *body, struct ending *ending,
                 struct error *err)
{
    struct run_copies *copies = run_copies_new(arena, job->asker, body);
    struct executor x = {
        .arena = arena,
        .wait = wait_new(arena, job->zk, job->deadline_ms, job->observer),
        .job = job,
        .body = &copies->body,
        .copies = copies,
        .move_queue = move_queue_new(arena, body, USUAL_MOST_NEXT),
        .broker_trip_ms = -1,
        .disks = {.arena = arena, .job = job, .trends.arena = arena},
        .strain_watch = strain_watch_new(arena, job),
        .isr_guard = {.arena = arena},
        .words = arena_child(arena),
        .wrote_ms = clock_steady_ms(),
        .err = err,
    };
    /* Nothing else would put the throttles and retention back, so a run that has begun outwaits ZooKeeper. */
    x.wait.ends_itself = true;
    x.scratch = x.wait.scratch;
    enum turn turn = TURN_AGAIN;
    while (turn != TURN_ENDED && (turn == TURN_AGAIN || x.failure.kind == ERR_NONE) && wait_more(&x.wait, err))
        turn = take_turn(&x);
    left_behind_tell(x.scratch, &x.left_behind, job, x.body);
    *ending = x.ending;
    ending->still_set = still_set_text(&x);
    if (turn == TURN_ENDED && x.failure.kind != ERR_NONE)
        *err = x.failure;
    return turn == TURN_ENDED && x.failure.kind == ERR_NONE;
}
