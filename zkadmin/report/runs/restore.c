#include "report/runs/restore.h"

#include "base/clock.h"
#include "base/units.h"
#include "format/json/write.h"
#include "report/cluster/topic_list.h"
#include "report/fields.h"
#include "report/screen.h"

enum { MOST_NAMED = 10 };

struct page {
    struct arena *arena;
    FILE *stream;
    const struct restore_report *report;
};

static int64_t age_ms(const struct restore_order *order, int64_t taken_ms)
{
    return order->now_ms > taken_ms ? order->now_ms - taken_ms : 0;
}

/* A counter that is raised by many equal writes gets one line. */
static struct names list_writes(struct arena *arena, const struct restoration *restoration)
{
    struct names lines = {0};
    VEC_EACH (txn, &restoration->txns) {
        VEC_EACH (op, txn) {
            const char *line = op_text(arena, op);
            if (lines.count == 0 || !text_equal(line, lines.items[lines.count - 1]))
                VEC_PUSH(arena, &lines, line);
        }
    }
    return lines;
}

static struct names topics_with_fate(struct arena *arena, const struct survey *survey, enum topic_fate fate)
{
    struct names names = {0};
    VEC_EACH (topic, &survey->topics)
        if (topic->fate == fate)
            VEC_PUSH(arena, &names, topic->name);
    return names;
}

static struct broker_list lacking_inventory(struct arena *arena, const struct restore_report *report)
{
    const struct coverage *coverage = &report->restoration->survey.coverage;
    if (!order_touches_logs(report->order))
        return (struct broker_list){0};
    struct broker_list unseen = brokers_union(arena, coverage->missing, coverage->partial);
    return brokers_sorted_unique(
        arena, brokers_union(arena, unseen, brokers_union(arena, coverage->running, coverage->outdated)));
}

static void print_names(const struct page *page, const char *label, struct names names)
{
    if (names.count > 0)
        fprintf(page->stream, "%s: %s\n", text_printable(page->arena, label),
                text_printable(page->arena,
                               names_text(page->arena, &names, page->report->dry_run ? SIZE_MAX : MOST_NAMED)));
}

static void print_sources(const struct page *page)
{
    struct arena *arena = page->arena;
    const struct restore_order *order = page->report->order;
    const struct coverage *coverage = &page->report->restoration->survey.coverage;
    const char *id = page->report->restoration->cluster_id ? page->report->restoration->cluster_id : "(no id)";
    if (order->disks_alone)
        fprintf(page->stream, "Cluster %s, from the brokers' disks alone.\n", text_printable(arena, id));
    else
        fprintf(page->stream, "Snapshot of cluster %s, taken %s, %s ago.\n", text_printable(arena, id),
                clock_text(arena, order->saved->taken_ms), duration_text(arena, age_ms(order, order->saved->taken_ms)));
    fprintf(page->stream, "Taken for the whole cluster: broker%s %s%s%s.\n", text_plural(coverage->brokers.count),
            coverage->brokers.count ? brokers_text(arena, coverage->brokers) : "(none)",
            order->drained.count ? "; gone for good: " : "", brokers_text(arena, order->drained));
    VEC_EACH (inventory, &coverage->inventories)
        fprintf(page->stream, "  broker %d: %s on %s of %s, seen %s ago%s%s\n", inventory->broker,
                counted(arena, (int64_t)inventory_count_logs(inventory), "log"),
                counted(arena, (int64_t)inventory->dirs.count, "disk"), text_printable(arena, inventory->host),
                duration_text(arena, age_ms(order, inventory->taken_ms)), inventory->running ? ", while it ran" : "",
                brokers_contain(coverage->partial, inventory->broker) ? "; it may have more disks" : "");
}

static void print_disks(const struct page *page)
{
    struct arena *arena = page->arena;
    const struct restore_order *order = page->report->order;
    const struct survey *survey = &page->report->restoration->survey;
    bool has_ids = false;
    VEC_EACH (topic, &survey->topics)
        has_ids |= topic->id != NULL;
    fprintf(page->stream, "From the disks: topics, %spartitions, replicas, who is in sync, and epochs.\n",
            has_ids ? "topic ids, " : "");
    if (!order->disks_alone)
        print_names(page, "  created since the snapshot", topics_with_fate(arena, survey, FATE_NEW));
    print_names(page, "  deleted and created again", topics_with_fate(arena, survey, FATE_RECREATED));
    print_names(page, "  deleted, and not restored", topics_with_fate(arena, survey, FATE_DELETED));
    print_names(page, "  added partitions", survey->added);
    print_names(page, "  moved", survey->moved);
    print_names(page, "  found nowhere", survey->nowhere);
    print_names(page, "  strays, left on their disks", survey->strays);
    if (survey->behind.count > 0)
        fprintf(page->stream, "  behind, and out of some ISRs: broker%s %s\n", text_plural(survey->behind.count),
                brokers_text(arena, survey->behind));
    if (order->disks_alone) {
        fputs("No source has the configs, ACLs, quotas and users, or the order of the replicas.\n", page->stream);
        return;
    }
    fputs("From the snapshot: configs, ACLs, quotas, users and the order of the replicas. No source has later changes "
          "to them.\n",
          page->stream);
    print_names(page, "No source has the config of", page->report->restoration->unknown_configs);
}

static void print_snapshot_alone(const struct page *page)
{
    fputs(
        "All comes from the snapshot. Where a broker fell behind or a partition moved since then, messages are lost.\n"
        "Name brokers that fell behind in --stale-brokers.\n",
        page->stream);
    struct broker_list last = page->report->risks.start_last;
    if (last.count > 0)
        fprintf(page->stream, "Start last, because they were stale, down or out of sync: broker%s %s\n",
                text_plural(last.count), brokers_text(page->arena, last));
}

static void print_holds(const struct page *page)
{
    const struct restoration *restoration = page->report->restoration;
    struct names reasons = {0};
    VEC_EACH (held, &restoration->held)
        VEC_PUSH(page->arena, &reasons, held->reason);
    names_sort_unique(&reasons);
    if (reasons.count > 0)
        fputs("Held, so that Kafka deletes no message until `zkadmin restore --end-hold`:\n", page->stream);
    VEC_EACH (reason, &reasons) {
        struct names topics = {0};
        VEC_EACH (held, &restoration->held)
            if (text_equal(held->reason, *reason))
                VEC_PUSH(page->arena, &topics, held->topic);
        print_names(page, arena_printf(page->arena, "  %s", *reason), topics);
    }
}

/* Beside znodes that lived on, what is missing may have been deleted on purpose, so all of it is named. */
static void print_what_comes_back(const struct page *page)
{
    const struct restoration *restoration = page->report->restoration;
    const struct {
        const char *label;
        const struct names *names;
    } kinds[] = {{"Topics", &restoration->topics},
                 {"ACLs", &restoration->acls},
                 {"Logins", &restoration->users},
                 {"Quotas", &restoration->quotas}};
    size_t most = page->report->dry_run || restoration->survey.coverage.present_is_ours ? SIZE_MAX : MOST_NAMED;
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (kinds[i].names->count > 0)
            fprintf(page->stream, "%s that come back: %s\n", kinds[i].label,
                    text_printable(page->arena, names_text(page->arena, kinds[i].names, most)));
}

void report_restore_text(struct arena *arena, FILE *stream, const struct restore_report *report)
{
    const struct restoration *restoration = report->restoration;
    struct page page = {arena, stream, report};
    bool touches_logs = order_touches_logs(report->order);
    print_sources(&page);
    if (touches_logs && report->order->inventories.count > 0)
        print_disks(&page);
    else if (touches_logs && report->order->guards->allow_data_loss && restoration->txns.count > 0)
        print_snapshot_alone(&page);
    print_what_comes_back(&page);
    print_holds(&page);
    if (restoration->unfinished)
        fputs("An earlier restore was interrupted; this one finishes it.\n", stream);
    if (report->creates_chroot)
        fputs("The chroot does not exist, and will be created.\n", stream);
    fprintf(stream, "Znodes: %zu to create, %zu to replace, %zu already in place.\n", restoration->created,
            restoration->replaced, restoration->unchanged);
    print_names(&page, "Different now", restoration->conflicts);
    if (restoration->txns.count > 0)
        fprintf(stream, "Epochs are raised by %d, producer ids by %d and generated broker ids by %d.\n", EPOCH_MARGIN,
                PRODUCER_ID_MARGIN, BROKER_ID_MARGIN);
    struct names writes = report->dry_run ? list_writes(arena, restoration) : (struct names){0};
    VEC_EACH (line, &writes)
        fprintf(stream, "would %s\n", text_printable(arena, *line));
}

void report_needed_inventories(struct arena *arena, FILE *stream, const struct restore_report *report)
{
    struct names commands = inventory_commands(arena, report->order, lacking_inventory(arena, report));
    if (commands.count == 0 || report->order->guards->allow_data_loss)
        return;
    fputs("With the broker stopped, run:\n", stream);
    VEC_EACH (command, &commands)
        fprintf(screen_verbatim(stream), "  %s\n", text_printable(arena, *command));
}

static void put_hold(struct json_writer *out, const char *topic, const char *reason, const struct config_edits *keys)
{
    json_begin_object(out, NULL);
    json_put_string(out, "topic", topic);
    if (reason)
        json_put_string(out, "reason", reason);
    json_begin_array(out, "keys");
    VEC_EACH (key, keys) {
        json_begin_object(out, NULL);
        json_put_string(out, "key", key->key);
        json_put_string(out, "held", key->after);
        json_put_string(out, "afterwards", key->before);
        json_end_object(out);
    }
    json_end_array(out);
    json_end_object(out);
}

static void put_disks(struct arena *arena, struct json_writer *out, const struct restore_report *report)
{
    static const char *const fates[] = {
        [FATE_NEW] = "new_topics", [FATE_RECREATED] = "recreated_topics", [FATE_DELETED] = "deleted_topics"};
    const struct survey *survey = &report->restoration->survey;
    json_put_brokers(out, "brokers", survey->coverage.brokers);
    json_put_brokers(out, "needs_inventory", lacking_inventory(arena, report));
    json_put_brokers(out, "behind", survey->behind);
    for (enum topic_fate fate = FATE_NEW; fate <= FATE_DELETED; fate++) {
        struct names topics = topics_with_fate(arena, survey, fate);
        json_put_names(out, fates[fate], &topics);
    }
    json_put_names(out, "added_partitions", &survey->added);
    json_put_names(out, "moved_partitions", &survey->moved);
    json_put_names(out, "found_nowhere", &survey->nowhere);
    json_put_names(out, "strays", &survey->strays);
    json_put_names(out, "unknown_configs", &report->restoration->unknown_configs);
    json_begin_array(out, "held");
    VEC_EACH (held, &report->restoration->held)
        put_hold(out, held->topic, held->reason, &held->keys);
    json_end_array(out);
}

void report_restore_json(struct arena *arena, FILE *stream, const struct restore_report *report)
{
    const struct restoration *restoration = report->restoration;
    const struct restore_order *order = report->order;
    struct json_writer out = json_document(stream);
    json_put_bool(&out, "restored", report->restored);
    json_put_bool(&out, "dry_run", report->dry_run);
    json_put_string(&out, "cluster_id", restoration->cluster_id);
    json_put_string(&out, "other_cluster_id", restoration->other_cluster);
    json_put_known(&out, "taken_ms", !order->disks_alone, order->saved->taken_ms);
    json_put_known(&out, "age_ms", !order->disks_alone, age_ms(order, order->saved->taken_ms));
    json_put_string(&out, "newer_snapshot", order->newer_snapshot);
    json_put_int(&out, "created", (int64_t)restoration->created);
    json_put_int(&out, "replaced", (int64_t)restoration->replaced);
    json_put_int(&out, "unchanged", (int64_t)restoration->unchanged);
    json_put_names(&out, "conflicts", &restoration->conflicts);
    struct names not_restored = remarks_as_sentences(arena, &restoration->not_restored);
    json_put_names(&out, "not_restored", &not_restored);
    json_begin_object(&out, "comes_back");
    json_put_names(&out, "topics", &restoration->topics);
    json_put_names(&out, "acls", &restoration->acls);
    json_put_names(&out, "users", &restoration->users);
    json_put_names(&out, "quotas", &restoration->quotas);
    json_end_object(&out);
    put_disks(arena, &out, report);
    json_put_int(&out, "epoch_margin", EPOCH_MARGIN);
    json_put_int(&out, "producer_id_margin", PRODUCER_ID_MARGIN);
    json_put_int(&out, "broker_id_margin", BROKER_ID_MARGIN);
    json_put_brokers(&out, "start_last", report->risks.start_last);
    json_put_names(&out, "warnings", &report->risks.warnings);
    if (report->dry_run) {
        struct names writes = list_writes(arena, restoration);
        json_put_names(&out, "writes", &writes);
    }
    json_end_object(&out);
}

static const char *value_after_hold(struct arena *arena, const struct cluster *brokers, const struct config_edit *key)
{
    const char *value = key->before || !brokers ? key->before : brokers_default_of(brokers, key->key);
    if (!value)
        return "the brokers' default, which is not known here";
    return arena_printf(arena, "%s%s", setting_value_text(arena, &(struct config_entry){key->key, value}),
                        key->before ? "" : ", the brokers' default");
}

void report_hold_ending_text(struct arena *arena, FILE *stream, const struct holds *holds,
                             const struct cluster *brokers)
{
    VEC_EACH (hold, holds)
        VEC_EACH (key, &hold->keys)
            report_line(stream, arena,
                        arena_printf(arena, "%s: %s goes from %s to %s", entity_topic(hold->entity), key->key,
                                     key->after, value_after_hold(arena, brokers, key)));
}

void report_hold_ending_json(FILE *stream, const struct holds *holds, bool dry_run)
{
    struct json_writer out = json_document(stream);
    json_put_bool(&out, "dry_run", dry_run);
    json_begin_array(&out, "ended");
    VEC_EACH (hold, holds)
        if (hold->keys.count > 0)
            put_hold(&out, entity_topic(hold->entity), NULL, &hold->keys);
    json_end_array(&out);
    json_end_object(&out);
}
