#include "report/plans/plan_cost.h"

#include "base/units.h"
#include "report/fields.h"
#include "report/plans/disk_cost.h"
#include "report/plans/racks.h"
#include "report/table.h"

#include <inttypes.h>

const char *rack_heading(const struct plan_cost *plan_cost)
{
    VEC_EACH (change, &plan_cost->brokers)
        if (change->broker && change->broker->rack)
            return "rack";
    return NULL;
}

const char *fill_text(struct arena *arena, struct disk_fill fill)
{
    return fill.capacity > 0 ? arena_printf(arena, "%.0f%%", 100 * (double)fill.used / (double)fill.capacity) : NULL;
}

static bool has_fill(const struct plan_cost *plan_cost)
{
    VEC_EACH (change, &plan_cost->brokers)
        if (change->peak_fill.capacity > 0)
            return true;
    return false;
}

/* What the table of brokers leaves out, one after the other, until it fits. */
enum brevity { ALL_COLUMNS, NO_PEAK_OF_REPLICAS, NO_PEAK_OF_BYTES, NO_RACK };

static void add_headings(struct table *table, const struct plan_cost *plan_cost, enum brevity brevity)
{
    bool bytes = plan_cost->has_sizes, fill = has_fill(plan_cost);
    TABLE_CELLS(table, NULL, NULL, "replicas", NULL, NULL, "leaders", NULL, bytes ? "bytes" : NULL, NULL, NULL,
                fill ? "disk" : NULL, NULL);
    TABLE_CELLS(table, "broker", brevity < NO_RACK ? rack_heading(plan_cost) : NULL, "before",
                brevity < NO_PEAK_OF_REPLICAS ? "peak" : NULL, "after", "before", "after", bytes ? "before" : NULL,
                bytes && brevity < NO_PEAK_OF_BYTES ? "peak" : NULL, bytes ? "after" : NULL, fill ? "peak" : NULL,
                NULL);
}

static void add_broker(struct table *table, const struct broker_change *change, bool has_sizes, enum brevity brevity)
{
    struct arena *arena = table->arena;
    const char *absence = brevity == ALL_COLUMNS ? "not registered" : "down";
    TABLE_CELLS(table, number_text(arena, change->id),
                change->broker && brevity < NO_RACK ? change->broker->rack : NULL,
                number_text(arena, change->before.replicas),
                brevity < NO_PEAK_OF_REPLICAS ? number_text(arena, change->peak.replicas) : NULL,
                number_text(arena, change->after.replicas), number_text(arena, change->before.leaders),
                number_text(arena, change->after.leaders), has_sizes ? bytes_text(arena, change->before.bytes) : NULL,
                has_sizes && brevity < NO_PEAK_OF_BYTES ? bytes_text(arena, change->peak.bytes) : NULL,
                has_sizes ? bytes_text(arena, change->after.bytes) : NULL, fill_text(arena, change->peak_fill),
                change->broker ? NULL : absence);
}

static int64_t extent_of(const struct broker_change *change)
{
    return 2 * change->peak.replicas - change->before.replicas - change->after.replicas + 2 * change->peak.leaders -
           change->before.leaders - change->after.leaders;
}

static int most_changed_first(const void *left, const void *right)
{
    const struct broker_change *a = left, *b = right;
    return extent_of(a) != extent_of(b) ? COMPARE(extent_of(b), extent_of(a)) : COMPARE(a->id, b->id);
}

static int lowest_id_first(const void *left, const void *right)
{
    return COMPARE(((const struct broker_change *)left)->id, ((const struct broker_change *)right)->id);
}

void report_broker_changes(FILE *stream, struct arena *arena, const struct plan_cost *plan_cost)
{
    size_t count = plan_cost->brokers.count, shown = count < MOST_LISTED ? count : MOST_LISTED;
    struct broker_change *changes = arena_copy(arena, plan_cost->brokers.items, count, sizeof *changes);
    vec_sort(changes, count, sizeof *changes, most_changed_first);
    vec_sort(changes, shown, sizeof *changes, lowest_id_first);
    struct table table;
    enum brevity brevity = ALL_COLUMNS;
    do {
        table = (struct table){.arena = arena, .layout = "rlrrrrrrrrrl"};
        add_headings(&table, plan_cost, brevity);
        for (size_t i = 0; i < shown; i++)
            add_broker(&table, &changes[i], plan_cost->has_sizes, brevity);
    } while (brevity++ < NO_RACK && !table_fits(stream, &table));
    table_print(stream, &table);
    if (shown < count)
        fprintf(stream, "and %zu more, which change no more than these; --json lists all\n", count - shown);
    fputc('\n', stream);
    if (plan_cost->disks)
        report_disk_changes(stream, arena, plan_cost->disks);
}

void report_plan_cost(FILE *stream, struct arena *arena, const struct plan_cost *plan_cost)
{
    report_broker_changes(stream, arena, plan_cost);
    report_plan_cost_summary(stream, arena, plan_cost);
}

static void describe_spread(struct arena *arena, const struct spread *spread, const char *texts[3])
{
    texts[0] = range_text(arena, number_text(arena, spread->least.replicas), number_text(arena, spread->most.replicas));
    texts[1] = range_text(arena, number_text(arena, spread->least.leaders), number_text(arena, spread->most.leaders));
    texts[2] = range_text(arena, bytes_text(arena, spread->least.bytes), bytes_text(arena, spread->most.bytes));
}

static void report_spread(FILE *stream, struct arena *arena, const struct plan_cost *plan_cost)
{
    static const char *const titles[] = {"replicas per broker:", "leaders per broker: ", "bytes per broker:   "};
    const char *before[3], *after[3];
    describe_spread(arena, &plan_cost->before, before);
    describe_spread(arena, &plan_cost->after, after);
    for (size_t i = 0; i < (plan_cost->has_sizes ? 3 : 2); i++) {
        if (plan_cost->changed == 0)
            fprintf(stream, "%s %s\n", titles[i], after[i]);
        else
            fprintf(stream, "%s %s before, %s after\n", titles[i], before[i], after[i]);
    }
}

static void report_cost(FILE *stream, struct arena *arena, const struct plan_cost *plan_cost)
{
    if (plan_cost->changed == 0) {
        fputs(plan_cost->disks && plan_cost->disks->moves.count ? "no partition changes its brokers\n"
                                                                : "no partition changes\n",
              stream);
        return;
    }
    fprintf(stream, "%zu of %s change%s: %s copied", plan_cost->changed,
            counted(arena, (int64_t)plan_cost->partitions, "partition"), plan_cost->changed == 1 ? "s" : "",
            counted(arena, plan_cost->copies, "replica"));
    if (plan_cost->has_sizes)
        fprintf(stream, " (%s)", bytes_text(arena, plan_cost->bytes_copied));
    if (plan_cost->drops != plan_cost->copies)
        fprintf(stream, ", %s dropped", number_text(arena, plan_cost->drops));
    fprintf(stream, ", %s changed\n", counted(arena, plan_cost->leader_changes, "leader"));
}

const char *fullest_broker_text(struct arena *arena, const struct plan_cost *plan_cost)
{
    const struct broker_change *fullest = NULL;
    double highest = -1;
    VEC_EACH (change, &plan_cost->brokers) {
        struct disk_fill fill = change->peak_fill;
        if (change->copies_in > 0 && fill.capacity > 0 && (double)fill.used / (double)fill.capacity > highest) {
            highest = (double)fill.used / (double)fill.capacity;
            fullest = change;
        }
    }
    return fullest ? arena_printf(arena, "broker %d, %s of %s", fullest->id, fill_text(arena, fullest->peak_fill),
                                  bytes_text(arena, fullest->peak_fill.capacity))
                   : NULL;
}

void report_fill_and_time(FILE *stream, struct arena *arena, const struct plan_cost *plan_cost)
{
    const char *fullest = fullest_broker_text(arena, plan_cost);
    if (fullest)
        fprintf(stream, "fullest target at the peak: %s\n", fullest);
    const char *across = across_racks_text(arena, plan_cost);
    if (across)
        fprintf(stream, "between racks: %s\n", across);
    struct names choices = hand_over_texts(arena, plan_cost);
    VEC_EACH (line, &choices)
        fprintf(stream, "%s%s\n", line == choices.items ? "" : "  ", *line);
    if (plan_cost->copy_ms > 0)
        fprintf(stream, "copying takes at least %s at %s\n", duration_text(arena, plan_cost->copy_ms),
                rate_text(arena, plan_cost->throttle));
    if (plan_cost_batches_matter(plan_cost))
        fprintf(stream, "the whole run takes about %s, in %" PRId64 " batches\n",
                duration_text(arena, plan_cost->run_ms), plan_cost->batches);
}

static bool moves_to_unknown_disks(const struct disk_cost *disks)
{
    for (size_t i = 0; disks && i < disks->disks.count; i++) {
        const struct disk_change *change = &disks->disks.items[i];
        if (dir_room(change->dir) == ROOM_UNKNOWN && disk_moves_use_broker(&disks->moves, change->broker))
            return true;
    }
    return false;
}

const char *unchecked_space_text(struct arena *arena, const struct plan_cost *plan_cost)
{
    struct names ids = {0};
    VEC_EACH (change, &plan_cost->brokers)
        if (change->copies_in > 0 && !change->has_capacity)
            VEC_PUSH(arena, &ids, arena_printf(arena, "%d", change->id));
    if (ids.count == 0 && moves_to_unknown_disks(plan_cost->disks))
        return "disk space is not checked for single disks: brokers tell their sizes from Kafka 3.3";
    if (ids.count == 0)
        return NULL;
    if (!plan_cost->has_sizes)
        return "disk space is not checked: the sizes of the partitions are not known";
    return arena_printf(arena, "disk space is not checked on broker%s %s: only --capacity can tell how much there is",
                        text_plural(ids.count), names_text(arena, &ids, MOST_LISTED));
}

void report_unchecked_space(FILE *stream, struct arena *arena, const struct plan_cost *plan_cost)
{
    const char *text = stream ? unchecked_space_text(arena, plan_cost) : NULL;
    if (text)
        fprintf(stream, "%s\n", text);
}

void report_plan_gain(FILE *stream, struct arena *arena, const struct plan_cost *plan_cost)
{
    report_spread(stream, arena, plan_cost);
    if (plan_cost->disks)
        report_disk_summary(stream, arena, plan_cost->disks);
    if (!plan_cost->has_all_topics)
        fputs("these figures count only the chosen topics\n", stream);
    report_failover(stream, arena, plan_cost->failover);
    if (plan_cost->in_flight > 0)
        fprintf(stream, "%s in flight, counted as %s\n", counted(arena, (int64_t)plan_cost->in_flight, "partition"),
                plan_cost->moves_ended ? "if that move had ended" : "before that move");
    report_unsized(stream, arena, plan_cost);
}

void report_plan_price(FILE *stream, struct arena *arena, const struct plan_cost *plan_cost)
{
    report_cost(stream, arena, plan_cost);
    report_fill_and_time(stream, arena, plan_cost);
}

void report_plan_cost_summary(FILE *stream, struct arena *arena, const struct plan_cost *plan_cost)
{
    report_plan_gain(stream, arena, plan_cost);
    report_plan_price(stream, arena, plan_cost);
}

void report_unsized(FILE *stream, struct arena *arena, const struct plan_cost *plan_cost)
{
    const struct plan *unsized = &plan_cost->unsized;
    if (unsized->count == 0)
        return;
    fprintf(stream, "%s %s, counted as empty:", counted(arena, (int64_t)unsized->count, "partition"),
            plan_cost->sizes_from_brokers ? "whose size no broker told" : "missing from the sizes file");
    for (size_t i = 0; i < unsized->count && i < MOST_LISTED; i++)
        fprintf(stream, "%s %s", i ? "," : "", text_printable(arena, move_name(arena, &unsized->items[i])));
    if (unsized->count > MOST_LISTED)
        fprintf(stream, " and %zu more", unsized->count - MOST_LISTED);
    fputc('\n', stream);
}

void json_begin_broker(struct json_writer *out, const struct broker_change *change)
{
    json_begin_object(out, NULL);
    json_put_int(out, "id", change->id);
    json_put_bool(out, "live", change->broker != NULL);
    json_put_string(out, "rack", change->broker ? change->broker->rack : NULL);
}

static void put_usage(struct json_writer *out, const char *key, struct usage usage, bool has_sizes)
{
    json_begin_object(out, key);
    json_put_int(out, "replicas", usage.replicas);
    json_put_int(out, "leaders", usage.leaders);
    json_put_known(out, "bytes", has_sizes, usage.bytes);
    json_end_object(out);
}

static void put_spread(struct json_writer *out, const char *key, const struct spread *spread, bool has_sizes)
{
    json_begin_object(out, key);
    put_usage(out, "least", spread->least, has_sizes);
    put_usage(out, "most", spread->most, has_sizes);
    json_end_object(out);
}

void report_plan_cost_json(struct json_writer *out, const struct plan_cost *plan_cost)
{
    bool has_sizes = plan_cost->has_sizes;
    json_put_int(out, "partitions", (int64_t)plan_cost->partitions);
    json_put_int(out, "partitions_changed", (int64_t)plan_cost->changed);
    json_put_int(out, "partitions_in_flight", (int64_t)plan_cost->in_flight);
    json_put_int(out, "replicas_copied", plan_cost->copies);
    json_put_int(out, "replicas_dropped", plan_cost->drops);
    json_put_int(out, "leaders_changed", plan_cost->leader_changes);
    json_put_known(out, "bytes_copied", has_sizes, plan_cost->bytes_copied);
    put_copying(out, plan_cost);
    put_failover(out, plan_cost->failover);
    json_begin_object(out, "spread");
    put_spread(out, "before", &plan_cost->before, has_sizes);
    put_spread(out, "after", &plan_cost->after, has_sizes);
    json_end_object(out);
    json_begin_array(out, "brokers");
    VEC_EACH (change, &plan_cost->brokers) {
        json_begin_broker(out, change);
        put_usage(out, "before", change->before, has_sizes);
        put_usage(out, "peak", change->peak, has_sizes);
        put_usage(out, "after", change->after, has_sizes);
        json_put_known(out, "capacity_bytes", change->peak_fill.capacity > 0, change->peak_fill.capacity);
        json_put_known(out, "peak_used_bytes", change->peak_fill.capacity > 0, change->peak_fill.used);
        json_end_object(out);
    }
    json_end_array(out);
    report_disk_cost_json(out, plan_cost->disks);
    json_put_partitions(out, "unsized", &plan_cost->unsized);
}
