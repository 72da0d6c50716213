/* The small text files that a broker keeps beside its logs. An error names the file and the line. */
#pragma once
#include "base/error.h"
#include "model/inventory.h"

struct checkpoint_entry {
    const char *topic;
    int32_t partition;
    int64_t offset;
};

struct checkpoint {
    VEC_FIELDS(struct checkpoint_entry); /* sorted for move_compare */
};

/* replication-offset-checkpoint and its kin. An empty file has no entries. */
bool parse_offset_checkpoint(struct arena *arena, const char *file, const struct text *content, struct checkpoint *out,
                             struct error *err);
/* leader-epoch-checkpoint. `*highest` is NOT_RECORDED if it has no entry. */
bool parse_epoch_checkpoint(struct arena *arena, const char *file, const struct text *content, int64_t *highest,
                            struct error *err);
/* partition.metadata. `*id` is NULL if the file is empty, as a crash can leave it. */
bool parse_partition_metadata(struct arena *arena, const char *file, const struct text *content, const char **id,
                              struct error *err);

struct meta_properties {
    broker_id broker;
    const char *cluster_id; /* or NULL */
};

bool parse_meta_properties(struct arena *arena, const char *file, const struct text *content,
                           struct meta_properties *out, struct error *err);

struct server_properties {
    broker_id broker; /* NO_BROKER if Kafka generates the id */
    struct names log_dirs;
    struct config settings; /* of those in struct inventory, the ones that every release gives this value */
};

/* Takes nothing else from the file, which holds passwords. */
bool parse_server_properties(struct arena *arena, const char *file, const struct text *content,
                             struct server_properties *out, struct error *err);
