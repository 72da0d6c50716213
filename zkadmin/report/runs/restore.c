#include "report/runs/restore.h"

#include "base/clock.h"
#include "base/units.h"
#include "format/json/write.h"
#include "report/fields.h"

enum { MOST_NAMED = 10 };

static int64_t age_ms(const struct restore_report *report)
{
    return report->now_ms > report->saved->taken_ms ? report->now_ms - report->saved->taken_ms : 0;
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

static void print_risks(struct arena *arena, FILE *stream, const struct restore_report *report)
{
    fprintf(stream, "Lost epochs are raised by %d, producer ids by %d and generated broker ids by %d.\n", EPOCH_MARGIN,
            PRODUCER_ID_MARGIN, BROKER_ID_MARGIN);
    fputs(
        "What happened after the snapshot can lose messages:\n"
        "  - A broker that fell behind since then still counts as in sync. If it leads, the others drop what it\n"
        "    missed. Name such brokers in --stale-brokers, and start them last.\n"
        "  - A partition that moved since then comes back empty on its old brokers. Compare with the log directories.\n"
        "  - Topics and partitions that were added since then do not come back, though their logs stay on disk.\n"
        "  - A topic that was deleted and created again since then comes back with its old topic id. From Kafka 2.8,\n"
        "    brokers refuse its partitions and log \"does not match the topic ID\". docs/snapshots.md has the cure.\n",
        stream);
    if (report->risks.start_last.count > 0)
        fprintf(stream, "Start last, because they were stale, down or out of sync: broker%s %s\n",
                text_plural(report->risks.start_last.count), brokers_text(arena, report->risks.start_last));
}

void report_restore_text(struct arena *arena, FILE *stream, const struct restore_report *report)
{
    const struct snapshot *saved = report->saved;
    const struct restoration *restoration = report->restoration;
    fprintf(stream, "Snapshot of cluster %s, taken %s, %s ago.\n",
            saved->cluster_id ? text_printable(arena, saved->cluster_id) : "(no id)",
            clock_text(arena, saved->taken_ms), duration_text(arena, age_ms(report)));
    if (restoration->unfinished)
        fputs("An earlier restore was interrupted; this one finishes it.\n", stream);
    if (report->creates_chroot)
        fputs("The chroot does not exist, and will be created.\n", stream);
    fprintf(stream, "Znodes: %zu to create, %zu to replace, %zu already in place.\n", restoration->created,
            restoration->replaced, restoration->unchanged);
    if (restoration->conflicts.count > 0)
        fprintf(
            stream, "Different from the snapshot: %s\n",
            text_printable(arena, names_text(arena, &restoration->conflicts, report->dry_run ? SIZE_MAX : MOST_NAMED)));
    if (restoration->txns.count > 0)
        print_risks(arena, stream, report);
    struct names writes = report->dry_run ? list_writes(arena, restoration) : (struct names){0};
    VEC_EACH (line, &writes)
        fprintf(stream, "would %s\n", text_printable(arena, *line));
}

void report_restore_json(struct arena *arena, FILE *stream, const struct restore_report *report, bool restored)
{
    const struct restoration *restoration = report->restoration;
    struct json_writer out = json_document(stream);
    json_put_bool(&out, "restored", restored);
    json_put_bool(&out, "dry_run", report->dry_run);
    json_put_string(&out, "cluster_id", report->saved->cluster_id);
    json_put_string(&out, "other_cluster_id", restoration->other_cluster);
    json_put_int(&out, "taken_ms", report->saved->taken_ms);
    json_put_int(&out, "age_ms", age_ms(report));
    json_put_int(&out, "created", (int64_t)restoration->created);
    json_put_int(&out, "replaced", (int64_t)restoration->replaced);
    json_put_int(&out, "unchanged", (int64_t)restoration->unchanged);
    json_put_names(&out, "conflicts", &restoration->conflicts);
    json_put_names(&out, "not_restored", &restoration->not_restored);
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
