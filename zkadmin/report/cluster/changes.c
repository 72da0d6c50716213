#include "report/cluster/changes.h"

#include "report/fields.h"
#include "report/screen.h"
#include "report/table.h"

enum {
    MOST_NAMED = 3,
    MOST_APART = 5, /* a job with more changes of one kind gets one line for them all */
};

static const struct {
    const char *json, *one, *several;
} subjects[] = {
    [SUBJECT_TOPIC] = {"topic", "topic", "topics"}, [SUBJECT_CONFIG] = {"config", "config", "configs"},
    [SUBJECT_ACL] = {"acl", "ACL", "ACLs"},         [SUBJECT_QUOTA] = {"quota", "quota", "quotas"},
    [SUBJECT_USER] = {"user", "login", "logins"},   [SUBJECT_TREE] = {"tree", "all of", "trees"},
};

static const struct {
    const char *json, *text;
} actions[] = {
    [ACTION_DELETED] = {"deleted", "deleted"},
    [ACTION_PARTLY_DELETED] = {"partly_deleted", "partly deleted"},
    [ACTION_MARKED] = {"marked_for_deletion", "marked for deletion"},
    [ACTION_CHANGED] = {"changed", "changed"},
    [ACTION_MOVED] = {"moved", "reassigned"},
    [ACTION_THROTTLED] = {"throttled", "throttle changed"},
};

/* The changes of one kind that one job made. A line of the table is one of these, with one change or many. */
struct line {
    VEC(const struct change *) changes;
};

struct lines {
    VEC_FIELDS(struct line);
};

static const struct change *first_of(const struct line *line)
{
    return line->changes.items[0];
}

static int compare_lines(const void *a, const void *b)
{
    return COMPARE(first_of(a), first_of(b));
}

/* A reassignment is carried out by whichever broker is the controller, and a script may connect for each change. So
 * the session does not count here. */
static struct lines gather_jobs(struct arena *arena, const struct changes *changes)
{
    struct lines jobs = {0};
    size_t latest[COUNT_OF(subjects)][COUNT_OF(actions)] = {0}; /* counted from 1 */
    VEC_EACH (change, &changes->list) {
        size_t *number = &latest[change->subject][change->action];
        const struct line *job = *number && jobs.items ? &jobs.items[*number - 1] : NULL;
        if (!job || change->began.ms - job->changes.items[job->changes.count - 1]->began.ms > SAME_JOB_MS) {
            VEC_PUSH(arena, &jobs, (struct line){0});
            *number = jobs.count;
        }
        VEC_PUSH(arena, &jobs.items[*number - 1].changes, change);
    }
    return jobs;
}

static struct lines fold(struct arena *arena, const struct changes *changes, bool *folded)
{
    struct lines jobs = gather_jobs(arena, changes), lines = {0};
    VEC_EACH (job, &jobs) {
        const struct change *first = first_of(job);
        bool routine = first->action == ACTION_MOVED || first->action == ACTION_THROTTLED;
        bool one_line = job->changes.count > (routine || first->subject == SUBJECT_TREE ? 1 : MOST_APART);
        *folded |= one_line;
        for (size_t i = 0; i < (one_line ? 1 : job->changes.count); i++)
            VEC_PUSH(arena, &lines, one_line ? *job : (struct line){{&job->changes.items[i], 1, 1}});
    }
    VEC_SORT(&lines, compare_lines);
    return lines;
}

static const char *detail_text(struct arena *arena, const struct change *change, const struct change_detail *detail)
{
    if (change->subject == SUBJECT_ACL && !(detail->before && detail->after))
        return arena_printf(arena, "%s %s", detail->after ? "added" : "removed",
                            detail->after ? detail->after : detail->before);
    const char *before = config_value_text(arena, detail->before);
    if (change->action == ACTION_DELETED)
        return arena_printf(arena, "%s was %s", detail->key, before);
    return arena_printf(arena, "%s %s -> %s", detail->key, before, config_value_text(arena, detail->after));
}

static const char *change_text(struct arena *arena, const struct change *change)
{
    struct names details = {0};
    VEC_EACH (detail, &change->details)
        VEC_PUSH(arena, &details, detail_text(arena, change, detail));
    if (change->subject == SUBJECT_TREE && change->topics.count > 0)
        VEC_PUSH(arena, &details,
                 arena_printf(arena, "it concerns %s (%s)", counted(arena, (int64_t)change->topics.count, "topic"),
                              names_text(arena, &change->topics, MOST_NAMED)));
    return arena_printf(arena, "%s %s %s%s%s", subjects[change->subject].one,
                        text_equal(change->name, "/") ? "the cluster" : change->name, actions[change->action].text,
                        details.count ? ": " : "", details.count ? names_text(arena, &details, MOST_NAMED) : "");
}

static const char *line_text(struct arena *arena, const struct line *line)
{
    const struct change *first = first_of(line);
    if (line->changes.count == 1)
        return change_text(arena, first);
    struct names names = {0};
    VEC_EACH (change, &line->changes)
        VEC_PUSH(arena, &names, (*change)->name);
    names_sort_unique(&names);
    if (names.count == 1)
        return arena_printf(arena, "%s (the first of %zu times)", change_text(arena, first), line->changes.count);
    return arena_printf(arena, "%zu %s %s: %s", names.count, subjects[first->subject].several,
                        actions[first->action].text, names_text(arena, &names, MOST_NAMED));
}

static const char *zxid_text(struct arena *arena, int64_t zxid)
{
    return arena_printf(arena, ZXID_FORMAT, zxid);
}

static const char *command_for(struct arena *arena, const struct changes_report *report, const struct change *change)
{
    if (!change->has_before)
        return NULL;
    return arena_printf(arena, "%s --at " ZXID_FORMAT "%s -o before.json", report->snapshot_command,
                        change_zxid_before(change), change->subject == SUBJECT_USER ? " --all" : "");
}

/* Deletions and the rest are counted apart, so that a busy day does not push a deletion out. */
static size_t keep_newest(struct lines *lines)
{
    size_t left[2] = {0}, count = lines->count;
    VEC_EACH (line, lines)
        left[change_is_deletion(first_of(line))]++;
    VEC_KEEP_IF(line, lines, left[change_is_deletion(first_of(line))]-- <= MOST_LISTED);
    return count - lines->count;
}

static void print_way_back(FILE *stream, struct arena *arena, const struct changes_report *report,
                           const struct lines *lines)
{
    const struct change *chosen = NULL;
    VEC_EACH (line, lines) {
        const struct change *change = first_of(line);
        if (change->has_before && (!chosen || change_is_deletion(change) || !change_is_deletion(chosen)))
            chosen = change;
    }
    if (!chosen)
        return;
    fprintf(stream, "\nTo save the cluster as it was before the last %s (for another line, use its --at):\n",
            change_is_deletion(chosen) ? "deletion" : "change");
    fprintf(screen_verbatim(stream), "  %s\n", text_printable(arena, command_for(arena, report, chosen)));
    fputs("Then `zkadmin diff before.json` compares it with the live cluster.\n", stream);
}

void report_changes(FILE *stream, struct arena *arena, const struct changes_report *report)
{
    const struct changes *changes = report->changes;
    const char *chroot = text_printable(arena, report->chroot);
    if (changes->first.zxid == 0)
        fprintf(stream, "Kafka at %s: the logs hold nothing after the oldest snapshot\n", chroot);
    else
        fprintf(stream, "Kafka at %s, from %s to %s%s\n", chroot, clock_text(arena, changes->first.ms),
                clock_text(arena, changes->last.ms), report->gap ? ", with a part missing" : "");
    if (changes->list.count == 0) {
        fputs("no deletion or change is recorded in what was read\n", stream);
        return;
    }
    bool folded = false;
    struct lines lines = fold(arena, changes, &folded);
    size_t left_out = keep_newest(&lines);
    struct table table = {.arena = arena, .layout = "lll"};
    TABLE_CELLS(&table, "time", "--at for before", "what");
    VEC_EACH (line, &lines) {
        const struct change *first = first_of(line);
        TABLE_CELLS(&table, clock_text(arena, first->began.ms),
                    first->has_before ? zxid_text(arena, change_zxid_before(first)) : "too early",
                    line_text(arena, line));
    }
    fputs("\n", stream);
    table_print(stream, &table);
    if (left_out > 0)
        fprintf(stream, "and %s\n", counted(arena, (int64_t)left_out, "earlier line"));
    if (left_out > 0 || folded)
        fputs("--topics narrows this, and --json lists each change.\n", stream);
    print_way_back(stream, arena, report, &lines);
}

static void put_change(struct json_writer *out, struct arena *arena, const struct changes_report *report,
                       const struct change *change)
{
    json_begin_object(out, NULL);
    json_put_int(out, "time_ms", change->began.ms);
    json_put_string(out, "zxid", zxid_text(arena, change->began.zxid));
    json_put_string(out, "at", change->has_before ? zxid_text(arena, change_zxid_before(change)) : NULL);
    json_put_string(out, "kind", subjects[change->subject].json);
    json_put_string(out, "name", change->name);
    json_put_string(out, "action", actions[change->action].json);
    json_put_string(out, "session", zxid_text(arena, change->session));
    json_put_names(out, "topics", &change->topics);
    json_begin_array(out, "details");
    VEC_EACH (detail, &change->details) {
        json_begin_object(out, NULL);
        json_put_string(out, "key", detail->key);
        json_put_string(out, "before", detail->before);
        json_put_string(out, "after", detail->after);
        json_end_object(out);
    }
    json_end_array(out);
    json_put_string(out, "command", command_for(arena, report, change));
    json_end_object(out);
}

void report_changes_json(FILE *stream, struct arena *arena, const struct changes_report *report)
{
    const struct changes *changes = report->changes;
    struct json_writer out = json_document(stream);
    json_put_string(&out, "chroot", report->chroot);
    json_put_string(&out, "cluster_id", changes->cluster_id);
    json_put_known(&out, "from_ms", changes->first.zxid != 0, changes->first.ms);
    json_put_known(&out, "to_ms", changes->first.zxid != 0, changes->last.ms);
    json_put_string(&out, "gap", report->gap ? report->gap->message : NULL);
    json_put_names(&out, "warnings", report->warnings);
    json_begin_array(&out, "changes");
    VEC_EACH (change, &changes->list)
        put_change(&out, arena, report, change);
    json_end_array(&out);
    json_end_object(&out);
}
