#include "ops/check/brokers.h"

#include "base/clock.h"
#include "check/health/health.h"
#include "model/transit.h"
#include "ops/task/brokers.h"
#include "ops/task/metadata.h"
#include "watcher/sampler.h"

/* A broker drops a replica a moment after ZooKeeper shows it gone. */
enum { TIME_TO_DROP_MS = 1000 };

/* Before the second look at metadata. It guards against a ZooKeeper whose clock makes new changes look old. */
enum { TIME_TO_HEAR_MS = 1000 };

/* Outlasts a long garbage collection, and keeps the whole check within the 10 s that monitoring systems allow. */
enum { PROBE_PATIENCE_MS = 4000 };

/* A broker registers before it takes connections. One that has registered so lately gets this long to open its port. */
enum { STARTING_MS = 30 * 1000, START_PATIENCE_MS = 2500 };

static bool may_be_starting(const struct cluster *brokers, broker_id id)
{
    return broker_life(brokers, id) >= LIFE_SILENT &&
           brokers->seen_at_ms - cluster_broker(brokers, id)->registered_ms < STARTING_MS;
}

/* A broker that told nothing may only want a login, or be slow. If all let the time run out, a probe would too. */
static void probe_the_quiet(const struct task *task, const struct cluster *brokers)
{
    VEC(broker_id) quiet = {0};
    bool all_timed_out = true;
    VEC_EACH (broker, &brokers->view->brokers) {
        all_timed_out &= !broker->alive && broker->answer.status == ANSWER_TIMED_OUT;
        if (!broker->alive)
            VEC_PUSH(task->arena, &quiet, broker->id);
    }
    struct asker brisk = *task->asker;
    brisk.timeout_ms = AUTO_TIMEOUT_MS;
    if (!task->asking.timeout_is_set)
        brisk.patience_ms = PROBE_PATIENCE_MS;
    int64_t until_ms = clock_steady_ms() + START_PATIENCE_MS;
    while (!all_timed_out && quiet.count > 0) {
        asker_probe(&brisk, brokers, (struct broker_list){quiet.items, quiet.count});
        VEC_KEEP_IF(id, &quiet, clock_steady_ms() < until_ms && may_be_starting(brokers, *id));
        if (quiet.count > 0)
            clock_sleep(PROBE_EVERY_MS);
    }
}

bool check_ask_before(struct task *task, struct checkup *checkup, const struct cluster_view **view)
{
    if (!task_may_ask_brokers(task))
        return true;
    struct cluster *brokers = task_load_brokers(task);
    if (!brokers || !task_open_brokers(task, brokers))
        return false;
    *view = brokers->view =
        asker_ask(task->arena, task->asker, brokers, (struct question){.parts = VIEW_LOG_DIRS | VIEW_BROKER_CONFIGS});
    checkup->needs_answers = task->asker->required;
    asker_note_settings(task->asker, brokers, brokers->view);
    probe_the_quiet(task, brokers);
    return true;
}

static struct strays lasting_strays(struct task *task, const struct checkup *checkup)
{
    struct strays seen = strays_of(task->arena, checkup->cluster, checkup->cluster->view, checkup->cluster->view);
    struct plan partitions = {0};
    VEC_EACH (stray, &seen)
        plan_add(task->arena, &partitions, stray->topic, stray->partition);
    if (partitions.count == 0)
        return seen;
    clock_sleep(TIME_TO_DROP_MS);
    struct question question = {.parts = VIEW_LOG_DIRS, .partitions = &partitions};
    return strays_of(task->arena, checkup->cluster, checkup->cluster->view,
                     asker_ask(task->arena, task->asker, checkup->cluster, question));
}

/* How many messages the targets lack. */
static double backlog_of(const struct plan *in_flight, const struct cluster_view *view)
{
    double backlog = 0;
    VEC_EACH (move, in_flight) {
        const struct partition_view *leader = view_partition(view, move->topic, move->partition);
        if (!leader || leader->end_offset == OFFSET_UNKNOWN)
            continue;
        VEC_EACH (id, &move->target) {
            const struct replica_view *replica = view_replica(view_broker(view, *id), move->topic, move->partition);
            bool has_begun = replica && replica->end_offset > leader->start_offset;
            backlog += (double)(leader->end_offset - (has_begun ? replica->end_offset : leader->start_offset));
        }
    }
    return backlog;
}

/* A throttled copy comes in bursts, so this looks until it has seen one, or long enough to call the copy stopped.
 * That is too much for a check that runs each minute: it looks only once, for a gain. */
static void follow_copies(struct task *task, struct checkup *checkup)
{
    enum { INTERVAL_MS = 2000, MOST_LOOKS = 14 };
    struct plan in_flight = cluster_moves_in_flight(task->arena, checkup->cluster);
    bool thorough = checkup->needs_answers;
    struct sampler sampler = sampler_new(task->arena, task->asker);
    const struct cluster_view *first = sampler_take_and_keep(&sampler, checkup->cluster, &in_flight).view;
    for (int look = 0; look < (thorough ? MOST_LOOKS : 1) && first->partitions.count > 0 && !checkup->copies_gain;
         look++) {
        clock_sleep(INTERVAL_MS);
        const struct cluster_view *latest = sampler_take_and_keep(&sampler, checkup->cluster, &in_flight).view;
        checkup->trouble = copy_trouble_between(task->arena, checkup->cluster, &in_flight, first, latest);
        if (checkup->trouble.kind != TROUBLE_NONE)
            return;
        checkup->copies_gain = backlog_of(&in_flight, latest) < backlog_of(&in_flight, first);
    }
}

/* Moves those that may only be late out of `stale`. */
static void set_aside_the_late(struct arena *arena, struct metadata_checkup *metadata, int64_t settled_ms)
{
    VEC_EACH (broker, &metadata->stale)
        if (broker->since_ms > settled_ms)
            VEC_PUSH(arena, &metadata->late, *broker);
    VEC_KEEP_IF(broker, &metadata->stale, broker->since_ms <= settled_ms);
}

static bool compare_metadata(struct task *task, struct checkup *checkup)
{
    const struct cluster *cluster = checkup->cluster;
    struct metadata_checkup *metadata = &checkup->metadata;
    int64_t elected_ms;
    if (cluster->controller.id == NO_BROKER || cluster->controller.kraft || !cluster->facts->any_answered ||
        names_contain(&checkup->skip, "stale-metadata"))
        return true;
    if (!task_read_election_time(task, &elected_ms))
        return false;
    struct metadata_survey survey = task_survey_metadata(task, task->arena, cluster, elected_ms, checkup->settled_ms);
    *metadata = (struct metadata_checkup){survey.brokers, survey.topics, .stale = survey.stale};
    set_aside_the_late(task->arena, metadata, checkup->settled_ms);
    if (metadata->stale.count == 0)
        return true;
    clock_sleep(TIME_TO_HEAR_MS);
    if (!task_look_again_at_metadata(task, cluster, &metadata->stale))
        return false;
    set_aside_the_late(task->arena, metadata, checkup->settled_ms);
    return true;
}

bool check_ask_after(struct task *task, struct checkup *checkup)
{
    if (!checkup->cluster->view)
        return true;
    if (!compare_metadata(task, checkup))
        return false;
    checkup->strays = lasting_strays(task, checkup);
    if (checkup_has_overdue_move(task->arena, checkup))
        follow_copies(task, checkup);
    return true;
}
