#include "check/advice.h"

#include "model/activity.h"

/* Time to stop, to check the logs of a large broker and to catch up. A lower --stuck-after shortens it. */
#define LONGEST_RESTART_MS (15 * MINUTE_MS)

bool broker_is_restarting(const struct inspection *in, broker_id id)
{
    const struct restart *restart = activity_restart(in->cluster->activity, id);
    if (!restart || !in->checkup || in->checkup->kraft)
        return false;
    int64_t taken_ms = in->cluster->seen_at_ms - restart->since_ms;
    return taken_ms < LONGEST_RESTART_MS && taken_ms < in->checkup->thresholds.stuck_after_ms;
}

const char *run_when_possible(const struct inspection *in, const char *command)
{
    const char *run = arena_printf(in->arena, "%srun `%s`", before_any_move(in), command);
    if (activity_is_rolling(in->cluster->activity))
        return arena_printf(in->arena, "when the roll has ended, %s", run);
    if (run_is_open(in->run) || cluster_moves_in_flight(in->arena, in->cluster).count > 0)
        return arena_printf(in->arena, "when the present reassignment has ended, %s", run);
    VEC_EACH (earlier, &in->findings)
        if (!text_equal(earlier->id, in->rule->id) && finding_blocks_planning(earlier))
            return arena_printf(in->arena, "first fix %s, then %s", earlier->id, run);
    return run;
}

void new_factors_add(struct inspection *in, struct new_factors *factors, const char *topic, size_t factor)
{
    size_t i = 0;
    while (i < factors->groups.count && factors->groups.items[i].factor != factor)
        i++;
    if (i == factors->groups.count)
        VEC_PUSH(in->arena, &factors->groups, (struct new_factor){.factor = factor});
    struct names *topics = &factors->groups.items[i].topics;
    if (topics->count < MOST_TOPICS_IN_COMMAND && (topics->count == 0 || topics->items[topics->count - 1] != topic))
        VEC_PUSH(in->arena, topics, topic);
}

const char *suggest_factors(const struct inspection *in, const struct new_factors *factors)
{
    struct text commands = {0};
    VEC_EACH (group, &factors->groups) {
        struct text list = {0};
        VEC_EACH (topic, &group->topics)
            text_printf(in->arena, &list, "%s%s", list.count ? "," : "", *topic);
        text_printf(in->arena, &commands, "%s%s", commands.count ? " && " : "",
                    suggest_rebalance(in, arena_printf(in->arena, " --topics %s --rf %zu",
                                                       text_shell_word(in->arena, text_string(&list)), group->factor)));
    }
    return text_string(&commands);
}

struct tally {
    broker_id id;
    size_t partitions;
};

static int most_first(const void *left, const void *right)
{
    const struct tally *a = left, *b = right;
    return a->partitions != b->partitions ? COMPARE(b->partitions, a->partitions) : COMPARE(a->id, b->id);
}

enum presence { DOWN, SILENT, RUNNING };

static enum presence presence_of(const struct cluster *cluster, broker_id id)
{
    return !cluster_broker(cluster, id) ? DOWN : broker_is_alive(cluster, id) ? RUNNING : SILENT;
}

/* "broker 2 (27 partitions), broker 5 (1 partition)" */
static struct examples ranked(const struct inspection *in, const struct suspects *suspects, enum presence presence)
{
    VEC(struct tally) tallies = {0};
    struct broker_list distinct = suspects_distinct(in, suspects);
    VEC_EACH (id, &distinct) {
        if (presence_of(in->cluster, *id) != presence)
            continue;
        struct tally tally = {*id, 0};
        VEC_EACH (suspect, suspects)
            tally.partitions += *suspect == *id;
        VEC_PUSH(in->arena, &tallies, tally);
    }
    VEC_SORT(&tallies, most_first);
    struct examples brokers = {0};
    VEC_EACH (tally, &tallies)
        ADD_EXAMPLE(in, &brokers, "broker %d (%zu partition%s)", tally->id, tally->partitions,
                    text_plural(tally->partitions));
    return brokers;
}

static struct broker_list unregistered(const struct inspection *in, const struct suspects *suspects)
{
    struct suspects down = {0};
    VEC_EACH (id, suspects)
        if (!cluster_broker(in->cluster, *id))
            VEC_PUSH(in->arena, &down, *id);
    return suspects_distinct(in, &down);
}

static const char *advice_for(const struct inspection *in, const struct suspects *suspects, const char *if_registered)
{
    struct examples down = ranked(in, suspects, DOWN), silent = ranked(in, suspects, SILENT),
                    up = ranked(in, suspects, RUNNING);
    struct text advice = {0};
    if (down.count > 0)
        text_printf(in->arena, &advice, "start %s%s", examples_text(in, &down),
                    only_with_data(in, unregistered(in, suspects)));
    if (silent.count > 0)
        text_printf(in->arena, &advice, "%sfind out why there is no answer from %s", advice.count ? "; " : "",
                    examples_text(in, &silent));
    if (up.count > 0)
        text_printf(in->arena, &advice, "%sread the server log of %s, which %s %s", advice.count ? "; " : "",
                    examples_text(in, &up), up.count == 1 ? "is" : "are", if_registered);
    return text_string(&advice);
}

const char *advice_for_lag(const struct inspection *in, const struct suspects *absent)
{
    bool throttled = false;
    struct broker_list brokers = suspects_distinct(in, absent);
    VEC_EACH (id, &brokers)
        throttled |= cluster_broker(in->cluster, *id) && cluster_broker_setting(in->cluster, *id, KEY_FOLLOWER_RATE);
    return advice_for(in, absent,
                      arena_printf(in->arena,
                                   "running but behind. Likely causes: %sa recent restart, a full or failed disk, "
                                   "overload, or no connection to the leaders",
                                   throttled ? "the replication throttle that is set there, " : ""));
}

const char *advice_for_no_leader(const struct inspection *in, const struct suspects *last_in_sync)
{
    const char *stateless = in->checkup ? advice_for_no_state(in) : NULL;
    if (last_in_sync->count == 0)
        return stateless ? stateless : "the controller has never elected a leader there: read the controller's log";
    struct text advice = {0};
    if (stateless)
        text_printf(in->arena, &advice, "%s. Also ", stateless);
    text_printf(in->arena, &advice, "%s",
                advice_for(in, last_in_sync,
                           "running and last in sync, but not leading. The likely cause is a failed disk: bring the "
                           "disk back with its data, and restart the broker"));
    const char *first = before_empty_start(in, suspects_distinct(in, last_in_sync));
    if (first)
        text_printf(in->arena, &advice, ". If that data is lost, %s", first);
    return text_string(&advice);
}

const struct broker_view *disks_of(const struct inspection *in, broker_id id)
{
    const struct broker_view *live = view_broker(in->cluster->view, id);
    const struct sizes *sizes = in->checkup ? in->checkup->sizes : in->preflight->sizes;
    return live && live->dirs.count > 0 ? live : view_broker(sizes ? sizes->view : NULL, id);
}
