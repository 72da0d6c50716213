#include "cost/disk_cost.h"
#include "executor/executor.h"
#include "executor/run_copies.h"
#include "executor/step_inputs.h"
#include "executor/transaction.h"
#include "model/paths.h"
#include "safety/disk_forecast.h"
#include "steps/disk_steps.h"
#include "steps/dry_run_effects.h"
#include "steps/move_queue.h"

static void count_batch(struct dry_run *dry_run, const struct step *step)
{
    if (step->kind == STEP_REASSIGN && step->head.batch.kind == BATCH_DATA)
        dry_run->copy_batches++;
    else if (step->kind == STEP_REASSIGN || step->kind == STEP_ELECT)
        dry_run->leader_batches++;
}

static const char *placements_text(struct arena *arena, const struct disk_requests *placements)
{
    struct names places = {0};
    VEC_EACH (place, placements)
        VEC_PUSH(arena, &places,
                 arena_printf(arena, "%s-%d in %s of broker %d", place->topic, place->partition,
                              text_printable(arena, place->path), place->broker));
    return arena_printf(arena, "brokers are told to create %s", names_text(arena, &places, 5));
}

/* Of the data, a dry run shows only the requests. */
static struct planned_write to_show(struct arena *arena, const char *reason, struct txn txn)
{
    txn.items = arena_copy(arena, txn.items, txn.count, sizeof *txn.items);
    txn.capacity = txn.count;
    VEC_EACH (op, &txn) {
        op->data = text_starts_with(op->path, PATH_ADMIN "/") ? arena_strdup(arena, op->data) : NULL;
        op->path = arena_strdup(arena, op->path);
        op->summary = arena_strdup(arena, op->summary);
    }
    return (struct planned_write){arena_strdup(arena, reason), txn};
}

static const struct cluster_view *survey_disks(struct arena *arena, const struct asker *asker, const struct run *run,
                                               const struct cluster *cluster)
{
    struct broker_list targets = brokers_getting_copies(arena, run->body);
    if ((targets.count == 0 && !plan_requires_dirs(&run->body->plan)) || run->head.kind == RUN_CANCEL)
        return NULL;
    return asker_ask_needing(arena, asker, cluster, (struct question){.parts = VIEW_LOG_DIRS}, targets);
}

/* Why the moves between disks would not all be made, or NULL. The other moves have been pretended. */
static const char *disk_moves_left(struct arena *arena, const struct run *run, const struct cluster *cluster)
{
    const struct plan *plan = &run->body->plan;
    if (!cluster->view)
        return NULL;
    if (run->head.guards.phases == PHASE_LEADERS) {
        VEC_EACH (move, plan)
            if (move_dirs_status(move, cluster->view, NULL) == DIRS_DIFFER)
                return DISKS_ARE_LEFT;
        return NULL;
    }
    struct sizes sizes = view_sizes(arena, cluster->view);
    struct forecast_input input = {
        .cost = {.cluster = cluster, .plan = plan, .sizes = &sizes, .capacities = &run->head.guards.capacities},
        .view = cluster->view};
    struct misfits misfits = disk_forecast_of(arena, &input).disk_moves;
    if (misfits.count == 0)
        return NULL;
    return arena_printf(arena, "left out %s-%d: there is no room for it, since %s", misfits.items->arrival.topic,
                        misfits.items->arrival.partition, misfits.items->why);
}

static void foresee_disk_moves(struct arena *arena, const struct run *run, const struct cluster *cluster,
                               struct dry_run *dry_run)
{
    if (run->head.guards.phases != PHASE_LEADERS)
        VEC_PUSH(arena, dry_run,
                 (struct planned_write){.reason = "before the run ends, brokers are asked to move the replicas that "
                                                  "are not in their log directories, under " KEY_LOG_DIR_RATE});
    const char *left = dry_run->outcome == ERR_NONE ? disk_moves_left(arena, run, cluster) : NULL;
    if (left) {
        dry_run->ending = left;
        dry_run->outcome = ERR_REFUSED;
    }
}

static bool rehearse(struct arena *arena, const struct source *source, const struct asker *asker, struct run run,
                     struct dry_run *dry_run, struct error *err)
{
    struct move_queue move_queue = move_queue_new(arena, run.body, USUAL_MOST_NEXT);
    struct cluster *cluster =
        load_for_step(arena, source, &run, &(struct moves_read){.moves = move_queue.all, .whole = true}, err);
    if (!cluster)
        return false;
    cluster->view = survey_disks(arena, asker, &run, cluster);
    run.exists = true;
    run.head.disk_moves.count = 0; /* they end, and the brokers are not asked for new ones */
    *dry_run = (struct dry_run){0};
    const char *relief = pretend_relief(arena, &run, cluster->view);
    if (relief)
        VEC_PUSH(arena, dry_run, (struct planned_write){.reason = text_printable(arena, relief)});
    struct arena *turn = arena_child(arena);
    for (bool idle = false;; arena_reset(turn)) {
        /* All waiting is over as soon as it begins. */
        struct situation situation = {&run,
                                      cluster,
                                      move_queue_to_read(turn, &move_queue, &run.head),
                                      .minute_of_day = run.head.pacing.window.start,
                                      .quiet_ms = INT64_MAX,
                                      .since_write_ms = INT64_MAX,
                                      .since_batch_ms = INT64_MAX,
                                      .survey = cluster->view};
        struct step step = next_step(turn, &situation);
        move_queue_learn(&move_queue, &situation, &step);
        if (step.kind == STEP_WAIT && idle) {
            dry_run->ending = step.reason ? step.reason : "waiting for the moves in flight";
            dry_run->outcome = ERR_BUSY;
            return true;
        }
        if (step.kind == STEP_WAIT) {
            pretend_controller(&run, cluster);
            idle = true;
        } else if (step.kind != STEP_READ_ALL) {
            if (step.placements.count > 0)
                VEC_PUSH(arena, dry_run, (struct planned_write){.reason = placements_text(arena, &step.placements)});
            VEC_PUSH(arena, dry_run, to_show(arena, step.reason, step_transaction(turn, &step, &run, cluster)));
            count_batch(dry_run, &step);
            pretend_step(arena, &step, &run, cluster);
            if (step.kind == STEP_REASSIGN)
                pretend_controller(&run, cluster); /* or it would seem not to answer */
            idle = false;
        }
        if (step.kind == STEP_END) {
            dry_run->ending = step.head.note;
            dry_run->outcome = step.outcome;
            dry_run->misses_only_deleted_topics = step.head.state == RUN_DONE && step.outcome == ERR_REFUSED;
            if (step.head.state != RUN_PAUSED && plan_requires_dirs(&run.body->plan))
                foresee_disk_moves(arena, &run, cluster, dry_run);
            return true;
        }
    }
}

bool dry_run_of(struct arena *arena, const struct job *job, struct run run, struct dry_run *dry_run, struct error *err)
{
    struct source source = job_source(job);
    return rehearse(arena, &source, job->asker, run, dry_run, err);
}

bool dry_run_from(struct arena *arena, const struct source *source, struct run run, struct dry_run *dry_run,
                  struct error *err)
{
    return rehearse(arena, source, NULL, run, dry_run, err);
}
