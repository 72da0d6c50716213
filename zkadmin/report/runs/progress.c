#include "report/runs/progress.h"

#include "base/units.h"
#include "report/cluster/maintenance.h"
#include "report/fields.h"
#include "report/runs/ticker.h"
#include "report/table.h"

static const struct {
    enum move_status status;
    const char *words, *key;
} worst_first[] = {
    {MOVE_FAILED, "failed", "failed"},
    {MOVE_IN_PROGRESS, "in progress", "in_progress"},
    {MOVE_PENDING, "pending", "pending"},
    {MOVE_DONE, "done", "done"},
};

const char *progress_text(struct arena *arena, const struct progress *progress)
{
    struct text text = {0};
    text_printf(arena, &text, "%zu of %s done", progress->counts[MOVE_DONE],
                counted(arena, (int64_t)progress->plan->count, "partition"));
    for (size_t i = 0; worst_first[i].status != MOVE_DONE; i++)
        if (progress->counts[worst_first[i].status] > 0)
            text_printf(arena, &text, ", %zu %s", progress->counts[worst_first[i].status], worst_first[i].words);
    return text_string(&text);
}

static const char *detail_of(struct arena *arena, const struct progress *progress, size_t index,
                             const struct cluster *cluster)
{
    return progress->statuses[index] == MOVE_DONE ? NULL : move_detail(arena, &progress->plan->items[index], cluster);
}

void report_progress(FILE *stream, struct arena *arena, const struct progress *progress, const struct cluster *cluster)
{
    const struct plan *plan = progress->plan;
    bool lists_done = plan->count <= MOST_LISTED;
    struct table table = {.arena = arena, .layout = "lll"};
    size_t rows = 0;
    for (size_t rank = 0; rank < COUNT_OF(worst_first); rank++) {
        enum move_status status = worst_first[rank].status;
        for (size_t i = 0; i < plan->count && (status != MOVE_DONE || lists_done); i++)
            if (progress->statuses[i] == status && rows++ < MOST_LISTED)
                TABLE_CELLS(&table, move_name(arena, &plan->items[i]), worst_first[rank].words,
                            detail_of(arena, progress, i, cluster));
    }
    table_print(stream, &table);
    table_print_rest(stream, rows);
    fprintf(stream, "%s\n", progress_text(arena, progress));
}

void report_copied(FILE *stream, struct arena *arena, struct copied_bytes bytes, int64_t rate, int64_t left_ms)
{
    if (bytes.known && bytes.total > 0)
        fprintf(stream, "%s of %s copied%s%s%s\n", bytes_text(arena, bytes.copied), bytes_text(arena, bytes.total),
                rate > 0 ? ", just now at " : "", rate > 0 ? rate_text(arena, rate) : "",
                time_left_text(arena, left_ms));
}

static void put_bytes(struct json_writer *out, const char *key, bool known, int64_t bytes)
{
    if (known)
        json_put_int(out, key, bytes);
    else
        json_put_null(out, key);
}

void report_progress_json(FILE *stream, struct arena *arena, const struct progress *progress,
                          const struct cluster *cluster, struct copied_bytes bytes)
{
    struct json_writer out = json_document(stream);
    enum error_kind verdict = progress_verdict(progress);
    enum move_status overall = verdict == ERR_NONE ? MOVE_DONE : verdict == ERR_BUSY ? MOVE_IN_PROGRESS : MOVE_FAILED;
    if (overall == MOVE_DONE && progress->plan->count == 0 && activity_roll_text(arena, cluster->activity))
        overall = MOVE_IN_PROGRESS;
    json_put_string(&out, "status", move_status_names[overall]);
    if (cluster->activity)
        put_roll_and_window(&out, arena, cluster->activity);
    json_put_int(&out, "total", (int64_t)progress->plan->count);
    for (size_t i = 0; i < COUNT_OF(worst_first); i++)
        json_put_int(&out, worst_first[i].key, (int64_t)progress->counts[worst_first[i].status]);
    put_bytes(&out, "bytes_to_copy", bytes.known, bytes.total);
    put_bytes(&out, "bytes_copied", bytes.known, bytes.copied);
    json_begin_array(&out, "partitions");
    for (size_t i = 0; i < progress->plan->count; i++) {
        const struct move *move = &progress->plan->items[i];
        json_begin_partition(&out, move->topic, move->partition);
        json_put_brokers(&out, "target", move->target);
        json_put_string(&out, "status", move_status_names[progress->statuses[i]]);
        json_put_string(&out, "detail", detail_of(arena, progress, i, cluster));
        json_end_object(&out);
    }
    json_end_array(&out);
    json_end_object(&out);
}
