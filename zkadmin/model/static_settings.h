/* What each broker's server.properties says, which ZooKeeper does not show. cluster_broker_setting falls back on it. */
#pragma once
#include "model/cluster.h"
#include "model/view.h"

#define KEY_BROKER_RETENTION "log.retention.ms"
#define KEY_BROKER_RETENTION_BYTES "log.retention.bytes"
#define KEY_BROKER_CLEANUP_POLICY "log.cleanup.policy"
#define KEY_SESSION_TIMEOUT "zookeeper.session.timeout.ms"

extern const char *const static_setting_keys[]; /* to ask the brokers for; ends with NULL */

/* Needs the brokers' configs. A key that a dynamic config hides stays unknown, so the result still holds after dynamic
 * configs have changed. */
struct config static_settings_of(struct arena *arena, const struct cluster *cluster, const struct broker_view *broker);
/* As config_get on what a broker told, but the retention is in milliseconds, whichever key sets it. */
const char *effective_setting(struct arena *arena, const struct config *told, const char *key);
/* Whether the value of `key` is known on each broker that is registered, or holds a replica of a loaded topic. */
bool all_brokers_told(const struct cluster *cluster, const char *key);
