/* ZooKeeper's tree of znodes in memory, as its files give it. Paths are whole, and that of the root is "". */
#pragma once
#include "zkfiles/txn_log.h"

/* It stays readable after its deletion. What a lookup and a write touch comes first, and together: a replay spends
 * most of its time waiting for memory. */
struct tree_node {
    struct span path;
    struct tree_node *next_in_bucket;
    uint32_t hash;
    int32_t version;
    char *data; /* NULL for null; not NUL-terminated */
    uint32_t length, capacity;
    int64_t changed_zxid, changed_ms, created_zxid, created_ms;
    const struct acl *acl;
    int64_t owner; /* the session of an ephemeral znode, else 0 */
    int32_t acl_version, child_count;
    struct tree_node *parent, *first_child, *next_sibling, *previous_sibling, *next_ephemeral;
    size_t note; /* for whoever follows a replay */
};

struct data_tree {
    struct arena *arena;
    struct tree_node *root; /* NULL until it is added */
    struct tree_node **buckets;
    size_t bucket_count, count;
    struct tree_node **ephemerals; /* lists, by the hash of the session */
    struct span last_acl_encoded;  /* nearly all znodes have the same few */
    const struct acl *last_acl;
    struct names chroots; /* each place that has held a Kafka cluster, in the order found; "" is the root */
};

const struct acl *open_acl(void); /* world:anyone may do all */

struct data_tree *data_tree_new(struct arena *arena);
struct data_tree *data_tree_of_new_server(struct arena *arena);
struct tree_node *data_tree_find(const struct data_tree *tree, struct span path); /* or NULL */
/* Borrows `path`, which must not be in the tree yet. `parent` is NULL for the root. */
struct tree_node *data_tree_add(struct data_tree *tree, struct tree_node *parent, struct span path);
void data_tree_set_owner(struct data_tree *tree, struct tree_node *node, int64_t session);
struct span parent_path(struct span path);

/* `node` is what data_tree_find gives for the write's path. A write that does not fit the tree is no error: a
 * snapshot is written while the tree changes, so it can be ahead of the log in places. */
void data_tree_apply(struct data_tree *tree, const struct logged_txn *txn, const struct logged_write *write,
                     struct tree_node *node);

/* Answers a read as a server would, to a client with this chroot that may read everything. */
void data_tree_read(struct arena *arena, const struct data_tree *tree, const char *chroot, const struct read *read);
