#include "report/plans/diff.h"

#include "model/secret.h"
#include "report/fields.h"
#include "report/plans/disk_cost.h"
#include "report/plans/plan_cost.h"
#include "report/table.h"

static void print_section(FILE *stream, const struct table *table, size_t rows)
{
    if (rows == 0)
        return;
    table_print(stream, table);
    table_print_rest(stream, rows);
    fputc('\n', stream);
}

static void report_placements(FILE *stream, struct arena *arena, const struct diff *diff)
{
    struct table table = {.arena = arena, .layout = "lll"};
    TABLE_CELLS(&table, "partition", "before", "after");
    for (size_t i = 0; i < diff->placements.count && i < MOST_LISTED; i++) {
        const struct placement_change *change = &diff->placements.items[i];
        table_cell(&table, "%s-%d", change->topic, change->partition);
        TABLE_CELLS(&table, brokers_text(arena, change->before), brokers_text(arena, change->after));
    }
    print_section(stream, &table, diff->placements.count);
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

static void report_topics(FILE *stream, struct arena *arena, const struct diff *diff)
{
    struct table table = {.arena = arena, .layout = "llll"};
    TABLE_CELLS(&table, "topic", "before", "after", NULL);
    for (size_t i = 0; i < diff->topics.count && i < MOST_LISTED; i++) {
        const struct topic_change *change = &diff->topics.items[i];
        TABLE_CELLS(&table, change->topic,
                    partitions_text(arena, change->partitions_before, change->kind != TOPIC_ADDED),
                    partitions_text(arena, change->partitions_after, change->kind != TOPIC_REMOVED),
                    change->kind == TOPIC_RECREATED ? "another topic of the same name" : NULL);
    }
    print_section(stream, &table, diff->topics.count);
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

void report_diff(FILE *stream, struct arena *arena, const struct diff_report *report)
{
    const struct diff *diff = &report->diff;
    fprintf(stream, "before: %s\nafter:  %s\n\n", text_printable(arena, report->before),
            text_printable(arena, report->after));
    report_placements(stream, arena, diff);
    if (report->plan_cost.disks)
        report_disk_moves(stream, arena, report->plan_cost.disks);
    report_unknown(stream, arena, &report->unknown);
    report_topics(stream, arena, diff);
    report_configs(stream, arena, &diff->configs);
    report_registrations(stream, arena, diff->gone, "before");
    report_registrations(stream, arena, diff->joined, "after");
    (diff->placements.count || report->plan_cost.disks ? report_plan_cost
                                                       : report_plan_cost_summary)(stream, arena, &report->plan_cost);
}

static void put_partitions(struct json_writer *out, const struct diff_report *report)
{
    json_begin_array(out, "moves");
    VEC_EACH (change, &report->diff.placements) {
        json_begin_partition(out, change->topic, change->partition);
        json_put_brokers(out, "before", change->before);
        json_put_brokers(out, "after", change->after);
        json_end_object(out);
    }
    json_end_array(out);
    json_put_partitions(out, "unknown", &report->unknown);
}

static void put_topics(struct json_writer *out, const struct diff *diff)
{
    json_begin_array(out, "topics");
    VEC_EACH (change, &diff->topics) {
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

void report_diff_json(FILE *stream, const struct diff_report *report)
{
    struct json_writer out = json_document(stream);
    report_plan_cost_json(&out, &report->plan_cost);
    put_partitions(&out, report);
    put_topics(&out, &report->diff);
    put_configs(&out, &report->diff.configs);
    json_put_brokers(&out, "brokers_only_before", report->diff.gone);
    json_put_brokers(&out, "brokers_only_after", report->diff.joined);
    json_end_object(&out);
}
