#include "ops/roll.h"
#include "base/clock.h"
#include "base/units.h"
#include "cli/commands/commands.h"
#include "cli/context_reach.h"
#include "cli/running.h"
#include "cli/stopping.h"
#include "format/znodes/roll_record.h"
#include "ops/roll_lock.h"
#include "report/fields.h"
#include "report/restarts/roll.h"
#include "steps/roll_step.h"
#include "store/roll_store.h"
#include "store/run_load.h"
#include "store/stop_load.h"

/* With the default --timeout that is 30 s, and a killed broker's session expires after 18 s by default. */
enum { TIMEOUTS_FOR_A_STOP = 3 };
/* After so long, a new roll more likely has a new purpose, and must not pass over brokers. */
#define OLDEST_ROLL_MS (7 * DAY_MS)

static const char *named(const struct context *ctx, struct broker_list brokers)
{
    return arena_printf(ctx->arena, "broker%s %s", text_plural(brokers.count), brokers_text(ctx->arena, brokers));
}

static bool has_achieved_nothing(const struct cluster *cluster, const struct roll *roll)
{
    return roll->done.count == 0 &&
           (roll->current.broker == NO_BROKER || (roll->current.failed && roll_awaits_stop(cluster, roll)));
}

static bool refuse_to_go_on(struct context *ctx, const struct roll *earlier, bool too_old)
{
    const char *list = brokers_text(ctx->arena, earlier->brokers),
               *left = brokers_text(ctx->arena, brokers_without(ctx->arena, earlier->brokers, earlier->done));
    error_set(&ctx->err, ERR_BUSY, "a roll of %s by %s@%s stopped at %s%s, with %s left", named(ctx, earlier->brokers),
              earlier->holder.user, earlier->holder.host, clock_text(ctx->arena, earlier->updated_ms),
              too_old ? ", too long ago to go on" : "", left);
    if (too_old)
        return error_hint(&ctx->err, "add --start-over; to restart only the rest, give the list %s too", left);
    return error_hint(&ctx->err, "finish it with the list %s, or forget it with --start-over", list);
}

/* Brokers that are done have had the earlier command. Passing over them would leave them without this one. */
static bool require_same_command(struct context *ctx, const struct roll *earlier)
{
    if (!earlier->command_digest ||
        text_equal(earlier->command_digest,
                   roll_command_digest(ctx->arena, &ctx->options.restart_command, earlier->command_salt)))
        return true;
    const char *left = brokers_text(ctx->arena, brokers_without(ctx->arena, earlier->brokers, earlier->done));
    error_set(&ctx->err, ERR_BUSY, "the unfinished roll of %s by %s@%s had another command",
              named(ctx, earlier->brokers), earlier->holder.user, earlier->holder.host);
    return error_hint(&ctx->err,
                      "give the same command to go on, or add --start-over; to restart only the rest with this one, "
                      "give the list %s too",
                      left);
}

/* The unfinished roll if this command line means it, else a new one. */
static bool choose_roll(struct context *ctx, const struct cluster *cluster, struct broker_list listed,
                        struct roll *roll)
{
    struct roll earlier;
    if (!roll_load(ctx->arena, &ctx->source, &earlier, &ctx->err) && !(ctx->options.start_over && earlier.exists))
        return false;
    ctx->err = (struct error){0};
    *roll = (struct roll){earlier.exists, earlier.version, .started_ms = clock_wall_ms(),
                          .whole_cluster = listed.count == 0 && !ctx->options.rack, .current.broker = NO_BROKER};
    bool goes_on = earlier.exists && !ctx->options.start_over && !has_achieved_nothing(cluster, &earlier);
    if (goes_on && brokers_same_set(listed, earlier.brokers))
        roll->brokers = listed;
    else if (!stopping_choose(ctx, cluster, listed, &roll->brokers))
        return false;
    if (!goes_on) {
        broker_id dead =
            brokers_first(brokers_without(ctx->arena, roll->brokers, cluster_broker_ids(ctx->arena, cluster)));
        if (dead == NO_BROKER)
            return true;
        error_set(&ctx->err, ERR_REFUSED, "broker %d is down, so it cannot be restarted", dead);
        return error_hint(&ctx->err, "start it with its data, or leave it out of the list");
    }
    /* The broker whose turn it is may be down, and then its rack is unknown. */
    struct broker_list current = {&earlier.current.broker, ctx->options.rack && earlier.current.broker != NO_BROKER};
    bool same = (roll->whole_cluster && earlier.whole_cluster) ||
                brokers_same_set(brokers_union(ctx->arena, roll->brokers, current), earlier.brokers);
    bool too_old = clock_wall_ms() - earlier.updated_ms > OLDEST_ROLL_MS;
    *roll = earlier;
    return same && !too_old ? require_same_command(ctx, &earlier) : refuse_to_go_on(ctx, &earlier, too_old);
}

static void warn_of_what_stays(const struct context *ctx, const struct cluster *cluster, const struct roll *roll,
                               struct broker_list coming)
{
    VEC(broker_id) dead = {0};
    struct plan displaced = {0};
    CLUSTER_EACH_PARTITION (topic, partition, cluster) {
        if (topic->deleting)
            continue;
        VEC_EACH (id, &partition->replicas)
            if (!cluster_broker(cluster, *id) && !brokers_contain(roll->brokers, *id))
                VEC_PUSH(ctx->arena, &dead, *id);
        broker_id preferred = brokers_first(partition->replicas);
        if (preferred != roll->current.broker && brokers_contain(coming, preferred) &&
            candidacy_of(cluster, topic->name, partition) == CANDIDATE_READY)
            plan_add(ctx->arena, &displaced, topic->name, partition->id);
    }
    struct broker_list down = brokers_sorted_unique(ctx->arena, (struct broker_list){dead.items, dead.count});
    if (down.count > 0)
        context_warn(ctx, "%s %s down, and not part of this roll", named(ctx, down), down.count > 1 ? "are" : "is");
    if (displaced.count > 0)
        context_warn(ctx, "the preferred replica does not lead %s now, and will after the roll",
                     plan_text(ctx->arena, &displaced));
}

static const char *command_text(const struct context *ctx)
{
    struct text text = {0};
    VEC_EACH (word, &ctx->options.restart_command)
        text_printf(ctx->arena, &text, "%s%s", text.count ? " " : "", text_shell_word(ctx->arena, *word));
    return text_printable(ctx->arena, text_string(&text));
}

/* The command's arguments may hold secrets, so they are shown only to someone who is about to decide. */
static void show_preview(const struct running *running, const struct roll *roll, const struct stop_report *preview)
{
    const struct context *ctx = running->ctx;
    FILE *stream = running_preview_stream(running);
    if (stream && roll->done.count > 0)
        fprintf(stream, "going on with the roll of %s, which has restarted %s\n",
                clock_text(ctx->arena, roll->started_ms), named(ctx, roll->done));
    if (!stream && roll->done.count > 0)
        context_warn(ctx, "going on with an unfinished roll, and not restarting %s again", named(ctx, roll->done));
    if (stream && roll->current.broker != NO_BROKER)
        fprintf(stream, "broker %d comes first; its command %s\n", roll->current.broker,
                roll->current.failed ? "failed, and runs again"
                                     : "was started, and runs again only if it restarted nothing");
    if (roll->current.broker != NO_BROKER && !roll->current.failed && !roll->current.succeeded)
        context_warn(ctx, "nobody saw the exit code of the command for broker %d; check that it did its work",
                     roll->current.broker);
    if (stream && preview->verdicts.count > 0)
        report_stop(stream, ctx->arena, preview);
    if (stream && (ctx->options.dry_run || !ctx->options.yes))
        fprintf(stream, "\nthe command for each broker: %s\n", command_text(ctx));
    if (stream)
        fflush(stream);
    stopping_warn(ctx, preview);
}

static void show_dry_run(const struct running *running, const struct stop_report *preview)
{
    struct arena *arena = running->ctx->arena;
    VEC_EACH (verdict, &preview->verdicts) {
        const struct broker *broker = cluster_broker(preview->cluster, brokers_first(verdict->brokers));
        if (!broker || verdict->answer == STOP_NEVER)
            continue;
        struct names variables = restart_variables(arena, running->job.asker, broker);
        VEC_EACH (variable, &variables)
            printf("%s%s", variable == variables.items ? "  with " : " ", text_printable(arena, *variable));
        putchar('\n');
    }
    puts("dry run: nothing was written, and no command was run");
}

static void explain_shortfall(struct context *ctx, const struct stop_report *preview, const struct roll_result *result)
{
    if (result->unsafe.count > 0) {
        const char *hint = arena_printf(ctx->arena, "`%s` names the partitions, and the cure for each",
                                        context_suggest(ctx, "safe-to-stop %d", brokers_first(result->unsafe)));
        VEC_EACH (verdict, &preview->verdicts)
            if (verdict->answer == STOP_NEVER && brokers_first(verdict->brokers) == brokers_first(result->unsafe))
                hint = stopping_hint(ctx, verdict);
        error_fill(&ctx->err, ERR_REFUSED, "%s cannot stop safely, and %s left out", named(ctx, result->unsafe),
                   result->unsafe.count > 1 ? "are" : "is");
        error_fill_hint(&ctx->err, "%s", hint);
    } else if (result->not_led.count > 0) {
        error_fill(&ctx->err, ERR_REFUSED, "the preferred replica does not lead %s again",
                   names_text(ctx->arena, &result->not_led, 5));
        error_fill_hint(&ctx->err, "run `%s`; the controller's log tells why an election fails",
                        context_suggest(ctx, "elect"));
    }
}

static int conclude(struct context *ctx, const struct stop_report *preview, const struct roll_result *result,
                    bool begun)
{
    if (ctx->err.kind == ERR_NONE)
        explain_shortfall(ctx, preview, result);
    if (begun && result->left.count > 0)
        error_fill_hint(&ctx->err, "%s%sto go on with %s, run `zkadmin roll` again with the same brokers and command",
                        arena_strdup(ctx->arena, ctx->err.hint), ctx->err.hint[0] ? "; " : "",
                        named(ctx, result->left));
    if (ctx->options.json)
        report_roll_json(stdout, ctx->arena, preview, result, ctx->options.dry_run,
                         ctx->err.kind == ERR_NONE ? NULL : ctx->err.message);
    else if (!ctx->options.quiet && result->restarted.count > 0)
        printf("restarted %s%s\n", named(ctx, result->restarted),
               ctx->err.kind == ERR_NONE ? "; the roll is complete" : "");
    return context_failure(ctx);
}

static struct roll_result forecast(struct arena *arena, const struct roll *roll, const struct stop_report *preview)
{
    struct roll_result result = {.earlier = roll->done, .left = brokers_without(arena, roll->brokers, roll->done)};
    VEC_EACH (verdict, &preview->verdicts)
        if (verdict->answer == STOP_NEVER)
            result.unsafe = brokers_union(arena, result.unsafe, verdict->brokers);
    return result;
}

int cmd_roll(struct context *ctx)
{
    struct running running;
    struct broker_list listed;
    if (!stopping_read_list(ctx, &listed) || !running_open(ctx, &running))
        return context_failure(ctx);
    struct roll_order order = {.command = ctx->options.restart_command,
                               .guards = &ctx->options.guards,
                               .pacing = ctx->options.pacing,
                               .patience_ms = TIMEOUTS_FOR_A_STOP * ctx->options.connection.timeout_ms};
    struct cluster *cluster = context_load(ctx, (struct load){.parts = LOAD_STATES | LOAD_CONFIGS_IF_ALLOWED});
    if (!cluster || !require_zookeeper_controller(cluster, &ctx->err))
        return context_failure(ctx);
    struct run *run = run_load(ctx->arena, &ctx->source, &ctx->err);
    if (!run || !roll_may_begin(ctx->arena, &running.job, run, &ctx->err) ||
        !choose_roll(ctx, cluster, listed, &order.roll))
        return context_failure(ctx);

    struct broker_list left = brokers_without(ctx->arena, order.roll.brokers, order.roll.done),
                       coming = brokers_without(ctx->arena, left, (struct broker_list){&order.roll.current.broker, 1});
    ask_before_stop(ctx->arena, ctx->asker, cluster, cluster_broker_ids(ctx->arena, cluster));
    if (!context_note_reach(ctx))
        return context_failure(ctx);
    order.offline = partitions_offline(ctx->arena, cluster, NO_BROKER);
    struct stop_report preview = stopping_judge(ctx, ctx->arena, cluster, coming, NO_BROKER, true);
    preview.will_wait = true;
    struct roll_result result = forecast(ctx->arena, &order.roll, &preview);
    show_preview(&running, &order.roll, &preview);
    warn_of_what_stays(ctx, cluster, &order.roll, coming);
    VEC_EACH (verdict, &preview.verdicts)
        if (!stop_can_be_decided(ctx->arena, cluster, verdict, &ctx->err))
            return conclude(ctx, &preview, &result, false);
    if (ctx->options.dry_run && !ctx->options.json)
        show_dry_run(&running, &preview);
    if (ctx->options.dry_run || result.unsafe.count == left.count)
        return conclude(ctx, &preview, &result, false);
    if (!context_confirm(ctx, "Restart %s of cluster %s, one at a time?",
                         counted(ctx->arena, (int64_t)(left.count - result.unsafe.count), "broker"),
                         cluster->id ? cluster->id : ctx->options.zookeeper))
        return context_failure(ctx);
    if (!order.roll.command_digest) {
        order.roll.command_salt = running.job.me.token;
        order.roll.command_digest = roll_command_digest(ctx->arena, &order.command, order.roll.command_salt);
    }
    running_start_clock(&running);
    carry_out_roll(ctx->arena, &running.job, &order, &result, &ctx->err);
    return conclude(ctx, &preview, &result, true);
}
