/* The znodes that matter only to a migration to KRaft, and how far such a migration has come. */
#pragma once
#include "model/cluster.h"
#include "model/view.h"

#define PATH_MIGRATION "/migration"
#define KEY_MIGRATION_ENABLED "zookeeper.metadata.migration.enable"

struct migration_znode {
    bool exists, garbled;
    bool copied; /* the controllers have loaded all metadata */
};

struct broker_listeners {
    broker_id id;
    struct names names; /* sorted */
};

struct kraft_znodes {
    struct migration_znode migration;
    struct configs quotas;          /* of users, clients and addresses; a user's holds its SCRAM credentials too */
    struct names garbled_quotas;    /* paths */
    struct names denied;            /* paths */
    struct names broker_configs;    /* the children of /config/brokers */
    struct names consumer_groups;   /* that have a member registered in ZooKeeper */
    bool has_kafka_acls, is_locked; /* locked: not everyone may write Kafka's znodes */
    VEC(struct broker_listeners) listeners; /* of the brokers whose registration names any */
};

enum migration_phase {
    MIGRATION_NOT_STARTED,
    MIGRATION_CONTROLLERS_WAITING,
    MIGRATION_ENABLING_BROKERS,
    MIGRATION_COPYING,
    MIGRATION_HYBRID,
    MIGRATION_DUAL_WRITE, /* or finalized, which leaves no trace in ZooKeeper */
};

/* `view` may be NULL. */
enum migration_phase migration_phase_of(const struct cluster *cluster, const struct kraft_znodes *znodes,
                                        const struct cluster_view *view);
const char *migration_phase_name(enum migration_phase phase); /* "not-started": for JSON and metrics */
bool broker_is_in_migration_mode(const struct broker_view *broker);

/* An inter.broker.protocol.version as a number that compares; 0 if `text` is NULL or no version. */
#define PROTOCOL_VERSION(major, minor, step) ((major)*10000 + (minor)*100 + (step))
int protocol_version_of(const char *text);
