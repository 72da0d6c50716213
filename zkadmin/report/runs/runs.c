#include "report/runs/runs.h"

#include "base/units.h"
#include "model/paths.h"
#include "model/secret.h"
#include "report/fields.h"
#include "report/table.h"

void put_throttle(struct json_writer *out, const struct pacing *pacing)
{
    json_put_known(out, "throttle", pacing->throttle != THROTTLE_OFF, pacing->throttle);
    json_put_known(out, "throttle_low", pacing->throttle_high > 0, pacing->throttle_low);
    json_put_known(out, "throttle_high", pacing->throttle_high > 0, pacing->throttle_high);
}

const char *pacing_text(struct arena *arena, const struct pacing *pacing)
{
    struct text text = {0};
    text_printf(arena, &text, "throttle %s; batches of up to %s, %d per broker", throttle_text(arena, pacing),
                counted(arena, pacing->batch, "partition"), pacing->per_broker);
    if (pacing->limits_are_default)
        text_printf(arena, &text, " (more if they are small)");
    if (pacing->pause_ms > 0)
        text_printf(arena, &text, ", %s apart", duration_text(arena, pacing->pause_ms));
    if (pacing->window.start != pacing->window.end)
        text_printf(arena, &text, ", only %s", window_text(arena, pacing));
    return text.items;
}

void report_run_body(FILE *stream, struct arena *arena, const struct run_body *body, const struct cluster *cluster)
{
    struct table moves = {.arena = arena, .layout = "llll"}, edits = {.arena = arena, .layout = "llll"};
    TABLE_CELLS(&moves, "partition", "now", "back to", NULL);
    for (size_t i = 0; i < body->plan.count && i < MOST_LISTED; i++) {
        const struct move *move = &body->plan.items[i];
        const struct partition *partition = cluster_partition(cluster, move->topic, move->partition);
        broker_id leader = body->records[i].leader;
        bool leader_changes = leader != NO_BROKER && leader != partition_leader(cluster, partition);
        TABLE_CELLS(&moves, move_name(arena, move), brokers_text(arena, partition->replicas),
                    brokers_text(arena, move->target),
                    leader_changes                  ? arena_printf(arena, "led by %d again", leader)
                    : dirs_are_required(move->dirs) ? "on its old disks"
                                                    : NULL);
    }
    if (body->plan.count > 0)
        table_print(stream, &moves);
    table_print_rest(stream, body->plan.count);

    TABLE_CELLS(&edits, "config", "key", "now", "back to");
    for (size_t i = 0; i < body->edits.count && i < MOST_LISTED; i++) {
        const struct config_edit *edit = &body->edits.items[i];
        TABLE_CELLS(&edits, edit->entity, edit->key,
                    config_value_text(arena, config_shown_value(edit->key, edit->before)),
                    config_value_text(arena, config_shown_value(edit->key, edit->after)));
    }
    if (body->edits.count > 0)
        table_print(stream, &edits);
    table_print_rest(stream, body->edits.count);
}

/* Only requests are shown whole: a broker's config can hold passwords. */
static const char *shown_data(const struct op *op)
{
    return text_starts_with(op->path, PATH_ADMIN "/") ? op->data : op->summary;
}

static bool is_bookkeeping(const struct op *op)
{
    return op->kind == OP_CHECK || text_starts_with(op->path, PATH_ZKADMIN) ||
           text_starts_with(op->path, PATH_CONFIG_CHANGES);
}

void report_dry_run(FILE *stream, struct arena *arena, const struct dry_run *dry_run)
{
    enum { MOST_LINES = 1000 }; /* nobody reads more. A transaction is shown whole or not at all */
    size_t shown = 0;
    for (size_t lines = 0; shown < dry_run->count && lines < MOST_LINES; shown++) {
        const struct planned_write *write = &dry_run->items[shown];
        if (write->reason)
            fprintf(stream, "# %s\n", text_printable(arena, write->reason));
        lines += write->reason != NULL;
        VEC_EACH (op, &write->txn) {
            if (is_bookkeeping(op))
                continue;
            fprintf(stream, "%s%s%s\n", text_printable(arena, op_text(arena, op)), shown_data(op) ? " " : "",
                    shown_data(op) ? text_printable(arena, shown_data(op)) : "");
            lines++;
        }
    }
    if (shown < dry_run->count)
        fprintf(stream, "# and %s, which --json lists\n",
                counted(arena, (int64_t)(dry_run->count - shown), "more transaction"));
    if (shown < dry_run->count && dry_run->copy_batches + dry_run->leader_batches > 0)
        fprintf(stream, "# batches in all: %zu to copy, and %zu to change the order and the leaders\n",
                dry_run->copy_batches, dry_run->leader_batches);
    if (dry_run->ending)
        fprintf(stream, "# %s\n", text_printable(arena, dry_run->ending));
    fputs("dry run: nothing was written; --json adds version checks, config notices and the run's record\n", stream);
}

void put_dry_run(struct json_writer *out, const struct dry_run *dry_run)
{
    static const char *const kinds[] = {"check", "set", "delete", "create", "create-ephemeral", "create-sequential"};
    json_put_bool(out, "dry_run", true);
    json_put_string(out, "note", dry_run->ending);
    json_begin_array(out, "transactions");
    VEC_EACH (write, dry_run) {
        json_begin_object(out, NULL);
        json_put_string(out, "reason", write->reason);
        json_begin_array(out, "writes");
        VEC_EACH (op, &write->txn) {
            json_begin_object(out, NULL);
            json_put_string(out, "op", kinds[op->kind]);
            json_put_string(out, "path", op->path);
            json_put_int(out, "bytes", (int64_t)op->length);
            json_put_string(out, "content", shown_data(op));
            json_end_object(out);
        }
        json_end_array(out);
        json_end_object(out);
    }
    json_end_array(out);
}
