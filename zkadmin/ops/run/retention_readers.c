#include "ops/run/retention_readers.h"

#include "base/clock.h"
#include "logs/group_lag.h"
#include "model/bounds.h"
#include "model/capacity.h"
#include "ops/task/groups.h"
#include "ops/task/rates.h"

#include <inttypes.h>

enum { MOST_GROUPS = 20, MOST_TOPICS = 3 };

struct loss {
    const char *group;
    int64_t messages;
    bool stopped;
    struct names topics;
};

static int compare_losses(const void *left, const void *right)
{
    const struct loss *a = left, *b = right;
    return a->stopped != b->stopped     ? COMPARE(a->stopped, b->stopped)
           : a->messages != b->messages ? COMPARE(b->messages, a->messages)
                                        : compare_by_name(a, b);
}

static bool is_at_stake(const struct cluster *cluster, const struct names *topics, const struct group_partition *read)
{
    return read->committed != NO_COMMIT && names_contain(topics, read->topic) &&
           cluster_partition(cluster, read->topic, read->partition);
}

static struct plan partitions_with_commits(struct arena *arena, const struct cluster *cluster,
                                           const struct names *topics, const struct consumer_groups *groups)
{
    struct plan partitions = {0};
    VEC_EACH (group, groups)
        VEC_EACH (read, &group->partitions)
            if (is_at_stake(cluster, topics, read))
                plan_add(arena, &partitions, read->topic, read->partition);
    VEC_SORT(&partitions, move_compare);
    VEC_UNIQUE(&partitions, move_compare);
    return partitions;
}

static void warn_of_losses(struct task *task, const struct consumer_groups *groups, const struct plan *partitions,
                           const struct cluster_view *view)
{
    struct arena *arena = task->arena;
    VEC(struct loss) losses = {0};
    VEC_EACH (group, groups) {
        struct loss loss = {group->name, .stopped = group->members == 0};
        VEC_EACH (read, &group->partitions) {
            int64_t messages = plan_find(partitions, read->topic, read->partition) ? unread_before_mark(read, view) : 0;
            loss.messages = bytes_sum(loss.messages, messages);
            if (messages > 0)
                VEC_PUSH(arena, &loss.topics, read->topic);
        }
        names_sort_unique(&loss.topics);
        if (loss.messages > 0)
            VEC_PUSH(arena, &losses, loss);
    }
    VEC_SORT(&losses, compare_losses);
    struct names others = {0};
    VEC_EACH (loss, &losses) {
        if (loss - losses.items >= MOST_GROUPS)
            VEC_PUSH(arena, &others, loss->group);
        else
            task_warn(task, "the consumer group %s%s would lose up to %" PRId64 " unread message%s of %s", loss->group,
                      loss->stopped ? " (no members now)" : "", loss->messages, text_plural((size_t)loss->messages),
                      names_text(arena, &loss->topics, MOST_TOPICS));
    }
    if (others.count > 0)
        task_warn(task, "these groups would lose unread messages too: %s", names_text(arena, &others, others.count));
}

bool warn_of_unread_messages(struct task *task, const struct cluster *cluster, const struct names *topics,
                             int64_t retention_ms)
{
    struct consumer_groups groups;
    if (!task_groups(task, cluster, &groups))
        return false;
    struct plan samples = {0};
    VEC_EACH (topic, topics)
        plan_add(task->arena, &samples, *topic, 0);
    const struct cluster_view *first =
        asker_ask(task->arena, task->asker, cluster, (struct question){VIEW_OFFSETS, .partitions = &samples});
    groups.gap = groups.gap ? groups.gap : groups_hidden_by_acls(first);
    if (groups.gap)
        task_warn(task, "consumer groups that cannot be seen may lose unread messages: %s", groups.gap);
    struct plan partitions = partitions_with_commits(task->arena, cluster, topics, &groups);
    if (partitions.count == 0)
        return true;
    struct question question = {.partitions = &partitions, .since_ms = most(clock_wall_ms() - retention_ms, 1)};
    const struct cluster_view *view = task_ask_history(task, cluster, first, question);
    warn_of_losses(task, &groups, &partitions, view);
    VEC_KEEP_IF(move, &partitions, !log_is_measured(view_partition(view, move->topic, move->partition)));
    if (partitions.count > 0)
        task_warn(task, "whether groups would lose unread messages of %s is not known: no leader told its offsets",
                  plan_text(task->arena, &partitions));
    return true;
}
