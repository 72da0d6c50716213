#include "report/runs/history.h"

#include "base/clock.h"
#include "base/units.h"
#include "model/secret.h"
#include "report/cluster/maintenance.h"
#include "report/fields.h"
#include "report/runs/runs.h"
#include "report/screen.h"
#include "report/table.h"

static bool is_interrupted(const struct run_head *head, const struct records *records)
{
    return text_equal(head->id, records->latest->head.id) && run_is_interrupted(records->latest);
}

static bool awaits_window(const struct run_head *head, const struct records *records)
{
    return records->activity->awaits_window && text_equal(head->id, records->activity->awaits_window->id);
}

static const char *holder_of(struct arena *arena, const struct run_head *head, const struct records *records)
{
    const struct run *latest = records->latest;
    return text_equal(head->id, latest->head.id) && latest->lock.token && !activity_is_rolling(records->activity)
               ? holder_text(arena, &latest->lock)
               : NULL;
}

static const char *state_of(const struct run_head *head, const struct records *records)
{
    return is_interrupted(head, records) ? "interrupted" : run_state_names[head->state];
}

static const char *note_of(struct arena *arena, const struct run_head *head, const struct records *records)
{
    const char *holder = holder_of(arena, head, records);
    if (is_interrupted(head, records))
        return "nobody holds the lock";
    if (holder)
        return arena_printf(arena, "held by %s", holder);
    return head->note || !head->undoes ? head->note : arena_printf(arena, "takes back run %s", head->undoes);
}

static size_t count_rolls(const struct records *records)
{
    return records->activity->roll.exists + records->rolls.count;
}

/* Newest first. */
static const struct roll *roll_at(const struct records *records, size_t index)
{
    size_t unfinished = records->activity->roll.exists;
    return index < unfinished ? &records->activity->roll : &records->rolls.items[index - unfinished];
}

static enum roll_state state_of_roll(const struct roll *roll, const struct records *records)
{
    return roll == &records->activity->roll ? records->activity->roll_state : roll_state_of(roll, NULL);
}

const struct roll *records_roll(struct arena *arena, const struct records *records, const char *id)
{
    for (size_t i = 0; i < count_rolls(records); i++)
        if (text_equal(roll_id(arena, roll_at(records, i)), id))
            return roll_at(records, i);
    return NULL;
}

/* What has no bound on its length stands below the row. All but `by` may be NULL. */
static const char *aside_of(struct arena *arena, const char *by, const char *note, const char *command,
                            const char *reason)
{
    struct text lines = {0};
    text_printf(arena, &lines, "  by %s%s%s\n", text_printable(arena, by), note ? "; " : "",
                note ? text_printable(arena, note) : "");
    if (command)
        text_printf(arena, &lines, "  command: %s\n", text_printable(arena, command));
    if (reason)
        text_printf(arena, &lines, "  reason: %s\n", text_printable(arena, reason));
    return text_string(&lines);
}

/* A screen breaks no line within backticks. */
static const char *command_on(FILE *stream, struct arena *arena, const struct run_head *head)
{
    return head->command_line && screen_columns(stream) ? arena_printf(arena, "`%s`", head->command_line)
                                                        : head->command_line;
}

static void add_run(FILE *stream, struct table *table, const struct run_head *head, const struct records *records)
{
    struct arena *arena = table->arena;
    TABLE_CELLS(table, head->id, run_kind_names[head->kind], state_of(head, records),
                number_text(arena, (int64_t)head->partitions), clock_text(arena, head->updated_ms));
    VEC_PUSH(arena, &table->asides,
             aside_of(arena, head->started_by, note_of(arena, head, records), command_on(stream, arena, head),
                      head->reason));
}

static void add_roll(struct table *table, const struct roll *roll, const struct records *records)
{
    struct arena *arena = table->arena;
    TABLE_CELLS(table, roll_id(arena, roll), "roll", roll_state_names[state_of_roll(roll, records)], "-",
                clock_text(arena, roll->updated_ms));
    const char *note = arena_printf(arena, "restarted %zu of %s", roll->done.count,
                                    counted(arena, (int64_t)roll->brokers.count, "broker"));
    VEC_PUSH(arena, &table->asides, aside_of(arena, roll->started_by, note, NULL, roll->reason));
}

/* The list can be longer than a screen, so what is going on now comes again at its end. */
void report_runs(FILE *stream, struct arena *arena, const struct records *records)
{
    struct table table = {.arena = arena, .layout = "lllrl"};
    TABLE_CELLS(&table, "run", "kind", "state", "partitions", "last change");
    VEC_PUSH(arena, &table.asides, "");
    size_t rolls = count_rolls(records);
    for (size_t run = 0, roll = 0; run < records->count || roll < rolls;) {
        if (roll < rolls &&
            (run == records->count || roll_at(records, roll)->started_ms > records->heads[run].started_ms))
            add_roll(&table, roll_at(records, roll++), records);
        else
            add_run(stream, &table, &records->heads[run++], records);
    }
    if (records->count + rolls > 0)
        table_print(stream, &table);
    else
        fputs("no runs are recorded\n", stream);
    const char *now[] = {activity_window_text(arena, records->activity), activity_roll_text(arena, records->activity)};
    for (size_t i = 0; i < COUNT_OF(now); i++)
        if (now[i])
            fprintf(stream, "\n%s\n", text_printable(arena, now[i]));
}

/* Those without a value are left out. */
static void print_facts(FILE *stream, struct arena *arena, const char *(*rows)[2], size_t count)
{
    struct table table = {.arena = arena, .layout = "ll"};
    for (size_t i = 0; i < count; i++)
        if (rows[i][1])
            table_cells(&table, rows[i], 2);
    table_print(stream, &table);
}

void report_one_roll(FILE *stream, struct arena *arena, const struct roll *roll, const struct records *records)
{
    enum roll_state state = state_of_roll(roll, records);
    struct broker_list left = brokers_without(arena, roll->brokers, roll->done);
    const char *rows[][2] = {
        {"roll", roll_id(arena, roll)},
        {"state", roll_state_names[state]},
        {"waits for", state == ROLL_RUNNING ? roll->awaited_window : NULL},
        {"held by", state == ROLL_RUNNING ? holder_text(arena, &records->latest->lock) : NULL},
        {"reason", roll->reason},
        {"started", arena_printf(arena, "%s by %s", clock_text(arena, roll->started_ms), roll->started_by)},
        {"last change", clock_text(arena, roll->updated_ms)},
        {"restarted", roll->done.count ? brokers_text(arena, roll->done) : NULL},
        {"at broker", roll->current.broker != NO_BROKER ? number_text(arena, roll->current.broker) : NULL},
        {"left", left.count ? brokers_text(arena, left) : NULL},
    };
    print_facts(stream, arena, rows, COUNT_OF(rows));
}

static void print_head(FILE *stream, struct arena *arena, const struct run_head *head, const struct records *records)
{
    const struct pacing *pacing = &head->pacing;
    const struct run_goal *goal = &head->goal;
    const char *rows[][2] = {
        {"run", head->id},
        {"kind", run_kind_names[head->kind]},
        {"state", state_of(head, records)},
        {"note", head->note},
        {"waits for",
         awaits_window(head, records) ? arena_printf(arena, "its window %s", window_text(arena, pacing)) : NULL},
        {"held by", holder_of(arena, head, records)},
        {"takes back", head->undoes},
        {"command", command_on(stream, arena, head)},
        {"reason", head->reason},
        {"started", arena_printf(arena, "%s by %s", clock_text(arena, head->started_ms), head->started_by)},
        {"last change", clock_text(arena, head->updated_ms)},
        {"pace", pacing_text(arena, pacing)},
        {"retention", pacing->retention_ms ? duration_text(arena, pacing->retention_ms) : NULL},
        {"data loss", head->guards.allow_data_loss ? "allowed" : NULL},
        {"downtime", head->guards.allow_downtime ? "allowed"
                     : head->guards.downtime_topics.count
                         ? arena_printf(arena, "allowed for %s", names_text(arena, &head->guards.downtime_topics, 10))
                         : NULL},
        {"brokers to empty", goal->emptied.count ? brokers_text(arena, goal->emptied) : NULL},
        {"disks to empty", goal->emptied_dirs.count ? dirs_text(arena, &goal->emptied_dirs) : NULL},
        {"brokers to demote", goal->demoted.count ? brokers_text(arena, goal->demoted) : NULL},
        {"replication factor", goal->replication_factor ? number_text(arena, goal->replication_factor) : NULL},
        {"partitions", number_text(arena, (int64_t)head->partitions)},
    };
    print_facts(stream, arena, rows, COUNT_OF(rows));
}

static void print_below(FILE *stream, const struct table *table, size_t rows)
{
    if (rows == 0)
        return;
    fputc('\n', stream);
    table_print(stream, table);
}

static void print_disks(FILE *stream, struct arena *arena, const struct run_body *body)
{
    struct table table = {.arena = arena, .layout = "lrll"};
    size_t rows = 0;
    TABLE_CELLS(&table, "partition", "broker", "from disk", "to disk");
    VEC_EACH (move, &body->plan) {
        for (size_t i = 0; dirs_are_required(move->dirs) && i < move->dirs->count; i++, rows++) {
            const struct replica_dir *dir = &move->dirs->items[i];
            const char *from = dirs_path(body->records[move - body->plan.items].original_dirs, dir->broker);
            TABLE_CELLS(&table, move_name(arena, move), number_text(arena, dir->broker), from ? from : "-", dir->path);
        }
    }
    print_below(stream, &table, rows);
}

void report_one_run(FILE *stream, struct arena *arena, const struct run_head *head, const struct run_body *body,
                    const struct records *records)
{
    print_head(stream, arena, head, records);
    if (!body)
        return;
    struct table moves = {.arena = arena, .layout = "lllr"}, edits = {.arena = arena, .layout = "llll"};
    bool has_sizes = false;
    for (size_t i = 0; i < body->plan.count; i++)
        has_sizes |= body->records[i].bytes != SIZE_UNKNOWN;
    TABLE_CELLS(&moves, "partition", "from", "to", has_sizes ? "size" : NULL);
    for (size_t i = 0; i < body->plan.count; i++) {
        const struct move_record *record = &body->records[i];
        TABLE_CELLS(&moves, move_name(arena, &body->plan.items[i]), brokers_text(arena, record->original),
                    brokers_text(arena, body->plan.items[i].target),
                    record->bytes == SIZE_UNKNOWN ? NULL : bytes_text(arena, record->bytes));
    }
    print_below(stream, &moves, body->plan.count);
    print_disks(stream, arena, body);

    TABLE_CELLS(&edits, "config", "key", "from", "to");
    VEC_EACH (edit, &body->edits)
        TABLE_CELLS(&edits, edit->entity, edit->key,
                    config_value_text(arena, config_shown_value(edit->key, edit->before)),
                    config_value_text(arena, config_shown_value(edit->key, edit->after)));
    print_below(stream, &edits, body->edits.count);
    VEC_EACH (sentence, &body->left)
        fprintf(stream, "not undone: %s\n", text_printable(arena, *sentence));
}

static void put_head(struct json_writer *out, struct arena *arena, const struct run_head *head,
                     const struct records *records)
{
    json_put_string(out, "id", head->id);
    json_put_string(out, "kind", run_kind_names[head->kind]);
    json_put_string(out, "state", run_state_names[head->state]);
    json_put_bool(out, "interrupted", is_interrupted(head, records));
    json_put_bool(out, "waits_for_window", awaits_window(head, records));
    json_put_string(out, "holder", holder_of(arena, head, records));
    json_put_string(out, "started_by", head->started_by);
    json_put_string(out, "command_line", head->command_line);
    json_put_string(out, "reason", head->reason);
    json_put_string(out, "started_at", clock_text(arena, head->started_ms));
    json_put_string(out, "updated_at", clock_text(arena, head->updated_ms));
    json_put_int(out, "partitions", (int64_t)head->partitions);
    put_throttle(out, &head->pacing);
    json_put_string(out, "undoes", head->undoes);
    json_put_string(out, "note", head->note);
}

static void put_dirs(struct json_writer *out, const char *key, struct broker_list replicas,
                     const struct replica_dirs *dirs)
{
    if (!dirs)
        return;
    json_begin_array(out, key);
    VEC_EACH (id, &replicas)
        json_put_string(out, NULL, dirs_path(dirs, *id));
    json_end_array(out);
}

static void put_body(struct json_writer *out, const struct run_body *body)
{
    json_begin_array(out, "moves");
    for (size_t i = 0; i < body->plan.count; i++) {
        const struct move *move = &body->plan.items[i];
        json_begin_partition(out, move->topic, move->partition);
        json_put_brokers(out, "from", body->records[i].original);
        json_put_brokers(out, "to", move->target);
        json_put_known(out, "bytes", body->records[i].bytes != SIZE_UNKNOWN, body->records[i].bytes);
        put_dirs(out, "from_log_dirs", body->records[i].original, body->records[i].original_dirs);
        put_dirs(out, "to_log_dirs", move->target, dirs_are_required(move->dirs) ? move->dirs : NULL);
        json_end_object(out);
    }
    json_end_array(out);
    json_begin_array(out, "configs");
    VEC_EACH (edit, &body->edits) {
        json_begin_object(out, NULL);
        json_put_string(out, "entity", edit->entity);
        json_put_string(out, "key", edit->key);
        json_put_string(out, "from", config_shown_value(edit->key, edit->before));
        json_put_string(out, "to", config_shown_value(edit->key, edit->after));
        json_end_object(out);
    }
    json_end_array(out);
    json_put_names(out, "not_undone", &body->left);
}

static void put_records(FILE *stream, struct arena *arena, const struct run_head *heads, size_t count,
                        const struct run_body *body, const struct roll *const *rolls, const struct records *records)
{
    struct json_writer out = json_document(stream);
    json_begin_array(&out, "runs");
    for (size_t i = 0; i < count; i++) {
        json_begin_object(&out, NULL);
        put_head(&out, arena, &heads[i], records);
        if (body)
            put_body(&out, body);
        json_end_object(&out);
    }
    json_end_array(&out);
    json_begin_array(&out, "rolls");
    for (; rolls && *rolls; rolls++) {
        json_begin_object(&out, NULL);
        put_roll(&out, arena, *rolls, state_of_roll(*rolls, records));
        json_end_object(&out);
    }
    json_end_array(&out);
    json_end_object(&out);
}

void report_runs_json(FILE *stream, struct arena *arena, const struct records *records)
{
    const struct roll **rolls = ARENA_NEW(arena, const struct roll *, count_rolls(records) + 1);
    for (size_t i = 0; i < count_rolls(records); i++)
        rolls[i] = roll_at(records, i);
    put_records(stream, arena, records->heads, records->count, NULL, rolls, records);
}

void report_one_run_json(FILE *stream, struct arena *arena, const struct run_head *head, const struct run_body *body,
                         const struct records *records)
{
    put_records(stream, arena, head, 1, body, NULL, records);
}

void report_one_roll_json(FILE *stream, struct arena *arena, const struct roll *roll, const struct records *records)
{
    put_records(stream, arena, NULL, 0, NULL, (const struct roll *[]){roll, NULL}, records);
}
