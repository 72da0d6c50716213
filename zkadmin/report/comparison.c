#include "report/comparison.h"

#include "base/units.h"
#include "report/table.h"
#include "report/words.h"

typedef const char *amount_text(struct arena *arena, int64_t amount);

const char *rack_heading(const struct comparison *comparison)
{
    VEC_EACH (change, &comparison->brokers)
        if (change->broker && change->broker->rack)
            return "rack";
    return NULL;
}

static void add_headings(struct table *table, const struct comparison *comparison)
{
    bool bytes = comparison->has_sizes;
    TABLE_CELLS(table, NULL, NULL, "replicas", NULL, NULL, "leaders", NULL, bytes ? "bytes" : NULL, NULL, NULL, NULL);
    TABLE_CELLS(table, "broker", rack_heading(comparison), "before", "peak", "after", "before", "after",
                bytes ? "before" : NULL, bytes ? "peak" : NULL, bytes ? "after" : NULL, NULL);
}

static void add_broker(struct table *table, const struct broker_change *change, bool has_sizes)
{
    struct arena *arena = table->arena;
    TABLE_CELLS(table, number_text(arena, change->id), change->broker ? change->broker->rack : NULL);
    const int64_t counts[] = {change->before.replicas, change->peak.replicas, change->after.replicas,
                              change->before.leaders, change->after.leaders};
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        TABLE_CELLS(table, number_text(arena, counts[i]));
    const int64_t bytes[] = {change->before.bytes, change->peak.bytes, change->after.bytes};
    for (size_t i = 0; i < COUNT_OF(bytes); i++)
        TABLE_CELLS(table, has_sizes ? bytes_text(arena, bytes[i]) : NULL);
    TABLE_CELLS(table, change->broker ? NULL : "not registered");
}

void report_comparison(FILE *stream, struct arena *arena, const struct comparison *comparison)
{
    struct table table = {.arena = arena, .layout = "rlrrrrrrrrl"};
    add_headings(&table, comparison);
    VEC_EACH (change, &comparison->brokers)
        add_broker(&table, change, comparison->has_sizes);
    table_print(stream, &table);
    fputc('\n', stream);
    report_comparison_summary(stream, arena, comparison);
}

static const char *range_text(struct arena *arena, amount_text *text, int64_t least, int64_t most)
{
    return least == most ? text(arena, least) : arena_printf(arena, "%s to %s", text(arena, least), text(arena, most));
}

static void describe_spread(struct arena *arena, const struct spread *spread, const char *texts[3])
{
    texts[0] = range_text(arena, number_text, spread->least.replicas, spread->most.replicas);
    texts[1] = range_text(arena, number_text, spread->least.leaders, spread->most.leaders);
    texts[2] = range_text(arena, bytes_text, spread->least.bytes, spread->most.bytes);
}

static void report_spread(FILE *stream, struct arena *arena, const struct comparison *comparison)
{
    static const char *const titles[] = {"replicas per broker:", "leaders per broker: ", "bytes per broker:   "};
    const char *before[3], *after[3];
    describe_spread(arena, &comparison->before, before);
    describe_spread(arena, &comparison->after, after);
    for (size_t i = 0; i < (comparison->has_sizes ? 3 : 2); i++) {
        if (comparison->changed == 0)
            fprintf(stream, "%s %s\n", titles[i], after[i]);
        else
            fprintf(stream, "%s %s before, %s after\n", titles[i], before[i], after[i]);
    }
}

static void report_cost(FILE *stream, struct arena *arena, const struct comparison *comparison)
{
    if (comparison->changed == 0) {
        fputs("no partition changes\n", stream);
        return;
    }
    fprintf(stream, "%zu of %s change%s: %s copied", comparison->changed,
            counted(arena, (int64_t)comparison->partitions, "partition"), comparison->changed == 1 ? "s" : "",
            counted(arena, comparison->copies, "replica"));
    if (comparison->has_sizes)
        fprintf(stream, " (%s)", bytes_text(arena, comparison->bytes_copied));
    if (comparison->drops != comparison->copies)
        fprintf(stream, ", %s dropped", number_text(arena, comparison->drops));
    fprintf(stream, ", %s changed\n", counted(arena, comparison->leader_changes, "leader"));
}

void report_comparison_summary(FILE *stream, struct arena *arena, const struct comparison *comparison)
{
    report_cost(stream, arena, comparison);
    report_spread(stream, arena, comparison);
    if (!comparison->has_all_topics)
        fputs("these figures count only the chosen topics\n", stream);
    if (comparison->copy_ms > 0)
        fprintf(stream, "copying takes at least %s at %s\n", duration_text(arena, comparison->copy_ms),
                rate_text(arena, comparison->throttle));
    if (comparison->in_flight > 0)
        fprintf(stream, "%s in flight, counted as %s\n", counted(arena, (int64_t)comparison->in_flight, "partition"),
                comparison->moves_ended ? "if that move had ended" : "before that move");
    report_unsized(stream, arena, comparison);
}

void report_unsized(FILE *stream, struct arena *arena, const struct comparison *comparison)
{
    const struct plan *unsized = &comparison->unsized;
    if (unsized->count == 0)
        return;
    fprintf(stream,
            "%s missing from the sizes file, counted as empty:", counted(arena, (int64_t)unsized->count, "partition"));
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

void report_comparison_json(struct json_writer *out, const struct comparison *comparison)
{
    bool has_sizes = comparison->has_sizes;
    json_put_int(out, "partitions", (int64_t)comparison->partitions);
    json_put_int(out, "partitions_changed", (int64_t)comparison->changed);
    json_put_int(out, "partitions_in_flight", (int64_t)comparison->in_flight);
    json_put_int(out, "replicas_copied", comparison->copies);
    json_put_int(out, "replicas_dropped", comparison->drops);
    json_put_int(out, "leaders_changed", comparison->leader_changes);
    json_put_known(out, "bytes_copied", has_sizes, comparison->bytes_copied);
    json_put_known(out, "copy_ms", comparison->copy_ms >= 0, comparison->copy_ms);
    json_begin_object(out, "spread");
    put_spread(out, "before", &comparison->before, has_sizes);
    put_spread(out, "after", &comparison->after, has_sizes);
    json_end_object(out);
    json_begin_array(out, "brokers");
    VEC_EACH (change, &comparison->brokers) {
        json_begin_broker(out, change);
        put_usage(out, "before", change->before, has_sizes);
        put_usage(out, "peak", change->peak, has_sizes);
        put_usage(out, "after", change->after, has_sizes);
        json_end_object(out);
    }
    json_end_array(out);
    json_put_partitions(out, "unsized", &comparison->unsized);
}
