/* The znodes that record a run, as JSON. Decoders refuse a newer format, and anything that would be dangerous to carry
 * out; on failure `err` holds only the cause.
 *
 * lock      user, host, pid, since_ms, and a random token of the process
 * head      id, kind, state, holder, command_line, reason, pacing, guards, goal, the present batch, disk_moves under
 *           way, uncleaned_logs, and in halt how far a forced controller election has come
 * body      moves, each with target and original, and the directories that it must have (dirs), had (original_dirs) or
 *           should get (preferred_dirs); a move's source is handed the leadership first, and may be crosses_less.
 *           Lasting config edits; others, the entries of a deleted request that are handed back; not_undone.
 *           Chunks that are written ahead count only once the head names them
 * override  each key with before and after. It lies beside the runs, so that a cancel or rollback inherits it
 *
 * A key that says nothing is left out, so that older records stay valid: original_leader and leader where they are the
 * first replica, and topic_zxid where it equals that of the move before. Before version 3 the guards stood in pacing.
 */
#pragma once
#include "base/error.h"
#include "model/run.h"
#include "model/znode.h"

/* Version 2 is written only where a znode is about moves between disks, which a reader of version 1 would overlook. */
/* A znode has the oldest version that can say what it says. */
enum { RUN_RECORD_PLAIN = 1, RUN_RECORD_WITH_DISKS, RUN_RECORD_WITH_GUARDS, RUN_RECORD_VERSION = 3 };

const char *encode_holder(struct arena *arena, const struct holder *holder);
bool decode_holder(struct arena *arena, const struct znode *node, struct holder *holder, struct error *err);

const char *encode_run_head(struct arena *arena, const struct run_head *head);
bool decode_run_head(struct arena *arena, const struct znode *node, struct run_head *head, struct error *err);

const char *encode_override(struct arena *arena, const struct override *override);
bool decode_override(struct arena *arena, const struct znode *node, struct override *override, struct error *err);

/* One text for each znode, of about RUN_CHUNK_BYTES at most. */
enum { RUN_CHUNK_BYTES = 128 * 1024 };
struct names encode_run_body(struct arena *arena, const struct run_body *body);
bool decode_run_body(struct arena *arena, const struct znode *chunks, size_t count, struct run_body *body,
                     struct error *err);
