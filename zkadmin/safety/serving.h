/* Whether a broker that an ISR lists also serves that partition. After a restart that the controller has not acted on,
 * the ISR is from the broker's earlier life, and the broker knows no topics. Pure. */
#pragma once
#include "model/cluster.h"

enum service { SERVICE_UNPROVEN, SERVICE_PROVEN, SERVICE_MISSING };

/* The broker's own word counts, if `cluster->view` has its offsets. Else it is proof that the state has changed, or
 * that a controller was elected, since it registered. The partition has a state. */
enum service replica_service(const struct cluster *cluster, const char *topic, const struct partition *partition,
                             const struct broker *broker);
