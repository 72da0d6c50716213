#include "ops/task/groups.h"

#include "ops/task/brokers.h"

bool task_groups(struct task *task, const struct cluster *cluster, struct consumer_groups *groups)
{
    struct cluster asked = *cluster;
    if (!task_open_brokers(task, &asked))
        return false;
    const struct cluster_view *view =
        asker_ask(task->arena, task->asker, &asked, (struct question){.parts = VIEW_GROUPS});
    *groups = view ? view_groups(task->arena, view) : (struct consumer_groups){.gap = "the brokers are not asked"};
    return true;
}
