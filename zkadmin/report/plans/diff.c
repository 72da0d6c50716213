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

static void report_placements(FILE *stream, struct arena *arena, const struct diff_report *report)
{
    const struct diff *diff = &report->diff;
    struct table table = {.arena = arena, .layout = "lll"};
    TABLE_CELLS(&table, "partition", report->before_heading, report->after_heading);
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

static void report_topics(FILE *stream, struct arena *arena, const struct diff_report *report)
{
    const struct diff *diff = &report->diff;
    struct table table = {.arena = arena, .layout = "llll"};
    TABLE_CELLS(&table, "topic", report->before_heading, report->after_heading, NULL);
    for (size_t i = 0; i < diff->topics.count && i < MOST_LISTED; i++) {
        const struct topic_change *change = &diff->topics.items[i];
        TABLE_CELLS(&table, change->topic,
                    partitions_text(arena, change->partitions_before, change->kind != TOPIC_ADDED),
                    partitions_text(arena, change->partitions_after, change->kind != TOPIC_REMOVED),
                    change->kind == TOPIC_RECREATED ? "another topic of the same name" : NULL);
    }
    print_section(stream, &table, diff->topics.count);
}

static void report_configs(FILE *stream, struct arena *arena, const struct diff_report *report)
{
    const struct config_edits *edits = &report->diff.configs;
    struct table table = {.arena = arena, .layout = "llll"};
    TABLE_CELLS(&table, "config", "key", report->before_heading, report->after_heading);
    for (size_t i = 0; i < edits->count && i < MOST_LISTED; i++) {
        const struct config_edit *edit = &edits->items[i];
        TABLE_CELLS(&table, edit->entity, edit->key,
                    config_value_text(arena, config_shown_value(edit->key, edit->before)),
                    config_value_text(arena, config_shown_value(edit->key, edit->after)));
    }
    print_section(stream, &table, edits->count);
}

static const char *kind_of(const struct access_change *change)
{
    return change->subject == SUBJECT_ACL ? "acl" : change->subject == SUBJECT_QUOTA ? "quota" : "user";
}

static void report_access(FILE *stream, struct arena *arena, const struct diff_report *report)
{
    struct table table = {.arena = arena, .layout = "lllll"};
    size_t rows = 0;
    TABLE_CELLS(&table, "access", "of", "key", report->before_heading, report->after_heading);
    VEC_EACH (change, &report->diff.access)
        VEC_EACH (detail, &change->details)
            if (rows++ < MOST_LISTED)
                TABLE_CELLS(&table, kind_of(change), change->name, detail->key,
                            detail->before ? detail->before : "(absent)", detail->after ? detail->after : "(absent)");
    print_section(stream, &table, rows);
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
    size_t before = strlen(report->before_heading), after = strlen(report->after_heading);
    int width = 1 + (int)(before > after ? before : after);
    fprintf(stream, "%-*s %s\n%-*s %s\n\n", width, arena_printf(arena, "%s:", report->before_heading),
            text_printable(arena, report->before), width, arena_printf(arena, "%s:", report->after_heading),
            text_printable(arena, report->after));
    report_placements(stream, arena, report);
    if (report->plan_cost.disks)
        report_disk_moves(stream, arena, report->plan_cost.disks);
    report_unknown(stream, arena, &report->unknown);
    report_topics(stream, arena, report);
    report_configs(stream, arena, report);
    report_access(stream, arena, report);
    report_registrations(stream, arena, diff->gone, report->before_heading);
    report_registrations(stream, arena, diff->joined, report->after_heading);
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

static void put_access(struct json_writer *out, const struct access_changes *changes)
{
    json_begin_array(out, "access");
    VEC_EACH (change, changes) {
        VEC_EACH (detail, &change->details) {
            json_begin_object(out, NULL);
            json_put_string(out, "kind", kind_of(change));
            json_put_string(out, "name", change->name);
            json_put_string(out, "key", detail->key);
            json_put_string(out, "before", detail->before);
            json_put_string(out, "after", detail->after);
            json_end_object(out);
        }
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
    put_access(&out, &report->diff.access);
    json_put_brokers(&out, "brokers_only_before", report->diff.gone);
    json_put_brokers(&out, "brokers_only_after", report->diff.joined);
    json_end_object(&out);
}
