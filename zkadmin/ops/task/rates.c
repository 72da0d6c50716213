#include "ops/task/rates.h"

#include "base/clock.h"
#include "base/units.h"
#include "logs/mean_rates.h"
#include "model/bounds.h"
#include "model/static_settings.h"
#include "ops/task/brokers.h"
#include "watcher/sampler.h"

enum {
    SHORT_LOOK_MS = 1000,    /* shows whether a log grows, and by how much for each message */
    ELECTION_PAUSE_MS = 500, /* a new leader mostly answers after this */
    TRIES = 3,               /* for a partition whose leader is changing */
    LONGEST_RETRY_MS = 5000, /* of a measurement for those few */
};

struct measuring {
    struct task *task;
    const struct cluster *cluster;
    struct told_rates *told;
    int64_t over_ms;
    const struct cluster *configs; /* with those of the topics that hold messages; loaded when they are first needed */
};

/* Unless the operator asked for the brokers, a measurement takes no longer than a silent broker may. */
static int64_t measuring_time_ms(const struct task *task)
{
    bool chosen = task->order.over_is_set || task->asker->required;
    return chosen ? task->order.over_ms : AUTO_TIMEOUT_MS;
}

static struct sample watch_logs(struct measuring *m, const struct plan *partitions, const struct cluster_view *first,
                                int64_t over_ms)
{
    struct task *task = m->task;
    if (over_ms > AUTO_TIMEOUT_MS && first->partitions.count > 0)
        task_tell(task, TONE_ASIDE, "measuring produce rates for %s", duration_text(task->arena, over_ms));
    return measure_produce_rates(task->arena, task->asker, m->cluster, partitions, first, over_ms, COMPACTION_ASKED);
}

static void take_live_rate(struct measuring *m, const struct produce_rates *live, const char *topic, int32_t partition)
{
    struct partition_ref key = {topic, partition};
    const struct produce_rate *rate = VEC_SEARCH(live, &key, move_compare);
    if (!rate)
        return;
    VEC_PUSH(m->task->arena, &m->told->rates, *rate); /* also one that stays unknown, so as not to ask again */
    if (rate->basis == RATE_UNKNOWN)
        return;
    m->told->origin.live_partitions++;
    m->told->origin.live_ms = most(m->told->origin.live_ms, m->over_ms);
}

/* From ZooKeeper, since a broker would read them there one by one, on a request thread. */
static bool load_configs(struct measuring *m, const struct cluster_view *view)
{
    struct task *task = m->task;
    struct names topics = {0};
    bool at_hand = !m->cluster->configs_unread;
    VEC_EACH (log, &view->partitions) {
        if (log->bytes == 0 || !cluster_has_loaded(m->cluster, log->topic) || !topic_name_fits_a_znode(log->topic) ||
            (topics.count > 0 && text_equal(topics.items[topics.count - 1], log->topic)))
            continue;
        const struct topic *topic = cluster_topic(m->cluster, log->topic);
        at_hand &= !topic || !topic->config_unread;
        VEC_PUSH(task->arena, &topics, log->topic);
    }
    struct source source = *task->source;
    source.tolerant = true;
    source.watching = false;
    struct load load = {.parts = LOAD_CONFIGS_IF_ALLOWED, .topics = &topics};
    const struct cluster *loaded = at_hand ? m->cluster : cluster_load(task->arena, &source, load, task->err);
    if (!loaded)
        return false;
    struct cluster *configs = arena_copy(task->arena, loaded, 1, sizeof *loaded);
    configs->facts = task->asker->facts;
    asker_learn_settings(task->arena, task->asker, configs, NONE_NEEDED);
    m->configs = configs;
    return true;
}

static const struct config *config_of(const struct measuring *m, const char *topic)
{
    const struct topic *loaded = cluster_has_loaded(m->configs, topic) ? cluster_topic(m->configs, topic) : NULL;
    return loaded && !loaded->config_unread ? cluster_topic_config(m->configs, topic) : NULL;
}

static bool is_compacted(const struct measuring *m, const struct partition_view *log)
{
    const char *policy = config_get(config_of(m, log->topic), KEY_CLEANUP_POLICY);
    policy = policy ? policy : cluster_broker_setting(m->configs, log->leader, KEY_BROKER_CLEANUP_POLICY);
    return policy && strstr(policy, "compact");
}

const struct cluster_view *task_ask_history(struct task *task, const struct cluster *cluster,
                                            const struct cluster_view *first, struct question question)
{
    question.parts = VIEW_HISTORY;
    question.wait_for_all = true; /* a cold disk takes its time */
    return asker_ask_some(task->arena, task->asker, cluster, view_brokers_that_answered(task->arena, first), question);
}

/* A tiered log is not searched: its broker would read remote storage, and its size covers only the local part. */
static struct mean_rates read_histories(struct measuring *m, const struct cluster_view *first, struct period period,
                                        struct plan *without)
{
    struct arena *arena = m->task->arena;
    struct plan searched = {0};
    VEC_EACH (log, &first->partitions)
        if (log_is_measured(log) && log->start_offset < log->end_offset && cluster_has_loaded(m->cluster, log->topic) &&
            !config_is_tiered(config_of(m, log->topic)))
            plan_add(arena, &searched, log->topic, log->partition);
    struct question question = {.partitions = &searched,
                                .since_ms = period.since_ms,
                                .recent_ms = period.recent_ms,
                                .ahead_ms = period.ahead_ms};
    const struct cluster_view *view = searched.count ? task_ask_history(m->task, m->cluster, first, question) : NULL;
    struct mean_rates means = {0};
    VEC_EACH (earlier, &first->partitions) {
        if (!log_is_measured(earlier) || !cluster_has_loaded(m->cluster, earlier->topic))
            continue;
        const struct partition_view *later = view_partition(view, earlier->topic, earlier->partition);
        const struct partition_view *log = later ? later : earlier;
        struct mean_rate mean;
        if (mean_rate_of(log, view_history(view, log), period, is_compacted(m, log), &mean))
            VEC_PUSH(arena, &means, mean);
        else if (log_is_measured(log)) /* else its leader is changing, and the next try may find a history */
            plan_add(arena, without, log->topic, log->partition);
    }
    return means;
}

static struct produce_rates look_at_doubtful_logs(struct measuring *m, const struct cluster_view *first,
                                                  const struct mean_rates *means, const struct plan *without)
{
    struct arena *arena = m->task->arena;
    struct plan watched = {0};
    VEC_EACH (log, without)
        VEC_PUSH(arena, &watched, *log);
    VEC_EACH (mean, means)
        if (mean_needs_look(mean))
            plan_add(arena, &watched, mean->topic, mean->partition);
    if (watched.count == 0)
        return (struct produce_rates){0};
    if (without->count == 0 && m->over_ms > SHORT_LOOK_MS) {
        struct produce_rates live = watch_logs(m, &watched, first, SHORT_LOOK_MS).rates;
        bool enough = true;
        VEC_EACH (mean, means)
            enough &= !mean_needs_longer_look(mean, produce_rate_of(&live, mean->topic, mean->partition));
        if (enough)
            return live;
    }
    return watch_logs(m, &watched, first, m->over_ms).rates;
}

static void measure_by_history(struct measuring *m, const struct cluster_view *first)
{
    struct period period = period_before(clock_wall_ms(), m->task->order.history_ms);
    struct plan without = {0};
    struct mean_rates means = read_histories(m, first, period, &without);
    struct produce_rates live = look_at_doubtful_logs(m, first, &means, &without);
    mean_rates_finish(m->task->arena, &means, &live, period, &m->told->rates, &m->told->origin);
    VEC_EACH (log, &without)
        take_live_rate(m, &live, log->topic, log->partition);
    VEC_EACH (mean, &means) {
        if (mean_is_refuted(mean, produce_rate_of(&live, mean->topic, mean->partition)))
            take_live_rate(m, &live, mean->topic, mean->partition);
        else if (mean->bytes_per_offset > 0 || mean->quiet)
            m->told->origin.history_ms = m->task->order.history_ms;
    }
}

/* `partitions` are those of `first`, or NULL for all. Gives the latest view of just those. */
static const struct cluster_view *measure(struct measuring *m, const struct plan *partitions,
                                          const struct cluster_view *first)
{
    const struct cluster_view *latest = first;
    if (m->task->order.history_ms > 0) {
        measure_by_history(m, first);
    } else {
        struct sample sample = watch_logs(m, partitions, first, m->over_ms);
        VEC_EACH (rate, &sample.rates)
            take_live_rate(m, &sample.rates, rate->topic, rate->partition);
        latest = sample.view;
    }
    VEC_SORT(&m->told->rates, move_compare);
    return latest;
}

/* Whether a broker that tells its offsets leads it, or is about to. */
static bool is_worth_asking_again(const struct cluster_view *view, const struct partition *partition)
{
    struct broker_list leaders =
        partition->state ? (struct broker_list){&partition->state->leader, 1} : partition->replicas;
    VEC_EACH (id, &leaders) {
        const struct broker_view *broker = view_broker(view, *id);
        if (broker && broker->offsets_answer.status == ANSWER_OK && broker->log_dirs_answer.status == ANSWER_OK)
            return true;
    }
    return false;
}

static struct plan partitions_to_ask_again(const struct measuring *m, const struct cluster_view *view)
{
    struct plan missing = {0};
    CLUSTER_EACH_PARTITION (topic, partition, m->cluster) {
        struct partition_ref key = {topic->name, partition->id};
        if (!topic->deleting && !VEC_SEARCH(&m->told->rates, &key, move_compare) &&
            view_partition(view, topic->name, partition->id) && is_worth_asking_again(view, partition))
            plan_add(m->task->arena, &missing, topic->name, partition->id);
    }
    return missing;
}

bool task_produce_rates(struct task *task, const struct cluster *cluster, const struct cluster_view **view,
                        struct told_rates *told)
{
    *told = (struct told_rates){.origin.taken_ms = clock_wall_ms()};
    struct measuring m = {task, cluster, told, .over_ms = measuring_time_ms(task)};
    if (task->order.history_ms > 0 && !load_configs(&m, *view))
        return false;
    *view = measure(&m, NULL, *view);
    if (!task_accept_missing_answers(task, *view))
        return false;
    /* For a moment after an election no broker answers for the partition, and one during a measurement spoils it. */
    m.over_ms = least(m.over_ms, LONGEST_RETRY_MS);
    for (int tries = 1; tries < TRIES; tries++) {
        struct plan missing = partitions_to_ask_again(&m, *view);
        if (missing.count == 0)
            break;
        clock_sleep(ELECTION_PAUSE_MS);
        struct question question = {VIEW_OFFSETS, .partitions = &missing};
        measure(&m, &missing, asker_ask(task->arena, task->asker, cluster, question));
    }
    if (told->origin.live_partitions == 0)
        told->origin.history_ms = task->order.history_ms;
    if (task->order.history_ms == 0)
        told->origin.live_partitions = 0;
    return true;
}
