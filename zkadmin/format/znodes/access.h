/* The znodes of ACLs, quotas and SCRAM users: what they are called, how they differ, and how brokers hear of them. */
#pragma once
#include "model/access.h"
#include "model/snapshot.h"

extern const char *const access_folders[5]; /* in tree order */

/* Topic:foo for /kafka-acl/Topic/foo, and Topic:foo* for a prefix. NULL if the path is no resource's. */
const char *acl_name(struct arena *arena, const char *path);
/* With `topics`, which is sorted, only the ACLs that name one of those. A snapshot that was taken without credentials
 * tells only which users had some. */
struct access_changes access_differences(struct arena *arena, const struct snapshot *before,
                                         const struct snapshot *after, const struct names *topics);
bool credentials_were_left_out(const struct snapshot *snapshot, const char *path);

/* The rules of both, each once. Both must be readable. */
const char *encode_acl_union(struct arena *arena, const struct znode *first, const struct znode *second);
const char *acl_notice_folder(const char *path);
/* Kafka 2.5 changed TransactionalId to TRANSACTIONAL_ID in its notices. From 2.0 a broker passes over one that it
 * cannot read, so `both_spellings` is for those. */
struct names encode_acl_notices(struct arena *arena, const char *path, bool both_spellings);
