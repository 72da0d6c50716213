/* From a snapshot and what ZooKeeper holds now to the writes that bring lost znodes back. Pure. */
#pragma once
#include "restore/order.h"

/* NULL, with `err` set, if no restore may take place. */
struct restoration *restore_plan(struct arena *arena, const struct restore_order *order, struct error *err);
/* The ACL to create `path` with; NULL for that of its parent. */
const struct acl *restore_acl(struct arena *arena, const struct snapshot *saved, const char *path);

/* What the operator must know before brokers start on the restored znodes. */
struct restore_risks {
    struct broker_list start_last; /* stale, or down or behind when the snapshot was taken */
    struct names warnings;
};

struct restore_risks restore_risks(struct arena *arena, const struct restore_order *order);
