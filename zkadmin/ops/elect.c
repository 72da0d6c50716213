#include "ops/elect.h"

#include "base/clock.h"
#include "check/preflight/preflight.h"
#include "progress/diagnosis.h"
#include "progress/progress.h"
#include "steps/limits.h"
#include "steps/move_queue.h"
#include "store/load.h"
#include "store/write.h"
#include "watcher/wait.h"

struct elections {
    const struct plan *plan;
    int *attempts; /* for each partition; SETTLED once it is elected or given up */
    size_t first_open;
};

enum { SETTLED = -1 };

static struct plan next_in_line(struct arena *arena, struct elections *elections)
{
    struct plan line = {0};
    while (elections->first_open < elections->plan->count && elections->attempts[elections->first_open] == SETTLED)
        elections->first_open++;
    for (size_t i = elections->first_open; i < elections->plan->count && line.count < USUAL_MOST_NEXT; i++)
        if (elections->attempts[i] != SETTLED)
            VEC_PUSH(arena, &line, elections->plan->items[i]);
    return line;
}

static int *attempts_of(const struct elections *elections, const struct move *move)
{
    return &elections->attempts[plan_find(elections->plan, move->topic, move->partition) - elections->plan->items];
}

static struct plan pick_batch(struct arena *arena, const struct cluster *cluster, const struct elections *elections,
                              const struct plan *line, const struct pacing *pacing)
{
    struct plan batch = {0};
    struct limits limits = limits_new(arena, cluster, pacing);
    VEC_EACH (move, line) {
        const struct partition *partition = cluster_partition(cluster, move->topic, move->partition);
        if (*attempts_of(elections, move) != SETTLED &&
            limits_admit(&limits, BATCH_ELECTION, move->topic, partition, partition->replicas,
                         weight_of_leader_change(pacing)))
            VEC_PUSH(arena, &batch, *move);
    }
    return batch;
}

static struct planned_write election_write(struct arena *arena, const struct cluster *cluster, const struct plan *batch)
{
    struct planned_write write = {.reason = submission_text(arena, BATCH_ELECTION, batch)};
    txn_request_election(arena, &write.txn, cluster, batch);
    return write;
}

struct dry_run dry_run_of_elections(struct arena *arena, const struct cluster *cluster, const struct plan *ready,
                                    const struct pacing *pacing)
{
    struct dry_run dry_run = {0};
    struct elections elections = {ready, ARENA_NEW(arena, int, ready->count), 0};
    for (struct plan line; (line = next_in_line(arena, &elections)).count > 0;) {
        struct plan batch = pick_batch(arena, cluster, &elections, &line, pacing);
        VEC_PUSH(arena, &dry_run, election_write(arena, cluster, &batch));
        dry_run.leader_batches++;
        VEC_EACH (move, &batch)
            *attempts_of(&elections, move) = SETTLED;
    }
    return dry_run;
}

struct elector {
    struct arena *arena;
    const struct job *job;
    const struct pacing *pacing;
    struct elections elections;
    struct source source;
    struct waiting wait;
    struct plan elected;
    size_t in_flight;
    int setbacks;
    int64_t rest_until_ms;
    struct election_result *result;
};

/* The controller deletes the request whether or not it worked, so only the leaders tell. */
static void note_new_leaders(struct elector *e, const struct cluster *cluster, const struct plan *line)
{
    VEC_EACH (move, line) {
        const struct partition *partition = cluster_partition(cluster, move->topic, move->partition);
        enum candidacy candidacy = partition ? candidacy_of(cluster, move->topic, partition) : CANDIDATE_BEHIND;
        int *attempts = attempts_of(&e->elections, move);
        if (candidacy == CANDIDATE_READY && *attempts < MOST_ATTEMPTS)
            continue;
        *attempts = SETTLED;
        if (candidacy == CANDIDATE_LEADS)
            VEC_PUSH(e->arena, &e->elected, *move);
        else if (partition && broker_life(cluster, brokers_first(partition->replicas)) >= LIFE_SILENT)
            VEC_PUSH(e->arena, &e->result->silent, move_name(e->arena, move));
        else
            VEC_PUSH(e->arena, &e->result->failed, move_name(e->arena, move));
    }
    if (e->in_flight > 0)
        e->rest_until_ms = clock_steady_ms() + e->pacing->pause_ms;
    e->in_flight = 0;
}

static void submit(struct elector *e, const struct cluster *cluster, const struct plan *batch, struct error *err)
{
    struct planned_write write = election_write(e->wait.scratch, cluster, batch);
    enum commit result = store_commit(e->wait.scratch, e->job->zk, &write.txn, err);
    commit_again(&e->setbacks, result, err);
    if (result != COMMIT_APPLIED && result != COMMIT_UNKNOWN)
        return;
    job_say(e->job, write.reason);
    e->in_flight = batch->count;
    VEC_EACH (move, batch)
        ++*attempts_of(&e->elections, move);
}

static void show_status(struct elector *e, const struct cluster *cluster)
{
    struct status status = {
        .activity = "leaders", .total = e->elections.plan->count, .done = e->elected.count, .in_flight = e->in_flight};
    watcher_quiet_ms(&e->wait.watcher, cluster);
    status.obstacle =
        diagnose(e->wait.scratch, &(struct cluster){.controller = cluster->controller, .election = cluster->election},
                 &(struct plan){0}, e->wait.watcher.still_ms, USUAL_PATIENCE_MS);
    watcher_estimate(&e->wait.watcher, &status);
    e->job->observer.status(e->job->observer.context, &status);
}

/* Paced elections take long, and a leader of an early batch may have gone again. */
static bool read_leaders_again(struct elector *e, struct error *err)
{
    plan_sort(&e->elected);
    struct source unwatched = job_source(e->job);
    const struct cluster *cluster =
        cluster_load(e->wait.scratch, &unwatched, (struct load){.parts = LOAD_STATES, .partitions = &e->elected}, err);
    if (!cluster)
        return false;
    asker_probe(e->job->asker, cluster, preferred_leaders(e->wait.scratch, cluster, &e->elected));
    VEC_EACH (move, &e->elected) {
        const struct partition *partition = cluster_partition(cluster, move->topic, move->partition);
        bool gone = partition ? cluster_topic(cluster, move->topic)->deleting : !move_unreadable(move, cluster);
        if (gone || (partition && candidacy_of(cluster, move->topic, partition) == CANDIDATE_LEADS &&
                     broker_is_alive(cluster, brokers_first(partition->replicas))))
            e->result->elected++;
        else
            VEC_PUSH(e->arena, &e->result->failed, move_name(e->arena, move));
    }
    return true;
}

/* True once the result is complete. */
static bool take_turn(struct elector *e, struct error *err)
{
    struct arena *scratch = e->wait.scratch;
    struct plan line = next_in_line(scratch, &e->elections);
    e->result->stopped = line.count > 0 && wait_reason_to_stop(&e->wait);
    if (line.count == 0 || e->result->stopped)
        return read_leaders_again(e, err);
    const struct cluster *cluster =
        cluster_load(scratch, &e->source, (struct load){.parts = LOAD_STATES, .partitions = &line}, err);
    if (!cluster || !require_zookeeper_controller(cluster, err))
        return false;
    wait_note_answer(&e->wait);
    bool controller_is_free = !cluster->election.exists && cluster->controller.id != NO_BROKER;
    if (controller_is_free)
        note_new_leaders(e, cluster, &line);
    show_status(e, cluster);
    struct plan batch = controller_is_free ? pick_batch(scratch, cluster, &e->elections, &line, e->pacing) : line;
    int64_t rest_ms = e->rest_until_ms - clock_steady_ms();
    if (batch.count > 0 && (!controller_is_free || rest_ms > 0))
        wait_for_change(&e->wait, rest_ms);
    else if (batch.count > 0 && !asker_probe(e->job->asker, cluster, preferred_leaders(scratch, cluster, &batch)))
        submit(e, cluster, &batch, err);
    return false;
}

bool hold_elections(struct arena *arena, const struct job *job, const struct plan *ready, const struct pacing *pacing,
                    struct election_result *result, struct error *err)
{
    struct elector e = {.arena = arena,
                        .job = job,
                        .pacing = pacing,
                        .elections = {ready, ARENA_NEW(arena, int, ready->count), 0},
                        .wait = wait_new(arena, job->zk, job->deadline_ms, job->observer),
                        .source = job_source(job),
                        .result = result};
    e.source.watching = true;
    e.wait.ends_itself = true;
    *result = (struct election_result){0};
    while (wait_more(&e.wait, err))
        if (take_turn(&e, err))
            return true;
    return false;
}
