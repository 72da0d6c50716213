#include "report/plans/disk_cost.h"

#include "base/units.h"
#include "report/fields.h"
#include "report/markdown.h"
#include "report/table.h"

static double percent_of(const struct disk_change *change, int64_t used)
{
    return change->space.total > 0 && used > 0 ? 100 * (double)used / (double)change->space.total : 0;
}

static const char *fill_text(struct arena *arena, const struct disk_change *change, int64_t used)
{
    return change->space.total > 0 ? arena_printf(arena, "%.0f%%", percent_of(change, used)) : NULL;
}

/* Two long paths do not fit beside a partition, so the folders that both begin with are left out. */
static const char *unlike_part(struct arena *arena, const char *path, const char *other)
{
    enum { SHORT_PATH = 12 };
    size_t alike = 0;
    for (size_t i = 0; path[i] && path[i] == other[i]; i++)
        alike = path[i] == '/' ? i : alike;
    return strlen(path) > SHORT_PATH && alike > 0 ? arena_printf(arena, "...%s", path + alike) : path;
}

void report_disk_moves(FILE *stream, struct arena *arena, const struct disk_cost *cost)
{
    struct table table = {.arena = arena, .layout = "lrllr"};
    TABLE_CELLS(&table, "partition", "broker", "from disk", "to disk", "size");
    for (size_t i = 0; i < cost->moves.count && i < MOST_LISTED; i++) {
        const struct disk_move *move = &cost->moves.items[i];
        TABLE_CELLS(&table, arena_printf(arena, "%s-%d", move->topic, move->partition),
                    number_text(arena, move->broker), unlike_part(arena, move->from, move->to),
                    unlike_part(arena, move->to, move->from), bytes_text(arena, move->bytes));
    }
    if (cost->moves.count == 0)
        return;
    table_print(stream, &table);
    table_print_rest(stream, cost->moves.count);
    fputc('\n', stream);
}

void report_disk_changes(FILE *stream, struct arena *arena, const struct disk_cost *cost)
{
    struct table table = {.arena = arena, .layout = "rlrrrrl"};
    const char *full = NULL;
    VEC_EACH (change, &cost->disks)
        full = change->space.total > 0 ? "full" : full;
    TABLE_CELLS(&table, "broker", "disk", "before", full, "after", full, NULL);
    VEC_EACH (change, &cost->disks)
        TABLE_CELLS(&table, number_text(arena, change->broker), change->dir->path,
                    bytes_text(arena, change->dir->replica_bytes), fill_text(arena, change, change->space.used),
                    bytes_text(arena, change->after), fill_text(arena, change, change->used_after),
                    change->dir->failed ? "failed" : NULL);
    if (cost->disks.count == 0)
        return;
    table_print(stream, &table);
    fputc('\n', stream);
}

/* NULL if no disk works. */
static const char *spread_text(struct arena *arena, const struct disk_cost *cost, bool after)
{
    int64_t least = INT64_MAX, most = -1;
    VEC_EACH (change, &cost->disks) {
        int64_t bytes = after ? change->after : change->dir->replica_bytes;
        least = !change->dir->failed && bytes < least ? bytes : least;
        most = !change->dir->failed && bytes > most ? bytes : most;
    }
    if (most < 0)
        return NULL;
    return range_text(arena, bytes_text(arena, least), bytes_text(arena, most));
}

enum { MOST_NAMED = 5 }; /* brokers or disks, with a line each */

/* NULL unless the disk is relieved first, or nearly full before or after. */
static const char *full_disk_text(struct arena *arena, const struct disk_change *change)
{
    double before = percent_of(change, change->space.used), after = percent_of(change, change->used_after);
    if (!change->relieved_first && before < NEARLY_FULL_DISK_PERCENT && after < NEARLY_FULL_DISK_PERCENT)
        return NULL;
    struct text text = {0};
    if (change->used_after == change->space.used)
        text_printf(arena, &text, "%s of broker %d stays %.0f%% full", change->dir->path, change->broker, after);
    else
        text_printf(arena, &text, "%s of broker %d %s %.0f%% full before, %.0f%% after", change->dir->path,
                    change->broker, change->relieved_first ? "is relieved first:" : "is", before, after);
    int64_t other_files = change->used_after - change->after;
    if (after >= NEARLY_FULL_DISK_PERCENT && other_files > change->after && !change->dir->shared_as)
        text_printf(arena, &text, "; other files take %s", bytes_text(arena, other_files));
    return text.items;
}

static void add_full_disks(struct arena *arena, const struct disk_cost *cost, struct names *lines)
{
    int64_t count = 0;
    VEC_EACH (change, &cost->disks) {
        const char *line = full_disk_text(arena, change);
        if (line && count++ < MOST_NAMED)
            VEC_PUSH(arena, lines, line);
    }
    if (count > MOST_NAMED)
        VEC_PUSH(arena, lines,
                 arena_printf(arena, "and %s nearly full, before or after",
                              counted(arena, count - MOST_NAMED, "more disk")));
}

static struct names summary_lines(struct arena *arena, const struct disk_cost *cost)
{
    struct names lines = {0};
    const char *before = spread_text(arena, cost, false), *after = spread_text(arena, cost, true);
    if (before)
        VEC_PUSH(arena, &lines,
                 text_equal(before, after)
                     ? arena_printf(arena, "bytes per disk:      %s", after)
                     : arena_printf(arena, "bytes per disk:      %s before, %s after", before, after));
    struct text moves = {0};
    if (cost->moves.count == 0)
        text_printf(arena, &moves, "no replica moves between disks%s",
                    before || cost->uneven.count ? "" : ": no broker is known to have two");
    else
        text_printf(arena, &moves, "%s move%s between disks (%s)",
                    counted(arena, (int64_t)cost->moves.count, "replica"), cost->moves.count == 1 ? "s" : "",
                    bytes_text(arena, cost->bytes_moved));
    if (cost->copy_ms > 0)
        text_printf(arena, &moves, ", which takes at least %s", duration_text(arena, cost->copy_ms));
    if (cost->placed > 0)
        text_printf(arena, &moves, "; the plan names the disk of %s",
                    counted(arena, (int64_t)cost->placed, "new replica"));
    VEC_PUSH(arena, &lines, moves.items);
    for (size_t i = 0; i < cost->uneven.count && i < MOST_NAMED; i++)
        VEC_PUSH(arena, &lines, cost->uneven.items[i]);
    if (cost->uneven.count > MOST_NAMED)
        VEC_PUSH(arena, &lines,
                 arena_printf(arena, "so do the disks of %s",
                              counted(arena, (int64_t)cost->uneven.count - MOST_NAMED, "more broker")));
    add_full_disks(arena, cost, &lines);
    return lines;
}

void report_disk_summary(FILE *stream, struct arena *arena, const struct disk_cost *cost)
{
    struct names lines = summary_lines(arena, cost);
    VEC_EACH (line, &lines)
        fprintf(stream, "%s\n", text_printable(arena, *line));
}

void report_disks_markdown(FILE *stream, struct arena *arena, const struct disk_cost *cost)
{
    fputs("\n## Disks\n\n", stream);
    struct names lines = summary_lines(arena, cost);
    VEC_EACH (line, &lines)
        fprintf(stream, "- %s\n", markdown_text(arena, *line));
    if (cost->disks.count == 0)
        return;
    MARKDOWN_HEADINGS(stream, ">broker", "disk", ">before", ">after");
    VEC_EACH (change, &cost->disks)
        MARKDOWN_ROW(stream, number_text(arena, change->broker), markdown_name(arena, change->dir->path),
                     change->dir->failed ? "failed" : bytes_text(arena, change->dir->replica_bytes),
                     change->dir->failed ? "failed" : bytes_text(arena, change->after));
}

void report_disk_cost_json(struct json_writer *out, const struct disk_cost *cost)
{
    if (!cost) {
        json_put_null(out, "disks");
        return;
    }
    json_begin_object(out, "disks");
    json_put_int(out, "bytes_moved", cost->bytes_moved);
    json_put_known(out, "copy_ms", cost->copy_ms >= 0, cost->copy_ms);
    json_put_int(out, "replicas_placed", (int64_t)cost->placed);
    json_begin_array(out, "moves");
    VEC_EACH (move, &cost->moves) {
        json_begin_partition(out, move->topic, move->partition);
        json_put_int(out, "broker", move->broker);
        json_put_string(out, "from", move->from);
        json_put_string(out, "to", move->to);
        json_put_int(out, "bytes", move->bytes);
        json_end_object(out);
    }
    json_end_array(out);
    json_begin_array(out, "log_dirs");
    VEC_EACH (change, &cost->disks) {
        json_begin_object(out, NULL);
        json_put_int(out, "broker", change->broker);
        json_put_string(out, "path", change->dir->path);
        json_put_bool(out, "failed", change->dir->failed);
        json_put_int(out, "bytes_before", change->dir->replica_bytes);
        json_put_int(out, "bytes_after", change->after);
        json_put_bool(out, "relieved_first", change->relieved_first);
        json_end_object(out);
    }
    json_end_array(out);
    json_put_names(out, "uneven", &cost->uneven);
    json_end_object(out);
}
