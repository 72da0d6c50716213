#include "ops/roll.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "base/process.h"
#include "base/units.h"
#include "check/preflight/preflight.h"
#include "format/znodes/endpoints.h"
#include "ops/elect.h"
#include "ops/roll_lock.h"
#include "steps/roll_step.h"
#include "steps/situation.h"
#include "store/commit.h"
#include "store/lost_load.h"
#include "store/roll_store.h"
#include "store/run_load.h"
#include "store/stop_load.h"
#include "watcher/wait.h"

enum {
    COMMAND_POLL_MS = 50,    /* too short to notice */
    REMINDER_MS = 30 * 1000, /* between two lines about one wait */
};
/* Ctrl-C reaches the command too, and this is the time to learn that it has died of it. */
enum { COMMAND_GRACE_MS = 500 };

/* What only this process knows of the broker whose turn it is. */
struct visit {
    broker_id broker;
    bool command_was_ours;
    int64_t registered_zxid; /* before our command */
    int64_t began_ms, ended_ms, back_ms;
    int elections;
    struct names listeners; /* that answered before a command */
    bool listeners_are_probed;
    bool unstarted; /* its turn may be in the record, but we lost the answer and started nothing */
};

struct roller {
    struct arena *arena, *scratch;
    const struct job *job;
    const struct roll_order *order;
    struct source source;
    struct run *run; /* these two as they were read on this turn */
    struct roll roll;
    struct visit visit;
    struct waiting wait;
    bool begun, looks_again;
    const char *last_run; /* its id, when we began */
    int64_t paused_ms;    /* if that run was paused: its last change; else 0 */
    struct error failure; /* of our command, until the record has it */
    broker_id finishing;  /* we have sent the write that makes it done */
    enum roll_wait told_of;
    int64_t told_ms, rest_until_ms;
    int setbacks;
    struct roll_result *result;
    struct error *err;
};

enum turn { TURN_AGAIN, TURN_ENDED, TURN_CUT_SHORT };

static const char *host_of(struct arena *arena, const struct asker *asker, const struct broker *broker)
{
    if (asker && asker->listener && broker->stored) {
        struct znode node = {.data = broker->stored, .length = strlen(broker->stored)};
        const char *host = choose_endpoint(arena, broker->id, &node, asker->listener, asker->protocol).host;
        if (host)
            return host;
    }
    const char *address = broker->address ? broker->address : "", *port = strrchr(address, ':');
    size_t length = port ? (size_t)(port - address) : strlen(address);
    bool bracketed = length >= 2 && address[0] == '[';
    return bracketed ? arena_strndup(arena, address + 1, length - 2) : arena_strndup(arena, address, length);
}

struct names restart_variables(struct arena *arena, const struct asker *asker, const struct broker *broker)
{
    struct names variables = {0};
    VEC_PUSH(arena, &variables, arena_printf(arena, "ZKADMIN_BROKER_ID=%d", broker->id));
    VEC_PUSH(arena, &variables, arena_printf(arena, "ZKADMIN_BROKER_HOST=%s", host_of(arena, asker, broker)));
    VEC_PUSH(arena, &variables, arena_printf(arena, "ZKADMIN_BROKER_RACK=%s", broker->rack ? broker->rack : ""));
    return variables;
}

static struct broker_list with(struct arena *arena, struct broker_list list, broker_id id)
{
    return brokers_union(arena, list, (struct broker_list){&id, 1});
}

static bool must_stop(struct roller *r)
{
    const char *reason = wait_reason_to_stop(&r->wait);
    if (reason)
        error_fill(r->err, ERR_BUSY, "%s", reason);
    return reason != NULL;
}

static bool is_ours(const struct roller *r, const struct holder *holder)
{
    return text_equal(holder->token, r->job->me.token);
}

static enum turn turn_after(struct roller *r, enum commit result)
{
    return commit_again(&r->setbacks, result, r->err) || result == COMMIT_APPLIED ? TURN_AGAIN : TURN_CUT_SHORT;
}

/* Keeps `r->roll` as the znode now is. */
static enum commit record(struct roller *r, struct roll roll, struct error *err)
{
    enum commit result = roll_commit(r->scratch, r->job, r->run, roll, NULL, err);
    if (result == COMMIT_APPLIED) {
        r->roll = roll;
        r->roll.version++;
    }
    return result;
}

/* The next roll must run the command again, so the failure is written even after an outage or a cancel. */
static enum turn record_failure(struct roller *r)
{
    struct restart *current = &r->roll.current;
    if (current->broker == r->visit.broker && current->registered_zxid == r->visit.registered_zxid &&
        !current->failed) {
        struct txn txn = {0};
        current->failed = true;
        txn_put_roll(r->scratch, &txn, &r->roll);
        return turn_after(r, store_commit(r->scratch, r->job->zk, &txn, r->err));
    }
    *r->err = r->failure;
    return TURN_CUT_SHORT;
}

static enum turn await_command(struct roller *r, int32_t pid)
{
    const char *failure;
    for (int polls_after_signal = 0; !process_has_ended(r->scratch, pid, &failure); clock_sleep(COMMAND_POLL_MS)) {
        if (interrupt_requested() && ++polls_after_signal * COMMAND_POLL_MS <= COMMAND_GRACE_MS)
            continue;
        if (must_stop(r)) {
            error_fill_place(r->err, "the command for broker %d (pid %d) was left running", r->visit.broker, pid);
            return TURN_CUT_SHORT;
        }
    }
    r->visit.ended_ms = clock_steady_ms();
    r->visit.command_was_ours = !failure;
    if (!failure) {
        struct roll roll = r->roll;
        roll.current.succeeded = true;
        record(r, roll, &(struct error){0}); /* if this is lost, the next process only warns */
    } else {
        error_fill(&r->failure, interrupt_requested() ? ERR_BUSY : ERR_REFUSED, "%sthe command for broker %d %s",
                   interrupt_requested() ? "interrupted: " : "", r->visit.broker, failure);
        error_fill_hint(&r->failure, "see to it that broker %d is running, and fix the cause", r->visit.broker);
    }
    return TURN_AGAIN;
}

static void expect_listeners(struct roller *r, const struct names *names)
{
    VEC_EACH (name, names)
        VEC_PUSH(r->arena, &r->visit.listeners, arena_strdup(r->arena, *name));
    names_sort_unique(&r->visit.listeners);
}

static enum turn restart(struct roller *r, const struct cluster *cluster, const struct broker *broker)
{
    if (!r->visit.listeners_are_probed) {
        struct names answering = ask_listeners(r->scratch, r->job->asker, broker);
        expect_listeners(r, &answering);
        r->visit.listeners_are_probed = true;
        return TURN_AGAIN; /* asking takes time, and the verdict must be fresh */
    }
    struct roll roll = r->roll;
    roll.current = (struct restart){broker->id,
                                    clock_wall_ms(),
                                    broker->registered_zxid,
                                    .host = r->job->me.host,
                                    .listeners = r->visit.listeners,
                                    .shared_an_isr = broker_shares_an_isr(cluster, broker->id),
                                    .leaderless = (int32_t)partitions_offline(r->scratch, cluster, broker->id).count};
    r->visit.registered_zxid = broker->registered_zxid;
    r->visit.began_ms = r->visit.ended_ms = clock_steady_ms();
    enum commit result = record(r, roll, r->err);
    r->visit.unstarted = result != COMMIT_APPLIED;
    if (r->visit.unstarted)
        return turn_after(r, result);
    job_say(r->job, arena_printf(r->scratch, "restarting broker %d (%zu of %zu)", broker->id, roll.done.count + 1,
                                 roll.brokers.count));
    struct names variables = restart_variables(r->scratch, r->job->asker, broker);
    roll = r->roll;
    roll.current.pid = process_start(r->scratch, &r->order->command, &variables, &r->failure);
    if (roll.current.pid == 0)
        return TURN_AGAIN;
    record(r, roll, &(struct error){0});
    return await_command(r, roll.current.pid);
}

static void note_done(struct roller *r)
{
    r->result->restarted = with(r->arena, r->result->restarted, r->finishing);
    job_say(r->job, arena_printf(r->scratch, "broker %d is back and in sync after %s", r->finishing,
                                 duration_text(r->scratch, clock_steady_ms() - r->visit.began_ms)));
    r->finishing = NO_BROKER;
    r->rest_until_ms = clock_steady_ms() + r->order->pacing.pause_ms;
}

static enum turn finish_broker(struct roller *r, const struct plan *not_led)
{
    for (size_t i = 0; r->finishing == NO_BROKER && i < not_led->count; i++)
        VEC_PUSH(r->arena, &r->result->not_led, move_name(r->arena, &not_led->items[i]));
    struct roll roll = r->roll;
    r->finishing = roll.current.broker;
    roll.done = with(r->scratch, roll.done, roll.current.broker);
    roll.current.broker = NO_BROKER;
    enum commit result = record(r, roll, r->err);
    if (result != COMMIT_APPLIED)
        return turn_after(r, result);
    note_done(r);
    return brokers_contain_all(roll.done, roll.brokers) ? TURN_ENDED : TURN_AGAIN;
}

static void pass_event(void *context, const char *text)
{
    job_say(((const struct roller *)context)->job, text);
}

/* A bar would be torn by the output of the next command. */
static void pass_obstacle(void *context, const struct status *status)
{
    const struct observer *observer = &((const struct roller *)context)->job->observer;
    observer->status(observer->context, &(struct status){.obstacle = status->obstacle,
                                                         .obstacle_is_routine = status->obstacle_is_routine});
}

static enum turn hand_back(struct roller *r, const struct plan *leaders)
{
    if (leaders->count == 0 || r->visit.elections == MOST_ATTEMPTS)
        return finish_broker(r, leaders);
    r->visit.elections++;
    struct job job = *r->job;
    job.observer = (struct observer){pass_event, pass_obstacle, r};
    struct pacing pacing = r->order->pacing;
    pacing.pause_ms = 0;
    struct election_result ignored; /* the next turn reads the leaders */
    return hold_elections(r->scratch, &job, leaders, &pacing, &ignored, r->err) ? TURN_AGAIN : TURN_CUT_SHORT;
}

static enum turn wait_because(struct roller *r, const char *reason, bool routine, int64_t longest_ms)
{
    if (reason)
        pass_obstacle(r, &(struct status){.obstacle = reason, .obstacle_is_routine = routine});
    wait_for_change(&r->wait, longest_ms);
    return TURN_AGAIN;
}

/* The partitions that are behind change from look to look, and each change is not worth a line. */
static enum turn wait_in_step(struct roller *r, const struct roll_step *step)
{
    bool news = step->wait != r->told_of, due = news || clock_steady_ms() - r->told_ms >= REMINDER_MS;
    if (due) {
        r->told_of = step->wait;
        r->told_ms = clock_steady_ms();
    }
    return wait_because(r, due ? step->reason : NULL, news && step->wait != WAIT_FOR_SAFETY, 0);
}

static bool earlier_command_may_run(const struct roller *r)
{
    const struct restart *current = &r->roll.current;
    return current->broker != NO_BROKER && !r->visit.command_was_ours && !current->failed && current->pid > 0 &&
           text_equal(current->host, r->job->me.host) &&
           !holder_has_died(&(struct holder){.host = current->host, .pid = current->pid}, &r->job->me);
}

static struct roll_situation situation_of(struct roller *r, const struct cluster *cluster, broker_id broker)
{
    int64_t now = clock_steady_ms();
    if (r->visit.broker != broker) {
        r->visit = (struct visit){broker, .began_ms = now, .ended_ms = now};
        r->told_of = WAIT_NONE;
    }
    bool may_run = earlier_command_may_run(r);
    if (may_run)
        r->visit.ended_ms = now;
    if (!cluster_broker(cluster, broker) || r->roll.current.broker == NO_BROKER || roll_awaits_stop(cluster, &r->roll))
        r->visit.back_ms = 0;
    else if (r->visit.back_ms == 0)
        r->visit.back_ms = now;
    return (struct roll_situation){.roll = &r->roll,
                                   .cluster = cluster,
                                   .broker = broker,
                                   .guards = r->order->guards,
                                   .command_was_ours = r->visit.command_was_ours,
                                   .command_may_run = may_run,
                                   .command_unstarted = r->visit.unstarted,
                                   .patience_ms = r->order->patience_ms,
                                   .since_ended_ms = now - r->visit.ended_ms,
                                   .since_back_ms = r->visit.back_ms ? now - r->visit.back_ms : 0};
}

/* A broker that is catching up is only probed. Once the ISRs list it, it is asked whether that is true. */
static struct roll_step decide(struct roller *r, struct cluster *cluster, struct roll_situation *s)
{
    const struct broker *broker = cluster_broker(cluster, s->broker);
    struct roll_step step = next_roll_step(r->scratch, s);
    if (step.action != ROLL_HAND_BACK && step.wait != WAIT_FOR_SERVICE && step.wait != WAIT_FOR_ANSWER &&
        step.wait != WAIT_FOR_SYNC)
        return step;
    struct broker_list restarted = {&s->broker, 1};
    struct plan held = partitions_touching(r->scratch, cluster, restarted);
    s->lost_listener = ask_for_lost_listener(r->scratch, r->job->asker, broker, &r->roll.current.listeners);
    if (!s->lost_listener && (step.action == ROLL_HAND_BACK || step.wait == WAIT_FOR_SERVICE))
        ask_what_is_served(r->scratch, r->job->asker, cluster, restarted, &held);
    return next_roll_step(r->scratch, s);
}

static enum turn take_step(struct roller *r, const struct roll_situation *s, struct roll_step step)
{
    struct roll roll = r->roll;
    switch (step.action) {
    case ROLL_WAIT:
        return wait_in_step(r, &step);
    case ROLL_RESTART:
        return must_stop(r) ? TURN_CUT_SHORT : restart(r, s->cluster, cluster_broker(s->cluster, s->broker));
    case ROLL_SET_ASIDE:
        job_say(r->job, step.reason);
        r->result->unsafe = with(r->arena, r->result->unsafe, s->broker);
        return TURN_AGAIN;
    case ROLL_TRY_AGAIN:
        job_say(r->job, step.reason);
        expect_listeners(r, &roll.current.listeners);
        roll.current.broker = NO_BROKER;
        return turn_after(r, record(r, roll, r->err));
    case ROLL_NOT_RESTARTED:
        r->visit.registered_zxid = roll.current.registered_zxid;
        error_fill(&r->failure, ERR_REFUSED,
                   "the command restarted nothing: %s after it ended, broker %d has not stopped",
                   duration_text(r->scratch, s->patience_ms), s->broker);
        error_fill_hint(&r->failure,
                        "the command must restart the broker that $ZKADMIN_BROKER_ID and $ZKADMIN_BROKER_HOST "
                        "name; if that broker only takes longer to stop, raise --timeout");
        return TURN_AGAIN;
    case ROLL_FAIL:
        *r->err = *step.failure;
        return TURN_CUT_SHORT;
    case ROLL_HAND_BACK:
        break;
    }
    return hand_back(r, &step.leaders);
}

static enum turn look_and_act(struct roller *r)
{
    const struct pacing *pacing = &r->order->pacing;
    struct broker_list handled = brokers_union(r->scratch, r->roll.done, r->result->unsafe);
    if (brokers_contain_all(handled, r->roll.brokers))
        return TURN_ENDED;
    if (must_stop(r))
        return TURN_CUT_SHORT;
    bool between = r->roll.current.broker == NO_BROKER;
    int64_t rest_ms = r->rest_until_ms - clock_steady_ms();
    if (between && rest_ms > 0)
        return wait_because(r, arena_printf(r->scratch, "pausing for %s", duration_text(r->scratch, pacing->pause_ms)),
                            true, rest_ms);
    bool awaits_window = between && !window_contains(pacing->window, clock_minute_of_day(pacing->time_zone));
    const char *awaited = awaits_window ? window_text(r->scratch, pacing) : NULL;
    if (!text_equal(awaited, r->roll.awaited_window)) { /* for others to see */
        struct roll roll = r->roll;
        roll.awaited_window = awaited;
        return turn_after(r, record(r, roll, r->err));
    }
    if (awaits_window)
        return wait_because(r, arena_printf(r->scratch, "waiting for the window %s", awaited), true, 0);

    struct cluster *cluster =
        cluster_load(r->scratch, &r->source, (struct load){.parts = between ? 0 : LOAD_MAINTENANCE}, r->err);
    if (!cluster || !require_zookeeper_controller(cluster, r->err))
        return TURN_CUT_SHORT;
    /* A restart can bring a broker up under another's address. */
    if (between && !require_rules(&(struct preflight){.scope = IN_ROLL, .cluster = cluster}, r->err))
        return TURN_CUT_SHORT;
    broker_id broker = roll_next_broker(r->scratch, cluster, &r->roll, r->result->unsafe);
    if (!load_for_stop(r->scratch, &r->source, cluster, (struct broker_list){&broker, 1}, r->err))
        return TURN_CUT_SHORT;
    if (!between) {
        asker_probe(r->job->asker, cluster, (struct broker_list){&broker, 1});
    } else {
        bool fresh = ask_before_stop(r->scratch, r->job->asker, cluster, (struct broker_list){&broker, 1});
        if ((r->looks_again = !fresh && !r->looks_again))
            return TURN_AGAIN;
        if (!load_lost_znodes(r->scratch, &r->source, r->job->asker, cluster, r->err))
            return TURN_CUT_SHORT;
    }
    struct roll_situation situation = situation_of(r, cluster, broker);
    return take_step(r, &situation, decide(r, cluster, &situation));
}

/* A short run can begin and end while we wait for a command. */
static bool run_has_begun(const struct roller *r)
{
    const struct run_head *head = &r->run->head;
    if (!r->begun)
        return run_is_open(r->run) && head->state != RUN_PAUSED;
    if (r->paused_ms && text_equal(head->id, r->last_run))
        return head->state != RUN_PAUSED || head->updated_ms != r->paused_ms;
    return run_is_open(r->run) || !text_equal(head->id, r->last_run);
}

static enum turn overtaken(struct roller *r)
{
    if (r->roll.exists && r->roll.cancelled)
        error_fill(r->err, ERR_BUSY, "%s@%s has cancelled this roll", r->roll.holder.user, r->roll.holder.host);
    else if (r->run->lock.token && !is_ours(r, &r->run->lock))
        error_fill(r->err, ERR_BUSY, "%s has taken the lock", holder_text(r->scratch, &r->run->lock));
    else if (run_has_begun(r))
        error_fill(r->err, ERR_BUSY, "run %s has begun", r->run->head.id);
    else
        error_fill(r->err, ERR_BUSY, "another process has changed the record of this roll");
    return TURN_CUT_SHORT;
}

static enum turn begin(struct roller *r)
{
    const struct roll *shown = &r->order->roll;
    if (r->roll.exists != shown->exists || r->roll.version != shown->version)
        return overtaken(r);
    if (!roll_may_begin(r->scratch, r->job, r->run, r->err))
        return TURN_CUT_SHORT;
    r->last_run = arena_strdup(r->arena, r->run->head.id);
    r->paused_ms = run_is_open(r->run) ? r->run->head.updated_ms : 0;
    struct roll replaced = r->roll;
    replaced.cancelled = true;
    bool replaces = replaced.brokers.count > 0 && replaced.started_ms != shown->started_ms;
    return turn_after(r, roll_commit(r->scratch, r->job, r->run, *shown, replaces ? &replaced : NULL, r->err));
}

static enum turn take_turn(struct roller *r)
{
    if (!(r->run = run_load(r->scratch, &r->source, r->err)))
        return TURN_CUT_SHORT;
    if (!roll_load(r->scratch, &r->source, &r->roll, r->err)) {
        if (r->begun || !r->roll.exists)
            return TURN_CUT_SHORT;
        *r->err = (struct error){0}; /* --start-over replaces it */
        r->roll.brokers.count = 0;
    }
    wait_note_answer(&r->wait);
    if (!r->begun && !(r->begun = is_ours(r, &r->roll.holder)))
        return begin(r);
    if (r->failure.kind != ERR_NONE)
        return record_failure(r);
    /* A write whose answer was lost. */
    if (r->finishing != NO_BROKER && (!r->roll.exists || brokers_contain(r->roll.done, r->finishing))) {
        note_done(r);
        if (!r->roll.exists)
            return TURN_ENDED;
    }
    if (!is_ours(r, &r->roll.holder) || run_has_begun(r) || (r->run->lock.token && !is_ours(r, &r->run->lock)))
        return overtaken(r);
    if (!r->run->lock.token) /* it went with our session */
        return turn_after(r, record(r, r->roll, r->err));
    return look_and_act(r);
}

/* Each broker's own partitions were looked at in its turn, but another broker can have died since. */
static bool leaves_none_offline(struct roller *r)
{
    const struct cluster *cluster = cluster_load(r->scratch, &r->source, (struct load){.parts = LOAD_STATES}, r->err);
    if (!cluster)
        return false;
    asker_probe(r->job->asker, cluster, cluster_broker_ids(r->scratch, cluster));
    struct plan offline = partitions_offline(r->scratch, cluster, NO_BROKER);
    VEC_KEEP_IF(move, &offline, !plan_find(&r->order->offline, move->topic, move->partition));
    if (offline.count > 0)
        roll_fill_offline(r->scratch, &offline, r->err);
    return offline.count == 0;
}

bool carry_out_roll(struct arena *arena, const struct job *job, const struct roll_order *order,
                    struct roll_result *result, struct error *err)
{
    struct roller r = {.arena = arena,
                       .wait = wait_new(arena, job->zk, job->deadline_ms, job->observer),
                       .job = job,
                       .order = order,
                       .source = {.zk = job->zk, .watching = true, .facts = job_source(job).facts},
                       .visit.broker = NO_BROKER,
                       .finishing = NO_BROKER,
                       .result = result,
                       .err = err};
    *result = (struct roll_result){.earlier = order->roll.done};
    r.scratch = r.wait.scratch;
    r.wait.ends_itself = true;
    bool ended = false, complete = false;
    while (!complete && wait_more(&r.wait, err)) {
        ended = ended || take_turn(&r) == TURN_ENDED;
        complete = ended && leaves_none_offline(&r);
    }
    if (r.failure.kind != ERR_NONE && err->may_pass) {
        *err = r.failure;
        error_fill_hint(err,
                        "ZooKeeper could not be told of that: start broker %d, and go on with --start-over and the "
                        "brokers that are left",
                        r.visit.broker);
    }
    result->left =
        brokers_without(arena, order->roll.brokers, brokers_union(arena, result->earlier, result->restarted));
    return complete;
}
