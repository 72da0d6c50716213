#include "executor/notices.h"

#include "base/clock.h"
#include "format/znodes/znodes.h"
#include "model/paths.h"
#include "store/commit.h"
#include "store/source.h"

enum {
    FEW_NOTICES = 100,
    MOST_DELETIONS = 500, /* in one transaction */
    /* Longer than a broker's ZooKeeper session: one that stayed registered for this long has heard of the notice. */
    EXPIRY_MS = 30 * 1000,
    FORGET_MS = 14 * 60 * 1000, /* then Kafka is about to delete it */
    BROKER_MS_PER_NOTICE = 2,   /* beside the round trip; twice what Kafka 3.9 takes on a busy machine */
    ROUND_TRIPS_TIMED = 3,
};

static const struct config_write *announced(const struct config_writes *writes, const char *entity)
{
    VEC_EACH (write, writes)
        if (write->config_action != WRITE_NOTHING && text_equal(write->config.entity, entity))
            return write;
    return NULL;
}

/* A notice only says "read this config again", so a newer one for the same config always replaces it. Expiry is for
 * lists alone, and waits while a broker is away: one that missed a rate or a retention would keep ours for good. */
static bool is_needless(const struct notices *notices, const struct own_notice *notice,
                        const struct config_writes *writes, int64_t expired_before_ms)
{
    bool among_newest = notice + FEW_NOTICES >= notices->own.items + notices->own.count;
    return announced(writes, notice->entity) ||
           (notice->may_expire && !among_newest && notice->written_ms < expired_before_ms &&
            notices->broker_missed_ms < expired_before_ms);
}

static bool may_expire(const struct notices *notices, const struct config_write *write)
{
    VEC_EACH (older, &notices->own)
        if (!older->may_expire && text_equal(older->entity, write->config.entity))
            return false;
    return !write->beyond_lists;
}

/* ZooKeeper numbers the notices, so ours are found among the newest. One that is missed is left to Kafka. */
static void learn_names(struct notices *notices, struct arena *arena, struct zk *zk, const struct config_writes *writes)
{
    struct error ignored;
    struct znode folder;
    if (!source_read_one(arena, &(struct source){.zk = zk}, PATH_CONFIG_CHANGES, READ_CHILDREN, &folder, &ignored))
        return;
    size_t count = 0;
    VEC_EACH (write, writes)
        count += write->config_action != WRITE_NOTHING && count < folder.children.count;
    const char **names = folder.children.items + folder.children.count - count;
    struct znode *nodes = ARENA_NEW(arena, struct znode, count);
    for (size_t i = 0; i < count; i++)
        nodes[i].path = arena_printf(arena, PATH_CONFIG_CHANGES "/%s", names[i]);
    if (!zk_read(zk, arena, &(struct read){.nodes = nodes, .count = count, .parts = READ_DATA}, &ignored))
        return;
    VEC_EACH (write, writes) {
        const char *data = encode_config_notice(arena, write->config.entity);
        for (size_t i = 0; write->config_action != WRITE_NOTHING && i < count; i++) {
            if (!text_equal(nodes[i].data, data))
                continue;
            struct own_notice notice = {arena_strdup(notices->arena, names[i]),
                                        arena_strdup(notices->arena, write->config.entity), clock_steady_ms(),
                                        may_expire(notices, write)};
            VEC_PUSH(notices->arena, &notices->own, notice);
            break;
        }
    }
}

static void forget_gone(struct notices *notices)
{
    VEC_KEEP_IF(notice, &notices->own, notice->name);
}

/* Gives how many it added. They are forgotten whatever becomes of the transaction, in case one is why it fails. */
static size_t add_deletions(struct notices *notices, struct arena *arena, struct txn *txn,
                            const struct config_writes *writes, int64_t expired_before_ms)
{
    size_t count = 0;
    VEC_EACH (notice, &notices->own) {
        if (clock_steady_ms() - notice->written_ms > FORGET_MS) {
            notice->name = NULL;
        } else if (count < MOST_DELETIONS && is_needless(notices, notice, writes, expired_before_ms)) {
            txn_delete(arena, txn, arena_printf(arena, PATH_CONFIG_CHANGES "/%s", notice->name), 0);
            notice->name = NULL;
            count++;
        }
    }
    return count;
}

enum commit notices_commit(struct notices *notices, struct arena *arena, struct zk *zk, struct txn *txn,
                           const struct config_writes *writes, const struct cluster *cluster, struct error *err)
{
    if (cluster->brokers.count < notices->most_brokers)
        notices->broker_missed_ms = clock_steady_ms();
    else
        notices->most_brokers = cluster->brokers.count;
    if (writes->count == 0 || notices->may_not_delete)
        return store_commit(arena, zk, txn, err);

    int64_t delay_ms;
    if (!notices_delay(arena, zk, &delay_ms, err))
        return COMMIT_FAILED;
    size_t deletions = add_deletions(notices, arena, txn, writes, clock_steady_ms() - EXPIRY_MS - delay_ms);
    enum commit result = store_commit(arena, zk, txn, err);
    if (result == COMMIT_APPLIED)
        learn_names(notices, arena, zk, writes);
    forget_gone(notices);
    /* An ACL may let us create notices and not delete them. Nothing was written, so the caller tries again. */
    notices->may_not_delete = result == COMMIT_FAILED && deletions > 0;
    return notices->may_not_delete ? COMMIT_CONFLICT : result;
}

bool notices_delay(struct arena *arena, struct zk *zk, int64_t *delay_ms, struct error *err)
{
    *delay_ms = 0;
    struct znode folder = {.path = PATH_CONFIG_CHANGES};
    int64_t round_trip_ms = INT64_MAX;
    for (int i = 0; i < ROUND_TRIPS_TIMED; i++) {
        int64_t began = clock_steady_ms();
        if (!zk_read(zk, arena, &(struct read){.nodes = &folder, .count = 1}, err))
            return false;
        if (folder.child_count <= FEW_NOTICES)
            return true;
        int64_t took_ms = clock_steady_ms() - began;
        round_trip_ms = took_ms < round_trip_ms ? took_ms : round_trip_ms;
    }
    *delay_ms = folder.child_count * (BROKER_MS_PER_NOTICE + round_trip_ms);
    return true;
}
