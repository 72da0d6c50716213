#include "ops/task/groups.h"

#include "base/clock.h"
#include "ops/task/brokers.h"

#define OFFSETS_TOPIC "__consumer_offsets"

enum { LOADING_PAUSE_MS = 500, LOADING_TRIES = 4 }; /* a coordinator that has just taken over mostly needs less */

static struct broker_list loading_coordinators(struct arena *arena, const struct cluster_view *view)
{
    VEC(broker_id) ids = {0};
    VEC_EACH (broker, &view->brokers)
        if (broker->groups_answer.status == ANSWER_NOT_READY)
            VEC_PUSH(arena, &ids, broker->id);
    return (struct broker_list){ids.items, ids.count};
}

/* No broker lists the groups whose partition of the offsets has no leader. */
static bool note_groups_without_coordinator(struct task *task, struct consumer_groups *groups)
{
    const char *name = OFFSETS_TOPIC;
    struct source source = *task->source;
    source.tolerant = true;
    source.watching = false;
    struct load load = {.parts = LOAD_STATES, .topics = &(struct names){&name, 1, 1}};
    const struct cluster *cluster = cluster_load(task->arena, &source, load, task->err);
    if (!cluster)
        return false;
    size_t leaderless = 0;
    CLUSTER_EACH_PARTITION (topic, partition, cluster)
        leaderless += partition->state && partition_leader(cluster, partition) == NO_BROKER;
    if (leaderless > 0)
        groups->gap = arena_printf(task->arena, "%zu partition%s of " OFFSETS_TOPIC " %s no leader", leaderless,
                                   text_plural(leaderless), leaderless == 1 ? "has" : "have");
    return true;
}

const char *groups_hidden_by_acls(const struct cluster_view *view)
{
    for (size_t i = 0; view && i < view->brokers.count; i++) {
        const struct broker_view *broker = &view->brokers.items[i];
        if (broker->log_dirs_answer.status == ANSWER_DENIED)
            return broker->log_dirs_answer.cause;
        if (broker->offsets_answer.status == ANSWER_DENIED)
            return broker->offsets_answer.cause;
    }
    return NULL;
}

bool task_groups(struct task *task, const struct cluster *cluster, struct consumer_groups *groups)
{
    struct cluster asked = *cluster;
    if (!task_open_brokers(task, &asked))
        return false;
    if (!task->asker) {
        *groups = (struct consumer_groups){.gap = "the brokers are not asked"};
        return true;
    }
    /* Thousands of groups take many round trips. Only a broker that has shown to be quick gets the time for them. */
    struct question question = {VIEW_GROUPS, .wait_for_all = true};
    struct cluster_view *view =
        asker_ask(task->arena, task->asker, &asked, (struct question){VIEW_LOG_DIRS, .partitions = &(struct plan){0}});
    const char *hidden = groups_hidden_by_acls(view);
    struct broker_list ids = view_brokers_that_answered(task->arena, view);
    for (int tries = 0; ids.count > 0 && tries < LOADING_TRIES; tries++) {
        if (tries > 0)
            clock_sleep(LOADING_PAUSE_MS);
        asker_merge_views(task->arena, view, asker_ask_some(task->arena, task->asker, &asked, ids, question));
        ids = loading_coordinators(task->arena, view);
    }
    *groups = view_groups(task->arena, view);
    groups->gap = groups->gap ? groups->gap : hidden;
    return groups->gap || note_groups_without_coordinator(task, groups);
}
