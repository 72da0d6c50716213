#include "ops/restart_brokers.h"

#include "base/clock.h"
#include "check/preflight/preflight.h"
#include "format/znodes/roll_record.h"
#include "model/maintenance.h"
#include "ops/roll.h"
#include "ops/roll_lock.h"
#include "ops/task/brokers.h"
#include "ops/task/coordinators.h"
#include "report/fields.h"
#include "report/screen.h"
#include "steps/candidates.h"
#include "steps/roll_step.h"
#include "store/lost_load.h"
#include "store/roll_store.h"
#include "store/run_load.h"
#include "store/stop_load.h"

/* With the default --timeout that is 30 s, and a killed broker's session expires after 18 s by default. */
enum { TIMEOUTS_FOR_A_STOP = 3 };
/* After so long, a new roll more likely has a new purpose, and must not pass over brokers. */
#define OLDEST_ROLL_MS (7 * DAY_MS)

static bool has_achieved_nothing(const struct cluster *cluster, const struct roll *roll)
{
    return roll->done.count == 0 &&
           (roll->current.broker == NO_BROKER || (roll->current.failed && roll_awaits_stop(cluster, roll)));
}

static bool refuse_to_go_on(struct task *task, const struct roll *earlier, bool too_old)
{
    const char *list = brokers_text(task->arena, earlier->brokers),
               *left = brokers_text(task->arena, brokers_without(task->arena, earlier->brokers, earlier->done));
    error_set(task->err, ERR_BUSY, "a roll of %s by %s@%s stopped at %s%s, with %s left",
              brokers_phrase(task->arena, earlier->brokers), earlier->holder.user, earlier->holder.host,
              clock_text(task->arena, earlier->updated_ms), too_old ? ", too long ago to go on" : "", left);
    if (too_old)
        return error_hint(task->err, "add --start-over; to restart only the rest, give the list %s too", left);
    return error_hint(task->err, "finish it with the list %s, or forget it with --start-over", list);
}

/* Brokers that are done have had the earlier command, for the earlier reason. Passing over them would leave them
 * without this one. */
static bool require_same_purpose(struct task *task, const struct names *command, const struct roll *earlier)
{
    bool same_command =
        !earlier->command_digest ||
        text_equal(earlier->command_digest, roll_command_digest(task->arena, command, earlier->command_salt));
    if (same_command && (!task->order.reason || text_equal(task->order.reason, earlier->reason)))
        return true;
    const char *differing = same_command ? "reason" : "command";
    const char *left = brokers_text(task->arena, brokers_without(task->arena, earlier->brokers, earlier->done));
    error_set(task->err, ERR_BUSY, "the unfinished roll of %s by %s@%s had another %s",
              brokers_phrase(task->arena, earlier->brokers), earlier->holder.user, earlier->holder.host, differing);
    return error_hint(task->err,
                      "%s to go on, or add --start-over; to restart only the rest with this one, give the list %s too",
                      same_command ? "leave out --reason" : "give the same command", left);
}

/* The unfinished roll if the order means it, else a new one. */
static bool choose_roll(struct task *task, const struct cluster *cluster, const struct restart_order *order,
                        struct roll *roll)
{
    struct broker_list listed = order->choice.listed;
    struct roll earlier;
    if (!roll_load(task->arena, task->source, &earlier, task->err) && !(order->start_over && earlier.exists))
        return false;
    *task->err = (struct error){0};
    *roll = (struct roll){earlier.exists, earlier.version, .started_ms = clock_wall_ms(),
                          .whole_cluster = listed.count == 0 && !order->choice.rack, .current.broker = NO_BROKER};
    bool goes_on =
        earlier.exists && !order->start_over && !earlier.given_up && !has_achieved_nothing(cluster, &earlier);
    if (goes_on && brokers_same_set(listed, earlier.brokers))
        roll->brokers = listed;
    else if (!stopping_choose(task, cluster, order->choice, &roll->brokers))
        return false;
    if (!goes_on) {
        broker_id dead =
            brokers_first(brokers_without(task->arena, roll->brokers, cluster_broker_ids(task->arena, cluster)));
        if (dead == NO_BROKER)
            return true;
        error_set(task->err, ERR_REFUSED, "broker %d is down, so it cannot be restarted", dead);
        return error_hint(task->err, "start it with its data, or leave it out of the list");
    }
    /* The broker whose turn it is may be down, and then its rack is unknown. */
    struct broker_list current = {&earlier.current.broker, order->choice.rack && earlier.current.broker != NO_BROKER};
    bool same = (roll->whole_cluster && earlier.whole_cluster) ||
                brokers_same_set(brokers_union(task->arena, roll->brokers, current), earlier.brokers);
    bool too_old = clock_wall_ms() - earlier.updated_ms > OLDEST_ROLL_MS;
    *roll = earlier;
    return same && !too_old ? require_same_purpose(task, &order->command, &earlier)
                            : refuse_to_go_on(task, &earlier, too_old);
}

static void warn_of_what_stays(const struct task *task, const struct cluster *cluster, const struct roll *roll,
                               struct broker_list coming)
{
    VEC(broker_id) dead = {0};
    struct plan displaced = {0};
    CLUSTER_EACH_PARTITION (topic, partition, cluster) {
        if (topic->deleting)
            continue;
        VEC_EACH (id, &partition->replicas)
            if (!cluster_broker(cluster, *id) && !brokers_contain(roll->brokers, *id))
                VEC_PUSH(task->arena, &dead, *id);
        broker_id preferred = brokers_first(partition->replicas);
        if (preferred != roll->current.broker && brokers_contain(coming, preferred) &&
            !maintenance_in_force(cluster->maintenance, preferred, BROKER_DEMOTED) &&
            candidacy_of(cluster, topic->name, partition) == CANDIDATE_READY)
            plan_add(task->arena, &displaced, topic->name, partition->id);
    }
    struct broker_list down = brokers_sorted_unique(task->arena, (struct broker_list){dead.items, dead.count});
    if (down.count > 0)
        task_warn(task, "%s %s down, and not part of this roll", brokers_phrase(task->arena, down),
                  down.count > 1 ? "are" : "is");
    if (displaced.count > 0)
        task_warn(task, "the preferred replica does not lead %s now, and will after the roll",
                  plan_text(task->arena, &displaced));
}

static const char *command_text(const struct task *task, const struct names *command)
{
    struct text text = {0};
    VEC_EACH (word, command)
        text_printf(task->arena, &text, "%s%s", text.count ? " " : "", text_shell_word(task->arena, *word));
    return text_string(&text);
}

/* The command's arguments may hold secrets, so they are shown only to someone who is about to decide. */
static void show_preview(const struct task *task, const struct roll_order *order, const struct stop_report *preview)
{
    const struct roll *roll = &order->roll;
    FILE *stream = task_preview_stream(task);
    if (roll->done.count > 0)
        task_preview(task, "going on with the roll of %s, which has restarted %s",
                     clock_text(task->arena, roll->started_ms), brokers_phrase(task->arena, roll->done));
    if (!stream && roll->done.count > 0)
        task_warn(task, "going on with an unfinished roll, and not restarting %s again",
                  brokers_phrase(task->arena, roll->done));
    if (roll->current.broker != NO_BROKER)
        task_preview(task, "broker %d comes first; its command %s", roll->current.broker,
                     roll->current.failed ? "failed, and runs again"
                                          : "was started, and runs again only if it restarted nothing");
    if (roll->current.broker != NO_BROKER && !roll->current.failed && !roll->current.succeeded)
        task_warn(task, "nobody saw the exit code of the command for broker %d; check that it did its work",
                  roll->current.broker);
    if (stream && preview->verdicts.count > 0) {
        report_stop(stream, task->arena, preview);
        fflush(stream);
    }
    if (stream && (task->order.dry_run || task->dialog.confirm)) {
        task_preview(task, "%s", "");
        report_line(screen_verbatim(stream), task->arena,
                    arena_printf(task->arena, "the command for each broker: %s", command_text(task, &order->command)));
        fflush(screen_verbatim(stream));
    }
    stopping_warn(task, preview);
}

static struct names dry_run_lines(const struct task *task, const struct stop_report *preview)
{
    struct arena *arena = task->arena;
    struct names lines = {0};
    VEC_EACH (verdict, &preview->verdicts) {
        const struct broker *broker = cluster_broker(preview->cluster, brokers_first(verdict->brokers));
        if (!broker || verdict->answer == STOP_NEVER)
            continue;
        struct names variables = restart_variables(arena, task->asker, broker);
        struct text line = {0};
        VEC_EACH (variable, &variables)
            text_printf(arena, &line, "%s%s", line.count ? " " : "  with ", *variable);
        VEC_PUSH(arena, &lines, text_string(&line));
    }
    VEC_PUSH(arena, &lines, "dry run: nothing was written, and no command was run");
    return lines;
}

static void explain_shortfall(struct task *task, const struct stop_report *preview, const struct roll_result *result)
{
    if (result->unsafe.count > 0) {
        const char *hint = arena_printf(task->arena, "`%s` names the partitions, and the cure for each",
                                        task_suggest(task, "safe-to-stop %d", brokers_first(result->unsafe)));
        VEC_EACH (verdict, &preview->verdicts)
            if (verdict->answer == STOP_NEVER && brokers_first(verdict->brokers) == brokers_first(result->unsafe))
                hint = stopping_hint(task, verdict);
        error_fill(task->err, ERR_REFUSED, "%s cannot stop safely, and %s left out",
                   brokers_phrase(task->arena, result->unsafe), result->unsafe.count > 1 ? "are" : "is");
        error_fill_hint(task->err, "%s", hint);
    } else if (result->not_led.count > 0) {
        error_fill(task->err, ERR_REFUSED, "the preferred replica does not lead %s again",
                   names_text(task->arena, &result->not_led, 5));
        error_fill_hint(task->err, "run `%s`; if that fails too, `zkadmin check` tells whether the controller acts",
                        task_suggest(task, "elect"));
    }
}

static struct roll_result forecast(struct arena *arena, const struct roll *roll, const struct stop_report *preview)
{
    struct roll_result result = {.earlier = roll->done, .left = brokers_without(arena, roll->brokers, roll->done)};
    VEC_EACH (verdict, &preview->verdicts)
        if (verdict->answer == STOP_NEVER)
            result.unsafe = brokers_union(arena, result.unsafe, verdict->brokers);
    return result;
}

bool restart_brokers(struct task *task, const struct restart_order *order, struct restart_outcome *outcome)
{
    struct arena *arena = task->arena;
    if (!task_start_job(task) || !task_meet_brokers(task))
        return false;
    struct roll_order rolling = {.command = order->command,
                                 .guards = &task->order.guards,
                                 .pacing = task->order.pacing,
                                 .patience_ms = TIMEOUTS_FOR_A_STOP * task->asking.timeout_ms};
    struct roll *roll = &rolling.roll;
    struct cluster *cluster =
        task_load(task, (struct load){.parts = LOAD_STATES | LOAD_CONFIGS_IF_ALLOWED | LOAD_MAINTENANCE});
    if (!cluster || !require_zookeeper_controller(cluster, task->err) ||
        !require_rules(
            &(struct preflight){.scope = IN_ROLL, .cluster = cluster, .connection_words = task->connection_words},
            task->err))
        return false;
    struct run *run = run_load(arena, task->source, task->err);
    if (!run || !roll_may_begin(arena, &task->job, run, task->err) || !choose_roll(task, cluster, order, roll))
        return false;

    struct broker_list left = brokers_without(arena, roll->brokers, roll->done),
                       coming = brokers_without(arena, left, (struct broker_list){&roll->current.broker, 1});
    ask_before_stop(arena, task->asker, cluster, cluster_broker_ids(arena, cluster));
    if (!task_note_reach(task) || !load_lost_znodes(arena, task->source, task->asker, cluster, task->err))
        return false;
    rolling.offline = partitions_offline(arena, cluster, NO_BROKER);
    *outcome = (struct restart_outcome){.preview = stopping_judge(task, arena, cluster, coming, NO_BROKER, true)};
    struct stop_report *preview = &outcome->preview;
    struct roll_result *result = &outcome->result;
    preview->will_wait = true;
    *result = forecast(arena, roll, preview);
    show_preview(task, &rolling, preview);
    if (run_is_open(run))
        task_preview(task, "run %s stays paused, and cannot be resumed until this roll has ended", run->head.id);
    warn_of_what_stays(task, cluster, roll, coming);
    task_warn_of_stopping_coordinators(task, cluster, coming);
    VEC_EACH (verdict, &preview->verdicts)
        if (!stop_can_be_decided(arena, cluster, verdict, task->err))
            return true;
    if (task->order.dry_run)
        outcome->dry_run = dry_run_lines(task, preview);
    if (task->order.dry_run || result->unsafe.count == left.count) {
        explain_shortfall(task, preview, result);
        return true;
    }
    if (!task_confirm(task, "Restart %s of cluster %s, one at a time?",
                      counted(arena, (int64_t)(left.count - result->unsafe.count), "broker"),
                      cluster->id ? cluster->id : task->zookeeper))
        return false;

    if (!roll->command_digest) {
        roll->command_salt = task->job.me.token;
        roll->command_digest = roll_command_digest(arena, &order->command, roll->command_salt);
    }
    if (!roll->started_by)
        roll->started_by = arena_printf(arena, "%s@%s", task->job.me.user, task->job.me.host);
    if (task->order.reason)
        roll->reason = task->order.reason;
    task_start_clock(task);
    carry_out_roll(arena, &task->job, &rolling, result, task->err);
    if (task->err->kind == ERR_NONE)
        explain_shortfall(task, preview, result);
    if (result->left.count > 0)
        error_fill_hint(task->err, "%s%sto go on with %s, run `zkadmin roll` again with the same brokers and command",
                        arena_strdup(arena, task->err->hint), task->err->hint[0] ? "; " : "",
                        brokers_phrase(task->arena, result->left));
    return true;
}
