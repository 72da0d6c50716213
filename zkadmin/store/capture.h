/* Taking snapshots from ZooKeeper, and keeping them in files. */
#pragma once
#include "model/snapshot.h"
#include "zk/zk.h"

struct data_tree;

enum capture_scope {
    CAPTURE_USUAL,
    CAPTURE_CREDENTIALS, /* also SCRAM users and delegation tokens */
    CAPTURE_EXHAUSTIVE,  /* also the empty parents of states, at three times the cost: what a restore must know */
};

/* What may not be read is listed as denied (see snapshot_denied), and is no error. Calls zk_wait. */
struct snapshot *snapshot_capture(struct arena *arena, struct zk *zk, enum capture_scope scope, struct error *err);

/* A cluster at one moment, as ZooKeeper's own files give it. */
struct past_cluster {
    const struct data_tree *tree;
    const char *chroot;
    int64_t ms;
};

/* The snapshot that would have been taken then. */
struct snapshot *snapshot_capture_past(struct arena *arena, const struct past_cluster *past, enum capture_scope scope,
                                       struct error *err);

/* Whole or not at all, and for its owner's eyes only. "-" is standard output. */
bool snapshot_save(struct arena *arena, const struct snapshot *snapshot, const char *path, struct error *err);
/* Saves it as DIRECTORY/zkadmin-CLUSTER-TIME[-LABEL].json, making the directory if need be, and gives that path.
 * Of this cluster's that have a label, such as "before-RUNID", the newest `keep` stay, and those from before a recent
 * run. Those without one (NULL) are left to store/rotation.h. */
const char *snapshot_save_in(struct arena *arena, const struct snapshot *snapshot, const char *directory,
                             const char *label, size_t keep, struct error *err);
/* The other snapshots of that cluster with no label, in the directory of `path`; oldest first. */
struct names snapshots_beside(struct arena *arena, const struct snapshot *saved, const char *path);
bool delete_snapshots(const struct names *paths, const char *just_saved, struct error *err);
const char *snapshot_labelled_in(struct arena *arena, const char *directory, const char *label); /* or NULL */
/* The newest that snapshot_save_in has put there of this cluster, if it is newer than `than`; else NULL. */
const char *snapshot_newer_in(struct arena *arena, const char *directory, const struct snapshot *than);
