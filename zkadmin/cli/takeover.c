#include "cli/takeover.h"

#include "base/file.h"
#include "base/units.h"
#include "cli/context_disks.h"
#include "executor/begin.h"
#include "format/files/plan_file.h"
#include "format/files/snapshot_file.h"
#include "ops/takeover.h"
#include "report/fields.h"
#include "report/plans/disk_cost.h"
#include "report/plans/plan_cost.h"
#include "report/runs/runs.h"
#include "safety/controller_trap.h"

static bool load_snapshot(struct context *ctx, struct earlier *earlier)
{
    struct source source = {.snapshot = earlier->snapshot, .tolerant = true};
    earlier->then.cluster = cluster_load(
        ctx->arena, &source, (struct load){.parts = LOAD_STATES | LOAD_CONFIGS, .run = &earlier->then.run}, &ctx->err);
    VEC_EACH (name, &earlier->snapshot->moving)
        VEC_PUSH(ctx->arena, &earlier->moving, *name);
    names_sort_unique(&earlier->moving);
    if (earlier->snapshot->unsettled)
        context_warn(ctx, "moves kept starting while this snapshot was taken; look for partitions with too many "
                          "replicas in what follows");
    return earlier->then.cluster != NULL;
}

struct earlier *takeover_read(struct context *ctx, const char *path)
{
    struct earlier *earlier = ARENA_NEW(ctx->arena, struct earlier, 1);
    bool ok = context_read_plan_or_snapshot(ctx, path, PLAN_WAY_BACK, &earlier->plan, &earlier->snapshot);
    return ok && (!earlier->snapshot || load_snapshot(ctx, earlier)) ? earlier : NULL;
}

bool takeover_require_same_cluster(struct context *ctx, const struct earlier *earlier, const struct cluster *cluster)
{
    const char *saved = earlier->snapshot->cluster_id;
    if (text_equal(saved, cluster->id))
        return true;
    error_set(&ctx->err, ERR_REFUSED,
              "%s: this is a snapshot of another cluster: its id is %s, and this cluster's is %s",
              earlier->snapshot->file, saved ? saved : "not set", cluster->id ? cluster->id : "not set");
    return error_hint(&ctx->err, "check the file and --zookeeper; if ZooKeeper lost its data, use `zkadmin restore`");
}

struct found {
    struct takeover *back;
    struct run *run;
    struct cluster *cluster;
    struct present present;
    const struct cluster_view *log_dirs; /* as they were at the preflight, or NULL */
    struct undo_plan way;
};

static bool require_safe_election(struct context *ctx, const struct found *found)
{
    const struct unreadable *trap = found->way.deposes ? cluster_controller_trap(found->present.cluster) : NULL;
    if (!trap)
        return true;
    error_set(&ctx->err, ERR_REFUSED, "%s", controller_trap_text(ctx->arena, trap));
    return error_hint(&ctx->err, "then run this command again; until then the moves go on, and `%s` slows them down",
                      context_suggest(ctx, "throttle 1M"));
}

static bool find_way(struct takeover *back, struct found *found)
{
    struct context *ctx = back->running.ctx;
    found->run = running_load_run(&back->running);
    struct cluster *cluster = found->run ? context_load(ctx, (struct load){0}) : NULL;
    found->present.cluster = found->cluster = cluster;
    found->present.run = found->run;
    if (found->run && run_is_unfinished(found->run))
        guards_take_statements(&ctx->options.guards, &found->run->head.guards);
    return cluster && require_zookeeper_controller(cluster, &ctx->err) &&
           back->find_way(back, cluster, &found->present, &found->way) && require_safe_election(ctx, found);
}

/* A run is closed even if all that it has in flight must stay, so that it begins no further batch. */
static bool has_work(const struct found *found)
{
    const struct undo_plan *way = &found->way;
    bool ends_throttles = found->run->overrides.count > 0 && !way->leaves_moves;
    return way->body.plan.count > 0 || way->body.edits.count > 0 || way->deposes || run_is_open(found->run) ||
           ends_throttles;
}

/* Partitions that are being turned back may have dead brokers and no leader; their guard is in the way itself.
 * So is that of the minimum ISR, which holds back one partition and not the whole. */
static bool vet(struct takeover *back, struct found *found)
{
    struct context *ctx = back->running.ctx;
    const struct run_body *body = &found->way.body;
    struct plan ordinary = {0};
    for (size_t i = 0; i < body->plan.count; i++)
        if (!body->records[i].interrupted)
            VEC_PUSH(ctx->arena, &ordinary, body->plan.items[i]);
    struct plan_checks checks = {IN_TAKEOVER | (back->kind == RUN_ROLLBACK ? IN_ROLLBACK : 0), found->cluster,
                                 &ordinary, found->run, .sizes = found->present.sizes};
    bool passes = plan_checks_pass(ctx, &checks, back->kind == RUN_CANCEL);
    found->present.sizes = checks.sizes;
    found->log_dirs = found->cluster->view;
    return passes;
}

static size_t count_copies(const struct found *found)
{
    size_t copies = 0;
    VEC_EACH (move, &found->way.body.plan)
        copies += brokers_count_missing(
            cluster_partition(found->present.cluster, move->topic, move->partition)->replicas, move->target);
    return copies;
}

static void preview_copies(FILE *stream, struct takeover *back, const struct found *found)
{
    struct context *ctx = back->running.ctx;
    size_t copies = count_copies(found);
    fprintf(stream, "%zu replica%s must be copied back", copies, text_plural(copies));
    if (copies == 0) {
        fputc('\n', stream);
        return;
    }
    struct plan_cost_input input = {.cluster = found->present.cluster,
                                    .plan = &found->way.body.plan,
                                    .run = found->run,
                                    .sizes = found->present.sizes,
                                    .throttle = ctx->options.pacing.throttle,
                                    .capacities = &ctx->options.guards.capacities};
    struct plan_cost cost = plan_cost_of(ctx->arena, &input);
    if (found->present.sizes) {
        fprintf(stream, " (%s)\n", bytes_text(ctx->arena, cost.bytes_copied));
        report_fill_and_time(stream, ctx->arena, &cost);
    } else {
        fputc('\n', stream);
    }
    report_unchecked_space(stream, ctx->arena, &cost);
}

static void preview_disks(FILE *stream, struct takeover *back, const struct found *found)
{
    struct context *ctx = back->running.ctx;
    const struct cluster *cluster = found->present.cluster;
    const struct disk_moves *in_flight = &found->run->head.disk_moves;
    const struct disk_cost *cost =
        back->kind == RUN_CANCEL
            ? NULL
            : context_disk_cost(ctx, cluster, cluster->view, &found->way.body.plan, found->present.sizes);
    if (cost) {
        report_disk_moves(stream, ctx->arena, cost);
        report_disk_summary(stream, ctx->arena, cost);
    }
    if (in_flight->count > 0)
        fprintf(stream, "%s between disks must end first: %s\n", counted(ctx->arena, (int64_t)in_flight->count, "move"),
                text_printable(ctx->arena, disk_moves_text(ctx->arena, in_flight)));
}

static void preview(struct takeover *back, const struct found *found)
{
    struct context *ctx = back->running.ctx;
    const struct run *run = found->run;
    FILE *stream = running_preview_stream(&back->running);
    if (stream) {
        report_run_body(stream, ctx->arena, &found->way.body, found->present.cluster);
        preview_copies(stream, back, found);
        preview_disks(stream, back, found);
        if (back->not_compared)
            fprintf(stream, "%s\n", text_printable(ctx->arena, back->not_compared));
        bool held = run->lock.token && !holder_has_died(&run->lock, &back->running.job.me);
        if (run_is_open(run))
            fprintf(stream, "run %s ends here%s%s\n", run->head.id, held ? "; it is held by " : "",
                    held ? text_printable(ctx->arena, holder_text(ctx->arena, &run->lock)) : "");
        fflush(stream);
    }
    if (found->way.deposes)
        context_warn(ctx, "this forces a controller election, because a controller does not notice an edited request; "
                          "clients keep working");
}

static const struct run_body *find_way_again(void *context, struct run_head *head, struct run **latest)
{
    struct found *found = context;
    struct takeover *back = found->back;
    struct undo_plan shown = found->way;
    if (!find_way(back, found))
        return NULL;
    if (!plan_equal(&shown.body.plan, &found->way.body.plan) || (found->way.deposes && !shown.deposes) ||
        shown.conflicts.count != found->way.conflicts.count) {
        context_say(back->running.ctx, "the moves in flight have changed meanwhile; this is what happens now:");
        warn_grouped(back->running.ctx, &found->way.conflicts);
        preview(back, found);
    }
    head->deposing = found->way.deposes ? DEPOSING_NEEDED : DEPOSING_NONE;
    head->undoes = back->undoes;
    const struct cluster_view *view = found->present.cluster->view;
    if (back->kind == RUN_ROLLBACK)
        record_original_dirs(back->running.ctx->arena, &found->way.body, view ? view : found->log_dirs);
    *latest = found->run;
    return &found->way.body;
}

static const char *question(struct arena *arena, const struct found *found)
{
    const struct run_body *body = &found->way.body;
    const char *partitions = counted(arena, (int64_t)body->plan.count, "partition"),
               *keys = counted(arena, (int64_t)body->edits.count, "config key");
    if (body->plan.count > 0)
        return body->edits.count > 0 ? arena_printf(arena, "Move %s back and change %s", partitions, keys)
                                     : arena_printf(arena, "Move %s back", partitions);
    if (body->edits.count > 0)
        return arena_printf(arena, "Change %s", keys);
    if (found->way.deposes)
        return "Force a controller election";
    return run_is_open(found->run) ? arena_printf(arena, "End run %s", found->run->head.id)
                                   : "Take the last run's throttles off";
}

static int show_dry_run(struct takeover *back, const struct found *found, const struct run_head *head)
{
    struct context *ctx = back->running.ctx;
    int code = running_dry_run(&back->running, *found->run, head, &found->way.body);
    if (code != ERR_NONE || found->way.conflicts.count == 0)
        return code;
    error_fill(&ctx->err, ERR_REFUSED, "not everything would be undone: %s",
               names_text(ctx->arena, &found->way.conflicts, 1));
    return context_failure(ctx);
}

int takeover_go(struct takeover *back)
{
    struct running *running = &back->running;
    struct context *ctx = running->ctx;
    const struct options *options = &ctx->options;
    struct found found = {.back = back,
                          .present = {.guards = &options->guards,
                                      .throttle = options->pacing.throttle,
                                      .no_configs = options->no_configs}};
    if (!context_read_sizes(ctx, &found.present.sizes) || !running_complete_sizes(running, &found.present.sizes) ||
        !find_way(back, &found))
        return context_failure(ctx);
    running->report.conflicts = found.way.conflicts;
    warn_grouped(ctx, &found.way.conflicts);
    warn_grouped(ctx, &found.way.remarks);
    if (!has_work(&found))
        return running_nothing_to_do(running, found.way.conflicts.count > 0 ? "nothing was changed" : back->idle);
    if (!vet(back, &found))
        return context_failure(ctx);
    preview(back, &found);
    struct run_head head =
        run_new_head(ctx->arena, &running->job, back->kind, &ctx->options.pacing, &ctx->options.guards);
    head.deposing = found.way.deposes ? DEPOSING_NEEDED : DEPOSING_NONE;
    head.undoes = back->undoes;
    /* The copies that we inherit must not speed up unless the operator says so. */
    bool inherits = found.run->head.disk_moves.count > 0 || (found.way.leaves_moves && found.run->overrides.count > 0);
    if (inherits && !option_given(options, OPT_THROTTLE) && found.run->head.pacing.throttle != THROTTLE_OFF &&
        (head.pacing.throttle == THROTTLE_OFF || found.run->head.pacing.throttle < head.pacing.throttle))
        pacing_take_throttle(&head.pacing, &found.run->head.pacing);
    bool paced = back->kind == RUN_ROLLBACK || count_copies(&found) > 0 || inherits;
    if (paced && !running_set_pacing(running, &found.way.body.plan, &head.pacing))
        return context_failure(ctx);
    if (ctx->options.dry_run)
        return show_dry_run(back, &found, &head);
    if (!running_confirm(running, found.present.cluster, question(ctx->arena, &found)))
        return context_failure(ctx);

    running_start_clock(running);
    if (!run_take_over(ctx->arena, &running->job, &head, find_way_again, &found, &ctx->err))
        return context_failure(ctx);
    running->report.conflicts = found.way.conflicts;
    /* In an emergency a full disk is no reason to stop, and a cancel has no time for this. */
    if (back->kind == RUN_ROLLBACK)
        running->report.snapshot_before = running_save_snapshot(running, "before", head.id, NULL);
    return running_drive(running, COMMIT_APPLIED, &head, &found.way.body);
}
