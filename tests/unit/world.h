/* A model of Kafka for the simulation: a controller of either era, and brokers that die, lag and catch up.
 * These structs are the truth. The znodes are what Kafka publishes of it, and all that zkadmin gets to see. */
#pragma once
#include "sim_tree.h"
#include "world_replicas.h"

enum { WORLD_TOPICS = 4, WORLD_PARTITIONS = 3 };

/* t0 stays, t1 may be deleted, another tool moves t2, and t3 is created later. */
enum { STEADY_TOPIC, DOOMED_TOPIC, FOREIGN_TOPIC, LATE_TOPIC };

/* A partition's entry in /admin/reassign_partitions, which outlives the partition. */
struct entry {
    struct replicas target; /* empty if there is none */
    int64_t written_zxid;
};

struct world_partition {
    struct world_topic *topic;
    int id;
    struct replicas replicas;
    struct replicas target; /* in the controller's memory; empty if it is not moving */
    broker_set adding, removing, isr;
    broker_set failed, lagging; /* replicas on a failed disk; followers that do not catch up */
    int leader, leader_epoch;
    bool to_elect;
    struct entry entry;
    int64_t disturbed_zxid; /* when a fault or another tool last touched it */
    struct node *state;
};

struct world_topic {
    const char *name;
    bool exists, has_states, deleting;
    int64_t created_zxid;
    struct node *node, *config;
    struct world_partition partitions[WORLD_PARTITIONS];
    int count;
};

struct world {
    struct arena *arena;
    uint64_t seed;
    struct tree tree;
    bool marks_moves; /* Kafka 2.4 or later */
    broker_set alive;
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
broker_set world_online(const struct world *world, const struct world_partition *partition);
broker_set world_in_sync(const struct world *world, const struct world_partition *partition);
/* What is left of a partition at the moment when the controller takes up this target. */
broker_set world_kept_at_once(const struct world *world, const struct world_partition *partition,
                              struct replicas target);

void world_see_writes(struct world *world, const struct txn *txn); /* that were just applied */
void world_submit(struct world *world, struct world_partition *partition, struct replicas target);
void world_read_request(struct world *world); /* the controller's watch fires */
void world_tick(struct world *world);         /* some replicas catch up, and the controller does its work */

void world_depose(struct world *world);
void world_set_alive(struct world *world, int broker, bool alive);
/* After a change of `failed` or `lagging`. The last member of an ISR stays listed. */
void world_disturb(struct world *world, struct world_partition *partition);
void world_create_topic(struct world *world, struct world_topic *topic);
void world_delete_topic(struct world *world, struct world_topic *topic);

/* world_znodes.c */
void world_publish_request(struct world *world);
void world_publish_topic(struct world *world, struct world_topic *topic);
void world_publish_state(struct world *world, struct world_partition *partition);

/* world_configs.c */
const char *world_config(const struct node *config, const char *key); /* a value for sim_scan.h */
void world_set_config(struct world *world, struct node *config, const char *key, const char *value);
int world_min_isr(const struct world *world, const struct world_topic *topic);

/* How much of its history a topic keeps. No limit is INT64_MAX. */
struct retention {
    int64_t ms, bytes;
    bool compacts;
};
struct retention world_retention(const struct world *world, const struct world_topic *topic);
