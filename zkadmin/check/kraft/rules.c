#include "check/kraft/rules.h"

#define BLOCKS SEVERITY_CRITICAL, ERR_NONE
#define CANNOT_TELL SEVERITY_UNKNOWN, ERR_NONE
#define WARNS SEVERITY_WARNING, ERR_NONE
#define THROUGHOUT (IN_KRAFT | IN_MIGRATION)

static const char *const phase_texts[] = {
    [MIGRATION_NOT_STARTED] = "no migration has begun",
    [MIGRATION_CONTROLLERS_WAITING] = "a KRaft controller has been started, and it waits for the brokers",
    [MIGRATION_ENABLING_BROKERS] = "brokers are in migration mode, and a ZooKeeper controller is still in charge",
    [MIGRATION_COPYING] = "a KRaft controller is in charge, and has not yet loaded the metadata from ZooKeeper",
    [MIGRATION_HYBRID] = "a KRaft controller is in charge, and brokers still run in ZooKeeper mode",
    [MIGRATION_DUAL_WRITE] = "a KRaft controller is in charge, and no broker runs in ZooKeeper mode",
};

static void find_migration_under_way(struct inspection *in)
{
    enum migration_phase phase = migration_phase_of(in->cluster, in->checkup->kraft, in->cluster->view);
    struct suspects remaining = {0};
    VEC_EACH (broker, &in->cluster->brokers)
        VEC_PUSH(in->arena, &remaining, broker->id);
    const char *next = "if that takes more than a few minutes, read the active controller's log";
    if (phase == MIGRATION_HYBRID)
        next = arena_printf(in->arena, "restart %s in KRaft mode, one at a time",
                            brokers_named(in, suspects_distinct(in, &remaining)));
    else if (phase == MIGRATION_DUAL_WRITE)
        next = "when you no longer need a way back, take " KEY_MIGRATION_ENABLED " from the controllers and restart "
               "them. ZooKeeper does not show whether that has been done";
    if (phase >= MIGRATION_COPYING)
        add_finding(in, 1, next, "%s; zkadmin no longer changes this cluster", phase_texts[phase]);
}

/* A finding that blocks planning comes before those whose remedy is a plan. */
const struct rule kraft_rules[] = {
    {"migration-under-way", WARNS, THROUGHOUT, find_migration_under_way},
    {"no-answer", CANNOT_TELL, THROUGHOUT, find_unasked_brokers},
    {"unreadable-znode", BLOCKS, IN_KRAFT, find_dangerous_znodes},
    {"unreadable-znode", CANNOT_TELL, IN_KRAFT, find_denied_kraft_znodes},
    {"no-controller", BLOCKS, IN_KRAFT, find_missing_controller},
    {"no-partition-state", BLOCKS, IN_KRAFT, find_stateless_partitions},
    {"missing-broker", BLOCKS, IN_KRAFT, find_missing_brokers},
    {"failed-log-dir", BLOCKS, THROUGHOUT, find_failed_log_dirs},
    {"old-protocol", BLOCKS, IN_KRAFT, find_old_protocols},
    {"mixed-protocol", BLOCKS, THROUGHOUT, find_mixed_protocols},
    {"no-topic-id", BLOCKS, IN_KRAFT, find_topics_without_id},
    {"generated-broker-id", BLOCKS, IN_KRAFT, find_generated_ids},
    {"controller-id-taken", BLOCKS, IN_KRAFT, find_taken_controller_ids},
    {"no-cluster-id", BLOCKS, IN_KRAFT, find_missing_cluster_id},
    {"missing-listener", BLOCKS, IN_KRAFT, find_missing_listeners},
    {"migration-left", BLOCKS, IN_KRAFT, find_abandoned_migration},
    {"bad-quota", BLOCKS, IN_KRAFT, find_bad_quotas},
    {"bad-broker-config", BLOCKS, IN_KRAFT, find_bad_broker_config_names},
    {"encrypted-password", BLOCKS, IN_KRAFT, find_encrypted_passwords},
    {"not-in-migration-mode", BLOCKS, IN_KRAFT, find_brokers_not_migrating},

    {"old-protocol", WARNS, IN_KRAFT, find_dated_protocols},
    {"control-plane-listener", WARNS, THROUGHOUT, find_control_plane_listeners},
    {"zookeeper-authorizer", WARNS, THROUGHOUT, find_zookeeper_authorizers},
    {"controller-settings", WARNS, THROUGHOUT, find_controller_settings},
    {"policy-class", WARNS, THROUGHOUT, find_policies},
    {"dynamic-listeners", WARNS, THROUGHOUT, find_dynamic_listeners},
    {"pending-deletion", WARNS, IN_KRAFT, find_pending_deletions},
    {"unfinished-move", WARNS, IN_KRAFT, find_unfinished_moves},
    {"throttle-left", WARNS, IN_KRAFT, find_leftover_throttles},
    {"offline-partition", WARNS, IN_KRAFT, find_offline_partitions},
    {"under-replicated", WARNS, IN_KRAFT, find_under_replicated},
    {"single-replica", WARNS, IN_KRAFT, find_single_replicas},
    {"quota-name", WARNS, IN_KRAFT, find_fragile_quota_names},
    {"locked-znodes", WARNS, IN_KRAFT, find_locked_znodes},
    {"zookeeper-consumer", WARNS, THROUGHOUT, find_zookeeper_consumers},
};

const size_t kraft_rule_total = COUNT_OF(kraft_rules);

static broker_id highest_broker_id(const struct cluster *cluster)
{
    broker_id highest = cluster->brokers.items[cluster->brokers.count - 1].id;
    CLUSTER_EACH_PARTITION (topic, partition, cluster)
        VEC_EACH (id, &partition->replicas)
            highest = *id > highest ? *id : highest;
    return highest;
}

struct names kraft_notes(struct arena *arena, const struct checkup *checkup)
{
    const struct cluster *cluster = checkup->cluster;
    enum migration_phase phase = migration_phase_of(cluster, checkup->kraft, checkup->cluster->view);
    struct names notes = {0};
    if (phase >= MIGRATION_COPYING)
        return notes;
    VEC_PUSH(arena, &notes, phase_texts[phase]);
    if (cluster->id && cluster->brokers.count > 0)
        VEC_PUSH(arena, &notes,
                 arena_printf(arena,
                              "the controllers are not checked. They need the cluster id %s, and node ids that no "
                              "broker has; the highest broker id is %d",
                              cluster->id, highest_broker_id(cluster)));
    struct names balancing = leader_balancing_settings(arena, cluster);
    if (balancing.count > 0)
        VEC_PUSH(arena, &notes,
                 arena_printf(arena, "to balance leaders as the brokers do now, the controllers need %s",
                              names_text(arena, &balancing, balancing.count)));
    return notes;
}
