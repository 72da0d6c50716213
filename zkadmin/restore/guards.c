#include "restore/guards.h"

#include "format/znodes/znodes.h"
#include "model/paths.h"
#include "restore/content.h"

enum { MOST_NAMED = 10, HIGHEST_BROKER_COUNTER = 1000 * 1000, HIGHEST_EPOCH = INT32_MAX - 2 * EPOCH_MARGIN };

bool restore_denied(const char *path, struct error *err)
{
    error_set(err, ERR_UNREACHABLE, "%s: access denied", path);
    return error_hint(err, "give credentials that may read and write it, or ZooKeeper's superuser, in --config FILE");
}

bool restore_check_unregistered(struct arena *arena, const struct names *ids, struct error *err)
{
    if (ids->count == 0)
        return true;
    error_set(err, ERR_REFUSED, "broker%s %s %s registered, and running brokers would not follow restored znodes",
              text_plural(ids->count), names_text(arena, ids, MOST_NAMED), ids->count == 1 ? "is" : "are");
    return error_hint(err, "stop every broker process and wait for its session to expire; to roll back a running "
                           "cluster, use `zkadmin rollback`");
}

static bool refuse_kraft(const char *place, struct error *err)
{
    error_set(err, ERR_REFUSED,
              "%s: the controller is a KRaft controller, so the metadata is in its log and no longer in ZooKeeper",
              place);
    return error_hint(err, "recover the cluster with Kafka's KRaft tools");
}

static bool guard_present(struct arena *arena, const struct snapshot *present, struct error *err)
{
    struct znode brokers = {.path = PATH_BROKERS};
    snapshot_answer(arena, present, &brokers, READ_CHILDREN);
    VEC_EACH (node, &present->znodes)
        if (node->status == ZNODE_DENIED &&
            (text_equal(node->path, PATH_BROKERS) || path_within(node->path, "/cluster")))
            return restore_denied(node->path, err);

    const struct znode *node = snapshot_find(present, PATH_CONTROLLER);
    struct controller controller = {0};
    struct error ignored;
    if (node && decode_controller(node, &controller, &ignored) && controller.kraft)
        return refuse_kraft(PATH_CONTROLLER, err);
    if (!restore_check_unregistered(arena, &brokers.children, err))
        return false;
    if (!node)
        return true;
    error_set(err, ERR_REFUSED, "a controller is still registered at " PATH_CONTROLLER);
    return error_hint(err, "stop every broker process, and wait for its session to expire");
}

/* Topics without their configs or states come back with the default retention, or with any replica as leader. */
static bool guard_complete(const struct snapshot *saved, struct error *err)
{
    VEC_EACH (node, &saved->znodes) {
        bool dispensable = !node->path[1] || path_is_private(node->path) || path_within(node->path, PATH_ZKADMIN) ||
                           path_within(node->path, PATH_CONSUMERS);
        if (node->status == ZNODE_DENIED && !dispensable) {
            error_set(err, ERR_REFUSED, "%s: incomplete: %s could not be read when it was taken", saved->file,
                      node->path);
            return error_hint(err, "use a snapshot that was taken with credentials (--config FILE)");
        }
    }
    if (saved->cluster_id || !snapshot_find(saved, PATH_CLUSTER_ID))
        return true;
    error_set(err, ERR_REFUSED, "%s: " PATH_CLUSTER_ID " held no id, as during an unfinished restore", saved->file);
    return error_hint(err, "use an earlier snapshot");
}

static bool leaves_room_for_margins(const struct restore_order *order)
{
    CLUSTER_EACH_PARTITION (topic, partition, order->saved_cluster)
        if (partition->state && partition->state->leader_epoch > HIGHEST_EPOCH)
            return false;
    const struct znode *counter = snapshot_find(order->saved, PATH_BROKER_COUNTER);
    return highest_controller_epoch(order->saved_cluster) <= HIGHEST_EPOCH &&
           (!counter || (counter->version >= 0 && counter->version <= HIGHEST_BROKER_COUNTER));
}

/* A mistyped id would leave the stale broker in its ISRs. */
static bool guard_stale_brokers(const struct restore_order *order, struct error *err)
{
    for (size_t i = 0; i < order->stale_brokers.count; i++) {
        broker_id id = order->stale_brokers.items[i];
        if (!cluster_knows_broker(order->saved_cluster, id) && !brokers_contain(order->brokers, id)) {
            error_set(err, ERR_REFUSED, "--stale-brokers: %s has no broker %d", order->saved->file, id);
            return error_hint(err, "`zkadmin describe --snapshot FILE` lists its brokers");
        }
    }
    return true;
}

static bool guard_stopped(struct arena *arena, const struct names *answering, struct error *err)
{
    if (answering->count == 0)
        return true;
    error_set(err, ERR_REFUSED, "broker%s %s still answer%s, and running brokers would not follow restored znodes",
              text_plural(answering->count), names_text(arena, answering, MOST_NAMED),
              answering->count == 1 ? "s" : "");
    return error_hint(err, "check the address and the chroot; if the data is really lost, stop every broker process. "
                           "To restore a copy that those brokers will never use, give --ask-brokers no");
}

bool restore_guard(struct arena *arena, const struct restore_order *order, struct error *err)
{
    if (order->saved_cluster->controller.kraft)
        return refuse_kraft(order->saved->file, err);
    if (!leaves_room_for_margins(order)) {
        error_set(err, ERR_REFUSED, "%s: an epoch above %d, or a broker id counter above %d, cannot be raised",
                  order->saved->file, HIGHEST_EPOCH, HIGHEST_BROKER_COUNTER);
        return error_hint(err, "such a number was probably set by hand; use a snapshot from before that");
    }
    return guard_complete(order->saved, err) && guard_present(arena, order->present, err) &&
           guard_stopped(arena, &order->answering, err) && guard_stale_brokers(order, err);
}
