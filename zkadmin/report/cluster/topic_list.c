#include "report/cluster/topic_list.h"

#include "base/clock.h"
#include "base/units.h"
#include "logs/rate_origin.h"
#include "model/secret.h"
#include "report/amount.h"
#include "report/fields.h"
#include "report/table.h"

#include <string.h>

enum { MOST_NAMED = 5 };

static const char *setting_text(struct arena *arena, struct topic_setting setting)
{
    return setting.origin == SETTING_MIXED ? "mixed" : setting.value ? text_shortened(arena, setting.value) : "?";
}

/* What the topic sets itself is shown even if the rest is unknown. */
static const char *retention_text(struct arena *arena, const struct topic_settings *settings)
{
    struct retention retention = retention_of(settings);
    struct names parts = {0};
    if (retention.compacts)
        VEC_PUSH(arena, &parts, "compact");
    if (retention.ms != NO_LIMIT)
        VEC_PUSH(arena, &parts, duration_text(arena, retention.ms));
    if (retention.bytes != NO_LIMIT)
        VEC_PUSH(arena, &parts, bytes_text(arena, retention.bytes));
    bool mixed = false;
    for (enum topic_key key = TOPIC_CLEANUP; key <= TOPIC_RETENTION_BYTES; key++)
        mixed |= settings->of[key].origin == SETTING_MIXED;
    if (!retention.known)
        VEC_PUSH(arena, &parts, mixed ? "mixed" : "?");
    return parts.count ? names_text(arena, &parts, parts.count) : "forever";
}

static const char *factor_text(struct arena *arena, const struct topic_row *row)
{
    return row->fewest_replicas == row->most_replicas
               ? number_text(arena, (int64_t)row->most_replicas)
               : arena_printf(arena, "%zu-%zu", row->fewest_replicas, row->most_replicas);
}

static void report_names(FILE *stream, struct arena *arena, const char *label, const struct names *names)
{
    if (names->count > 0)
        report_line(stream, arena, arena_printf(arena, "%s: %s", label, names_text(arena, names, MOST_NAMED)));
}

static struct names unreadable_topics(struct arena *arena, const struct cluster *cluster)
{
    struct names names = {0};
    VEC_EACH (znode, &cluster->unreadable)
        if (znode->topic)
            VEC_PUSH(arena, &names, znode->topic);
    return names;
}

static void report_remarks(FILE *stream, struct arena *arena, const struct topic_list *list)
{
    struct names unclean = {0}, deleting = {0}, unreadable = unreadable_topics(arena, list->cluster);
    VEC_EACH (row, list) {
        if (setting_is_on(row->settings->of[TOPIC_UNCLEAN].value))
            VEC_PUSH(arena, &unclean, row->topic->name);
        if (row->topic->deleting)
            VEC_PUSH(arena, &deleting, row->topic->name);
    }
    report_names(stream, arena, "unclean elections are on for", &unclean);
    report_names(stream, arena, "being deleted", &deleting);
    report_names(stream, arena, "unreadable, and so not listed", &unreadable);
}

static void report_legend(FILE *stream, struct arena *arena, const struct topic_list *list, const struct table *table)
{
    fputs("rf is the replication factor, isr the minimum ISR, and size that of one copy\n", stream);
    bool has_unknown = false;
    VEC_EACH (cell, &table->cells)
        has_unknown |= strpbrk(*cell, "?>") != NULL;
    if (has_unknown)
        fprintf(stream, AMOUNT_LEGEND "%s\n",
                list->cluster->facts ? "; --ask-brokers yes says what the brokers did not tell"
                                     : ": the brokers were not asked");
    struct names origin = list->sizes ? rate_origin_lines(arena, list->sizes) : (struct names){0};
    VEC_EACH (line, &origin)
        report_line(stream, arena, *line);
}

void report_topic_list(FILE *stream, struct arena *arena, const struct topic_list *list)
{
    struct table table = {.arena = arena, .layout = "lrrrrrrl"};
    struct amount replicated = {0};
    int64_t partitions = 0;
    TABLE_CELLS(&table, "topic", "parts", "rf", "isr", "size", "in/s", "out/s", "keeps");
    VEC_EACH (row, list) {
        TABLE_CELLS(&table, row->topic->name, number_text(arena, (int64_t)row->topic->partitions.count),
                    factor_text(arena, row), setting_text(arena, row->settings->of[TOPIC_MIN_ISR]),
                    amount_text(arena, row->bytes, bytes_text), amount_text(arena, row->bytes_in, bytes_text),
                    amount_text(arena, row->bytes_out, bytes_text), retention_text(arena, row->settings));
        amount_merge(&replicated, row->replicated_bytes);
        partitions += (int64_t)row->topic->partitions.count;
    }
    if (list->count > 0) {
        table_print(stream, &table);
        fputc('\n', stream);
        report_legend(stream, arena, list, &table);
    }
    report_remarks(stream, arena, list);
    fprintf(stream, "%s, %s", counted(arena, (int64_t)list->count, "topic"), counted(arena, partitions, "partition"));
    if (replicated.sum > 0)
        fprintf(stream, ", %s with all replicas", amount_text(arena, replicated, bytes_text));
    fputc('\n', stream);
}

static bool config_is_unreadable(struct arena *arena, const struct cluster *cluster, const char *topic)
{
    return cluster_unreadable_config(cluster, topic_entity(arena, topic)) != NULL;
}

static void put_config(struct json_writer *out, struct arena *arena, const struct cluster *cluster, const char *topic)
{
    if (config_is_unreadable(arena, cluster, topic)) {
        json_put_null(out, "config");
        return;
    }
    const struct config *config = cluster_topic_config(cluster, topic);
    json_begin_object(out, "config");
    if (config)
        VEC_EACH (entry, &config->entries)
            json_put_string(out, entry->key, config_shown_value(entry->key, entry->value));
    json_end_object(out);
}

static void put_settings(struct json_writer *out, const struct topic_settings *settings)
{
    static const char *const origins[] = {[SETTING_UNKNOWN] = "unknown",
                                          [SETTING_OWN] = "topic",
                                          [SETTING_DEFAULT] = "brokers",
                                          [SETTING_MIXED] = "mixed"};
    json_begin_object(out, "settings");
    for (enum topic_key key = 0; key < TOPIC_KEYS; key++) {
        json_begin_object(out, topic_key_name(key));
        json_put_string(out, "value", settings->of[key].value);
        json_put_string(out, "from", origins[settings->of[key].origin]);
        json_end_object(out);
    }
    json_end_object(out);
}

void report_topic_list_json(FILE *stream, struct arena *arena, const struct topic_list *list)
{
    struct json_writer out = json_document(stream);
    json_put_string(&out, "cluster_id", list->cluster->id);
    json_begin_array(&out, "by_topic");
    VEC_EACH (row, list) {
        json_begin_object(&out, NULL);
        json_put_string(&out, "topic", row->topic->name);
        json_put_int(&out, "partitions", (int64_t)row->topic->partitions.count);
        json_put_int(&out, "fewest_replicas", (int64_t)row->fewest_replicas);
        json_put_int(&out, "most_replicas", (int64_t)row->most_replicas);
        json_put_bool(&out, "deleting", row->topic->deleting);
        json_put_amount(&out, "bytes", row->bytes);
        json_put_amount(&out, "replicated_bytes", row->replicated_bytes);
        json_put_amount(&out, "bytes_in_per_second", row->bytes_in);
        json_put_amount(&out, "bytes_out_per_second", row->bytes_out);
        put_settings(&out, row->settings);
        put_config(&out, arena, list->cluster, row->topic->name);
        json_end_object(&out);
    }
    json_end_array(&out);
    struct names unreadable = unreadable_topics(arena, list->cluster);
    json_put_names(&out, "unreadable_topics", &unreadable);
    json_end_object(&out);
}

const char *setting_value_text(struct arena *arena, const struct config_entry *entry)
{
    const char *shown = config_shown_value(entry->key, entry->value), *unit = strrchr(entry->key, '.');
    int64_t number;
    if (config_value_number(shown, &number) && number >= SECOND_MS && text_equal(unit, ".ms"))
        return arena_printf(arena, "%s (%s)", shown, duration_text(arena, number));
    if (config_value_number(shown, &number) && number >= 1000 && text_equal(unit, ".bytes"))
        return arena_printf(arena, "%s (%s)", shown, bytes_text(arena, number));
    return is_throttle_list_key(entry->key) || !shown || !*shown ? config_value_text(arena, shown) : shown;
}

void report_own_settings(FILE *stream, struct arena *arena, const struct cluster *cluster)
{
    struct names plain = {0}, unreadable = {0};
    VEC_EACH (topic, &cluster->topics) {
        const struct config *config = cluster_topic_config(cluster, topic->name);
        if (config_is_unreadable(arena, cluster, topic->name)) {
            VEC_PUSH(arena, &unreadable, topic->name);
        } else if (!config || config->entries.count == 0) {
            VEC_PUSH(arena, &plain, topic->name);
        } else {
            struct table table = {.arena = arena, .layout = "ll"};
            VEC_EACH (entry, &config->entries)
                TABLE_CELLS(&table, arena_printf(arena, "  %s", entry->key), setting_value_text(arena, entry));
            report_line(stream, arena, arena_printf(arena, "own settings of %s:", topic->name));
            table_print(stream, &table);
        }
    }
    report_names(stream, arena, "only the brokers' defaults apply to", &plain);
    report_names(stream, arena, "the settings could not be read of", &unreadable);
}

void put_own_settings(struct json_writer *out, struct arena *arena, const struct cluster *cluster)
{
    json_begin_array(out, "topic_configs");
    VEC_EACH (topic, &cluster->topics) {
        json_begin_object(out, NULL);
        json_put_string(out, "topic", topic->name);
        put_config(out, arena, cluster, topic->name);
        json_end_object(out);
    }
    json_end_array(out);
}
