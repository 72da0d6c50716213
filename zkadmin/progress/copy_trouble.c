#include "progress/copy_trouble.h"

#include "base/clock.h"
#include "base/units.h"

#include <math.h>

enum {
    ABSENT_MS = 5000,       /* a new replica appears within a moment */
    STOPPED_MS = 25 * 1000, /* more than two of Kafka's throttle windows */
    /* Faded, so this takes 21 seconds: about two of Kafka's bursts. */
    LOSING_FLOW_MS = 15 * 1000,
};
#define RATE_ERROR 0.05        /* of a measured rate: a verdict is neither given nor taken back within it */
#define STILL_CHOKED 0.8       /* this share of the throttle leaves a copy so little that the verdict stands */
#define WORTH_SAYING_AGAIN 1.5 /* times the throttle that was advised */

struct running_copy {
    struct arena *arena;
    const struct copy_meter *meter;
    const struct copy *copy;
    const struct broker_side *in, *out;
    int64_t patience_ms;
    bool was_losing;
};

static const char *name_of(const struct running_copy *s)
{
    return move_name(s->arena, &(struct move){.topic = s->copy->topic, .partition = s->copy->partition});
}

static struct copy_trouble failed_disk(const struct running_copy *s, const struct cluster_view *view)
{
    const struct log_dir *dir = view_failed_dir(view_broker(view, s->copy->to));
    int64_t patience_ms = s->patience_ms < ABSENT_MS ? s->patience_ms : ABSENT_MS;
    if (!dir || !s->copy->absent_ms || s->copy->held_ms - s->copy->absent_ms < patience_ms ||
        s->copy->held_ms == s->copy->absent_ms)
        return (struct copy_trouble){0};
    return (struct copy_trouble){
        TROUBLE_FAILED_DISK,
        .text = arena_printf(s->arena,
                             "%s is stuck: target broker %d has a failed disk, the log directory %s; see to it as "
                             "`zkadmin check` says, or take the move back with `zkadmin cancel`",
                             name_of(s), s->copy->to, text_printable(s->arena, dir->path))};
}

/* Twice the load, so that the copy gains as fast as producers write; rounded up to two digits. */
static int64_t enough_for(const struct broker_sides *sides)
{
    double rate = 1000;
    VEC_EACH (side, sides)
        rate = fmax(rate, 2 * side_load(side));
    double unit = fmax(pow(10, floor(log10(rate)) - 1), 1000);
    return (int64_t)fmin(ceil(rate / unit) * unit, 1e18);
}

static const char *as_typed(struct arena *arena, int64_t rate)
{
    return rate < 1000000 ? arena_printf(arena, "%.0fK", (double)rate / 1e3)
                          : arena_printf(arena, "%.10gM", (double)rate / 1e6);
}

/* A rate on a broker binds only the replicas that their topic lists, so the side must also be seen to obey it. */
static bool is_choked(const struct running_copy *s, const struct broker_side *side)
{
    double throttle = (double)side->throttle, measured_ms = fmax(s->copy->received.ms, SECOND_MS);
    return side->throttle != THROTTLE_OFF &&
           side_load(side) >= (s->was_losing ? STILL_CHOKED : 1 - RATE_ERROR) * throttle &&
           side->received + side->upkeep <= (1 + 2 * RATE_ERROR) * throttle * (1 + THROTTLE_WINDOW_MS / measured_ms);
}

static bool falls_behind(const struct running_copy *s, const struct broker_side *side)
{
    return s->copy->held_ms - side->grew_ms <= THROTTLE_WINDOW_MS &&
           side->received < (s->was_losing ? 1 + RATE_ERROR : 1 - RATE_ERROR) * side->produced;
}

/* Copies take turns on a side, so one that falls behind while its side gains will catch up later. */
static struct copy_trouble losing_ground(const struct running_copy *s)
{
    const struct copy *copy = s->copy;
    double produced = flow_rate(copy->produced);
    if (produced <= 0 || copy->produced.ms < (double)s->patience_ms || (double)copy->left <= produced)
        return (struct copy_trouble){0};
    const struct broker_side *choked = is_choked(s, s->out) ? s->out : is_choked(s, s->in) ? s->in : NULL;
    if (!choked && !(copy->received.ms >= LOSING_FLOW_MS && falls_behind(s, s->in) && falls_behind(s, s->out)))
        return (struct copy_trouble){0};

    struct arena *arena = s->arena;
    struct copy_trouble trouble = {TROUBLE_LOSING_GROUND, .enough_throttle = enough_for(&s->meter->sides)};
    struct text text = {0};
    text_printf(arena, &text, "%s is losing ground: its produce rate is %s", name_of(s),
                rate_text(arena, llround(produced)));
    const char *raise = arena_printf(arena, "`zkadmin throttle %s`", as_typed(arena, trouble.enough_throttle));
    if (choked) {
        trouble.throttle = choked->throttle;
        if (side_load(choked) > (1 + RATE_ERROR) * produced)
            text_printf(arena, &text, ", broker %d must %s %s to keep up with all that it copies", choked->broker,
                        choked->sends ? "send" : "fetch", rate_text(arena, llround(side_load(choked))));
        text_printf(arena, &text, ", and the throttle is %s; raise it with %s", rate_text(arena, choked->throttle),
                    raise);
    } else {
        text_printf(arena, &text,
                    ", and broker %d copies only %s of it; look at the network and disks of brokers %d and %d, and if "
                    "a lower throttle is set, raise it with %s",
                    copy->to, rate_text(arena, llround(flow_rate(copy->received))), copy->from, copy->to, raise);
    }
    trouble.text = text.items;
    return trouble;
}

static struct copy_trouble stopped(const struct running_copy *s)
{
    const struct copy *copy = s->copy;
    int64_t grew_ms = s->in->grew_ms > s->out->grew_ms ? s->in->grew_ms : s->out->grew_ms;
    if (copy->held_ms - grew_ms < STOPPED_MS)
        return (struct copy_trouble){0};
    const char *state = copy->absent_ms  ? "has not created the replica"
                        : copy->left > 0 ? arena_printf(s->arena, "has %s of it and has fetched nothing",
                                                        bytes_text(s->arena, copy->held))
                                         : "has all of it, but has not joined the ISR";
    return (struct copy_trouble){
        TROUBLE_STOPPED,
        .text = arena_printf(s->arena,
                             "%s is stuck: the copy has stopped; broker %d %s for over %s; look for the cause in the "
                             "logs of brokers %d and %d, or take the move back with `zkadmin cancel`",
                             name_of(s), copy->to, state, duration_text(s->arena, STOPPED_MS), copy->to, copy->from)};
}

static struct copy_trouble judge(const struct running_copy *s, const struct cluster_view *view)
{
    if (!s->in || !s->out || !copy_is_measured(s->meter, s->copy))
        return (struct copy_trouble){.kind = TROUBLE_UNKNOWN};
    struct copy_trouble trouble = failed_disk(s, view);
    if (trouble.kind == TROUBLE_NONE)
        trouble = losing_ground(s);
    return trouble.kind == TROUBLE_NONE ? stopped(s) : trouble;
}

/* Measured rates never repeat, and each new wording is a new line in a log. */
static bool still_holds(const struct copies *copies, const struct copy_trouble *earlier, const struct copy_trouble *now)
{
    if (earlier->kind != TROUBLE_LOSING_GROUND || now->kind != TROUBLE_LOSING_GROUND ||
        earlier->throttle != now->throttle ||
        (double)now->enough_throttle > WORTH_SAYING_AGAIN * (double)earlier->enough_throttle)
        return false;
    VEC_EACH (copy, copies)
        if (copy->stage == COPY_RUNNING && copy->partition == earlier->partition &&
            text_equal(copy->topic, earlier->topic))
            return true;
    return false;
}

struct copy_trouble copy_trouble_of(struct arena *arena, const struct copy_meter *meter,
                                    const struct cluster_view *view, int64_t patience_ms,
                                    const struct copy_trouble *earlier)
{
    struct copy_trouble worst = {.kind = copies_count(&meter->copies, COPY_RUNNING) ? TROUBLE_NONE : TROUBLE_UNKNOWN};
    double worst_produced = 0;
    VEC_EACH (copy, &meter->copies) {
        if (copy->stage != COPY_RUNNING)
            continue;
        struct running_copy running = {arena,
                                       meter,
                                       copy,
                                       sides_find(&meter->sides, copy->to, false),
                                       sides_find(&meter->sides, copy->from, true),
                                       patience_ms,
                                       earlier && earlier->kind == TROUBLE_LOSING_GROUND};
        struct copy_trouble trouble = judge(&running, view);
        bool busier = trouble.kind == TROUBLE_LOSING_GROUND && flow_rate(copy->produced) > worst_produced;
        if (trouble.kind < worst.kind || (trouble.kind == worst.kind && !busier))
            continue;
        worst = trouble;
        worst.topic = copy->topic;
        worst.partition = copy->partition;
        worst_produced = flow_rate(copy->produced);
    }
    if (earlier && still_holds(&meter->copies, earlier, &worst)) {
        worst = *earlier;
        worst.text = arena_strdup(arena, earlier->text);
    }
    return worst;
}

static int64_t told_ms(const struct cluster_view *view)
{
    int64_t latest_ms = 0;
    for (size_t i = 0; view && i < view->brokers.count; i++)
        if (view->brokers.items[i].sizes_ms > latest_ms)
            latest_ms = view->brokers.items[i].sizes_ms;
    return latest_ms;
}

struct copy_trouble copy_trouble_between(struct arena *arena, const struct cluster *cluster,
                                         const struct plan *in_flight, const struct cluster_view *before,
                                         const struct cluster_view *after)
{
    if (!told_ms(before) || !told_ms(after))
        return (struct copy_trouble){.kind = TROUBLE_UNKNOWN};
    struct progress progress = progress_of(arena, in_flight, NULL, cluster);
    struct copy_meter meter = copy_meter_new(arena);
    struct meter_reading reading = {copies_of_progress(arena, &progress, NULL, cluster, NULL), cluster, before,
                                    .view_ms = told_ms(before), .now_ms = told_ms(before)};
    copy_meter_read(&meter, &reading);
    struct produce_rates rates = produce_rates_between(arena, before, after, NULL);
    reading.view = after;
    reading.rates = &rates;
    reading.view_ms = reading.now_ms = told_ms(after);
    copy_meter_read(&meter, &reading);
    return copy_trouble_of(arena, &meter, after, 0, NULL);
}
