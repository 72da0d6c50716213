/* Writing what a repair puts back. New znodes get the ACL that they had in the snapshot. */
#pragma once
#include "model/snapshot.h"
#include "store/commit.h"

struct repair_writer {
    struct arena *arena;
    struct zk *zk;
    const struct snapshot *saved;
    struct error *err;
};

/* In order, each whole, and with the parents that it lacks. */
enum commit commit_repairs(const struct repair_writer *writer, const struct planned_write *writes, size_t count);
/* Makes /config/changes anew. A broker passes over a notice whose number is not above that of the last one. */
enum commit renew_config_notices(const struct repair_writer *writer);
/* Creates PATH_OPEN_REPAIR, before any state is put back. */
enum commit open_repair(const struct repair_writer *writer);
/* Sets each of these states to what it holds, again and again, until its version is the one in `wanted`. */
enum commit raise_versions(struct zk *zk, const struct znode *states, const int32_t *wanted, size_t count,
                           struct error *err);
