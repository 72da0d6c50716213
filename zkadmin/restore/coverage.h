/* Which brokers a restore takes for the whole cluster, and how far their inventories show their disks. */
#pragma once
#include "restore/order.h"

struct coverage {
    struct broker_list brokers;     /* sorted, as are the lists below */
    struct inventories inventories; /* by broker, less those that a later one replaces */
    struct broker_list missing;     /* have no inventory */
    struct broker_list running;     /* ran when theirs was taken */
    struct broker_list outdated;    /* may have run since */
    struct broker_list partial;     /* theirs may lack a disk */
    bool present_is_ours;           /* ZooKeeper holds znodes of this very cluster, so they count as a source */
};

/* False, with `err` set, if the inventories are not all of this cluster and its brokers. */
bool find_coverage(struct arena *arena, const struct restore_order *order, struct coverage *coverage,
                   struct error *err);
/* Every disk of the cluster was seen, so what was not found is not there. */
bool coverage_is_complete(const struct coverage *coverage);
/* A line for each broker that needs an inventory: where to run what. */
struct names inventory_commands(struct arena *arena, const struct restore_order *order, struct broker_list brokers);
/* False, with the refusal in `err`, if a broker needs one. */
bool require_coverage(struct arena *arena, const struct restore_order *order, const struct coverage *coverage,
                      struct error *err);
