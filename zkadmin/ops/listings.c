#include "ops/listings.h"

#include "ops/task/brokers.h"
#include "ops/task/groups.h"
#include "ops/task/sizes.h"
#include "ops/task/topics.h"

bool list_topics(struct task *task, struct topic_list *list)
{
    const struct run *run;
    const struct sizes *sizes;
    struct load load = {.parts = LOAD_CONFIGS_IF_ALLOWED | LOAD_MOVING_STATES, .run = &run};
    struct cluster *cluster = task_choose_topics(task, &load.topics) ? task_load(task, load) : NULL;
    if (!cluster || !task_rely_on(task, cluster, NONE_NEEDED) ||
        !task_sizes(task, cluster, SIZES_AND_RATES, &sizes, &cluster->view))
        return false;
    task_name_silent_brokers(task, cluster, TONE_ASIDE);
    *list = topic_list_of(task->arena, cluster, run, sizes);
    return true;
}

bool list_groups(struct task *task, struct group_list *list)
{
    if (!task_may_ask_brokers(task)) {
        error_set(task->err, ERR_INPUT, "only the brokers know the consumer groups");
        return error_hint(task->err, "leave out %s", task->source->snapshot ? "--snapshot" : "--ask-brokers no");
    }
    task->asking.mode = ASK_YES; /* each gets the whole --timeout */
    struct load load = {0};
    struct consumer_groups groups;
    struct cluster *cluster = task_choose_topics(task, &load.topics) ? task_load(task, load) : NULL;
    if (!cluster || !task_groups(task, cluster, &groups))
        return false;
    struct plan chosen = {0};
    if (load.topics)
        CLUSTER_EACH_PARTITION (topic, partition, cluster)
            plan_add(task->arena, &chosen, topic->name, partition->id);
    struct question question = {.parts = VIEW_OFFSETS, .partitions = load.topics ? &chosen : NULL};
    const struct cluster_view *view = groups.count ? asker_ask(task->arena, task->asker, cluster, question) : NULL;
    *list = group_list_of(task->arena, cluster, &groups, view);
    return true;
}
