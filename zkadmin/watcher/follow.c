#include "watcher/follow.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "cost/disk_cost.h"
#include "model/transit.h"
#include "progress/diagnosis.h"
#include "store/activity_load.h"
#include "store/load.h"
#include "store/run_load.h"
#include "watcher/copy_watch.h"
#include "watcher/wait.h"

enum { SURVEY_EVERY_MS = 60 * 1000 }; /* its answers can be megabytes */

struct move_follower {
    struct arena *arena; /* for what outlives a look */
    struct source source;
    struct plan plan;
    bool adopts; /* takes up moves as they appear */
    const char *run_id;
    const struct run_body *run_body;
    struct waiting wait;
    const struct asker *asker;
    struct copy_watch copies;
    size_t looks;
    bool saw_roll;
    int64_t disks_due_ms;      /* when to look for moves between disks again */
    bool disks_are_fresh;      /* that was done in this look */
    struct broker_list untold; /* at that time */
};

/* Of two targets for a partition the later counts, unless the earlier is the final one of the open run. */
static void adopt(struct arena *scratch, struct move_follower *follower, const struct plan *moves,
                  const struct plan *final)
{
    struct plan added = {0};
    VEC_EACH (move, moves) {
        struct move *known = (struct move *)plan_find(&follower->plan, move->topic, move->partition);
        if (known && moves == final)
            known->dirs = move->dirs;
        if (!known)
            VEC_PUSH(scratch, &added, *move);
        else if (!brokers_equal(known->target, move->target) &&
                 (moves == final || !final || !plan_find(final, move->topic, move->partition)))
            known->target = brokers_copy(follower->arena, move->target);
    }
    VEC_EACH (move, &added) {
        move->topic = arena_strdup(follower->arena, move->topic);
        move->target = brokers_copy(follower->arena, move->target);
        VEC_PUSH(follower->arena, &follower->plan, *move);
    }
    plan_sort(&follower->plan);
}

static struct run *look_at_run(struct arena *scratch, struct move_follower *follower, struct error *err)
{
    struct run *run = run_load(scratch, &follower->source, err);
    if (!run_is_open(run))
        return run;
    if (!text_equal(run->head.id, follower->run_id)) {
        if (!(follower->run_body = run_load_body(follower->arena, &follower->source, &run->head, err)))
            return NULL;
        follower->run_id = arena_strdup(follower->arena, run->head.id);
        if (follower->adopts)
            adopt(scratch, follower, &follower->run_body->plan, &follower->run_body->plan);
    }
    run->body = follower->run_body;
    return run;
}

static void require_dir(struct arena *arena, struct move *move, const struct disk_move *seen)
{
    struct replica_dirs *dirs = NULL;
    for (size_t i = 0; dirs_are_required(move->dirs) && i < move->dirs->count; i++)
        if (move->dirs->items[i].broker != seen->broker)
            dirs_add(arena, &dirs, move->dirs->items[i].broker, move->dirs->items[i].path);
    dirs_add(arena, &dirs, seen->broker, arena_strdup(arena, seen->to));
    move->dirs = dirs;
}

/* No znode shows a move between disks, so each broker has to list all its logs. That is done seldom. */
static void adopt_disk_moves(struct arena *scratch, struct move_follower *follower, const struct cluster *cluster)
{
    const struct asker *asker = follower->asker;
    if (!(follower->disks_are_fresh = clock_steady_ms() >= follower->disks_due_ms))
        return;
    const struct cluster_view *view = asker_ask(scratch, asker, cluster, (struct question){.parts = VIEW_LOG_DIRS});
    follower->disks_due_ms = clock_steady_ms() + SURVEY_EVERY_MS;
    VEC(broker_id) untold = {0};
    VEC_EACH (broker, &cluster->brokers) {
        const struct broker_view *told = view_broker(view, broker->id);
        if (!told || (told->log_dirs_answer.status != ANSWER_OK && told->log_dirs_answer.status != ANSWER_TOO_OLD))
            VEC_PUSH(follower->arena, &untold, broker->id);
    }
    follower->untold = (struct broker_list){untold.items, untold.count};

    struct disk_moves seen = view_disk_moves(scratch, view);
    struct plan added = {0};
    VEC_KEEP_IF(move, &seen, cluster_partition(cluster, move->topic, move->partition));
    VEC_EACH (move, &seen)
        if (!plan_find(&follower->plan, move->topic, move->partition))
            VEC_PUSH(scratch, &added,
                     (struct move){move->topic, move->partition,
                                   .target = cluster_partition(cluster, move->topic, move->partition)->replicas});
    VEC_UNIQUE(&added, move_compare);
    adopt(scratch, follower, &added, NULL);
    VEC_EACH (move, &seen) {
        struct move *known = (struct move *)plan_find(&follower->plan, move->topic, move->partition);
        if (brokers_contain(known->target, move->broker) &&
            !(dirs_are_required(known->dirs) && text_equal(dirs_path(known->dirs, move->broker), move->to)))
            require_dir(follower->arena, known, move);
    }
}

/* Moves begun through the admin API show only in their topics, so without a plan all topics are read. */
static struct cluster *look_at_cluster(struct arena *scratch, struct move_follower *follower, const struct run *run,
                                       struct error *err)
{
    struct cluster *cluster = cluster_load(scratch, &follower->source,
                                           (struct load){.partitions = follower->adopts ? NULL : &follower->plan}, err);
    if (!cluster || !(cluster->activity = activity_load_beside(scratch, &follower->source, run, err)))
        return NULL;
    if (follower->adopts) {
        follower->saw_roll |= activity_is_rolling(cluster->activity);
        struct plan in_flight = cluster_moves_in_flight(scratch, cluster);
        adopt(scratch, follower, &in_flight, run->body ? &run->body->plan : NULL);
        adopt_disk_moves(scratch, follower, cluster);
    }
    struct plan on_disks = partitions_requiring_dirs(scratch, &follower->plan);
    if (on_disks.count > 0 && follower->asker)
        cluster->view = asker_ask_some(scratch, follower->asker, cluster, plan_brokers(scratch, &follower->plan),
                                       (struct question){.parts = VIEW_LOG_DIRS, .partitions = &on_disks});
    /* Throttles only explain slowness, and a secured cluster hides them. */
    struct load details = {
        .parts = LOAD_STATES | LOAD_CONFIGS_IF_ALLOWED, .topics = &(struct names){0}, .partitions = &follower->plan};
    return cluster_load_more(scratch, &follower->source, cluster, details, err) ? cluster : NULL;
}

/* Of the copies that run, or of all others: their partitions, and the brokers that send and fetch them. */
static struct broker_list list_copies(struct arena *arena, const struct copies *copies, bool running,
                                      struct plan *partitions)
{
    VEC(broker_id) ids = {0};
    VEC_EACH (copy, copies) {
        if ((copy->stage == COPY_RUNNING) != running)
            continue;
        plan_add(arena, partitions, copy->topic, copy->partition);
        VEC_PUSH(arena, &ids, copy->from);
        if (copy->stage >= COPY_RUNNING)
            VEC_PUSH(arena, &ids, copy->to);
    }
    return brokers_sorted_unique(arena, (struct broker_list){ids.items, ids.count});
}

static void hear_brokers(struct arena *scratch, struct move_follower *follower, const struct run *run,
                         const struct followed *seen, const struct status *status)
{
    struct copy_watch *watch = &follower->copies;
    if (!follower->asker)
        return;
    struct copies copies = copies_of_progress(scratch, &seen->progress, run, seen->cluster, &watch->meter.copies);
    if (copies.count > copies_count(&copies, COPY_RUNNING) &&
        (!watch->survey || clock_steady_ms() - watch->surveyed_ms >= SURVEY_EVERY_MS)) {
        struct plan others = {0};
        struct broker_list brokers = list_copies(scratch, &copies, false, &others);
        arena_reset(watch->survey_arena);
        watch->surveyed_ms = clock_steady_ms();
        watch->survey = asker_ask_some(watch->survey_arena, follower->asker, seen->cluster,
                                       asker_worth_asking(scratch, follower->asker, seen->cluster, brokers),
                                       (struct question){VIEW_LOG_DIRS, SAMPLE_TIMEOUT_MS, .partitions = &others});
    }
    if (sampler_is_due(&watch->sampler)) {
        struct plan running = {0};
        struct broker_list brokers = list_copies(scratch, &copies, true, &running);
        copy_watch_sample(scratch, watch, seen->cluster, brokers, running);
    }
    if (copy_watch_wants_reading(watch, status))
        copy_watch_read(watch, copies, seen->cluster, run->body && run->lock.token ? run : NULL, status);
}

static void tell(struct arena *scratch, struct move_follower *follower, const struct observer *observer,
                 const struct run *run, struct followed *seen)
{
    const struct progress *progress = &seen->progress;
    struct plan in_flight = {0};
    for (size_t i = 0; i < progress->plan->count; i++)
        if (progress->statuses[i] == MOVE_IN_PROGRESS)
            VEC_PUSH(scratch, &in_flight, progress->plan->items[i]);
    struct status status = {.activity = "moving",
                            .total = progress->plan->count,
                            .done = progress->counts[MOVE_DONE],
                            .in_flight = in_flight.count};
    if (follower->looks++ == 0)
        watcher_backdate(&follower->wait.watcher, seen->cluster, &in_flight);
    watcher_quiet_ms(&follower->wait.watcher, seen->cluster);
    hear_brokers(scratch, follower, run, seen, &status);
    seen->bytes = copy_meter_bytes(&follower->copies.meter);
    copy_watch_fill_bytes(&follower->copies, &status);
    if (in_flight.count > 0 || (follower->adopts && seen->cluster->reassignment.exists))
        status.obstacle = copy_watch_diagnose(scratch, &follower->copies, seen->cluster, &in_flight,
                                              follower->wait.watcher.still_ms, USUAL_PATIENCE_MS);
    const struct activity *activity = seen->cluster->activity;
    if (!status.obstacle) {
        status.obstacle = follower->adopts && activity_is_rolling(activity) ? activity_roll_text(scratch, activity)
                                                                            : activity_window_text(scratch, activity);
        status.obstacle_is_routine = status.obstacle != NULL;
    }
    watcher_estimate(&follower->wait.watcher, &status);
    copy_watch_screen_time(&follower->copies, &follower->wait.watcher, &status);
    copy_watch_fill_time(&follower->copies, &status);
    if (status.total > 0 || status.obstacle)
        observer->status(observer->context, &status);
}

/* Whether anything is still to come by itself; if not, `unfinished` says what is left. */
static bool goes_on(struct arena *scratch, const struct move_follower *follower, const struct run *run,
                    struct followed *seen)
{
    const size_t *counts = seen->progress.counts;
    const struct activity *activity = seen->cluster->activity;
    bool rolling = activity_is_rolling(activity);
    bool run_matters = run_is_open(run) &&
                       (follower->adopts || counts[MOVE_PENDING] > 0 || plan_equal(&run->body->plan, &follower->plan));
    if (counts[MOVE_IN_PROGRESS] > 0 || (follower->adopts && seen->cluster->reassignment.exists) ||
        (rolling ? follower->adopts : run_matters && run->lock.token))
        return true;
    if (run_matters && counts[MOVE_PENDING] > 0)
        seen->unfinished = arena_printf(scratch, "run %s is %s, and nothing more moves until `zkadmin resume`",
                                        run->head.id, run_is_interrupted(run) ? "interrupted" : "paused");
    else if (follower->saw_roll && activity->roll.exists && activity->roll_state == ROLL_CANCELLED)
        seen->unfinished = "the roll was cancelled";
    else if (follower->saw_roll || (follower->adopts && follower->plan.count == 0))
        seen->unfinished = activity_roll_text(scratch, activity);
    return false;
}

/* A crashed broker stays in its ISRs for a while, so the targets are probed before the end is announced. Until then
 * only those that were silent are, to see them return. */
static bool judge_progress(struct arena *scratch, struct move_follower *follower, const struct run *run,
                           const struct cluster *cluster, struct progress *progress, struct error *err)
{
    *progress = progress_of(scratch, &follower->plan, run, cluster);
    struct broker_list targets = plan_brokers(scratch, &follower->plan);
    bool at_end = progress->counts[MOVE_IN_PROGRESS] + progress->counts[MOVE_PENDING] == 0;
    if (asker_probe(follower->asker, cluster,
                    at_end ? targets : brokers_silent(scratch, cluster, targets, LIFE_SILENT)))
        *progress = progress_of(scratch, &follower->plan, run, cluster);
    broker_id overdue = brokers_first(brokers_silent(scratch, cluster, targets, LIFE_OVERDUE));
    if (overdue == NO_BROKER || activity_restart(cluster->activity, overdue))
        return true;
    error_set(err, ERR_UNREACHABLE, "cannot tell whether the moves have ended: %s",
              broker_absence_text(scratch, cluster, overdue));
    return error_hint(err, OVERDUE_HINT);
}

bool follow_moves(struct arena *arena, const struct following *following, struct followed *followed, struct error *err)
{
    struct move_follower *follower = ARENA_NEW(arena, struct move_follower, 1);
    *follower = (struct move_follower){
        .arena = arena,
        .source = following->source,
        .adopts = !following->plan,
        .wait = wait_new(arena, following->source.zk, following->deadline_ms, following->observer),
        .asker = following->asker,
        .copies = copy_watch_new(arena, following->asker)};
    follower->source.watching = true;
    if (following->plan)
        follower->plan = *following->plan;

    struct waiting *wait = &follower->wait;
    while (wait_more(wait, err)) {
        struct arena *scratch = wait->scratch;
        const struct run *run = look_at_run(scratch, follower, err);
        const struct cluster *cluster = run ? look_at_cluster(scratch, follower, run, err) : NULL;
        struct progress progress;
        if (!cluster || !judge_progress(scratch, follower, run, cluster, &progress, err))
            continue;
        wait_note_answer(wait);
        *followed = (struct followed){
            .cluster = cluster, .progress = progress, .saw_roll = follower->saw_roll, .untold = follower->untold};
        tell(scratch, follower, &following->observer, run, followed);
        if (!goes_on(scratch, follower, run, followed)) {
            if (!follower->adopts || follower->disks_are_fresh || wait_reason_to_stop(wait))
                return true;
            follower->disks_due_ms = 0; /* one may have begun since */
            continue;
        }
        if (!follower->source.zk) {
            followed->unfinished = activity_is_rolling(cluster->activity)
                                       ? "a roll was going on when this snapshot was taken"
                                       : "the moves were still going on when this snapshot was taken";
            return true;
        }
        wait_for_change(wait, sampler_shorten_wait(&follower->copies.sampler, INT64_MAX));
    }
    if (wait->cut_short)
        followed->unfinished =
            arena_printf(arena, "%s; %s", interrupt_requested() ? "stopped watching" : "--max-wait is over",
                         follower->saw_roll ? "the roll goes on" : "the moves go on");
    return wait->cut_short != NULL;
}
