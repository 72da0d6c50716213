#include "report/plans/racks.h"

#include "balance/failover.h"
#include "balance/measure_text.h"
#include "base/units.h"
#include "report/fields.h"
#include "report/markdown.h"

static const char *amount_across(struct arena *arena, const struct plan_cost *plan_cost)
{
    if (plan_cost->bytes_copied > 0)
        return bytes_text(arena, plan_cost->bytes_across_racks);
    return arena_printf(arena, "%s of %s cop%s", number_text(arena, plan_cost->copies_across_racks),
                        number_text(arena, plan_cost->copies), plan_cost->copies == 1 ? "y" : "ies");
}

const char *across_racks_text(struct arena *arena, const struct plan_cost *plan_cost)
{
    if (!plan_cost->knows_racks || plan_cost->copies == 0)
        return NULL;
    struct text text = {0};
    text_printf(arena, &text, "%s", amount_across(arena, plan_cost));
    if (plan_cost->bytes_copied > 0)
        text_printf(arena, &text, " (%.0f%% of what is copied)",
                    100 * (double)plan_cost->bytes_across_racks / (double)plan_cost->bytes_copied);
    if (plan_cost->guesses_sources)
        text_printf(arena, &text, ", if preferred leaders lead");
    return text_string(&text);
}

static const char *choice_text(struct arena *arena, const struct plan_cost *plan_cost)
{
    const char *time = plan_cost->run_ms >= 0
                           ? arena_printf(arena, "about %s", duration_text(arena, plan_cost->run_ms))
                           : arena_printf(arena, "%s batches", number_text(arena, plan_cost->batches));
    return plan_cost->knows_racks ? arena_printf(arena, "%s, %s", time, amount_across(arena, plan_cost)) : time;
}

static const char *hand_over_text(struct arena *arena, const struct plan_cost *plan_cost)
{
    size_t count = plan_cost->hand_overs, extra = plan_cost->extra_hand_overs;
    if (count == 0)
        return plan_cost->copies_within_racks ? "no leader moves before the copies, so the drain takes longer"
                                              : "no leader moves before the copies, so more crosses racks";
    return arena_printf(arena, "%s move%s before the copies, to %s%s", counted(arena, (int64_t)count, "leader"),
                        count == 1 ? "s" : "",
                        plan_cost->copies_within_racks ? "copy within racks" : "shorten the drain",
                        extra ? arena_printf(arena, " (%zu of them twice)", extra) : "");
}

/* Planning anew with the option the other way can give another plan, so the last line speaks only of this one. */
struct names hand_over_texts(struct arena *arena, const struct plan_cost *plan_cost)
{
    struct names lines = {0};
    if (!plan_cost->other_choice)
        return lines;
    VEC_PUSH(arena, &lines, hand_over_text(arena, plan_cost));
    VEC_PUSH(arena, &lines,
             arena_printf(arena, "this way: %s%s", choice_text(arena, plan_cost),
                          plan_cost->knows_racks ? " between racks" : ""));
    VEC_PUSH(arena, &lines,
             arena_printf(arena, "the same plan with%s --copy-within-racks: %s",
                          plan_cost->copies_within_racks ? "out" : "", choice_text(arena, plan_cost->other_choice)));
    return lines;
}

static void put_choice(struct json_writer *out, const struct plan_cost *cost)
{
    json_put_int(out, "leaders_handed_over", (int64_t)cost->hand_overs);
    json_put_int(out, "leaders_changed_twice", (int64_t)cost->extra_hand_overs);
    json_put_known(out, "replicas_copied_across_racks", cost->knows_racks, cost->copies_across_racks);
    json_put_known(out, "bytes_across_racks", cost->knows_racks && cost->has_sizes, cost->bytes_across_racks);
    json_put_known(out, "copy_ms", cost->copy_ms >= 0, cost->copy_ms);
    json_put_known(out, "run_ms", cost->run_ms >= 0, cost->run_ms);
}

void put_copying(struct json_writer *out, const struct plan_cost *plan_cost)
{
    put_choice(out, plan_cost);
    if (!plan_cost->other_choice) {
        json_put_null(out, "other_choice");
        return;
    }
    json_begin_object(out, "other_choice");
    put_choice(out, plan_cost->other_choice);
    json_end_object(out);
}

static const struct {
    const char *id, *noun;
} measures[] = {
    [FAILOVER_LEADERS] = {"leaders", "leaders"},
    [FAILOVER_TRAFFIC] = {"bytes_out", "traffic"},
    [FAILOVER_BYTES_LED] = {"bytes_led", "bytes led"},
};

static int percent_of(const struct busiest_survivor *survivor)
{
    return (int)measure_whole(100 * survivor->ratio);
}

void report_failover(FILE *stream, struct arena *arena, const struct failover_change *change)
{
    if (!change || !change->after.failed)
        return;
    bool differs = change->before.failed && percent_of(&change->before) != percent_of(&change->after);
    fprintf(stream, "busiest survivor of a lost %s: broker %d, %d%% of mean %s%s\n",
            change->of_racks ? "rack" : "broker", change->after.id, percent_of(&change->after),
            measures[change->measure].noun,
            differs ? arena_printf(arena, " (was %d%%)", percent_of(&change->before)) : "");
}

static void add_survivor_row(FILE *stream, struct arena *arena, const struct failover_change *change, const char *when,
                             const struct busiest_survivor *survivor)
{
    if (survivor->failed)
        MARKDOWN_ROW(stream, when,
                     change->of_racks ? markdown_name(arena, survivor->failed->rack)
                                      : number_text(arena, survivor->failed->id),
                     number_text(arena, survivor->id), arena_printf(arena, "%d%%", percent_of(survivor)));
}

void report_failover_markdown(FILE *stream, struct arena *arena, const struct failover_change *change)
{
    if (!change || !change->after.failed)
        return;
    fputs("\n## Failover\n\nThe failure that leaves the survivors most uneven:\n", stream);
    MARKDOWN_HEADINGS(stream, "when", change->of_racks ? "lost rack" : "lost broker", ">busiest survivor",
                      arena_printf(arena, ">of the mean %s", measures[change->measure].noun));
    add_survivor_row(stream, arena, change, "before", &change->before);
    add_survivor_row(stream, arena, change, "after", &change->after);
}

static void put_survivor(struct json_writer *out, const char *key, const struct busiest_survivor *survivor,
                         bool of_racks)
{
    if (!survivor->failed) {
        json_put_null(out, key);
        return;
    }
    json_begin_object(out, key);
    json_put_string(out, "failed_rack", of_racks ? survivor->failed->rack : NULL);
    json_put_broker(out, "failed_broker", of_racks ? NO_BROKER : survivor->failed->id);
    json_put_broker(out, "busiest_survivor", survivor->id);
    json_put_int(out, "load", measure_whole(survivor->amount));
    json_put_int(out, "percent_of_mean", percent_of(survivor));
    json_put_int(out, "highest_load", measure_whole(survivor->highest_amount));
    json_end_object(out);
}

void put_failover(struct json_writer *out, const struct failover_change *change)
{
    if (!change) {
        json_put_null(out, "failover");
        return;
    }
    json_begin_object(out, "failover");
    json_put_string(out, "measure", measures[change->measure].id);
    put_survivor(out, "before", &change->before, change->of_racks);
    put_survivor(out, "after", &change->after, change->of_racks);
    json_end_object(out);
}
