#include "report/difference.h"

#include "model/secret.h"
#include "report/comparison.h"
#include "report/table.h"
#include "report/words.h"

static void print_section(FILE *stream, const struct table *table, size_t rows)
{
    if (rows == 0)
        return;
    table_print(stream, table);
    table_print_rest(stream, rows);
    fputc('\n', stream);
}

static void report_placements(FILE *stream, struct arena *arena, const struct difference *difference)
{
    struct table table = {.arena = arena, .layout = "lll"};
    TABLE_CELLS(&table, "partition", "before", "after");
    for (size_t i = 0; i < difference->placements.count && i < MOST_LISTED; i++) {
        const struct placement_change *change = &difference->placements.items[i];
        table_cell(&table, "%s-%d", change->topic, change->partition);
        TABLE_CELLS(&table, brokers_text(arena, change->before), brokers_text(arena, change->after));
    }
    print_section(stream, &table, difference->placements.count);
}

static void report_unknown(FILE *stream, struct arena *arena, const struct plan *unknown)
{
    struct table table = {.arena = arena, .layout = "ll"};
    for (size_t i = 0; i < unknown->count && i < MOST_LISTED; i++)
        TABLE_CELLS(&table, move_name(arena, &unknown->items[i]), "does not exist");
    print_section(stream, &table, unknown->count);
}

static const char *partitions_text(struct arena *arena, size_t count, bool exists)
{
    return exists ? counted(arena, (int64_t)count, "partition") : "(absent)";
}

static void report_topics(FILE *stream, struct arena *arena, const struct difference *difference)
{
    struct table table = {.arena = arena, .layout = "llll"};
    TABLE_CELLS(&table, "topic", "before", "after", NULL);
    for (size_t i = 0; i < difference->topics.count && i < MOST_LISTED; i++) {
        const struct topic_change *change = &difference->topics.items[i];
        TABLE_CELLS(&table, change->topic,
                    partitions_text(arena, change->partitions_before, change->kind != TOPIC_ADDED),
                    partitions_text(arena, change->partitions_after, change->kind != TOPIC_REMOVED),
                    change->kind == TOPIC_RECREATED ? "another topic of the same name" : NULL);
    }
    print_section(stream, &table, difference->topics.count);
}

static void report_configs(FILE *stream, struct arena *arena, const struct config_edits *edits)
{
    struct table table = {.arena = arena, .layout = "llll"};
    TABLE_CELLS(&table, "config", "key", "before", "after");
    for (size_t i = 0; i < edits->count && i < MOST_LISTED; i++) {
        const struct config_edit *edit = &edits->items[i];
        TABLE_CELLS(&table, edit->entity, edit->key,
                    config_value_text(arena, config_shown_value(edit->key, edit->before)),
                    config_value_text(arena, config_shown_value(edit->key, edit->after)));
    }
    print_section(stream, &table, edits->count);
}

static void report_registrations(FILE *stream, struct arena *arena, struct broker_list brokers, const char *when)
{
    if (brokers.count > 0)
        fprintf(stream, "registered only %s: broker%s %s\n\n", when, text_plural(brokers.count),
                brokers_text(arena, brokers));
}

void report_diff(FILE *stream, struct arena *arena, const struct diff *diff)
{
    const struct difference *difference = &diff->difference;
    fprintf(stream, "before: %s\nafter:  %s\n\n", text_printable(arena, diff->before),
            text_printable(arena, diff->after));
    report_placements(stream, arena, difference);
    report_unknown(stream, arena, &diff->unknown);
    report_topics(stream, arena, difference);
    report_configs(stream, arena, &difference->configs);
    report_registrations(stream, arena, difference->gone, "before");
    report_registrations(stream, arena, difference->joined, "after");
    (difference->placements.count ? report_comparison : report_comparison_summary)(stream, arena, &diff->comparison);
}

static void put_partitions(struct json_writer *out, const struct diff *diff)
{
    json_begin_array(out, "moves");
    VEC_EACH (change, &diff->difference.placements) {
        json_begin_partition(out, change->topic, change->partition);
        json_put_brokers(out, "before", change->before);
        json_put_brokers(out, "after", change->after);
        json_end_object(out);
    }
    json_end_array(out);
    json_put_partitions(out, "unknown", &diff->unknown);
}

static void put_topics(struct json_writer *out, const struct difference *difference)
{
    json_begin_array(out, "topics");
    VEC_EACH (change, &difference->topics) {
        json_begin_object(out, NULL);
        json_put_string(out, "topic", change->topic);
        json_put_string(out, "change", topic_change_names[change->kind]);
        json_put_int(out, "partitions_before", (int64_t)change->partitions_before);
        json_put_int(out, "partitions_after", (int64_t)change->partitions_after);
        json_end_object(out);
    }
    json_end_array(out);
}

static void put_configs(struct json_writer *out, const struct config_edits *edits)
{
    json_begin_array(out, "configs");
    VEC_EACH (edit, edits) {
        json_begin_object(out, NULL);
        json_put_string(out, "entity", edit->entity);
        json_put_string(out, "key", edit->key);
        json_put_string(out, "before", config_shown_value(edit->key, edit->before));
        json_put_string(out, "after", config_shown_value(edit->key, edit->after));
        json_end_object(out);
    }
    json_end_array(out);
}

void report_diff_json(FILE *stream, const struct diff *diff)
{
    struct json_writer out = json_document(stream);
    report_comparison_json(&out, &diff->comparison);
    put_partitions(&out, diff);
    put_topics(&out, &diff->difference);
    put_configs(&out, &diff->difference.configs);
    json_put_brokers(&out, "brokers_only_before", diff->difference.gone);
    json_put_brokers(&out, "brokers_only_after", diff->difference.joined);
    json_end_object(&out);
}
