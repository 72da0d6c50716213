#include "ops/run/takeover.h"

#include "base/clock.h"
#include "base/units.h"
#include "executor/begin.h"
#include "ops/run/history.h"
#include "ops/run/lock.h"
#include "ops/run/maintenance.h"
#include "ops/run/pacing.h"
#include "ops/run/plan_checks.h"
#include "ops/run/snapshots.h"
#include "ops/task/disks.h"
#include "ops/task/sizes.h"
#include "report/fields.h"
#include "report/plans/disk_cost.h"
#include "report/plans/plan_cost.h"
#include "report/runs/runs.h"
#include "safety/controller_trap.h"

bool earlier_load(struct task *task, struct earlier *earlier)
{
    struct source source = {.snapshot = earlier->snapshot, .tolerant = true};
    earlier->then.cluster = cluster_load(
        task->arena, &source,
        (struct load){.parts = LOAD_STATES | LOAD_CONFIGS | LOAD_MAINTENANCE, .run = &earlier->then.run}, task->err);
    VEC_EACH (name, &earlier->snapshot->moving)
        VEC_PUSH(task->arena, &earlier->moving, *name);
    names_sort_unique(&earlier->moving);
    if (earlier->snapshot->unsettled)
        task_warn(task, "moves kept starting while this snapshot was taken; look for partitions with too many "
                        "replicas in what follows");
    return earlier->then.cluster != NULL;
}

bool earlier_require_same_cluster(struct task *task, const struct earlier *earlier, const struct cluster *cluster)
{
    const char *saved = earlier->snapshot->cluster_id;
    if (text_equal(saved, cluster->id))
        return true;
    error_set(task->err, ERR_REFUSED,
              "%s: this is a snapshot of another cluster: its id is %s, and this cluster's is %s",
              earlier->snapshot->file, saved ? saved : "not set", cluster->id ? cluster->id : "not set");
    return error_hint(task->err, "check the file and --zookeeper; if ZooKeeper lost its data, use `zkadmin restore`");
}

struct found {
    struct takeover *back;
    struct run *run;
    struct cluster *cluster;
    struct present present;
    const struct cluster_view *log_dirs; /* as they were at the preflight, or NULL */
    struct undo_plan way;
    const struct maintenance *maintenance; /* as it is now; NULL if it cannot be read, which stops no way back */
};

/* The record of drained and demoted brokers once `run`, which may be NULL, has begun; or NULL if it stays. */
static const struct maintenance *maintenance_after(const struct found *found, const char *run)
{
    const struct takeover *back = found->back;
    struct arena *arena = back->driver.task->arena;
    if (!back->restores_maintenance || !found->maintenance)
        return NULL;
    if (back->undoes)
        return maintenance_before_run(arena, found->maintenance, back->undoes, run);
    const struct cluster *then = back->earlier->then.cluster;
    return then->maintenance
               ? maintenance_as_it_was(arena, found->maintenance, then->maintenance, then->seen_at_ms, run)
               : NULL;
}

/* A cancel stops the moves, and does not say that the broker is wanted again. */
static void preview_what_stays(const struct takeover *back, const struct found *found)
{
    const struct task *task = back->driver.task;
    for (size_t i = 0; back->undoes && found->maintenance && i < found->maintenance->count; i++) {
        const struct maintenance_entry *entry = &found->maintenance->items[i];
        if (!entry->released_by && text_equal(entry->cause.run, back->undoes))
            task_preview(task,
                         "broker %d stays remembered as %s, until `rebalance --release %d` or `rollback --run %s`",
                         entry->broker, maintenance_kind_names[entry->kind], entry->broker, back->undoes);
    }
}

static bool require_safe_election(struct task *task, const struct found *found)
{
    const struct unreadable *trap = found->way.deposes ? cluster_controller_trap(found->present.cluster) : NULL;
    if (!trap)
        return true;
    error_set(task->err, ERR_REFUSED, "%s", controller_trap_text(task->arena, trap));
    return error_hint(task->err, "then run this command again; until then the moves go on, and `%s` slows them down",
                      task_suggest(task, "throttle 1M"));
}

static bool look_for_way(struct takeover *back, struct found *found)
{
    struct task *task = back->driver.task;
    found->run = load_latest_run(task);
    if (!found->run || !require_only_run(task->arena, &task->job, found->run, back->only_run, task->err))
        return false;
    struct cluster *cluster = task_load(task, (struct load){.parts = LOAD_MAINTENANCE});
    found->maintenance = cluster ? cluster->maintenance : NULL;
    found->present.cluster = found->cluster = cluster;
    found->present.run = found->run;
    if (run_is_unfinished(found->run))
        guards_take_statements(&task->order.guards, &found->run->head.guards);
    return cluster && require_zookeeper_controller(cluster, task->err) &&
           back->find_way(back, cluster, &found->present, &found->way) && require_safe_election(task, found);
}

/* A move that is just ending seems to have no way back, and a moment later has one. */
static bool find_way(struct takeover *back, struct found *found)
{
    enum { ENDING_MS = 3000, ENDING_POLL_MS = 200 };
    for (int64_t deadline = 0; look_for_way(back, found); clock_sleep(ENDING_POLL_MS)) {
        deadline = deadline ? deadline : clock_steady_ms() + ENDING_MS;
        if (found->way.conflicts.count == 0 || clock_steady_ms() > deadline ||
            !a_move_is_ending(back->driver.task->arena, found->present.cluster))
            return true;
    }
    return false;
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
    struct task *task = back->driver.task;
    const struct run_body *body = &found->way.body;
    struct plan ordinary = {0};
    for (size_t i = 0; i < body->plan.count; i++)
        if (!body->records[i].interrupted)
            VEC_PUSH(task->arena, &ordinary, body->plan.items[i]);
    const struct maintenance *after = maintenance_after(found, NULL);
    found->cluster->maintenance = after ? after : found->maintenance;
    struct plan_checks checks = {IN_TAKEOVER | (back->kind == RUN_ROLLBACK ? IN_ROLLBACK : 0), found->cluster,
                                 &ordinary, found->run, .sizes = found->present.sizes};
    bool passes = plan_checks_pass(task, &checks, back->kind == RUN_CANCEL);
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
    struct task *task = back->driver.task;
    size_t copies = count_copies(found);
    const char *replicas = counted(task->arena, (int64_t)copies, "replica");
    if (copies == 0 || !found->present.sizes)
        task_preview(task, "%s must be copied back", replicas);
    if (copies == 0)
        return;
    struct plan_cost_input input = {.cluster = found->present.cluster,
                                    .plan = &found->way.body.plan,
                                    .run = found->run,
                                    .sizes = found->present.sizes,
                                    .pacing = &task->order.pacing,
                                    .capacities = &task->order.guards.capacities};
    struct plan_cost cost = plan_cost_of(task->arena, &input);
    if (found->present.sizes) {
        task_preview(task, "%s must be copied back (%s)", replicas, bytes_text(task->arena, cost.bytes_copied));
        report_fill_and_time(stream, task->arena, &cost);
    }
    report_unchecked_space(stream, task->arena, &cost);
}

static void preview_disks(FILE *stream, struct takeover *back, const struct found *found)
{
    struct task *task = back->driver.task;
    const struct cluster *cluster = found->present.cluster;
    const struct disk_moves *in_flight = &found->run->head.disk_moves;
    const struct disk_cost *cost =
        back->kind == RUN_CANCEL
            ? NULL
            : task_disk_cost(task, cluster, cluster->view, &found->way.body.plan, found->present.sizes);
    if (cost) {
        report_disk_moves(stream, task->arena, cost);
        report_disk_summary(stream, task->arena, cost);
    }
    if (in_flight->count > 0)
        task_preview(task, "%s between disks must end first: %s",
                     counted(task->arena, (int64_t)in_flight->count, "move"), disk_moves_text(task->arena, in_flight));
}

static void preview(struct takeover *back, const struct found *found)
{
    struct task *task = back->driver.task;
    const struct run *run = found->run;
    FILE *stream = task_preview_stream(task);
    if (stream) {
        report_run_body(stream, task->arena, &found->way.body, found->present.cluster);
        preview_copies(stream, back, found);
        preview_disks(stream, back, found);
        preview_maintenance(task, found->maintenance, maintenance_after(found, NULL));
        if (back->kind == RUN_CANCEL)
            preview_what_stays(back, found);
        if (back->not_compared)
            task_preview(task, "%s", back->not_compared);
        bool held = run->lock.token && !holder_has_died(&run->lock, &task->job.me);
        if (run_is_open(run))
            task_preview(task, "run %s ends here%s%s", run->head.id, held ? "; it is held by " : "",
                         held ? holder_text(task->arena, &run->lock) : "");
        fflush(stream);
    }
    if (found->way.deposes)
        task_warn(task, "this forces a controller election, because a controller does not notice an edited request; "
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
        task_say(back->driver.task, "the moves in flight have changed meanwhile; this is what happens now:");
        task_warn_grouped(back->driver.task, &found->way.conflicts);
        preview(back, found);
    }
    head->deposing = found->way.deposes ? DEPOSING_NEEDED : DEPOSING_NONE;
    head->undoes = back->undoes;
    const struct cluster_view *view = found->present.cluster->view;
    if (back->kind == RUN_ROLLBACK)
        record_original_dirs(back->driver.task->arena, &found->way.body, view ? view : found->log_dirs);
    found->way.body.maintenance = maintenance_after(found, head->id);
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

static enum error_kind show_dry_run(struct takeover *back, const struct found *found, const struct run_head *head)
{
    struct task *task = back->driver.task;
    enum error_kind code = drive_dry_run(&back->driver, *found->run, head, &found->way.body);
    if (code != ERR_NONE || found->way.conflicts.count == 0)
        return code;
    error_fill(task->err, ERR_REFUSED, "not everything would be undone: %s",
               remarks_text(task->arena, &found->way.conflicts, 1));
    return task_failure(task);
}

enum error_kind take_over(struct takeover *back)
{
    struct driver *driver = &back->driver;
    struct task *task = driver->task;
    const struct job_order *order = &task->order;
    struct found found = {
        .back = back,
        .present = {.guards = &order->guards, .throttle = order->pacing.throttle, .no_configs = back->no_configs}};
    if (!task_read_sizes(task, &found.present.sizes) || !task_complete_sizes(task, &found.present.sizes) ||
        !find_way(back, &found))
        return task_failure(task);
    driver->outcome->report.conflicts = found.way.body.left;
    task_warn_grouped(task, &found.way.conflicts);
    task_warn_grouped(task, &found.way.remarks);
    if (!has_work(&found) && found.way.conflicts.count > 0)
        return end_with_nothing_to_do(driver, "nothing was changed");
    if (!has_work(&found))
        return write_maintenance_alone(driver, found.maintenance, maintenance_after(&found, NULL))
                   ? end_with_nothing_to_do(driver, back->idle)
                   : task_failure(task);
    if (!vet(back, &found))
        return task_failure(task);
    preview(back, &found);
    struct run_head head = run_new_head(task->arena, &task->job, back->kind, &task->order.pacing, &task->order.guards);
    head.deposing = found.way.deposes ? DEPOSING_NEEDED : DEPOSING_NONE;
    head.undoes = back->undoes;
    /* The copies that we inherit must not speed up unless the operator says so. */
    bool inherits = found.run->head.disk_moves.count > 0 || (found.way.leaves_moves && found.run->overrides.count > 0);
    if (inherits && !task->order.typed.throttle && found.run->head.pacing.throttle != THROTTLE_OFF &&
        (head.pacing.throttle == THROTTLE_OFF || found.run->head.pacing.throttle < head.pacing.throttle))
        pacing_take_throttle(&head.pacing, &found.run->head.pacing);
    bool paced = back->kind == RUN_ROLLBACK || count_copies(&found) > 0 || inherits;
    if (paced && !settle_pacing(task, &found.way.body.plan, &head.pacing))
        return task_failure(task);
    if (task->order.dry_run)
        return show_dry_run(back, &found, &head);
    if (!confirm_run(task, found.present.cluster, question(task->arena, &found), back->kind != RUN_CANCEL))
        return task_failure(task);

    task_start_clock(task);
    if (!run_take_over(task->arena, &task->job, back->only_run, &head, find_way_again, &found, task->err))
        return task_failure(task);
    driver->outcome->report.conflicts = found.way.body.left;
    /* In an emergency a full disk is no reason to stop, and a cancel has no time for this. */
    if (back->kind == RUN_ROLLBACK)
        driver->outcome->report.snapshot_before = save_run_snapshot(task, "before", head.id, NULL);
    return drive_run(driver, COMMIT_APPLIED, &head, &found.way.body);
}
