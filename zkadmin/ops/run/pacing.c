#include "ops/run/pacing.h"

#include "base/clock.h"
#include "base/units.h"
#include "model/throttles.h"
#include "ops/run/retention_readers.h"
#include "ops/task/topics.h"
#include "report/runs/runs.h"
#include "safety/retention.h"
#include "store/run_load.h"

enum { TINY_THROTTLE = 100 * 1000, MOST_RETENTION_TOPICS = 250 };

static bool name_retention_topics(struct task *task, const struct plan *plan, struct pacing *pacing)
{
    const struct names *chosen;
    if (!task_choose_topics(task, &chosen))
        return false;
    struct names moved = plan_topics(task->arena, plan);
    pacing->retention_topics = (struct names){0};
    VEC_EACH (topic, &moved)
        if (chosen && names_contain(chosen, *topic))
            VEC_PUSH(task->arena, &pacing->retention_topics, *topic);
    if (pacing->retention_topics.count <= MOST_RETENTION_TOPICS)
        return true;
    error_set(task->err, ERR_INPUT, "--retention: %zu of the moving topics are named, and the limit is %d",
              pacing->retention_topics.count, MOST_RETENTION_TOPICS);
    return error_hint(task->err, "name only the topics whose old data may be deleted");
}

struct spared {
    const char *why;
    struct names topics;
};

struct spared_topics {
    VEC_FIELDS(struct spared);
};

static void spare(struct arena *arena, struct spared_topics *all, const char *why, const char *topic)
{
    VEC_EACH (spared, all) {
        if (text_equal(spared->why, why)) {
            VEC_PUSH(arena, &spared->topics, topic);
            return;
        }
    }
    VEC_PUSH(arena, all, (struct spared){.why = why});
    VEC_PUSH(arena, &all->items[all->count - 1].topics, topic);
}

/* The run keeps only the topics that the operator is told will lose messages. A resume that only inherits a tiered
 * topic is not refused, since it may be what puts that topic's retention back. */
static bool settle_retention(struct task *task, const struct cluster *cluster, struct pacing *pacing)
{
    if (pacing->retention_topics.count == 0)
        return true;
    const struct run *run = run_load(task->arena, task->source, task->err);
    if (!run)
        return false;
    struct names shortened = {0}, tiered = {0};
    struct spared_topics all = {0};
    VEC_EACH (topic, &cluster->topics) {
        const struct config *config = cluster_topic_config(cluster, topic->name);
        const char *own = run_lasting_value(run, topic_entity(task->arena, topic->name), config, KEY_RETENTION);
        struct verdict verdict = judge_retention(task->arena, cluster, topic, own, pacing->retention_ms);
        if (verdict.kind == VERDICT_SAFE)
            VEC_PUSH(task->arena, &shortened, topic->name);
        else
            spare(task->arena, &all, verdict_text(task->arena, cluster, verdict), topic->name);
        if (config_is_tiered(config))
            VEC_PUSH(task->arena, &tiered, topic->name);
    }
    if (tiered.count > 0 && task->order.typed.retention) {
        error_set(task->err, ERR_REFUSED,
                  "--retention is refused for %s: with tiered storage it would delete the history in remote storage",
                  names_text(task->arena, &tiered, 10));
        return error_hint(task->err, "do not name tiered topics for --retention; a move copies only their local data");
    }
    VEC_EACH (spared, &all)
        task_warn(task, "--retention does not apply to %s: %s", names_text(task->arena, &spared->topics, 10),
                  spared->why);
    if (shortened.count > 0)
        task_warn(task, "--retention permanently deletes messages older than %s from all partitions of %s",
                  duration_text(task->arena, pacing->retention_ms),
                  names_text(task->arena, &shortened, MOST_RETENTION_TOPICS));
    pacing->retention_topics = shortened;
    return shortened.count == 0 || warn_of_unread_messages(task, cluster, &shortened, pacing->retention_ms);
}

static void warn_of_standing_limits(const struct task *task, const struct cluster *cluster, const struct pacing *pacing,
                                    const char *const keys[], const char *which)
{
    struct names brokers = {0};
    int64_t lowest = pacing->throttle;
    VEC_EACH (broker, &cluster->brokers) {
        const struct config *config = cluster_config(cluster, broker_entity(task->arena, broker->id));
        int64_t rate = pacing->throttle;
        for (size_t i = 0; keys[i]; i++)
            rate = throttle_within_limit(cluster, keys[i], config_get(config, keys[i]), rate);
        if (rate < pacing->throttle)
            VEC_PUSH(task->arena, &brokers, arena_printf(task->arena, "%d", broker->id));
        lowest = rate < lowest ? rate : lowest;
    }
    if (brokers.count > 0)
        task_warn(task,
                  "a lower rate%s is already set on broker%s %s (the lowest is %s), and it stays; use --throttle to "
                  "replace it for this run, or `zkadmin throttle off` if it is a leftover",
                  which, text_plural(brokers.count), names_text(task->arena, &brokers, 10),
                  rate_text(task->arena, lowest));
}

/* Takes out of `pacing` what this cluster cannot or must not do, and says so. */
static bool fit_pacing(struct task *task, const struct plan *plan, struct pacing *pacing)
{
    const struct cluster *cluster =
        task_load(task, (struct load){.parts = LOAD_CONFIGS, .topics = &pacing->retention_topics});
    if (!cluster)
        return false;
    if (!cluster_takes_config_changes(cluster)) {
        task_warn(task, "the copy is unthrottled%s: %s", pacing->retention_ms ? ", and --retention does not apply" : "",
                  OLDEST_KAFKA_TEXT);
        pacing->throttle = pacing->throttle_low = pacing->throttle_high = THROTTLE_OFF;
        pacing->retention_topics = (struct names){0};
    }
    if (pacing->throttle_high > 0 && !task->asker) {
        pacing->throttle = pacing->throttle_low;
        task_warn(task, "the brokers are not asked, so the throttle stays at %s, the low end of its range",
                  rate_text(task->arena, pacing->throttle));
    }
    if (pacing->throttle_is_default)
        warn_of_standing_limits(task, cluster, pacing, (const char *const[]){KEY_LEADER_RATE, KEY_FOLLOWER_RATE, NULL},
                                "");
    if (pacing->throttle_is_default && plan_requires_dirs(plan))
        warn_of_standing_limits(task, cluster, pacing, (const char *const[]){KEY_LOG_DIR_RATE, NULL}, " between disks");
    warn_of_low_throttle(task, pacing->throttle);
    if (!settle_retention(task, cluster, pacing))
        return false;
    if (pacing->retention_topics.count == 0)
        pacing->retention_ms = 0;
    return true;
}

void warn_of_low_throttle(const struct task *task, int64_t rate)
{
    if (rate != THROTTLE_OFF && rate < TINY_THROTTLE)
        task_warn(task,
                  "a throttle of %s is very low: a move cannot finish while the throttle is below the produce rate",
                  rate_text(task->arena, rate));
}

/* The members are not named, so that a new one fails to compile until it is said here what `resume` makes of it. */
static struct pacing typed_over(const struct pacing *stored, const struct pacing *chosen, struct typed typed)
{
    struct pacing pacing = {stored->throttle,
                            stored->throttle_low,
                            stored->throttle_high,
                            (typed.batch ? chosen : stored)->batch,
                            (typed.per_broker ? chosen : stored)->per_broker,
                            (typed.pause ? chosen : stored)->pause_ms,
                            (typed.window ? chosen : stored)->window,
                            (typed.window ? chosen : stored)->time_zone,
                            (typed.retention ? chosen : stored)->retention_ms,
                            stored->retention_topics,
                            stored->throttle_is_default,
                            stored->limits_are_default && !typed.batch && !typed.per_broker};
    if (typed.throttle)
        pacing_take_throttle(&pacing, chosen);
    return pacing;
}

bool settle_pacing(struct task *task, const struct plan *plan, struct pacing *pacing)
{
    *pacing = typed_over(pacing, &task->order.pacing, task->order.typed);
    if (pacing->time_zone && pacing->window.start != pacing->window.end &&
        !clock_require_time_zone(task->arena, pacing->time_zone, task->err))
        return false;
    if ((task->order.typed.retention && !name_retention_topics(task, plan, pacing)) || !fit_pacing(task, plan, pacing))
        return false;
    task_preview(task, "%s", pacing_text(task->arena, pacing));
    return true;
}
