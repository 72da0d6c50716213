/* The znodes that record a run, as JSON. docs/architecture.md describes them. Decoders refuse a newer format, and
 * anything that would be dangerous to carry out; on failure `err` holds only the cause. */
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
