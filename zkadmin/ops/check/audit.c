#include "ops/check/audit.h"

#include "check/audit/audit.h"
#include "ops/task/groups.h"
#include "store/znode_access_load.h"

static struct names topics_without_reader(struct arena *arena, const struct names *topics,
                                          const struct consumer_groups *groups)
{
    struct names read = {0}, unread = {0};
    VEC_EACH (group, groups)
        VEC_EACH (partition, &group->partitions)
            if (partition == group->partitions.items || !text_equal(partition[-1].topic, partition->topic))
                VEC_PUSH(arena, &read, partition->topic);
    names_sort_unique(&read);
    VEC_EACH (topic, topics)
        if (!names_contain(&read, *topic))
            VEC_PUSH(arena, &unread, *topic);
    return unread;
}

/* Most clusters have no such topic, and their brokers are asked nothing more. */
static bool ask_about_endless_topics(struct task *task, const struct checkup *checkup, struct audit *audit)
{
    struct names endless = endless_topics(task->arena, checkup, audit->settings);
    struct consumer_groups groups;
    if (endless.count == 0 || names_contain(&checkup->skip, "endless-retention"))
        return true;
    if (!task_groups(task, checkup->cluster, &groups))
        return false;
    audit->endless = topics_without_reader(task->arena, &endless, &groups);
    audit->groups_gap = groups.gap;
    struct plan partitions = {0};
    VEC_EACH (name, &audit->endless) {
        const struct topic *topic = cluster_topic(checkup->cluster, *name);
        VEC_EACH (partition, &topic->partitions)
            plan_add(task->arena, &partitions, *name, partition->id);
    }
    struct question question = {.parts = VIEW_OFFSETS | VIEW_OLDEST_MESSAGES, .partitions = &partitions};
    if (partitions.count > 0 && !groups.gap)
        audit->logs = asker_ask(task->arena, task->asker, checkup->cluster, question);
    return true;
}

bool check_gather_audit(struct task *task, struct broker_list spare, struct checkup *checkup)
{
    struct audit *audit = ARENA_NEW(task->arena, struct audit, 1);
    checkup->audit = audit;
    audit->spare = spare;
    audit->settings = topic_settings_of(task->arena, checkup->cluster);
    if (!znode_access_load(task->arena, task->source, &audit->access, task->err))
        return false;
    checkup->logins.zookeeper_wants_one |= audit->access.any_locked;
    return ask_about_endless_topics(task, checkup, audit);
}
