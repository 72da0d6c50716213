/* A Kafka cluster as its znodes show it, or the part of it that was loaded. Lives in the loader's arena. */
#pragma once
#include "model/broker_facts.h"
#include "model/plan.h"

enum { FORMAT_OF_2_7 = 5 }; /* of a broker's registration, which follows its inter.broker.protocol.version */

/* A registered broker. It may have crashed: its znode stays until its session ends. */
struct broker {
    broker_id id;
    const char *rack;    /* NULL if it has none */
    const char *address; /* host:port of its first listener, or NULL */
    int32_t format;      /* the version of its registration: 3 up to Kafka 0.10.1, 4 up to 2.6, then 5; 0 if unknown */
    const char *stored;  /* the znode's text, which names its listeners */
    int64_t registered_zxid, registered_ms; /* new at each start, and with each ZooKeeper session */
};

struct partition_state {
    broker_id leader; /* NO_BROKER if there is none */
    int32_t leader_epoch, controller_epoch;
    int32_t version; /* of the state znode */
    int64_t changed_ms;
    struct broker_list isr;
    const char *stored; /* the znode's text, kept only while the partition is marked as moving */
};

struct partition {
    int32_t id;
    bool state_unread;                   /* only the loader sets this, and the like below */
    struct broker_list replicas;         /* in mid-move, old and new ones together */
    struct broker_list adding, removing; /* Kafka 2.4 and later mark a move with these */
    struct partition_state *state;       /* NULL if it was not loaded, or there has been no election yet */
};

struct topic {
    const char *name;
    const char *id; /* Kafka 2.8 and later, else NULL */
    bool config_unread;
    bool marks_moves; /* the znode has the shape of 2.4 and later */
    bool deleting;    /* or gone by the time that its states were read */
    int32_t version;  /* of the znode */
    int64_t created_zxid, changed_zxid, changed_ms;
    VEC(struct partition) partitions; /* sorted by id */
};

/* /admin/reassign_partitions or /admin/preferred_replica_election. An election's moves have no target. */
struct request {
    bool exists;
    bool garbled;      /* the controller cannot read it either */
    bool has_log_dirs; /* from Kafka 2.0 the controller ignores a request with this key */
    int32_t version;
    int64_t created_ms, created_zxid, changed_zxid;
    struct plan moves;
};

struct controller {
    broker_id id; /* NO_BROKER if there is none */
    bool kraft;
    bool since_3_4; /* only Kafka 3.4 and later write kraftControllerEpoch */
    int32_t version;
    int64_t elected_zxid;
    int32_t epoch, epoch_version; /* /controller_epoch and that znode's version; -1 if it is missing */
};

struct deletion {
    const char *topic;
    int64_t asked_ms;
};

struct unreadable {
    const char *path, *cause;
    bool denied;           /* else malformed */
    const char *topic;     /* if this is the znode of that topic itself, which is then missing from `topics` */
    bool traps_controller; /* a new controller fails to load it, and never starts to work */
};

struct activity;
struct cluster_view;
struct lost_znodes;
struct maintenance;

struct cluster {
    const char *id;     /* NULL before Kafka 0.10.1 */
    int64_t id_zxid;    /* when /cluster/id was created: it changes when ZooKeeper is rebuilt */
    int64_t seen_at_ms; /* now, or when the snapshot was taken */
    struct controller controller;
    VEC(struct broker) brokers; /* sorted by id */
    VEC(struct topic) topics;   /* sorted by name */
    VEC(struct config) configs; /* those that were loaded and exist, sorted by entity */
    struct request reassignment, election;
    VEC(struct deletion) deletions;
    VEC(struct unreadable) unreadable; /* sorted by path. What these describe is unknown, not missing */
    const struct names *only_topics;   /* that were asked for; NULL for all */
    bool configs_unread;
    const struct cluster_view *view;       /* the brokers' answer to the caller's question; NULL if there was none */
    const struct broker_facts *facts;      /* what they have told of themselves; NULL if they are not asked */
    const struct lost_znodes *lost;        /* NULL unless load_lost_znodes has looked */
    const struct maintenance *maintenance; /* NULL without LOAD_MAINTENANCE, or if it is unreadable */
    const struct activity *activity;       /* NULL without LOAD_ACTIVITY */
};

#define CLUSTER_EACH_PARTITION(topic, partition, cluster)                                                              \
    VEC_EACH (topic, &(cluster)->topics)                                                                               \
        VEC_EACH (partition, &(topic)->partitions)

bool cluster_has_loaded(const struct cluster *cluster, const char *topic); /* whether or not it exists */
/* Each gives NULL if there is none. Only what was loaded may be asked for, except of cluster_loaded_config. */
struct config *cluster_loaded_config(const struct cluster *cluster, const char *entity);
const struct broker *cluster_broker(const struct cluster *cluster, broker_id id);
struct topic *cluster_topic(const struct cluster *cluster, const char *name);
struct partition *topic_partition(const struct topic *topic, int32_t id);
struct partition *cluster_partition(const struct cluster *cluster, const char *topic, int32_t id);
struct config *cluster_config(const struct cluster *cluster, const char *entity);
const struct config *cluster_topic_config(const struct cluster *cluster, const char *topic);

void cluster_sort(struct cluster *cluster); /* brokers, topics, configs and unreadable znodes */
void topic_sort(struct topic *topic);

bool cluster_knows_broker(const struct cluster *cluster, broker_id id); /* registered, or holds a replica */
struct broker_list cluster_broker_ids(struct arena *arena, const struct cluster *cluster);
enum life broker_life(const struct cluster *cluster, broker_id id);  /* LIFE_UNTESTED if it is not registered */
bool broker_is_alive(const struct cluster *cluster, broker_id id);   /* registered, and not silent */
int32_t broker_release(const struct cluster *cluster, broker_id id); /* see RELEASE; 0 if it has not told */
broker_id cluster_first_dead(const struct cluster *cluster, struct broker_list list); /* not alive; or NO_BROKER */
/* Of those in `list`, the ones that are at least as silent as `life`. */
struct broker_list brokers_silent(struct arena *arena, const struct cluster *cluster, struct broker_list list,
                                  enum life life);
/* "broker 2 is down", or "broker 2 is registered but does not answer (host:9092: Connection refused)" */
const char *broker_absence_text(struct arena *arena, const struct cluster *cluster, broker_id id);
/* What to do about a broker that is LIFE_OVERDUE. */
#define OVERDUE_HINT                                                                                                   \
    "if that broker works, choose a listener that this machine reaches with --listener, or trust the registrations "   \
    "with --ask-brokers no"
/* Each gives NULL if that znode was read, or is missing. */
const struct unreadable *cluster_unreadable(const struct cluster *cluster, const char *path_format, ...)
    PRINTF_LIKE(2, 3);
const struct unreadable *cluster_unreadable_config(const struct cluster *cluster, const char *entity);
/* The first that traps a new controller. Needs all topics and states. */
const struct unreadable *cluster_controller_trap(const struct cluster *cluster);
/* Before Kafka 0.10.1, which brought the cluster id, there are no throttles, and our config notices keep a broker
 * from starting. */
bool cluster_takes_config_changes(const struct cluster *cluster);

/* These need the configs. */
/* The broker's own dynamic value, else the dynamic default of all brokers, else NULL. */
const char *cluster_dynamic_setting(const struct cluster *cluster, broker_id id, const char *key);
/* The dynamic value, else what the broker told of its server.properties, else NULL. */
const char *cluster_broker_setting(const struct cluster *cluster, broker_id id, const char *key);
/* The topic's own, else the highest that one of `leaders` would demand. `fallback` is for brokers that did not tell. */
int32_t cluster_min_isr_on(const struct cluster *cluster, const char *topic, struct broker_list leaders,
                           int32_t fallback);
/* Confluent's brokers place the replicas of such a topic themselves, and some of them are observers. */
bool topic_has_placement_constraints(const struct cluster *cluster, const char *topic);

/* A name from a file or a broker that cannot be one step of a path is no topic, and must not lead to another znode. */
bool topic_name_fits_a_znode(const char *name);
bool topic_is_internal(const char *topic);
/* Kafka fixes their configs, and no retention applies to them. */
bool topic_is_kafkas_own(const char *name);
/* Whether a new order of the same replicas takes effect at once. Before Kafka 2.4 it waits until all are in sync. */
bool topic_reorders_at_once(const struct cluster *cluster, const struct topic *topic);
bool partition_is_marked(const struct partition *partition);
bool partition_is_moving(const struct cluster *cluster, const char *topic, const struct partition *partition);
/* It was created seconds ago, and the controller has yet to elect its first leader. */
bool partition_is_starting(const struct cluster *cluster, const struct topic *topic, const struct partition *partition);
broker_id partition_known_leader(const struct cluster *cluster, const struct partition *partition); /* for estimates */
/* These need the state. A broker that is not alive can stay listed in the ISR, and does not count. Nobody is in sync
 * without a registered leader: the last member stays in the ISR even if its disk has failed. */
broker_id partition_leader(const struct cluster *cluster, const struct partition *partition);
size_t partition_count_in_sync(const struct cluster *cluster, const struct partition *partition,
                               struct broker_list list);
size_t partition_count_listed_in_sync(const struct cluster *cluster,
                                      const struct partition *partition); /* silent too */
bool partition_all_in_sync(const struct cluster *cluster, const struct partition *partition, struct broker_list list);
bool replica_is_listed_in_sync(const struct cluster *cluster, const struct partition *partition, broker_id id);
bool replica_is_in_sync(const struct cluster *cluster, const struct partition *partition, broker_id id);
