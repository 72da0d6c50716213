/* Kafka's znodes, in every shape from 0.8 to 3.9. Fields that we do not know are passed over.
 * A decoder that fails leaves only the cause in `err`: the caller knows the path. Results do not borrow the data. */
#pragma once
#include "base/error.h"
#include "model/cluster.h"
#include "model/znode.h"

/* Each fills the fields that it names and leaves the others. */
bool decode_broker(struct arena *arena, const struct znode *node, struct broker *out,
                   struct error *err); /* rack, address */
bool decode_topic(struct arena *arena, const struct znode *node, struct topic *out,
                  struct error *err); /* id, marks_moves, partitions (sorted) */
bool decode_state(struct arena *arena, const struct znode *node, struct partition_state *out,
                  struct error *err); /* all */
/* Of a state that decode_state refuses: a starting controller ignores broken syntax, and throws on all else. */
bool state_traps_controller(const struct znode *node);
bool decode_controller(const struct znode *node, struct controller *out, struct error *err); /* id, kraft, version */
bool decode_controller_epoch(const struct znode *node, int32_t *out, struct error *err);
bool decode_cluster_id(struct arena *arena, const struct znode *node, const char **out, struct error *err);
bool decode_reassignment(struct arena *arena, const struct znode *node, struct plan *out, struct error *err);
bool reassignment_has_log_dirs(const struct znode *node);
bool decode_election(struct arena *arena, const struct znode *node, struct plan *out, struct error *err);
/* All but the entity. A missing znode, and null or empty data, give a config with no entries. */
bool decode_config(struct arena *arena, const struct znode *node, struct config *out, struct error *err);

/* No key beyond Kafka's: from 2.0 one unknown key makes the controller ignore the whole request. */
const char *encode_reassignment(struct arena *arena, const struct plan *plan);
const char *encode_election(struct arena *arena, const struct plan *plan);
const char *encode_config(struct arena *arena, const struct config *config); /* other fields of `stored` survive */
/* Its id and its replicas, with no move in flight. */
const char *encode_topic(struct arena *arena, const struct topic *topic);
const char *encode_cluster_id(struct arena *arena, const char *id);
const char *encode_config_notice(struct arena *arena, const char *entity);
