#include "ops/elect_controller.h"

#include "base/clock.h"
#include "check/preflight/preflight.h"
#include "model/transit.h"
#include "ops/task/brokers.h"
#include "ops/task/metadata.h"
#include "steps/depose_controller.h"
#include "store/notice_store.h"
#include "store/write.h"
#include "watcher/wait.h"

#define LONGEST_FAILOVER_MS (10 * MINUTE_MS) /* unless --max-wait says otherwise */

enum { LOOK_EVERY_MS = 200, MOST_ELECTIONS = 3, MOST_IDS_ASKED = 100, MOST_NAMED = 5 };

/* A broker raises the epoch before it has read a single topic, and may fail there. So the proof is a request for the
 * election of no partition: a controller deletes it only once it has told all brokers everything. */
enum succession_stage { TO_DEPOSE, TO_TAKE_OFFICE, TO_ANSWER, TO_SETTLE, TO_SPREAD, ENDED };

struct succession {
    struct task *task;
    struct controller_outcome *outcome;
    struct waiting wait;
    enum succession_stage stage;
    int64_t stage_began_ms; /* on the steady clock */
    int32_t deposed_epoch;
    bool may_write_on; /* the deposed controller, with no move in flight that would explain a write */
    int elections, setbacks;
};

static void enter(struct succession *s, enum succession_stage stage)
{
    s->stage = stage;
    s->stage_began_ms = clock_steady_ms();
}

/* The logs of partitions that have no state, and the ids of topics whose znodes have none while others do. */
static void ask_for_the_rules(struct task *task, struct cluster *cluster)
{
    struct plan stateless = {0};
    struct names without_id = {0};
    bool has_ids = false;
    VEC_EACH (topic, &cluster->topics) {
        has_ids |= topic->id != NULL;
        if (!topic->id && without_id.count < MOST_IDS_ASKED)
            VEC_PUSH(task->arena, &without_id, topic->name);
        VEC_EACH (partition, &topic->partitions)
            if (!partition->state)
                plan_add(task->arena, &stateless, topic->name, partition->id);
    }
    unsigned parts = (stateless.count ? VIEW_LOG_DIRS : 0) | (has_ids && without_id.count ? VIEW_SERVED_TOPICS : 0);
    if (parts)
        cluster->view = asker_ask_needing(task->arena, task->asker, cluster,
                                          (struct question){parts, .partitions = &stateless, .topics = &without_id},
                                          cluster_broker_ids(task->arena, cluster));
}

static bool passes_the_rules(struct task *task, struct cluster *cluster)
{
    if (!require_zookeeper_controller(cluster, task->err) || !task_find_lost_znodes(task, cluster))
        return false;
    ask_for_the_rules(task, cluster);
    struct preflight preflight = {.scope = IN_NEW_CONTROLLER,
                                  .cluster = cluster,
                                  .guards = task->order.guards,
                                  .connection_words = task->connection_words};
    struct findings findings = preflight_findings(task->arena, &preflight);
    return task_show_findings(task, &findings);
}

/* With `guarded`, it fails if a replica catches up just now, which would set the controller to work. */
static struct planned_write deposing_write(struct arena *arena, const struct cluster *cluster, bool guarded)
{
    struct planned_write write = {.reason = "forced a controller election"};
    struct plan in_flight = cluster_moves_in_flight(arena, cluster);
    if (guarded && in_flight.count <= MOST_HELD_STATES)
        txn_check_states(arena, &write.txn, cluster, &in_flight);
    struct cluster keeping_moves = *cluster;
    keeping_moves.reassignment.exists = false;
    txn_depose_controller(arena, &write.txn, &keeping_moves);
    return write;
}

/* A new controller deletes them unread, but only if it can list them. */
static bool clear_piled_notices(struct succession *s)
{
    struct task *task = s->task;
    struct notice_folders folders;
    if (!notice_folders_load(s->wait.scratch, task->source->zk, &folders, task->err))
        return false;
    VEC_EACH (folder, &folders) {
        if (!folder->for_controller || folder->count < MANY_NOTICES)
            continue;
        if (!notice_folder_clear(task->source->zk, folder, task->err))
            return false;
        job_say(&task->job,
                arena_printf(s->wait.scratch, "deleted %zu unread notices in %s", folder->count, folder->path));
    }
    return true;
}

static void depose(struct succession *s, struct cluster *cluster)
{
    struct task *task = s->task;
    struct arena *arena = s->wait.scratch;
    int64_t quiet_ms = watcher_quiet_ms(&s->wait.watcher, cluster);
    if (until_controller_idle_ms(cluster, quiet_ms, s->wait.watcher.look_began_ms - s->stage_began_ms) > 0 ||
        !passes_the_rules(task, cluster) || !clear_piled_notices(s))
        return;
    bool is_idle = until_controller_idle_ms(cluster, quiet_ms, 0) <= 0;
    broker_id old = cluster->controller.id;
    struct planned_write write = deposing_write(arena, cluster, is_idle && s->setbacks < MOST_ELECTIONS);
    enum commit result =
        old == NO_BROKER ? COMMIT_APPLIED : store_commit(arena, task->source->zk, &write.txn, task->err);
    commit_again(&s->setbacks, result, task->err);
    s->deposed_epoch = cluster->controller.epoch;
    if (result != COMMIT_APPLIED)
        return;
    s->elections++;
    s->may_write_on =
        broker_release(cluster, old) < RELEASE(2, 1) && cluster_moves_in_flight(arena, cluster).count == 0;
    if (old != NO_BROKER)
        job_say(&task->job, write.reason);
    if (old != NO_BROKER && !is_idle)
        task_warn(task, "controller %d was still busy, so restart that broker when convenient", old);
    enter(s, TO_TAKE_OFFICE);
}

static bool has_new_controller(const struct succession *s, const struct cluster *cluster)
{
    return cluster->controller.id != NO_BROKER && cluster->controller.epoch > s->deposed_epoch;
}

/* A request that is waiting anyway is as good as ours. */
static void put_to_the_test(struct succession *s, const struct cluster *cluster)
{
    struct txn txn = {0};
    txn_request_election(s->wait.scratch, &txn, cluster, &(struct plan){0});
    enum commit result = cluster->election.exists
                             ? COMMIT_APPLIED
                             : store_commit(s->wait.scratch, s->task->source->zk, &txn, s->task->err);
    commit_again(&s->setbacks, result, s->task->err);
    if (result == COMMIT_APPLIED)
        enter(s, TO_ANSWER);
}

static void settle(struct succession *s, struct cluster *cluster)
{
    VEC_KEEP_IF(topic, &cluster->topics, topic->created_zxid < cluster->controller.elected_zxid);
    bool missed = s->elections < MOST_ELECTIONS && !cluster->reassignment.exists && controller_missed_a_write(cluster);
    if (missed)
        job_say(&s->task->job, "a topic changed after the new controller had read it");
    enter(s, missed ? TO_DEPOSE : TO_SPREAD);
}

static void await_spreading(struct succession *s, struct cluster *cluster)
{
    struct task *task = s->task;
    int64_t elected_ms;
    if (!task_read_election_time(task, &elected_ms))
        return;
    asker_probe(task->asker, cluster, cluster_broker_ids(s->wait.scratch, cluster));
    struct metadata_survey survey = task_survey_metadata(task, s->wait.scratch, cluster, elected_ms, elected_ms);
    VEC_KEEP_IF(broker, &survey.stale, broker->since_ms <= elected_ms);
    VEC(broker_id) ids = {0};
    VEC_EACH (broker, &survey.stale)
        VEC_PUSH(task->arena, &ids, broker->id);
    s->outcome->acts = true;
    s->outcome->brokers_compared = survey.brokers;
    s->outcome->stale = (struct broker_list){ids.items, ids.count};
    if (ids.count == 0) {
        enter(s, ENDED);
    } else if (clock_steady_ms() - s->stage_began_ms > time_to_spread_ms(cluster)) {
        const struct stale_broker *first = survey.stale.items;
        error_fill(task->err, ERR_REFUSED, "the new controller has not reached broker%s %s: broker %d still %s",
                   text_plural(ids.count), brokers_text(task->arena, s->outcome->stale), first->id, first->text);
        error_fill_hint(task->err,
                        "controller.log of broker %d says why. If it can connect, restart broker %d once `%s` agrees",
                        cluster->controller.id, first->id, task_suggest(task, "safe-to-stop %d", first->id));
    }
}

static void take_turn(struct succession *s)
{
    static const struct names no_topics;
    struct task *task = s->task;
    enum succession_stage stage = s->stage;
    bool settled = stage == TO_SETTLE && clock_steady_ms() - s->stage_began_ms >= SETTLE_MS;
    struct load load = stage == TO_DEPOSE || stage == TO_SPREAD ? (struct load){.parts = LOAD_STATES}
                                                                : (struct load){.topics = settled ? NULL : &no_topics};
    struct cluster *cluster = cluster_load(s->wait.scratch, task->source, load, task->err);
    if (!cluster)
        return;
    if (stage == TO_DEPOSE) {
        depose(s, cluster);
        return;
    }
    if (!has_new_controller(s, cluster))
        return;
    bool is_another = s->outcome->epoch != cluster->controller.epoch;
    s->outcome->after = cluster->controller.id;
    s->outcome->epoch = cluster->controller.epoch;
    if (is_another || stage == TO_TAKE_OFFICE) {
        s->outcome->acts = false;
        enter(s, TO_TAKE_OFFICE);
        put_to_the_test(s, cluster);
    } else if (stage == TO_ANSWER && !cluster->election.exists) {
        enter(s, s->may_write_on ? TO_SETTLE : TO_SPREAD);
    } else if (settled) {
        settle(s, cluster);
    } else if (stage == TO_SPREAD) {
        await_spreading(s, cluster);
    }
}

static void explain_unfinished(const struct succession *s)
{
    struct task *task = s->task;
    if (s->stage == TO_DEPOSE && s->elections == 0) {
        error_fill(task->err, ERR_BUSY, "%s, and nothing was written", s->wait.cut_short);
    } else if (s->outcome->after == NO_BROKER) {
        error_fill(task->err, ERR_BUSY, "%s, and no broker has become the controller", s->wait.cut_short);
        error_fill_hint(task->err, "controller.log of each broker says why");
    } else if (s->outcome->stale.count > 0) {
        error_fill(task->err, ERR_BUSY, "%s, and the new controller has yet to reach broker%s %s", s->wait.cut_short,
                   text_plural(s->outcome->stale.count), brokers_text(task->arena, s->outcome->stale));
        error_fill_hint(task->err, "`%s` tells whether that passes", task_suggest(task, "check"));
    } else {
        error_fill(task->err, ERR_BUSY, "%s; broker %d is the controller, but is not yet seen to work",
                   s->wait.cut_short, s->outcome->after);
        error_fill_hint(task->err,
                        "its controller.log says how far it has come; `%s` tells when the brokers have heard",
                        task_suggest(task, "check"));
    }
}

static void preview(const struct task *task, const struct cluster *cluster)
{
    struct arena *arena = task->arena;
    struct plan in_flight = cluster_moves_in_flight(arena, cluster);
    struct names doomed = {0};
    VEC_EACH (deletion, &cluster->deletions)
        VEC_PUSH(arena, &doomed, deletion->topic);
    task_preview(task, "clients keep working; no leader can change until the next controller is ready");
    if (in_flight.count > 0)
        task_preview(task, "it goes on with the move of %s", plan_text(arena, &in_flight));
    if (doomed.count > 0)
        task_warn(task, "it carries out the deletion that was asked for %s", names_text(arena, &doomed, MOST_NAMED));
    if (in_flight.count > 0 && controller_remembers_moves(cluster))
        task_warn(task,
                  "restart broker %d afterwards: before Kafka 0.11 it begins these moves again if it is ever the "
                  "controller again",
                  cluster->controller.id);
}

bool elect_controller(struct task *task, struct controller_outcome *outcome)
{
    struct arena *arena = task->arena;
    struct cluster *cluster = task_start_job(task) ? task_load(task, (struct load){.parts = LOAD_STATES}) : NULL;
    if (!cluster || !task_open_brokers(task, cluster))
        return false;
    task_probe_and_name(task, cluster, cluster_broker_ids(arena, cluster), TONE_WARNING);
    if (!task_note_reach(task) || !passes_the_rules(task, cluster))
        return false;
    *outcome = (struct controller_outcome){cluster->controller.id, .after = NO_BROKER};
    preview(task, cluster);
    if (task->order.dry_run) {
        VEC_PUSH(arena, &outcome->dry_run, deposing_write(arena, cluster, true));
        return true;
    }
    if (outcome->before == NO_BROKER)
        task_say(task, "there is no controller to depose; waiting for the brokers to elect one");
    else if (!task_confirm(task, "Depose broker %d, and have the brokers elect a new controller?", outcome->before))
        return false;
    task->job.deadline_ms = clock_steady_ms() + LONGEST_FAILOVER_MS;
    task_start_clock(task);
    struct succession s = {task, outcome,
                           .wait = wait_new(arena, task->source->zk, task->job.deadline_ms, task->job.observer),
                           .deposed_epoch = cluster->controller.epoch};
    enter(&s, outcome->before == NO_BROKER ? TO_TAKE_OFFICE : TO_DEPOSE);
    while (s.stage != ENDED && wait_more(&s.wait, task->err)) {
        enum succession_stage stage = s.stage;
        take_turn(&s);
        if (s.stage == stage && task->err->kind == ERR_NONE)
            wait_for_change(&s.wait, stage == TO_SPREAD && s.outcome->stale.count > 0 ? 0 : LOOK_EVERY_MS);
    }
    task_end_progress(task);
    if (s.stage != ENDED && task->err->kind == ERR_NONE)
        explain_unfinished(&s);
    return s.stage != TO_DEPOSE || s.elections > 0;
}
