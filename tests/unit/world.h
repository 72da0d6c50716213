/* A model of Kafka for the simulation: a controller of either era, and brokers that die, lag and catch up. */
#pragma once
#include "model/cluster.h"

enum { WORLD_BROKERS = 6, WORLD_TOPICS = 3, WORLD_PARTITIONS = 4 };

struct world {
    struct arena *arena;
    uint64_t seed;
    bool marks_moves; /* Kafka 2.4 or later */
    struct cluster cluster;
    struct broker_list targets[WORLD_TOPICS][WORLD_PARTITIONS]; /* the controller's memory */
    int64_t zxid;
    int requests_to_drop;
    size_t deaths;
    size_t last_copies_lost; /* times that the controller deleted the last in-sync replica */
};

void world_init(struct world *world, struct arena *arena, uint64_t seed);
uint32_t world_roll(struct world *world, uint32_t bound);
struct broker_list world_random_replicas(struct world *world);

void world_notice_request(struct world *world); /* the controller's watch fires */
void world_tick(struct world *world);           /* some replicas catch up, and the controller does its work */
void world_fail_over(struct world *world);
void world_kill(struct world *world, broker_id id);
void world_revive(struct world *world, broker_id id);
void world_make_lag(struct world *world);
void world_delete_topic(struct world *world, const char *name, bool create_again);
void world_set_config(struct world *world, const char *entity, const char *key, const char *value);
