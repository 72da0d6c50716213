/* The run's own znodes as transactions. */
#pragma once
#include "model/run.h"
#include "zk/zk.h"

/* The fence: it sets /zkadmin/run at the version that was read. Every transaction of a run has it, so one from a
 * process that was overtaken fails, and so does the repeat of one that was applied unseen. */
void txn_put_head(struct arena *arena, struct txn *txn, const struct run *run, const struct run_head *head);
/* From whoever holds it, if anyone does. */
void txn_take_lock(struct arena *arena, struct txn *txn, const struct run *run, const struct holder *holder);
void txn_release_lock(struct arena *arena, struct txn *txn);
void txn_put_override(struct arena *arena, struct txn *txn, const struct run *run, const struct override *override);
void txn_delete_override(struct arena *arena, struct txn *txn, const struct override *override);

/* Creates those of the folders that a run writes to which do not exist yet. */
bool txn_add_missing_folders(struct arena *arena, struct zk *zk, struct txn *txn, struct error *err);
void txn_create_run_folder(struct arena *arena, struct txn *txn, const char *id);
void txn_create_chunk(struct arena *arena, struct txn *txn, const char *id, size_t index, const char *text);
/* Keeps the last head of a run that another is about to replace. */
void txn_archive_head(struct arena *arena, struct txn *txn, const struct run_head *head);
/* Deletes runs other than these, as many as fit. */
bool txn_prune_runs(struct arena *arena, struct zk *zk, struct txn *txn, const struct names *kept, struct error *err);
