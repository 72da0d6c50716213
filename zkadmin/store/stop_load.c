#include "store/stop_load.h"

#include "safety/stop_risk.h"

bool load_for_stop(struct arena *arena, const struct source *source, struct cluster *cluster,
                   struct broker_list brokers, struct error *err)
{
    struct plan touching = partitions_touching(arena, cluster, brokers);
    struct load load = {.parts = LOAD_STATES | LOAD_CONFIGS_IF_ALLOWED,
                        .partitions = brokers_contain(brokers, cluster->controller.id) ? NULL : &touching};
    return cluster_load_more(arena, source, cluster, load, err);
}
