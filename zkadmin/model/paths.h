/* Where things are, below the chroot. */
#pragma once

#define PATH_BROKERS "/brokers/ids"
#define PATH_TOPICS "/brokers/topics"
#define PATH_CLUSTER_ID "/cluster/id"
#define PATH_CONTROLLER "/controller"
#define PATH_CONTROLLER_EPOCH "/controller_epoch"
#define PATH_ADMIN "/admin"
#define PATH_REASSIGNMENT "/admin/reassign_partitions"
#define PATH_ELECTION "/admin/preferred_replica_election"
#define PATH_DELETIONS "/admin/delete_topics"
#define PATH_CONFIG "/config"
#define PATH_BROKER_CONFIGS "/config/brokers"
#define PATH_TOPIC_CONFIGS "/config/topics"
#define PATH_CONFIG_CHANGES "/config/changes"
#define CONFIG_NOTICE_PREFIX "/config/changes/config_change_"
#define PATH_CLIENTS "/config/clients"
#define PATH_IPS "/config/ips"
#define PATH_ACL_CHANGES "/kafka-acl-changes"
#define PATH_PREFIXED_ACL_CHANGES "/kafka-acl-extended-changes"
#define PATH_PREFIXED_RESOURCES "/kafka-acl-extended/prefixed"

#define PATH_ZKADMIN "/zkadmin"
#define PATH_LOCK "/zkadmin/lock"
#define PATH_ROLL "/zkadmin/roll"
#define PATH_ROLLS "/zkadmin/rolls"
#define PATH_MAINTENANCE "/zkadmin/maintenance"
#define PATH_RUN "/zkadmin/run"
#define PATH_RUNS "/zkadmin/runs"
#define PATH_OVERRIDES "/zkadmin/configs"
#define PATH_HOLDS "/zkadmin/holds"
#define PATH_REPAIR "/zkadmin/repair" /* its version counts the repairs after the first */
#define PATH_OPEN_REPAIR "/zkadmin/repair/open"

/* The data of a folder of notices that a repair has made anew, until its numbers have passed the old ones. */
#define UNFINISHED_NOTICES "zkadmin: unfinished"

/* Formats for printf. */
#define TOPIC_PATH PATH_TOPICS "/%s"
#define STATE_PATH PATH_TOPICS "/%s/partitions/%d/state"
#define CONFIG_PATH PATH_CONFIG "/%s"
#define HOLD_PATH PATH_HOLDS "/%s"
#define RUN_PATH PATH_RUNS "/%s"
#define RUN_CHUNK_PATH PATH_RUNS "/%s/body-%zu"
#define RUN_HEAD_PATH PATH_RUNS "/%s/head"
