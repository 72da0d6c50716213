#include "restore/risks.h"

#include "model/paths.h"
#include "model/topic_identity.h"
#include "restore/survey.h"

enum { MOST_NAMED = 10 };

/* Whether a partition is one to warn of. It has a state. */
typedef bool partition_test(const struct restore_order *order, const struct partition *partition);

static bool has_only_stale_copies(const struct restore_order *order, const struct partition *partition)
{
    return partition->state->isr.count > 0 && brokers_contain_all(order->stale_brokers, partition->state->isr);
}

static bool moved_while_saved(const struct restore_order *order, const struct partition *partition)
{
    (void)order;
    return !brokers_contain_all(partition->replicas, partition->state->isr);
}

static struct names partitions_where(struct arena *arena, const struct restore_order *order, partition_test *test)
{
    struct names names = {0};
    CLUSTER_EACH_PARTITION (topic, partition, order->saved_cluster)
        if (partition->state && test(order, partition))
            VEC_PUSH(arena, &names, arena_printf(arena, "%s-%d", topic->name, partition->id));
    return names;
}

static struct broker_list brokers_to_start_last(struct arena *arena, const struct restore_order *order)
{
    const struct cluster *cluster = order->saved_cluster;
    VEC(broker_id) ids = {0};
    CLUSTER_EACH_PARTITION (topic, partition, cluster) {
        for (size_t i = 0; i < partition->replicas.count; i++) {
            broker_id id = partition->replicas.items[i];
            bool down = cluster->brokers.count > 0 && !cluster_broker(cluster, id);
            if (down || (partition->state && !brokers_contain(partition->state->isr, id)))
                VEC_PUSH(arena, &ids, id);
        }
    }
    struct broker_list behind = brokers_sorted_unique(arena, (struct broker_list){ids.items, ids.count});
    return brokers_sorted_unique(arena, brokers_union(arena, behind, order->stale_brokers));
}

static struct names topics_not_saved(struct arena *arena, const struct restore_order *order,
                                     const struct survey *survey)
{
    struct znode topics = {.path = PATH_TOPICS};
    snapshot_answer(arena, order->present, &topics, READ_CHILDREN);
    struct names names = {0};
    VEC_EACH (name, &topics.children) {
        const struct found_topic *found = survey_topic(survey, *name);
        bool is_restored = found ? found->fate != FATE_DELETED
                                 : snapshot_find(order->saved, arena_printf(arena, TOPIC_PATH, *name)) != NULL;
        if (!is_restored && order_chooses(order, *name))
            VEC_PUSH(arena, &names, *name);
    }
    return names;
}

static struct names topics_left_out(struct arena *arena, const struct restore_order *order)
{
    struct names names = {0};
    for (size_t i = 0; order->inventories.count == 0 && i < order->saved_cluster->topics.count; i++)
        VEC_PUSH(arena, &names, order->saved_cluster->topics.items[i].name);
    VEC_EACH (inventory, &order->inventories)
        VEC_EACH (dir, &inventory->dirs)
            VEC_EACH (log, &dir->logs)
                VEC_PUSH(arena, &names, log->topic);
    names_sort_unique(&names);
    VEC_KEEP_IF(name, &names,
                !(order_chooses(order, *name) && order_wants(order, ONLY_PLACEMENT | ONLY_TOPICS)) &&
                    !cluster_topic(order->present_cluster, *name));
    return names;
}

static void warn(struct arena *arena, struct restore_risks *risks, const char *text, struct names subjects)
{
    if (subjects.count > 0)
        VEC_PUSH(arena, &risks->warnings,
                 arena_printf(arena, "%s: %s", text, names_text(arena, &subjects, MOST_NAMED)));
}

static void warn_of_gaps(struct arena *arena, const struct restore_order *order, const struct survey *survey,
                         struct restore_risks *risks)
{
    struct names masked = {0}, malformed = {0}, left_out = {0}, traps = {0};
    VEC_EACH (node, &order->saved->znodes)
        if (acl_is_masked(node->acl))
            VEC_PUSH(arena, &masked, node->path);
    VEC_EACH (entry, &order->saved_cluster->unreadable)
        if (!entry->denied && !(entry->topic && survey_topic(survey, entry->topic)))
            VEC_PUSH(arena, entry->topic ? &left_out : &malformed, entry->path);
    VEC_EACH (entry, &order->present_cluster->unreadable)
        if (entry->topic && !entry->denied &&
            !(order->overwrite &&
              (cluster_topic(order->saved_cluster, entry->topic) || survey_topic(survey, entry->topic))))
            VEC_PUSH(arena, &traps, entry->path);
    warn(arena, risks,
         "these topics were unreadable when they were saved, and do not come back, because no controller can start "
         "beside them",
         left_out);
    warn(
        arena, risks,
        "no controller can start while these znodes are unreadable; repair or remove them before you start the brokers",
        traps);
    warn(arena, risks, "these znodes could not be read when the snapshot was taken, and do not come back",
         snapshot_denied(arena, order->saved));
    warn(arena, risks, "the snapshot does not hold the credentials or old consumers' offsets of these znodes",
         order->saved->left_out);
    warn(arena, risks, "these znodes were unreadable when they were saved", malformed);
    warn(arena, risks,
         "ZooKeeper hid the digests in these ACLs from the snapshot, so the znodes get their parent's ACL; secure them "
         "again",
         masked);
}

/* Kafka 2.8 brought both topic ids and /config/ips. */
static bool shows_topic_ids(const struct restore_order *order)
{
    const struct cluster *clusters[] = {order->saved_cluster, order->present_cluster};
    for (size_t i = 0; i < COUNT_OF(clusters); i++)
        VEC_EACH (topic, &clusters[i]->topics)
            if (topic->id)
                return true;
    return snapshot_find(order->present, PATH_CONFIG "/ips") && !snapshot_find(order->saved, PATH_CONFIG "/ips");
}

/* From 2.8 a broker keeps the topic's id beside each log, and serves the log under no other id. */
static void warn_of_topic_ids(struct arena *arena, const struct restore_order *order, struct restore_risks *risks)
{
    if (!shows_topic_ids(order))
        return;
    struct names recreated = {0}, without_id = {0};
    VEC_EACH (topic, &order->saved_cluster->topics) {
        const struct topic *now = cluster_topic(order->present_cluster, topic->name);
        if (now && order->missing_only)
            continue;
        if (now && topic_was_recreated((struct topic_identity){.id = topic->id}, now))
            VEC_PUSH(arena, &recreated, topic->name);
        else if (!topic->id)
            VEC_PUSH(arena, &without_id, topic->name);
    }
    warn(arena, risks,
         "these topics were created again since the snapshot; with the old topic id back, brokers refuse the logs of "
         "the new topic (\"does not match the topic ID\"), unless you give --inventory",
         recreated);
    warn(arena, risks,
         "the snapshot has no topic id for these topics, though Kafka 2.8 or later has run here; if it gave them one, "
         "brokers "
         "refuse their logs (\"does not match the topic ID\"), unless you give --inventory",
         without_id);
}

/* What inventories would have settled. */
static void warn_of_snapshot_alone(struct arena *arena, const struct restore_order *order, struct restore_risks *risks)
{
    risks->start_last = brokers_to_start_last(arena, order);
    warn(arena, risks, "only stale brokers were in sync for these partitions, so they stay in the ISR",
         partitions_where(arena, order, has_only_stale_copies));
    warn(arena, risks,
         "the saved ISR of these partitions lists brokers that are not replicas; check which brokers hold their logs",
         partitions_where(arena, order, moved_while_saved));
    warn(arena, risks,
         "these partitions were moving, and continue without zkadmin's throttle; if the move ended after the snapshot, "
         "their old replicas are empty now",
         order->saved->moving);
    warn_of_topic_ids(arena, order, risks);
    if (order->saved->unsettled)
        VEC_PUSH(arena, &risks->warnings,
                 "moves kept starting while the snapshot was taken, so some placement may be out of date");
}

static void warn_of_disks(struct arena *arena, const struct restore_order *order, const struct survey *survey,
                          struct restore_risks *risks)
{
    VEC_EACH (inventory, &survey->coverage.inventories) {
        warn(arena, risks, arena_printf(arena, "on broker %d", inventory->broker), inventory->warnings);
        VEC_EACH (dir, &inventory->dirs)
            if (dir->unreadable)
                VEC_PUSH(arena, &risks->warnings,
                         arena_printf(arena, "on broker %d: %s: %s", inventory->broker, dir->path, dir->unreadable));
    }
    warn(arena, risks,
         "these partitions get fewer replicas than they had, and the missing one may be on a disk that no inventory "
         "shows; `zkadmin rebalance --rf` adds another",
         survey->thinned);
    struct error doubt;
    if (order->guards->allow_data_loss && !require_all_logs(arena, order, survey, &doubt))
        VEC_PUSH(arena, &risks->warnings, arena_strdup(arena, doubt.message));
}

struct restore_risks restore_risks(struct arena *arena, const struct restore_order *order,
                                   const struct restoration *restoration)
{
    const struct survey *survey = &restoration->survey;
    struct restore_risks risks = {0};
    struct names deletions = {0};
    VEC_EACH (deletion, &order->saved_cluster->deletions) {
        const struct found_topic *found = survey_topic(survey, deletion->topic);
        if (!found || found->fate == FATE_KNOWN)
            VEC_PUSH(arena, &deletions, deletion->topic);
    }
    if (order->newer_snapshot)
        VEC_PUSH(arena, &risks.warnings,
                 arena_printf(arena, "there is a %ssnapshot of this cluster: %s", order->disks_alone ? "" : "newer ",
                              order->newer_snapshot));
    if (order_touches_logs(order) && order->inventories.count > 0)
        warn_of_disks(arena, order, survey, &risks);
    else if (order_touches_logs(order) && order->guards->allow_data_loss)
        warn_of_snapshot_alone(arena, order, &risks);
    warn(arena, &risks, "these topics were being deleted, and stay until you delete them again", deletions);
    warn(arena, &risks, "ZooKeeper has topics that are not restored, and they are left as they are",
         topics_not_saved(arena, order, survey));
    warn(arena, &risks,
         "your options leave these topics out, and a broker that starts without them applies its default retention to "
         "their logs",
         topics_left_out(arena, order));
    warn_of_gaps(arena, order, survey, &risks);
    if (order->unreadable_run)
        VEC_PUSH(arena, &risks.warnings,
                 arena_printf(arena, "a run's throttles and retention may come back with the configs: %s",
                              order->unreadable_run));
    if (run_is_open(order->saved_run))
        VEC_PUSH(arena, &risks.warnings,
                 arena_printf(arena,
                              "run %s was open, and its record does not come back; execute its plan again to finish it",
                              order->saved_run->head.id));
    return risks;
}
