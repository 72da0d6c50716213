#include "ops/plan/measure.h"

#include "ops/task/brokers.h"
#include "ops/task/sizes.h"

static bool any_broker_answered(const struct cluster_view *view)
{
    for (size_t i = 0; view && i < view->brokers.count; i++)
        if (view->brokers.items[i].answer.status == ANSWER_OK)
            return true;
    return false;
}

const struct cluster_view *view_of_disks(const struct cluster_view *live, const struct sizes *sizes)
{
    return any_broker_answered(live) ? live : sizes ? sizes->view : NULL;
}

/* A repair also asks for the controller's list of offline replicas, which covers a broker that does not tell its
 * directories. */
static bool learn_of_disks(struct task *task, const struct cluster *cluster, struct goal *goal,
                           const struct cluster_view **live)
{
    bool asks = goal->repair || (!*live && goal->sizes);
    struct question question = {.parts = VIEW_LOG_DIRS | (goal->repair ? VIEW_OFFLINE_REPLICAS : 0)};
    if (asks &&
        !task_ask(task, cluster, question, goal->repair ? cluster_broker_ids(task->arena, cluster) : NONE_NEEDED, live))
        return false;
    goal->view = view_of_disks(*live, goal->sizes);
    bool from_file = goal->view && goal->view != *live;
    return !goal->repair || from_file || task_require_failed_disks_known(task, *live);
}

bool measure_for_goal(struct task *task, const struct cluster *cluster, struct goal *goal,
                      const struct cluster_view **live)
{
    bool wants_rates = goal->balance == BALANCE_LOAD || task->order.typed.over;
    if (!task_sizes(task, cluster, wants_rates ? SIZES_AND_RATES : SIZES_ONLY, &goal->sizes, live))
        return false;
    if (goal->balance == BALANCE_LOAD && !goal->sizes) {
        error_set(task->err, ERR_UNREACHABLE,
                  "a balance by load needs the sizes of the partitions, and no broker told them");
        return error_hint(task->err, "`%s` shows why; or give --sizes FILE, or --balance counts",
                          task_suggest(task, "sizes"));
    }
    return learn_of_disks(task, cluster, goal, live);
}
