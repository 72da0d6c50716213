#include "report/cluster/health.h"

#include "balance/measure_text.h"
#include "report/cluster/maintenance.h"
#include "report/fields.h"
#include "report/screen.h"

#include <math.h>

static const char *const status_words[] = {"OK", "WARNING", "CRITICAL", "UNKNOWN"};
static const char *const severity_names[] = {"ok", "warning", "critical", "unknown"};

/* To a monitoring system a bar begins the performance data, on whichever line it stands. */
static void print_plugin_text(FILE *stream, struct arena *arena, const char *text)
{
    for (const char *c = text_printable(arena, text); *c; c++)
        if (*c == '|')
            fputs("\\x7c", stream);
        else
            fputc(*c, stream);
}

static const char *findings_summary(struct arena *arena, const struct health_report *report)
{
    const struct findings *findings = &report->health.findings;
    const struct overview *overview = report->overview;
    if (!overview)
        return findings->items[0].message;
    if (findings->count == 0)
        return arena_printf(arena, "%s, %s, %s", counted(arena, (int64_t)overview->cluster->brokers.count, "broker"),
                            counted(arena, (int64_t)overview->cluster->topics.count, "topic"),
                            counted(arena, (int64_t)overview->usage.partitions, "partition"));
    struct names ids = {0};
    VEC_EACH (finding, findings)
        if (finding == findings->items || !text_equal(finding[-1].id, finding->id))
            VEC_PUSH(arena, &ids, finding->id);
    return names_text(arena, &ids, ids.count);
}

static const char *summary_of(struct arena *arena, const struct health_report *report)
{
    const struct health *health = &report->health;
    if (!health->kraft_verdict)
        return findings_summary(arena, report);
    return arena_printf(arena, "KRaft migration %s (phase %s): %s", health->kraft_verdict, health->kraft_phase,
                        findings_summary(arena, report));
}

static void print_performance_data(FILE *stream, const struct health_report *report)
{
    static const struct {
        const char *label, *id;
    } counts[] = {
        {"offline", "offline-partition"}, {"under_min_isr", "under-min-isr"}, {"under_replicated", "under-replicated"}};
    const struct overview *overview = report->overview;
    fprintf(stream, " | brokers=%zu partitions=%zu moving=%zu", overview->cluster->brokers.count,
            overview->usage.partitions, overview->in_flight.count);
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        VEC_EACH (rule, &report->health.counts)
            if (text_equal(rule->id, counts[i].id))
                fprintf(stream, " %s=%zu", counts[i].label, rule->count);
}

static void print_line(FILE *stream, struct arena *arena, const char *label, const char *text)
{
    fputs(label, stream);
    print_plugin_text(stream, arena, text);
    fputc('\n', stream);
}

static void print_status(FILE *stream, struct arena *arena, const struct health_report *report, bool for_monitoring)
{
    fprintf(stream, "ZKADMIN %s - ", status_words[report->health.status]);
    print_plugin_text(stream, arena, summary_of(arena, report));
    if (report->overview && for_monitoring)
        print_performance_data(stream, report);
    fputc('\n', stream);
}

static void print_finding(FILE *stream, struct arena *arena, const struct health_report *report,
                          const struct finding *finding)
{
    if (report->overview)
        print_line(stream, arena, arena_printf(arena, "%s %s: ", status_words[finding->severity], finding->id),
                   finding->message);
    if (finding->remedy)
        print_line(stream, arena, "  to fix: ", finding->remedy);
}

/* Remedies are safe only in their order, also on a terminal. There the top scrolls away, so the status comes last, and
 * names what to begin with. */
void report_health(FILE *stream, struct arena *arena, const struct health_report *report)
{
    const struct health *health = &report->health;
    bool status_first = screen_columns(stream) == 0 || !report->overview;
    if (status_first)
        print_status(stream, arena, report, true);
    for (size_t i = 0; !status_first && i < health->notes.count; i++)
        print_line(stream, arena, "note: ", health->notes.items[i]);
    VEC_EACH (finding, &health->findings)
        print_finding(stream, arena, report, finding);
    for (size_t i = 0; status_first && i < health->notes.count; i++)
        print_line(stream, arena, "note: ", health->notes.items[i]);
    if (!status_first)
        print_status(stream, arena, report, false);
}

static void put_strays(struct json_writer *out, const struct strays *strays)
{
    json_begin_array(out, "strays");
    VEC_EACH (stray, strays) {
        json_begin_object(out, NULL);
        json_put_int(out, "broker", stray->broker);
        json_put_string(out, "log_dir", stray->log_dir);
        json_put_string(out, "topic", stray->topic);
        json_put_int(out, "partition", stray->partition);
        json_put_int(out, "bytes", stray->bytes);
        json_end_object(out);
    }
    json_end_array(out);
}

void report_health_json(FILE *stream, struct arena *arena, const struct health_report *report)
{
    struct json_writer out = json_document(stream);
    json_put_string(&out, "status", severity_names[report->health.status]);
    json_put_string(&out, "summary", summary_of(arena, report));
    json_put_string(&out, "cluster_id", report->overview ? report->overview->cluster->id : NULL);
    json_put_int(&out, "checked_ms", report->checked_ms);
    json_put_bool(&out, "skew_measured", report->skew_measured);
    json_begin_array(&out, "findings");
    VEC_EACH (finding, &report->health.findings) {
        json_begin_object(&out, NULL);
        json_put_string(&out, "id", finding->id);
        json_put_string(&out, "severity", severity_names[finding->severity]);
        json_put_int(&out, "count", (int64_t)finding->count);
        json_put_string(&out, "message", finding->message);
        json_put_string(&out, "remedy", finding->remedy);
        json_end_object(&out);
    }
    json_end_array(&out);
    json_put_names(&out, "notes", &report->health.notes);
    if (report->overview)
        put_maintenance(&out, arena, report->overview->cluster);
    if (report->health.view)
        put_strays(&out, &report->health.strays);
    if (report->health.kraft_verdict) {
        json_put_string(&out, "kraft_verdict", report->health.kraft_verdict);
        json_put_string(&out, "kraft_phase", report->health.kraft_phase);
    }
    json_end_object(&out);
}

struct metrics {
    FILE *stream;
    struct arena *arena;
    const char *source; /* escaped */
    const char *name;   /* of the gauge that is being written */
};

static const char *label_value(struct arena *arena, const char *text)
{
    struct text value = {0};
    for (const char *c = text_printable(arena, text); *c; c++) {
        if (*c == '"' || *c == '\\')
            text_append(arena, &value, "\\", 1);
        text_append(arena, &value, c, 1);
    }
    return text_string(&value);
}

static void begin_gauge(struct metrics *metrics, const char *name, const char *help)
{
    metrics->name = name;
    fprintf(metrics->stream, "# HELP zkadmin_%s %s\n# TYPE zkadmin_%s gauge\n", name, help, name);
}

/* Each sample names its source, so that the files of several clusters can share one collector. */
static void put_sample(const struct metrics *metrics, const char *more_labels, double value)
{
    fprintf(metrics->stream, "zkadmin_%s{source=\"%s\"%s} %.15g\n", metrics->name, metrics->source, more_labels, value);
}

static void put_gauge(struct metrics *metrics, const char *name, const char *help, double value)
{
    begin_gauge(metrics, name, help);
    put_sample(metrics, "", value);
}

static const char *broker_label(const struct metrics *metrics, broker_id id)
{
    return arena_printf(metrics->arena, ",broker=\"%d\"", id);
}

static void put_broker_metrics(struct metrics *metrics, const struct overview *overview)
{
    const struct plan_cost *usage = &overview->usage;
    begin_gauge(metrics, "broker_up", "Whether a broker is registered.");
    VEC_EACH (broker, &usage->brokers)
        put_sample(metrics, broker_label(metrics, broker->id), broker->broker != NULL);
    begin_gauge(metrics, "broker_replicas", "Replicas assigned to a broker.");
    VEC_EACH (broker, &usage->brokers)
        put_sample(metrics, broker_label(metrics, broker->id), (double)broker->before.replicas);
    begin_gauge(metrics, "broker_leaders", "Partitions that a broker leads.");
    VEC_EACH (broker, &usage->brokers)
        put_sample(metrics, broker_label(metrics, broker->id),
                   (double)overview->leading[broker - usage->brokers.items]);
}

enum dir_gauge { DIR_FAILED, DIR_BYTES, DIR_TOTAL, DIR_USABLE, DIR_GAUGES };

/* Negative if it is not known. */
static int64_t dir_value(const struct log_dir *dir, enum dir_gauge gauge)
{
    const int64_t values[] = {
        [DIR_BYTES] = dir->replica_bytes, [DIR_TOTAL] = dir->total_bytes, [DIR_USABLE] = dir->usable_bytes};
    return gauge == DIR_FAILED ? dir->failed : dir->failed ? SIZE_UNKNOWN : values[gauge];
}

static void put_dir_metrics(struct metrics *metrics, const struct cluster_view *view)
{
    static const struct {
        const char *name, *help;
    } gauges[] = {
        [DIR_FAILED] = {"log_dir_failed", "Whether a log directory has failed."},
        [DIR_BYTES] = {"log_dir_bytes", "Bytes of the replicas in a log directory."},
        [DIR_TOTAL] = {"log_dir_total_bytes", "Size of the file system of a log directory."},
        [DIR_USABLE] = {"log_dir_usable_bytes", "Free bytes in the file system of a log directory."},
    };
    for (enum dir_gauge gauge = 0; gauge < DIR_GAUGES; gauge++) {
        begin_gauge(metrics, gauges[gauge].name, gauges[gauge].help);
        VEC_EACH (broker, &view->brokers)
            VEC_EACH (dir, &broker->dirs)
                if (dir_value(dir, gauge) >= 0)
                    put_sample(metrics,
                               arena_printf(metrics->arena, "%s,path=\"%s\"", broker_label(metrics, broker->id),
                                            label_value(metrics->arena, dir->path)),
                               (double)dir_value(dir, gauge));
    }
}

static void put_view_metrics(struct metrics *metrics, const struct health *health)
{
    begin_gauge(metrics, "broker_answered", "Whether a broker told its log directories.");
    VEC_EACH (broker, &health->view->brokers)
        put_sample(metrics, broker_label(metrics, broker->id), broker->log_dirs_answer.status == ANSWER_OK);
    begin_gauge(metrics, "broker_disk_watched", "Whether a full disk of a broker would be noticed.");
    VEC_EACH (broker, &health->view->brokers)
        put_sample(metrics, broker_label(metrics, broker->id),
                   broker->log_dirs_answer.status == ANSWER_OK &&
                       !brokers_contain(health->unknown_disk_sizes, broker->id));
    begin_gauge(metrics, "broker_stray_bytes", "Bytes of replicas on a broker that no topic assigns to it.");
    size_t next = 0;
    VEC_EACH (broker, &health->view->brokers) {
        double bytes = 0;
        for (; next < health->strays.count && health->strays.items[next].broker <= broker->id; next++)
            bytes += (double)health->strays.items[next].bytes;
        if (broker->log_dirs_answer.status == ANSWER_OK)
            put_sample(metrics, broker_label(metrics, broker->id), bytes);
    }
    put_dir_metrics(metrics, health->view);
}

static void put_zookeeper_metrics(struct metrics *metrics, const struct health *health)
{
    if (health->servers.count > 0)
        begin_gauge(metrics, "zookeeper_up", "Whether a ZooKeeper server of the address serves.");
    VEC_EACH (server, &health->servers)
        put_sample(metrics,
                   arena_printf(metrics->arena, ",server=\"%s\"", label_value(metrics->arena, server->address)),
                   server->silence == NULL);
    if (health->notices.count > 0)
        begin_gauge(metrics, "notices", "Znodes in one of Kafka's folders of notices.");
    VEC_EACH (folder, &health->notices)
        put_sample(metrics, arena_printf(metrics->arena, ",path=\"%s\"", folder->path), (double)folder->count);
}

static void put_load_metrics(struct metrics *metrics, const struct balance_report *load)
{
    begin_gauge(metrics, "broker_load_ratio", "A broker's load over its share, for each measure; 1 is even.");
    const struct weight *weight = load->loads;
    VEC_EACH (broker, &load->bands->brokers) {
        for (enum measure m = 0; m < MEASURES; m++)
            if (broker->bands[m].share > 0)
                put_sample(metrics,
                           arena_printf(metrics->arena, ",broker=\"%d\",measure=\"%s\"", broker->id,
                                        measure_id(m, load->bands->rules.sizes)),
                           round(1000 * weight->of[m] / broker->bands[m].share) / 1000);
        weight++;
    }
}

void report_health_metrics(FILE *stream, struct arena *arena, const struct health_report *report)
{
    struct metrics metrics = {stream, arena, label_value(arena, report->source), NULL};
    put_gauge(&metrics, "check_status", "0 OK, 1 WARNING, 2 CRITICAL, 3 UNKNOWN.", report->health.status);
    put_gauge(&metrics, "check_timestamp_seconds", "When the check ran.", (double)report->checked_ms / 1000);
    if (report->health.counts.count > 0)
        begin_gauge(&metrics, "finding", "How many partitions, brokers, topics or znodes a finding concerns.");
    VEC_EACH (rule, &report->health.counts)
        put_sample(&metrics,
                   arena_printf(arena, ",id=\"%s\",severity=\"%s\"", rule->id, severity_names[rule->severity]),
                   (double)rule->count);
    const struct overview *overview = report->overview;
    if (!overview)
        return;
    put_gauge(&metrics, "check_duration_seconds", "How long the check took.", (double)report->took_ms / 1000);
    put_gauge(&metrics, "brokers", "Registered brokers.", (double)overview->cluster->brokers.count);
    put_gauge(&metrics, "topics", "Topics.", (double)overview->cluster->topics.count);
    put_gauge(&metrics, "partitions", "Partitions.", (double)overview->usage.partitions);
    put_gauge(&metrics, "moving_partitions", "Partitions in flight.", (double)overview->in_flight.count);
    put_gauge(&metrics, "run_open", "Whether a run is under way, paused or interrupted.", run_is_open(overview->run));
    put_gauge(&metrics, "skew_measured", "Whether the balance of the brokers could be judged.", report->skew_measured);
    put_broker_metrics(&metrics, overview);
    put_zookeeper_metrics(&metrics, &report->health);
    if (report->load)
        put_load_metrics(&metrics, report->load);
    if (report->health.view)
        put_view_metrics(&metrics, &report->health);
    if (report->health.kraft_verdict) {
        begin_gauge(&metrics, "kraft_migration", "Always 1; the labels say how a migration to KRaft stands.");
        put_sample(&metrics,
                   arena_printf(arena, ",verdict=\"%s\",phase=\"%s\"", report->health.kraft_verdict,
                                report->health.kraft_phase),
                   1);
    }
}
