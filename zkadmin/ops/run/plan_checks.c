#include "ops/run/plan_checks.h"

#include "base/clock.h"
#include "executor/job.h"
#include "format/values/values.h"
#include "logs/log_growth.h"
#include "model/paths.h"
#include "ops/task/brokers.h"
#include "ops/task/disks.h"
#include "ops/task/sizes.h"
#include "store/commit.h"
#include "watcher/sampler.h"

enum {
    SHORT_MEASUREMENT_MS = 1000, /* enough to see a produce rate that matters. The run itself goes on measuring */
    FRESH_ANSWER_MS = 5000, /* time for a large plan to be made. The run looks at the disks again before it copies */
};

static bool find_unwritable(struct task *task, const struct plan_checks *checks, struct names *unwritable)
{
    static const char *const of_a_run[] = {PATH_ADMIN "/",         PATH_CONFIG_CHANGES "/", PATH_BROKER_CONFIGS "/",
                                           PATH_TOPIC_CONFIGS "/", PATH_ZKADMIN "/",        PATH_RUN};
    struct names paths = {.items = (const char **)of_a_run, .count = COUNT_OF(of_a_run)},
                 topics = plan_topics(task->arena, checks->plan);
    if (!checks->run->exists)
        VEC_PUSH(task->arena, &paths, "/");
    VEC_EACH (topic, &topics)
        if (is_topic_name(*topic))
            VEC_PUSH(task->arena, &paths, arena_printf(task->arena, PATH_TOPIC_CONFIGS "/%s", *topic));
    VEC_EACH (broker, &checks->cluster->brokers)
        VEC_PUSH(task->arena, &paths, arena_printf(task->arena, PATH_BROKER_CONFIGS "/%d", broker->id));
    return store_find_unwritable(task->arena, task->source->zk, &paths, unwritable, task->err);
}

/* NULL if the plan copies no messages, so that there is nothing to wait for. */
static const struct produce_rates *measure_rates(struct task *task, const struct plan_checks *checks)
{
    const struct cluster *cluster = checks->cluster;
    struct plan copied = partitions_growing_on_targets(task->arena, cluster, checks->plan, cluster->view);
    int64_t over_ms = task->order.over_is_set ? task->order.over_ms : SHORT_MEASUREMENT_MS;
    /* A silent broker has used up the time that an operator who did not ask for this can be made to wait. */
    bool has_time =
        task->order.over_is_set || view_is_complete(task->arena, cluster->view, VIEW_LOG_DIRS, &(struct error){0});
    if (copied.count == 0 || over_ms == 0 || !has_time)
        return NULL;
    struct question question = {.parts = VIEW_OFFSETS, .partitions = &copied};
    const struct cluster_view *before = asker_ask(task->arena, task->asker, cluster, question);
    struct produce_rates rates =
        measure_produce_rates(task->arena, task->asker, cluster, &copied, before, over_ms, COMPACTION_NOT_ASKED).rates;
    return arena_copy(task->arena, &rates, 1, sizeof rates);
}

/* A day's mean, or a file, does not show a burst that is going on. */
static bool has_live_rates(const struct sizes *sizes)
{
    return sizes && sizes->has_bytes_in && sizes->from_brokers && sizes->origin.history_ms == 0;
}

/* Its targets, and the leaders that they copy from. */
static struct broker_list brokers_of_plan(struct arena *arena, const struct cluster *cluster, const struct plan *plan)
{
    VEC(broker_id) ids = {0};
    VEC_EACH (move, plan) {
        const struct partition *partition = cluster_partition(cluster, move->topic, move->partition);
        VEC_EACH (id, &move->target)
            VEC_PUSH(arena, &ids, *id);
        if (partition && partition_known_leader(cluster, partition) != NO_BROKER)
            VEC_PUSH(arena, &ids, partition->state->leader);
    }
    return brokers_sorted_unique(arena, (struct broker_list){ids.items, ids.count});
}

/* The answer that gave the sizes, if it is whole and new enough to judge the disks by; else NULL. */
static const struct cluster_view *fresh_log_dirs(struct arena *arena, const struct plan_checks *checks)
{
    const struct sizes *sizes = checks->sizes;
    if (checks->asks_anew || !sizes || !sizes->from_brokers ||
        !view_is_complete(arena, sizes->view, VIEW_LOG_DIRS, &(struct error){0}))
        return NULL;
    VEC_EACH (broker, &checks->cluster->brokers) {
        const struct broker_view *told = view_broker(sizes->view, broker->id);
        if (!told || clock_steady_ms() - told->sizes_ms > FRESH_ANSWER_MS ||
            !broker_is_alive(checks->cluster, broker->id))
            return NULL;
    }
    return sizes->view;
}

static bool hear_brokers(struct task *task, struct plan_checks *checks)
{
    struct cluster *cluster = checks->cluster;
    if (task->source->snapshot) { /* the file stands in for what the brokers will tell the run */
        cluster->view = checks->sizes ? checks->sizes->view : NULL;
        return true;
    }
    struct broker_list needed = brokers_of_plan(task->arena, cluster, checks->plan);
    if (!task_rely_on(task, cluster, needed))
        return false;
    if ((cluster->view = fresh_log_dirs(task->arena, checks)))
        return true;
    if (!task_ask(task, cluster, (struct question){.parts = VIEW_LOG_DIRS}, needed, &cluster->view))
        return false;
    bool lacks_some =
        !checks->sizes || (checks->sizes->from_brokers &&
                           !view_is_complete(task->arena, checks->sizes->view, VIEW_LOG_DIRS, &(struct error){0}));
    return !cluster->view || !lacks_some || task_sizes_of_view(task, cluster->view, &checks->sizes);
}

static bool any_disk_size_is_known(const struct cluster_view *view, const struct capacities *given)
{
    for (size_t i = 0; view && i < view->brokers.count; i++) {
        const struct broker_view *broker = view_disks(view, view->brokers.items[i].id);
        if (broker && (disk_space_of(broker).total > 0 || capacities_name_a_size(given)))
            return true;
    }
    return false;
}

bool plan_checks_find(struct task *task, struct plan_checks *checks, struct findings *findings)
{
    const struct job_order *order = &task->order;
    struct run run = *checks->run;
    struct holder me = holder_for_this_process(task->arena);
    if (run.lock.token && holder_has_died(&run.lock, &me))
        run.lock = (struct holder){0};
    /* What only slows or fills a broker never stops a cancel. */
    bool chooses_moves = checks->scope & (IN_EXECUTE | IN_ROLLBACK);
    if (chooses_moves && !hear_brokers(task, checks))
        return false;
    if (chooses_moves && !checks->cluster->maintenance && !cluster_unreadable(checks->cluster, PATH_MAINTENANCE) &&
        !task_load_more(task, checks->cluster, (struct load){.parts = LOAD_MAINTENANCE}))
        return false;
    task->order.guards.watches_disks |=
        chooses_moves && any_disk_size_is_known(checks->cluster->view, &task->order.guards.capacities);
    struct preflight preflight = {.scope = checks->scope,
                                  .cluster = checks->cluster,
                                  .plan = checks->plan,
                                  .run = &run,
                                  .continues_run = checks->continues_run,
                                  .guards = order->guards,
                                  .sizes = checks->sizes,
                                  .throttle = order->pacing.throttle_high ? order->pacing.throttle_high
                                                                          : order->pacing.throttle,
                                  .connection_words = task->connection_words};
    /* A ticket may be made with credentials that only read, and the drop-in records no run. */
    if (task->writes && !(checks->scope & IN_ONE_REQUEST) && !find_unwritable(task, checks, &preflight.unwritable))
        return false;
    if (chooses_moves && !checks->rates && task->asker && checks->cluster->view && preflight.throttle != THROTTLE_OFF &&
        !has_live_rates(checks->sizes))
        checks->rates = measure_rates(task, checks);
    preflight.rates = checks->rates;
    if (chooses_moves)
        task_try_dir_choice(task, &preflight);
    *findings = preflight_findings(task->arena, &preflight);
    return true;
}

bool plan_checks_pass(struct task *task, struct plan_checks *checks, bool silently)
{
    struct findings findings;
    return plan_checks_find(task, checks, &findings) &&
           ((silently && !gravest_refusal(&findings)) || task_show_findings(task, &findings));
}

static broker_id first_still_silent(const struct cluster *cluster, struct broker_list brokers)
{
    VEC_EACH (id, &brokers)
        if (broker_life(cluster, *id) == LIFE_SILENT)
            return *id;
    return NO_BROKER;
}

bool plan_checks_await_brokers(struct task *task, const struct plan *plan)
{
    if (!task_may_ask_brokers(task) || task->order.dry_run)
        return true;
    int64_t began_ms = clock_steady_ms();
    struct broker_list targets = plan_brokers(task->arena, plan);
    for (broker_id named = NO_BROKER;; clock_sleep(PROBE_EVERY_MS)) {
        struct cluster *brokers = task_load_brokers(task);
        if (!brokers || !task_open_brokers(task, brokers))
            return false;
        asker_probe(task->asker, brokers, targets);
        broker_id silent = first_still_silent(brokers, targets);
        if (silent == NO_BROKER ||
            (task->order.max_wait_ms != NO_TIME_LIMIT && clock_steady_ms() - began_ms >= task->order.max_wait_ms))
            return true;
        if (silent != named)
            task_say(task, "waiting: %s; it may have crashed", broker_absence_text(task->arena, brokers, silent));
        named = silent;
    }
}
