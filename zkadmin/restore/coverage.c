#include "restore/coverage.h"

#include "model/paths.h"

struct ids {
    VEC_FIELDS(broker_id);
};

static struct broker_list sorted(struct arena *arena, const struct ids *ids)
{
    return brokers_sorted_unique(arena, (struct broker_list){ids->items, ids->count});
}

static void add_brokers_of(struct arena *arena, const struct cluster *cluster, struct ids *ids)
{
    VEC_EACH (broker, &cluster->brokers)
        VEC_PUSH(arena, ids, broker->id);
    CLUSTER_EACH_PARTITION (topic, partition, cluster)
        VEC_EACH (id, &partition->replicas)
            VEC_PUSH(arena, ids, *id);
}

static bool check_belongs(const struct restore_order *order, const struct inventory *inventory, struct error *err)
{
    const char *id = order->saved->cluster_id;
    if (id && inventory->cluster_id && !text_equal(id, inventory->cluster_id)) {
        error_set(err, ERR_REFUSED, "%s: broker %d is of cluster %s, but %s is of cluster %s", inventory->file,
                  inventory->broker, inventory->cluster_id, order->saved->file, id);
        return error_hint(err, "give the files of one cluster only");
    }
    if (brokers_contain(order->drained, inventory->broker)) {
        error_set(err, ERR_INPUT, "%s is the inventory of broker %d, which --drain calls gone for good",
                  inventory->file, inventory->broker);
        return error_hint(err, "its disks may hold the only copy of some messages: restore with it, and drain it "
                               "afterwards with `zkadmin rebalance`");
    }
    if (order->disks_alone && !brokers_contain(order->brokers, inventory->broker)) {
        error_set(err, ERR_INPUT, "%s is the inventory of broker %d, which --brokers does not name", inventory->file,
                  inventory->broker);
        return error_hint(err, "name every broker of the cluster");
    }
    return true;
}

/* The newest of each broker comes first. */
static int compare_inventories(const void *left, const void *right)
{
    const struct inventory *a = left, *b = right;
    return a->broker != b->broker ? COMPARE(a->broker, b->broker) : COMPARE(b->taken_ms, a->taken_ms);
}

static bool share_a_disk(const struct inventory *a, const struct inventory *b)
{
    VEC_EACH (one, &a->dirs)
        VEC_EACH (other, &b->dirs)
            if (text_equal(one->path, other->path))
                return true;
    return false;
}

/* One broker may have an inventory for each of its disks. */
static bool keep_newest(struct arena *arena, const struct restore_order *order, struct inventories *kept,
                        struct error *err)
{
    struct inventories all = {0};
    VEC_EACH (inventory, &order->inventories)
        VEC_PUSH(arena, &all, *inventory);
    VEC_SORT(&all, compare_inventories);
    VEC_EACH (inventory, &all) {
        bool replaced = false;
        if (!check_belongs(order, inventory, err))
            return false;
        for (const struct inventory *newer = inventory; newer > all.items && (--newer)->broker == inventory->broker;) {
            if (!text_equal(newer->host, inventory->host)) {
                error_set(err, ERR_INPUT, "%s from %s and %s from %s are both of broker %d", newer->file, newer->host,
                          inventory->file, inventory->host, inventory->broker);
                return error_hint(err, "give only that of the disks with which the broker will start");
            }
            replaced |= inventory_has_all_disks(newer) || share_a_disk(newer, inventory);
        }
        if (!replaced)
            VEC_PUSH(arena, kept, *inventory);
    }
    return true;
}

/* Of the last election in this ZooKeeper; 0 if that may be another cluster's, or the epoch is still a restore's. */
static int64_t last_election_ms(const struct restore_order *order, const struct coverage *coverage)
{
    const struct znode *epoch = snapshot_find(order->present, PATH_CONTROLLER_EPOCH),
                       *id = snapshot_find(order->present, PATH_CLUSTER_ID);
    if (!epoch || (order->saved->cluster_id && !coverage->present_is_ours))
        return 0;
    bool elected = id ? order->present->cluster_id && epoch->changed_zxid > id->created_zxid : epoch->version > 0;
    return elected ? epoch->changed_ms : 0;
}

static void judge_inventories(struct arena *arena, const struct restore_order *order, struct coverage *coverage)
{
    struct ids seen = {0}, whole = {0}, running = {0}, outdated = {0};
    int64_t newest_ms = 0;
    VEC_EACH (inventory, &coverage->inventories)
        newest_ms = inventory->taken_ms > newest_ms ? inventory->taken_ms : newest_ms;
    bool cluster_ran_since = last_election_ms(order, coverage) > newest_ms;
    VEC_EACH (inventory, &coverage->inventories) {
        const struct broker *registered = cluster_broker(order->saved_cluster, inventory->broker);
        VEC_PUSH(arena, &seen, inventory->broker);
        if (inventory_has_all_disks(inventory))
            VEC_PUSH(arena, &whole, inventory->broker);
        if (inventory->running)
            VEC_PUSH(arena, &running, inventory->broker);
        else if (cluster_ran_since || (registered && registered->registered_ms > inventory->taken_ms))
            VEC_PUSH(arena, &outdated, inventory->broker);
    }
    coverage->missing = brokers_without(arena, coverage->brokers, sorted(arena, &seen));
    coverage->partial = brokers_without(arena, sorted(arena, &seen), sorted(arena, &whole));
    coverage->running = sorted(arena, &running);
    coverage->outdated = sorted(arena, &outdated);
}

bool find_coverage(struct arena *arena, const struct restore_order *order, struct coverage *coverage, struct error *err)
{
    const char *id = order->saved->cluster_id;
    *coverage = (struct coverage){.present_is_ours = id && text_equal(id, order->present->cluster_id)};
    if (!keep_newest(arena, order, &coverage->inventories, err))
        return false;
    struct ids ids = {0};
    add_brokers_of(arena, order->saved_cluster, &ids);
    if (coverage->present_is_ours)
        add_brokers_of(arena, order->present_cluster, &ids);
    VEC_EACH (named, &order->brokers)
        VEC_PUSH(arena, &ids, *named);
    VEC_EACH (inventory, &coverage->inventories)
        VEC_PUSH(arena, &ids, inventory->broker);
    coverage->brokers = brokers_without(arena, sorted(arena, &ids), order->drained);
    judge_inventories(arena, order, coverage);
    if (coverage->brokers.count > 0 || order->drained.count == 0)
        return true;
    error_set(err, ERR_INPUT, "--drain leaves no broker");
    return error_hint(err, "name the new brokers with --brokers");
}

bool coverage_is_complete(const struct coverage *coverage)
{
    return coverage->missing.count + coverage->running.count + coverage->outdated.count + coverage->partial.count == 0;
}

static const char *host_of(struct arena *arena, const struct restore_order *order, broker_id id)
{
    VEC_EACH (inventory, &order->inventories)
        if (inventory->broker == id)
            return inventory->host;
    const struct broker *broker = cluster_broker(order->saved_cluster, id);
    const char *port = broker && broker->address ? strrchr(broker->address, ':') : NULL;
    return port && port > broker->address ? arena_strndup(arena, broker->address, (size_t)(port - broker->address))
                                          : "its host";
}

struct names inventory_commands(struct arena *arena, const struct restore_order *order, struct broker_list brokers)
{
    struct names lines = {0};
    VEC_EACH (id, &brokers)
        VEC_PUSH(arena, &lines,
                 arena_printf(arena, "broker %d, on %s: zkadmin inventory /path/to/server.properties -o broker-%d.json",
                              *id, host_of(arena, order, *id), *id));
    return lines;
}

static void add_clause(struct arena *arena, struct text *text, struct broker_list brokers, const char *before,
                       const char *after)
{
    if (brokers.count > 0)
        text_printf(arena, text, "%s%s broker%s %s%s", text->count ? "; " : "", before, text_plural(brokers.count),
                    brokers_text(arena, brokers), after);
}

bool require_coverage(struct arena *arena, const struct restore_order *order, const struct coverage *coverage,
                      struct error *err)
{
    struct text why = {0};
    add_clause(arena, &why, coverage->missing, "there is no inventory of", "");
    add_clause(arena, &why, coverage->running, "the inventory was taken while", " was running, and its logs grew");
    add_clause(arena, &why, coverage->outdated, "the inventory is older than the last start of", "");
    add_clause(arena, &why, coverage->partial, "the inventory of", " may lack a disk");
    if (why.count == 0)
        return true;
    const char *disks = coverage->partial.count ? "only server.properties shows that no disk is missing: mount them "
                                                  "all, and take one that is dead for good out of log.dirs. Then "
                                                : "";
    error_set(err, coverage->missing.count + coverage->partial.count ? ERR_UNREACHABLE : ERR_REFUSED,
              "%s; so it is not known where the newest messages are, and a restore can destroy them", why.items);
    return error_hint(err,
                      "%sstop those brokers, run `zkadmin inventory` on their hosts as shown above, and give the files "
                      "with --inventory. Name brokers that are gone for good in --drain, or accept the loss with "
                      "--allow-data-loss%s%s",
                      disks, order->newer_snapshot ? ". There is a newer snapshot: " : "",
                      order->newer_snapshot ? order->newer_snapshot : "");
}
