#include "ops/run/maintenance.h"

#include "model/paths.h"
#include "store/maintenance_store.h"
#include "store/write.h"

struct maintenance_cause maintenance_cause_now(const struct task *task, const char *run)
{
    const struct job *job = &task->job;
    return (struct maintenance_cause){run, arena_printf(task->arena, "%s@%s", job->me.user, job->me.host), job->reason,
                                      clock_wall_ms()};
}

/* Such as "broker 4 will be remembered as drained, until `rebalance --release 4`". The verbs are for one and several.
 */
static struct names sentences_of(struct arena *arena, struct maintenance_change change, const char *one,
                                 const char *several)
{
    const struct broker_list lists[] = {[BROKER_DRAINED] = change.drained, change.demoted, change.released};
    struct names sentences = {0};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        if (lists[i].count == 0)
            continue;
        const char *ids = brokers_text(arena, lists[i]);
        const char *state =
            i > BROKER_DEMOTED
                ? "released"
                : arena_printf(arena, "remembered as %s, until `rebalance --release %s%s`", maintenance_kind_names[i],
                               ids, i == BROKER_DEMOTED ? " --leaders-only" : "");
        VEC_PUSH(arena, &sentences,
                 arena_printf(arena, "broker%s %s %s %s", text_plural(lists[i].count), ids,
                              lists[i].count == 1 ? one : several, state));
    }
    return sentences;
}

void preview_maintenance(const struct task *task, const struct maintenance *now, const struct maintenance *next)
{
    if (!next)
        return;
    const char *verb = task->order.dry_run ? "would be" : "will be";
    struct names sentences = sentences_of(task->arena, maintenance_difference(task->arena, now, next), verb, verb);
    VEC_EACH (sentence, &sentences)
        task_preview(task, "%s", *sentence);
}

static bool refuse_as_changed(struct task *task)
{
    error_set(task->err, ERR_BUSY, "someone has drained, demoted or released a broker meanwhile; nothing was written");
    return error_hint(task->err, "look at `%s`, then try again", task_suggest(task, "describe"));
}

static bool say_the_same(struct arena *arena, const struct maintenance *a, const struct maintenance *b)
{
    struct maintenance_change change = maintenance_difference(arena, a, b);
    return change.drained.count + change.demoted.count + change.released.count == 0;
}

bool require_same_maintenance(struct task *task, const struct cluster *planned_on)
{
    const struct maintenance *then = planned_on->maintenance,
                             *now = maintenance_load(task->arena, task->source, task->err);
    return now && ((now->exists == then->exists && now->version == then->version) || refuse_as_changed(task));
}

static bool commit_alone(struct task *task, const struct maintenance *next)
{
    struct arena *arena = task->arena;
    for (int setbacks = 0;;) {
        struct txn txn = {0};
        if (!txn_ensure_folder(arena, task->job.zk, &txn, PATH_ZKADMIN, task->err))
            return false;
        txn_put_maintenance(arena, &txn, next);
        enum commit result = store_commit(arena, task->job.zk, &txn, task->err);
        if (!commit_again(&setbacks, result, task->err))
            return result == COMMIT_APPLIED;
        const struct maintenance *now = maintenance_load(arena, task->source, task->err);
        if (!now || say_the_same(arena, now, next))
            return now != NULL;
        if (now->exists != next->exists || now->version != next->version)
            return refuse_as_changed(task);
    }
}

bool write_maintenance_alone(struct driver *driver, const struct maintenance *now, const struct maintenance *next)
{
    struct task *task = driver->task;
    if (!next)
        return true;
    bool dry_run = task->order.dry_run;
    if (!dry_run && task->dialog.confirm)
        preview_maintenance(task, now, next);
    if (!dry_run &&
        !(task_confirm(task, "Nothing has to move. Record that at %s?", task->zookeeper) && commit_alone(task, next)))
        return false;
    struct names sentences = sentences_of(task->arena, maintenance_difference(task->arena, now, next),
                                          dry_run ? "would be" : "is now", dry_run ? "would be" : "are now");
    VEC_EACH (sentence, &sentences)
        VEC_PUSH(task->arena, &driver->outcome->lines, *sentence);
    return true;
}
