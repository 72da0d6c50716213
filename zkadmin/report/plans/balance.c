#include "report/plans/balance.h"

#include "balance/measure_text.h"
#include "logs/rate_origin.h"
#include "report/fields.h"
#include "report/table.h"

#include <math.h>

/* Why a measure ends outside its band. The judge knows the causes that lie in the cluster; the rest lie in the goal. */
enum hindrance {
    NOT_HINDERED,
    BY_COUNTS,
    BY_HUGE_PARTITION,
    BY_OTHER_TOPICS,
    BY_MAX_BYTES,
    BY_MAX_COPIES,
    BY_CAPACITY,
    BY_NARROW_GOAL,
    BY_LEFT_OUT,
    BY_DRIFT,
    BY_RACKS,
    BY_COARSENESS,
    BY_OTHER_BANDS,
    HINDRANCES
};

static const struct {
    const char *id, *text; /* with no text, it speaks of the heaviest partition */
} hindrances[HINDRANCES] = {
    [BY_COUNTS] = {"by-counts", "the plan is by counts"},
    [BY_HUGE_PARTITION] = {"huge-partition", NULL},
    [BY_OTHER_TOPICS] = {"other-topics", "the topics that were not chosen put a broker above it by themselves"},
    [BY_MAX_BYTES] = {"max-bytes", "--max-bytes is used up; plan again afterwards"},
    [BY_MAX_COPIES] = {"max-copies", "--max-copies is used up; plan again afterwards"},
    [BY_CAPACITY] = {"capacity", "a disk has no room for the copies that would help; plan again afterwards"},
    [BY_NARROW_GOAL] = {"narrow-goal", "these options let only some replicas or leaders move"},
    [BY_LEFT_OUT] = {"left-out", "some partitions are left out of the plan"},
    [BY_DRIFT] = {"not-worth-it", "so little is not worth a move"},
    [BY_RACKS] = {"racks", "each partition must be spread over the racks, and over distinct brokers"},
    [BY_COARSENESS] = {"large-partitions", NULL},
    [BY_OTHER_BANDS] = {"other-bands",
                        "no move was found that is worth its copy and harms no measure that comes first"},
};

static enum hindrance hindrance_of_goal(const struct planning *planning, bool of_leaders)
{
    static const enum hindrance limits[] = {
        [LIMIT_BYTES] = BY_MAX_BYTES, [LIMIT_COPIES] = BY_MAX_COPIES, [LIMIT_CAPACITY] = BY_CAPACITY};
    const struct goal *goal = planning->goal;
    if (goal->only_partitions || (goal_keeps_replicas(goal) && !(of_leaders && goal->leaders_only)))
        return BY_NARROW_GOAL;
    if (planning->planned->load_limit != LIMIT_NONE)
        return limits[planning->planned->load_limit];
    return planning->planned->left_out.count > 0 ? BY_LEFT_OUT : NOT_HINDERED;
}

static enum hindrance hindrance_of(const struct planning *planning, enum measure m)
{
    const struct measure_verdict *verdict = &planning->after.verdicts[m];
    if (verdict->outside == 0)
        return NOT_HINDERED;
    if (planning->goal->balance == BALANCE_COUNTS)
        return BY_COUNTS;
    if (verdict->cause == CAUSE_HUGE_PARTITION || verdict->cause == CAUSE_OTHER_TOPICS)
        return verdict->cause == CAUSE_HUGE_PARTITION ? BY_HUGE_PARTITION : BY_OTHER_TOPICS;
    enum hindrance of_goal = hindrance_of_goal(planning, measure_is_of_leaders(m));
    if (of_goal != NOT_HINDERED)
        return of_goal;
    if (verdict->far_outside == 0 && planning->before.verdicts[m].far_outside == 0)
        return BY_DRIFT;
    return verdict->cause == CAUSE_RACKS ? BY_RACKS : verdict->cause == CAUSE_COARSE ? BY_COARSENESS : BY_OTHER_BANDS;
}

static const char *percents_text(struct arena *arena, const struct measure_verdict *verdict)
{
    if (!verdict->known)
        return "none";
    double least = round(100 * verdict->least_ratio), most = round(100 * verdict->most_ratio);
    return least < most ? arena_printf(arena, "%.0f%% to %.0f%%", least, most) : arena_printf(arena, "%.0f%%", most);
}

static const char *standing_text(struct arena *arena, size_t outside, const char *noun)
{
    return outside ? arena_printf(arena, "%s outside", counted(arena, (int64_t)outside, noun)) : "ok";
}

void report_balance_table(FILE *stream, struct arena *arena, const struct planning *planning)
{
    const struct balance_report *before = &planning->before, *after = &planning->after;
    struct table table = {.arena = arena, .layout = "lllll"};
    TABLE_CELLS(&table, "of a broker's share", "before", "after", "band", NULL);
    for (enum measure m = 0; m < MEASURES; m++) {
        if (!after->verdicts[m].known)
            continue;
        TABLE_CELLS(&table, measure_name(m, planning->sizes), percents_text(arena, &before->verdicts[m]),
                    percents_text(arena, &after->verdicts[m]));
        if (after->bands->is_trickle[m] && after->verdicts[m].outside == 0) {
            TABLE_CELLS(&table, NULL, "too little to matter");
            continue;
        }
        table_cell(&table, "%d%%%s", measure_percent(m, planning->goal->tolerance), measure_is_count(m) ? " or 1" : "");
        TABLE_CELLS(&table, standing_text(arena, after->verdicts[m].outside, "broker"));
    }
    TABLE_CELLS(&table, "uneven topics", number_text(arena, (int64_t)before->topics.count),
                number_text(arena, (int64_t)after->topics.count), NULL,
                standing_text(arena, after->topics.count, "topic"));
    fputc('\n', stream);
    table_print(stream, &table);
}

static enum hindrance hindrance_of_topics(const struct planning *planning)
{
    if (planning->after.topics.count == 0)
        return NOT_HINDERED;
    if (planning->goal->balance == BALANCE_COUNTS)
        return BY_COUNTS;
    bool of_leaders = true;
    VEC_EACH (skew, &planning->after.topics)
        of_leaders &= skew->of_leaders;
    enum hindrance of_goal = hindrance_of_goal(planning, of_leaders);
    return of_goal != NOT_HINDERED ? of_goal : BY_OTHER_BANDS;
}

static void remark_on_partition(FILE *stream, struct arena *arena, const struct planning *planning, enum measure m)
{
    const struct balance_report *after = &planning->after;
    const struct measure_verdict *verdict = &after->verdicts[m];
    const struct band *band = &after->bands->brokers.items[bands_find(after->bands, verdict->worst)].bands[m];
    fprintf(stream, "%s: %s-%d alone has %s, ", measure_name(m, planning->sizes),
            text_printable(arena, verdict->heaviest.topic), verdict->heaviest.partition,
            measure_text(arena, m, planning->sizes, verdict->heaviest_weight));
    if (hindrance_of(planning, m) == BY_HUGE_PARTITION)
        fprintf(stream, "and a broker's share is %s; only more partitions can spread that\n",
                measure_text(arena, m, planning->sizes, band->share));
    else
        fprintf(stream, "and the band is only %s wide\n", measure_text(arena, m, planning->sizes, 2 * band->width));
}

static void remark_on_hindrance(FILE *stream, struct arena *arena, const struct planning *planning,
                                enum hindrance hindrance)
{
    struct names outside = {0};
    for (enum measure m = 0; m < MEASURES; m++) {
        if (hindrance_of(planning, m) == hindrance && hindrances[hindrance].text)
            VEC_PUSH(arena, &outside, measure_name(m, planning->sizes));
        else if (hindrance_of(planning, m) == hindrance)
            remark_on_partition(stream, arena, planning, m);
    }
    if (hindrance_of_topics(planning) == hindrance) {
        struct names topics = {0};
        VEC_EACH (skew, &planning->after.topics)
            VEC_PUSH(arena, &topics, skew->topic);
        VEC_PUSH(arena, &outside,
                 arena_printf(arena, "topic%s %s", text_plural(topics.count), names_text(arena, &topics, 3)));
    }
    if (outside.count > 0)
        fprintf(stream, "%s: outside the band, because %s\n",
                text_printable(arena, names_text(arena, &outside, outside.count)), hindrances[hindrance].text);
}

static void remark_on_racks(FILE *stream, struct arena *arena, const struct planning *planning)
{
    struct names uneven = {0};
    for (enum measure m = 0; m < MEASURES; m++)
        if (planning->after.verdicts[m].outside == 0 && planning->after.verdicts[m].cause == CAUSE_RACKS)
            VEC_PUSH(arena, &uneven, measure_name(m, planning->sizes));
    if (uneven.count > 0)
        fprintf(stream, "%s: as even as racks and replication factors allow, and the band follows them\n",
                names_text(arena, &uneven, uneven.count));
}

/* Where brokers have few partitions, one more or less shows in the load too, and no plan can help that. */
static bool is_left_uneven(const struct planning *planning, enum measure m)
{
    static const double noticeable = 0.05;
    const struct measure_verdict *verdicts = planning->after.verdicts, *load = &verdicts[m];
    const struct measure_verdict *count = &verdicts[measure_is_of_leaders(m) ? MEASURE_LEADERS : MEASURE_REPLICAS];
    if (load->outside == 0 || load->cause == CAUSE_OTHER_TOPICS ||
        (goal_copies_nothing(planning->goal) && !measure_is_of_leaders(m)))
        return false;
    return (planning->after.bands->follow_capacity && !measure_is_of_leaders(m)) ||
           load->most_ratio > count->most_ratio + noticeable || load->least_ratio < count->least_ratio - noticeable;
}

static void remark_on_counts(FILE *stream, struct arena *arena, const struct planning *planning)
{
    const struct goal *goal = planning->goal;
    if (goal_keeps_replicas(goal) && goal->drain.count == 0 && !goal->leaders_only)
        return; /* a repair, a replacement or a demotion does not set out to balance */
    struct names uneven = {0};
    for (enum measure m = 0; m < MEASURES; m++)
        if (!measure_is_count(m) && is_left_uneven(planning, m))
            VEC_PUSH(arena, &uneven,
                     arena_printf(arena, "%s %s", measure_name(m, planning->sizes),
                                  percents_text(arena, &planning->after.verdicts[m])));
    if (uneven.count > 0)
        fprintf(stream,
                "a plan by counts leaves the load uneven (%s of a broker's share); --balance load evens that too\n",
                names_text(arena, &uneven, uneven.count));
}

static void remark_on_gap(FILE *stream, struct arena *arena, const char *rate, const struct rate_gap *gap)
{
    if (gap->partitions == 0)
        return;
    const char *first = arena_printf(arena, "%s-%d", text_printable(arena, gap->first.topic), gap->first.partition);
    fprintf(stream, "%s: unknown for %s%s, %s\n", rate, first,
            gap->partitions > 1 ? arena_printf(arena, " and %zu more", gap->partitions - 1) : "",
            gap->is_bridged ? "so the mean of the topic stands in"
                            : "so this traffic is left out of the balance; measure again");
}

static void remark_on_rates(FILE *stream, struct arena *arena, const struct planning *planning)
{
    const struct weighing *weighing = &planning->after.bands->weighing;
    struct names lines = rate_origin_lines(arena, planning->sizes);
    VEC_EACH (line, &lines)
        fprintf(stream, "%s\n", *line);
    remark_on_gap(stream, arena, "bytes in", &weighing->gap_in);
    remark_on_gap(stream, arena, "bytes out", &weighing->gap_out);
}

void report_balance_remarks(FILE *stream, struct arena *arena, const struct planning *planning)
{
    if (planning->goal->balance == BALANCE_COUNTS) {
        remark_on_counts(stream, arena, planning);
        return;
    }
    remark_on_rates(stream, arena, planning);
    remark_on_racks(stream, arena, planning);
    for (enum hindrance hindrance = NOT_HINDERED + 1; hindrance < HINDRANCES; hindrance++)
        remark_on_hindrance(stream, arena, planning, hindrance);
}

static void put_verdict(struct json_writer *out, const char *key, const struct measure_verdict *verdict)
{
    json_begin_object(out, key);
    json_put_int(out, "least", measure_whole(verdict->least));
    json_put_int(out, "most", measure_whole(verdict->most));
    json_put_int(out, "least_percent", measure_whole(100 * verdict->least_ratio));
    json_put_int(out, "most_percent", measure_whole(100 * verdict->most_ratio));
    json_put_int(out, "brokers_outside", (int64_t)verdict->outside);
    json_end_object(out);
}

static void put_measure(struct json_writer *out, const struct planning *planning, enum measure m)
{
    const struct measure_verdict *verdict = &planning->after.verdicts[m];
    enum hindrance hindrance = hindrance_of(planning, m);
    json_begin_object(out, NULL);
    json_put_string(out, "measure", measure_id(m, planning->sizes));
    json_put_int(out, "band_percent", measure_percent(m, planning->goal->tolerance));
    json_put_bool(out, "too_little_to_matter", planning->after.bands->is_trickle[m] && verdict->outside == 0);
    put_verdict(out, "before", &planning->before.verdicts[m]);
    put_verdict(out, "after", verdict);
    json_put_broker(out, "worst_broker", verdict->worst);
    json_put_string(out, "forced_by", hindrances[hindrance].id);
    bool names_partition = hindrance == BY_HUGE_PARTITION || hindrance == BY_COARSENESS;
    json_put_string(out, "topic", names_partition ? verdict->heaviest.topic : NULL);
    json_put_known(out, "partition", names_partition, verdict->heaviest.partition);
    json_end_object(out);
}

static void put_rates(struct json_writer *out, const struct weighing *weighing)
{
    const struct rate_origin *origin = &weighing->sizes->origin;
    json_begin_object(out, "rates");
    json_put_known(out, "history_ms", origin->history_ms > 0, origin->history_ms);
    json_put_known(out, "live_ms", origin->live_ms > 0, origin->live_ms);
    json_put_bool(out, "bytes_in_counted", weighing->bytes_in);
    json_put_bool(out, "bytes_out_counted", weighing->bytes_out);
    json_put_int(out, "partitions_without_bytes_in", (int64_t)weighing->gap_in.partitions);
    json_put_int(out, "partitions_without_bytes_out", (int64_t)weighing->gap_out.partitions);
    json_end_object(out);
}

void put_balance(struct json_writer *out, const struct planning *planning)
{
    if (!planning->sizes) {
        json_put_null(out, "balance");
        return;
    }
    json_begin_object(out, "balance");
    json_put_string(out, "by", planning->goal->balance == BALANCE_LOAD ? "load" : "counts");
    json_put_bool(out, "holds", balance_holds(&planning->after));
    put_rates(out, &planning->after.bands->weighing);
    json_begin_array(out, "measures");
    for (enum measure m = 0; m < MEASURES; m++)
        if (planning->after.verdicts[m].known)
            put_measure(out, planning, m);
    json_end_array(out);
    json_begin_object(out, "uneven_topics");
    json_put_int(out, "before", (int64_t)planning->before.topics.count);
    json_put_int(out, "after", (int64_t)planning->after.topics.count);
    json_put_string(out, "forced_by", hindrances[hindrance_of_topics(planning)].id);
    json_end_object(out);
    json_end_object(out);
}
