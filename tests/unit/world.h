/* A model of Kafka for the simulation: a controller of either era, and brokers with disks and logs.
 * These structs are the truth. The znodes are what Kafka publishes of it, and all that zkadmin gets to see. */
#pragma once
#include "sim_tree.h"
#include "world_replicas.h"

enum { WORLD_TOPICS = 4, WORLD_PARTITIONS = 3, WORLD_DISKS = 2, NO_DISK = -1, TICK_MS = 250 };
enum { LONGER_SESSIONS = 205, TELLS_DISK_SIZES = 303, ROOMY_DISK = 1000 * 1000 };

/* t0 stays, t1 may be deleted, another tool moves t2, and t3 is created later. */
enum { STEADY_TOPIC, DOOMED_TOPIC, FOREIGN_TOPIC, LATE_TOPIC };

/* A partition's entry in /admin/reassign_partitions, which outlives the partition. */
struct entry {
    struct replicas target; /* empty if there is none */
    int64_t written_zxid;
    bool foreign; /* another tool's */
};

/* What one broker holds of a partition. Sizes and rates count messages, which are all `message_bytes` long. */
struct log {
    int disk, wished_disk;           /* NO_DISK if the broker has no such log; where it was told to create one */
    int64_t start, end, joined_zxid; /* when it last came into the ISR */
    bool is_copy;                    /* it has never been in sync */
    int future_disk;                 /* NO_DISK unless it is moving between disks */
    int64_t future_size;
    bool future_is_stuck; /* until the broker restarts */
};

struct disk {
    int64_t size, other_files;
    bool failed;
};

struct world_broker {
    struct node *node, *config;
    struct disk disks[WORLD_DISKS];
    int64_t latency_ms;
    int64_t silent_zxid;                /* when it last crashed or froze */
    int64_t session_ends_ms, starts_ms; /* each 0 unless it is due */
};

/* What stands between zkadmin and the brokers. */
enum access { OPEN, WANTS_LOGIN, OUT_OF_REACH };

struct world_partition {
    struct world_topic *topic;
    int id;
    struct replicas replicas;
    struct replicas target; /* in the controller's memory; empty if it is not moving */
    broker_set adding, removing, isr;
    broker_set failed, lagging; /* replicas on a failed disk; followers that do not catch up */
    struct log logs[WORLD_BROKERS + 1];
    int64_t produced_per_tick, retained;
    int given_replicas; /* how many it had before zkadmin's moves began */
    int leader, leader_epoch;
    bool to_elect;
    struct entry entry;
    int64_t disturbed_zxid; /* when a fault or another tool last touched it */
    int64_t reordered_zxid; /* when the controller last changed its replicas */
    struct node *state;
};

struct world_topic {
    const char *name;
    bool exists, has_states, deleting;
    int64_t created_zxid, repaired_zxid; /* the second is when one of its znodes last became readable again */
    struct node *node, *config;
    struct world_partition partitions[WORLD_PARTITIONS];
    int count;
};

struct world {
    struct arena *arena;
    uint64_t seed;
    struct tree tree;
    int release;      /* 309 for Kafka 3.9 */
    bool marks_moves; /* Kafka 2.4 or later */
    enum access access;
    int static_min_isr, disk_count;
    int64_t message_bytes;
    struct world_broker brokers[WORLD_BROKERS + 1];
    int64_t fetched[WORLD_BROKERS + 1]; /* by each broker's copies, in this tick */
    broker_set registered;
    broker_set crashed, frozen; /* either stays registered until its session ends */
    broker_set astray;          /* at work, but it advertises a port where nothing listens */
    int controller, controller_epoch;
    struct world_topic topics[WORLD_TOPICS];
    struct node *request, *election, *junk_topic, *broker_defaults;
    bool request_unread;
    int requests_to_drop;
    size_t last_copies_lost; /* with no fault between the request and the controller's reading it */
};

/* Also those of topics that do not exist at present. */
#define EACH_PARTITION(world, partition)                                                                               \
    for (struct world_partition *partition = (world)->topics[0].partitions; partition;                                 \
         partition = world_next_partition((world), partition))
struct world_partition *world_next_partition(struct world *world, struct world_partition *partition);
struct world_partition *world_find_partition(struct world *world,
                                             const char *row); /* that a JSON object names, or NULL */

void world_init(struct world *world, struct arena *arena, uint64_t seed);
uint32_t world_roll(struct world *world, uint32_t bound);
struct replicas world_random_replicas(struct world *world, int least);

bool world_has_unreadable_topic(const struct world *world); /* no new controller can start beside one */
/* The replicas that the controller takes to be at work; those of them in the ISR; and those that truly are in sync. */
broker_set world_online(const struct world *world, const struct world_partition *partition);
broker_set world_listed_in_sync(const struct world *world, const struct world_partition *partition);
broker_set world_in_sync(const struct world *world, const struct world_partition *partition);
/* What is left of a partition at the moment when the controller takes up this target. */
broker_set world_kept_at_once(const struct world *world, const struct world_partition *partition,
                              struct replicas target);

void world_see_writes(struct world *world, const struct txn *txn); /* that were just applied */
void world_submit(struct world *world, struct world_partition *partition, struct replicas target);
void world_read_request(struct world *world); /* the controller's watch fires */
void world_tick(struct world *world);         /* some replicas catch up, and the controller does its work */

void world_depose(struct world *world);
/* After a change of `failed` or `lagging`. The last member of an ISR stays listed. */
void world_disturb(struct world *world, struct world_partition *partition);
void world_create_topic(struct world *world, struct world_topic *topic);
void world_delete_topic(struct world *world, struct world_topic *topic);

/* world_brokers.c */
#define EACH_BROKER(id) for (int id = 1; id <= WORLD_BROKERS; id++)
broker_set world_silent(const struct world *world);  /* crashed or frozen, and still registered */
broker_set world_working(const struct world *world); /* registered, and not silent */
void world_set_up_brokers(struct world *world);
void world_stop_broker(struct world *world, int id); /* in good order, so its registration goes at once */
void world_crash_broker(struct world *world, int id);
void world_freeze_broker(struct world *world, int id);
void world_thaw_broker(struct world *world, int id);
void world_start_broker(struct world *world, int id); /* anew, with its disks repaired */
void world_tick_brokers(struct world *world);

/* world_logs.c */
int64_t log_size(const struct log *log);
int64_t world_log_size(const struct world_partition *partition); /* of its longest log */
int64_t world_disk_used(struct world *world, int broker, int disk);
int64_t world_disk_awaits(struct world *world, int broker, int disk); /* what the copies onto it still lack */
void world_set_up_logs(struct world *world, struct world_partition *partition);
void world_match_logs(struct world *world, struct world_partition *partition); /* to its list of replicas */
void world_fail_disk(struct world *world, int broker, int disk);
bool world_fetch(struct world *world, struct world_partition *partition, int follower); /* true once it has it all */
void world_tick_logs(struct world *world);

/* world_znodes.c */
void world_publish_request(struct world *world);
void world_publish_topic(struct world *world, struct world_topic *topic);
void world_publish_state(struct world *world, struct world_partition *partition);

/* world_configs.c */
const char *world_config(const struct node *config, const char *key); /* a value for sim_scan.h */
void world_set_config(struct world *world, struct node *config, const char *key, const char *value);
int world_min_isr(const struct world *world, const struct world_topic *topic);
/* Whether writes with acks=all succeed, with so many replicas and so many of them in sync. */
bool world_takes_writes(const struct world *world, int min_isr, int replicas, int in_sync);

/* How much of its history a topic keeps. No limit is INT64_MAX. */
struct retention {
    int64_t ms, bytes;
    bool compacts;
};
struct retention world_retention(const struct world *world, const struct world_topic *topic);
