#include "ops/restore.h"

#include "model/paths.h"
#include "restore/guards.h"
#include "store/capture.h"
#include "store/commit.h"
#include "store/load.h"

struct restoration *restore_prepare(struct arena *arena, struct zk *zk, struct restore_order *order, struct error *err)
{
    order->present = snapshot_capture(arena, zk, CAPTURE_EXHAUSTIVE, err);
    if (!order->present)
        return NULL;
    struct source source = {.snapshot = order->present, .tolerant = true};
    struct names topics = {0};
    VEC_EACH (topic, &order->saved_cluster->topics)
        VEC_PUSH(arena, &topics, topic->name);
    order->present_cluster = cluster_load(arena, &source, (struct load){.parts = LOAD_CONFIGS, .topics = &topics}, err);
    return order->present_cluster ? restore_plan(arena, order, err) : NULL;
}

bool restore_is_allowed(struct arena *arena, const struct restore_order *order, const struct restoration *restoration,
                        struct error *err)
{
    const struct snapshot *saved = order->saved;
    const struct names *conflicts = &restoration->conflicts;
    if (order->overwrite || conflicts->count == 0)
        return true;
    if (restoration->other_cluster) {
        error_set(err, ERR_REFUSED, "%s is a snapshot of cluster %s, but this ZooKeeper has the cluster id %s",
                  saved->file, saved->cluster_id ? saved->cluster_id : "(no id)", restoration->other_cluster);
        return error_hint(err,
                          "usually a broker was restarted on the empty ZooKeeper and made a new cluster id: then add "
                          "--overwrite. If this is another cluster, check --zookeeper and the file");
    }
    if (order->missing_only)
        return true;
    error_set(err, ERR_REFUSED, "%zu znode%s from the snapshot: %s", conflicts->count,
              conflicts->count == 1 ? " differs" : "s differ", names_text(arena, conflicts, 5));
    return error_hint(err,
                      "add --missing-only to leave what was changed since the snapshot, or --overwrite to replace it");
}

bool restore_chroot(struct arena *arena, struct zk *zk, const char *chroot, const struct acl *acl, struct error *err)
{
    bool ok = true;
    zk_change_root(zk, "");
    for (size_t end = 1, length = strlen(chroot); ok && end <= length; end++) {
        if (end < length && chroot[end] != '/')
            continue;
        struct znode node = {.path = arena_strndup(arena, chroot, end)};
        struct txn txn = {0};
        txn_add(arena, &txn, (struct op){.kind = OP_CREATE, .path = node.path, .acl = acl});
        ok = zk_read(zk, arena, &(struct read){.nodes = &node, .count = 1}, err) &&
             (node.status != ZNODE_MISSING || zk_commit(zk, &txn, err) == COMMIT_APPLIED);
    }
    zk_change_root(zk, chroot);
    return ok;
}

/* Brokers that ran on through the loss register again once ZooKeeper's zxid passes the one that they last saw. */
static enum commit commit_if_unregistered(struct arena *arena, struct zk *zk, struct txn *txn, struct error *err)
{
    struct znode brokers;
    bool unregistered =
        source_read_one(arena, &(struct source){.zk = zk}, PATH_BROKERS, READ_CHILDREN, &brokers, err) &&
        restore_check_unregistered(arena, &brokers.children, err);
    return unregistered ? store_commit(arena, zk, txn, err) : COMMIT_FAILED;
}

bool restore_write(struct arena *arena, struct zk *zk, struct restore_order *order, struct restoration *restoration,
                   bool *begun, struct error *err)
{
    *begun = restoration->unfinished;
    struct arena *scratch = arena_child(arena);
    for (int setbacks = 0; restoration && restore_is_allowed(scratch, order, restoration, err);
         restoration = restore_prepare(scratch, zk, order, err)) {
        enum commit result = COMMIT_APPLIED;
        for (size_t i = 0; result == COMMIT_APPLIED && i < restoration->txns.count; i++) {
            result = commit_if_unregistered(scratch, zk, &restoration->txns.items[i], err);
            *begun |= result == COMMIT_APPLIED || result == COMMIT_UNKNOWN;
        }
        if (!commit_again(&setbacks, result, err))
            return result == COMMIT_APPLIED;
        arena_reset(scratch);
    }
    return false;
}
