#include "model/view.h"

enum { BROKERS_REMEMBERED = 1024 }; /* with more, or with ids far apart, look-ups are only slower */

static int compare_replicas(const void *left, const void *right)
{
    const struct replica_view *a = left, *b = right;
    int order = move_compare(a, b);
    return order ? order : COMPARE(a->future, b->future);
}

static int compare_brokers(const void *left, const void *right)
{
    return COMPARE(((const struct broker_view *)left)->id, ((const struct broker_view *)right)->id);
}

static int compare_topic_with_config(const void *topic, const void *config)
{
    return strcmp(topic, entity_topic(((const struct config *)config)->entity));
}

static int compare_configs(const void *left, const void *right)
{
    return strcmp(((const struct config *)left)->entity, ((const struct config *)right)->entity);
}

const struct broker_view *view_broker(const struct cluster_view *view, broker_id id)
{
    return view ? VEC_SEARCH(&view->brokers, &(struct broker_view){.id = id}, compare_brokers) : NULL;
}

const struct partition_view *view_partition(const struct cluster_view *view, const char *topic, int32_t partition)
{
    struct partition_ref key = {topic, partition};
    return view ? VEC_SEARCH(&view->partitions, &key, move_compare) : NULL;
}

const struct replica_view *view_replica(const struct broker_view *broker, const char *topic, int32_t partition)
{
    struct replica_view key = {.topic = topic, .partition = partition};
    static _Thread_local size_t last[BROKERS_REMEMBERED];
    return broker
               ? VEC_SEARCH_FROM(&broker->replicas, &key, compare_replicas, &last[(size_t)broker->id % COUNT_OF(last)])
               : NULL;
}

const struct replica_view *view_future_replica(const struct broker_view *broker, const char *topic, int32_t partition)
{
    struct replica_view key = {.topic = topic, .partition = partition, .future = true};
    return broker ? VEC_SEARCH(&broker->replicas, &key, compare_replicas) : NULL;
}

const struct log_history *view_history(const struct cluster_view *view, const struct partition_view *log)
{
    const struct broker_view *leader = view_broker(view, log->leader);
    return leader ? VEC_SEARCH(&leader->histories, log, move_compare) : NULL;
}

const struct log_dir *view_failed_dir(const struct broker_view *broker)
{
    for (size_t i = 0; broker && i < broker->dirs.count; i++)
        if (broker->dirs.items[i].failed)
            return &broker->dirs.items[i];
    return NULL;
}

const struct config *view_topic_config(const struct broker_view *broker, const char *topic)
{
    return broker ? VEC_SEARCH(&broker->topic_configs, topic, compare_topic_with_config) : NULL;
}

struct broker_list view_offline_replicas(const struct cluster_view *view, const char *topic, int32_t partition)
{
    struct partition_ref key = {topic, partition};
    const struct offline_partition *found = view ? VEC_SEARCH(&view->offline.partitions, &key, move_compare) : NULL;
    return found ? found->brokers : (struct broker_list){0};
}

struct broker_list view_brokers_that_answered(struct arena *arena, const struct cluster_view *view)
{
    VEC(broker_id) ids = {0};
    VEC_EACH (broker, &view->brokers)
        if (broker->answer.status == ANSWER_OK)
            VEC_PUSH(arena, &ids, broker->id);
    return (struct broker_list){ids.items, ids.count};
}

struct sizes view_sizes(struct arena *arena, const struct cluster_view *view)
{
    struct sizes sizes = {0};
    VEC_EACH (partition, &view->partitions)
        if (partition->bytes != SIZE_UNKNOWN)
            VEC_PUSH(arena, &sizes,
                     (struct partition_size){
                         .topic = partition->topic, .partition = partition->partition, .bytes = partition->bytes});
    VEC_EACH (broker, &view->brokers) {
        VEC_EACH (replica, &broker->replicas) {
            struct partition_size *size = VEC_SEARCH(&sizes, replica, move_compare);
            if (size && !replica->future && replica->bytes != SIZE_UNKNOWN)
                size->replicas_differ |= replica->bytes != size->bytes;
        }
    }
    return sizes;
}

struct consumer_groups view_groups(struct arena *arena, const struct cluster_view *view)
{
    struct consumer_groups groups = {0};
    VEC_EACH (broker, &view->brokers)
        VEC_EACH (group, &broker->groups)
            VEC_PUSH(arena, &groups, *group);
    VEC_SORT(&groups, compare_by_name);
    VEC_UNIQUE(&groups, compare_by_name); /* two coordinators may tell of one that is changing hands */
    struct error cause = {0};
    if (!view_is_complete(arena, view, VIEW_GROUPS, &cause))
        groups.gap = arena_strdup(arena, cause.message);
    else if (view->brokers.count == 0)
        groups.gap = "no broker is registered";
    return groups;
}

void broker_view_settle(struct broker_view *broker)
{
    VEC_SORT(&broker->replicas, compare_replicas);
    VEC_SORT(&broker->topic_configs, compare_configs);
    VEC_EACH (dir, &broker->dirs) {
        dir->replica_bytes = 0;
        dir->replica_count = 0;
    }
    size_t kept = 0;
    VEC_EACH (replica, &broker->replicas) {
        /* A broker takes no lock to list its logs, so one that is changing disks may be listed twice. */
        if (kept && compare_replicas(replica, &broker->replicas.items[kept - 1]) == 0)
            continue;
        broker->replicas.items[kept++] = *replica;
        if (replica->dir >= 0) {
            broker->dirs.items[replica->dir].replica_bytes += replica->bytes;
            broker->dirs.items[replica->dir].replica_count++;
        }
    }
    broker->replicas.count = kept;
}

/* During an election two brokers may both say that they lead. The one that is further on does. */
static bool tells_more(const struct partition_view *a, const struct partition_view *b)
{
    if ((a->leader == NO_BROKER) != (b->leader == NO_BROKER))
        return a->leader != NO_BROKER;
    return a->end_offset != b->end_offset ? a->end_offset > b->end_offset : a->bytes > b->bytes;
}

void view_settle(struct arena *arena, struct cluster_view *view)
{
    VEC_SORT(&view->brokers, compare_brokers);
    VEC_SORT(&view->offline.partitions, move_compare);
    names_sort_unique(&view->offline.topics);
    view->partitions.count = 0;
    VEC_EACH (broker, &view->brokers)
        VEC_EACH (replica, &broker->replicas)
            if (!replica->future)
                VEC_PUSH(arena, &view->partitions,
                         (struct partition_view){replica->topic, replica->partition,
                                                 replica->leader ? broker->id : NO_BROKER, replica->bytes,
                                                 replica->leader ? replica->start_offset : OFFSET_UNKNOWN,
                                                 replica->leader ? replica->end_offset : OFFSET_UNKNOWN});
    VEC_SORT(&view->partitions, move_compare);
    struct partition_view *best = view->partitions.items;
    VEC_EACH (partition, &view->partitions)
        if (move_compare(partition, best) != 0)
            *++best = *partition;
        else if (tells_more(partition, best))
            *best = *partition;
    if (view->partitions.count)
        view->partitions.count = (size_t)(best - view->partitions.items) + 1;
}
