#include "report/runs/results.h"

#include "report/cluster/maintenance.h"
#include "report/fields.h"
#include "report/plans/balance.h"
#include "report/plans/plan_cost.h"
#include "report/runs/runs.h"

static struct json_writer begin_report(FILE *stream, struct arena *arena, const struct run_report *report)
{
    struct json_writer out = json_document(stream);
    json_put_names(&out, "not_undone", &report->conflicts);
    if (report->put_back.count > 0)
        json_put_names(&out, "put_back", &report->put_back);
    if (report->planning) {
        put_left_out(&out, arena, report->planning);
        put_balance(&out, report->planning);
    }
    if (report->plan_cost) {
        json_begin_object(&out, "cost");
        report_plan_cost_json(&out, report->plan_cost);
        json_end_object(&out);
    }
    return out;
}

void report_run_json(FILE *stream, struct arena *arena, const struct run_report *report,
                     const struct run_result *result)
{
    struct json_writer out = begin_report(stream, arena, report);
    json_put_string(&out, "run", result->id);
    json_put_string(&out, "state", run_state_names[result->state]);
    json_put_string(&out, "note", result->note);
    json_put_string(&out, "goal_missed", result->goal_missed);
    json_put_int(&out, "partitions", (int64_t)result->partitions);
    json_put_string(&out, "snapshot_before", report->snapshot_before);
    json_put_string(&out, "snapshot_after", report->snapshot_after);
    json_end_object(&out);
}

void report_dry_run_json(FILE *stream, struct arena *arena, const struct run_report *report,
                         const struct dry_run *dry_run)
{
    struct json_writer out = begin_report(stream, arena, report);
    put_dry_run(&out, dry_run);
    json_end_object(&out);
}

void report_election_json(FILE *stream, const struct candidates *candidates, const struct election_result *result)
{
    struct json_writer out = json_document(stream);
    json_put_int(&out, "elected", (int64_t)result->elected);
    json_put_names(&out, "failed", &result->failed);
    json_put_names(&out, "skipped_moving", &candidates->moving);
    json_put_names(&out, "skipped_out_of_sync", &candidates->behind);
    json_put_names(&out, "skipped_unreadable", &candidates->unreadable);
    json_end_object(&out);
}

void report_snapshot_json(FILE *stream, const struct snapshot *snapshot, const char *path, const struct names *denied)
{
    struct json_writer out = json_document(stream);
    json_put_string(&out, "file", path);
    json_put_string(&out, "cluster_id", snapshot->cluster_id);
    json_put_int(&out, "taken_ms", snapshot->taken_ms);
    json_put_int(&out, "znodes", (int64_t)(snapshot->znodes.count - denied->count));
    json_put_int(&out, "topics", (int64_t)snapshot_count_topics(snapshot));
    json_put_bool(&out, "unsettled", snapshot->unsettled);
    json_put_names(&out, "moving", &snapshot->moving);
    json_put_names(&out, "left_out", &snapshot->left_out);
    json_put_names(&out, "unreadable", denied);
    json_end_object(&out);
}

void report_error_json(FILE *stream, const struct error *err)
{
    struct json_writer out = json_to_stream(stream, JSON_ALL_LINES);
    json_begin_object(&out, NULL);
    json_begin_object(&out, "error");
    json_put_int(&out, "exit_code", err->kind);
    json_put_string(&out, "message", err->message);
    json_put_string(&out, "hint", err->hint[0] ? err->hint : NULL);
    json_end_object(&out);
    json_end_object(&out);
}

void report_planning_json(FILE *stream, struct arena *arena, const struct planning *planning)
{
    struct json_writer out = json_document(stream);
    report_plan_cost_json(&out, &planning->plan_cost);
    json_put_bool(&out, "racks_force_skew", planning->planned->racks_force_skew);
    json_put_partitions(&out, "undemoted", &planning->planned->undemoted);
    put_maintenance(&out, arena, planning->cluster);
    put_left_out(&out, arena, planning);
    json_put_known(&out, "bytes_lower_bound", planning->goal->balance == BALANCE_LOAD,
                   planning->planned->bytes_lower_bound);
    put_balance(&out, planning);
    json_end_object(&out);
}
