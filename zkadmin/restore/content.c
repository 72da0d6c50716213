#include "restore/content.h"

#include "format/znodes/credentials.h"
#include "format/znodes/epochs.h"
#include "format/znodes/znodes.h"
#include "model/paths.h"

#include <string.h>

static bool exists(const struct znode *node)
{
    return node->status == ZNODE_FOUND;
}

void znode_set_text(struct znode *node, const char *text)
{
    node->data = text;
    node->length = strlen(text);
}

static bool same_bytes(const struct znode *a, const struct znode *b)
{
    return a->length == b->length && (a->length == 0 || memcmp(a->data, b->data, a->length) == 0);
}

bool znode_survived(const struct znode *saved, const struct znode *now)
{
    return exists(now) && now->created_zxid == saved->created_zxid && now->created_ms == saved->created_ms &&
           now->changed_zxid >= saved->changed_zxid;
}

enum decision judge_verbatim(const struct judged *znode)
{
    if (!exists(&znode->now))
        return DECISION_WRITE;
    return same_bytes(&znode->wanted, &znode->now) ? DECISION_KEEP : DECISION_CONFLICT;
}

bool same_config(struct arena *arena, const struct znode *a, const struct znode *b)
{
    struct config first = {0}, second = {0};
    struct error ignored;
    if (!decode_config(arena, a, &first, &ignored) || !decode_config(arena, b, &second, &ignored))
        return same_bytes(a, b);
    VEC_EACH (entry, &first.entries)
        if (!text_equal(entry->value, config_get(&second, entry->key)))
            return false;
    return first.entries.count == second.entries.count;
}

/* The run record does not come back, so nobody would ever take our throttles and retention off again.
 * False if nothing is left of a config that we had created. */
static bool remove_overrides(struct arena *arena, const struct run *run, struct znode *node)
{
    const char *entity = node->path + strlen(PATH_CONFIG "/");
    const struct override *override = run_override(run, entity);
    struct config config = {0};
    struct error ignored;
    if (!override || !decode_config(arena, node, &config, &ignored))
        return true;
    VEC_EACH (edit, &override->keys)
        config_set(arena, &config, edit->key, run_lasting_value(run, entity, &config, edit->key));
    znode_set_text(node, encode_config(arena, &config));
    return config.entries.count > 0 || !override->created_znode;
}

enum decision judge_config(struct arena *arena, const struct restore_order *order, struct judged *znode)
{
    if (znode_survived(&znode->wanted, &znode->now) && same_bytes(&znode->wanted, &znode->now))
        return DECISION_KEEP;
    bool needed = remove_overrides(arena, order->saved_run, &znode->wanted);
    if (!exists(&znode->now))
        return needed ? DECISION_WRITE : DECISION_KEEP;
    if (names_contain(&order->saved->left_out, znode->wanted.path) || !order_wants(order, ONLY_USERS))
        copy_credentials(arena, &znode->wanted, &znode->now);
    return same_config(arena, &znode->wanted, &znode->now) ? DECISION_KEEP : DECISION_CONFLICT;
}

/* An ISR is never emptied: that would leave the partition to an unclean election. */
static bool remove_stale(struct arena *arena, struct partition_state *state, struct broker_list replicas,
                         struct broker_list stale)
{
    struct broker_list isr = brokers_without(arena, state->isr, stale);
    if (isr.count == 0 || isr.count == state->isr.count)
        return false;
    state->isr = isr;
    if (brokers_contain(stale, state->leader)) {
        struct broker_list behind = brokers_without(arena, replicas, isr);
        state->leader = brokers_first(brokers_without(arena, replicas, behind));
    }
    return true;
}

static int32_t raised(int32_t epoch, int32_t margin)
{
    return epoch > INT32_MAX - margin ? INT32_MAX : epoch + margin;
}

/* A ZooKeeper that came back from its own backup looks like one that never died, so its epoch is raised too. */
enum decision judge_state(struct arena *arena, const struct restore_order *order, struct broker_list replicas,
                          struct judged *znode)
{
    struct partition_state saved = {0}, now = {0};
    struct error ignored;
    if (!decode_state(arena, &znode->wanted, &saved, &ignored))
        return judge_verbatim(znode);
    saved.leader_epoch = raised(saved.leader_epoch, EPOCH_MARGIN);
    bool readable = exists(&znode->now) && decode_state(arena, &znode->now, &now, &ignored);
    bool high_enough = readable && now.leader_epoch >= saved.leader_epoch;
    bool newer = high_enough || (readable && znode_survived(&znode->wanted, &znode->now));

    /* A newer ISR is what keeps messages safe, so not even --overwrite puts an older one in its place. */
    if (newer && (brokers_contain_all(replicas, now.isr) || brokers_contain_all(saved.isr, now.isr))) {
        if (!remove_stale(arena, &now, replicas, order->stale_brokers) && high_enough)
            return DECISION_KEEP;
        now.leader_epoch = raised(now.leader_epoch, high_enough ? 1 : EPOCH_MARGIN);
        znode_set_text(&znode->wanted, encode_state(arena, &znode->now, &now));
        return DECISION_WRITE;
    }
    if (high_enough)
        saved.leader_epoch = raised(now.leader_epoch, 1);
    remove_stale(arena, &saved, replicas, order->stale_brokers);
    znode_set_text(&znode->wanted, encode_state(arena, &znode->wanted, &saved));
    return judge_verbatim(znode);
}

enum decision judge_found_state(struct arena *arena, struct broker_list replicas, struct judged *znode)
{
    struct partition_state found = {0}, now = {0};
    struct error ignored;
    if (!decode_state(arena, &znode->wanted, &found, &ignored) || !brokers_contain_all(replicas, found.isr))
        return DECISION_KEEP;
    found.leader_epoch = raised(found.leader_epoch, EPOCH_MARGIN);
    if (exists(&znode->now) && decode_state(arena, &znode->now, &now, &ignored) &&
        now.leader_epoch >= found.leader_epoch) {
        if (brokers_same_set(now.isr, found.isr) && brokers_contain(found.isr, now.leader))
            return DECISION_KEEP;
        found.leader_epoch = raised(now.leader_epoch, 1);
    }
    znode_set_text(&znode->wanted, encode_state(arena, &znode->wanted, &found));
    return DECISION_WRITE;
}

int32_t highest_controller_epoch(const struct cluster *cluster)
{
    int32_t highest = cluster->controller.epoch > 0 ? cluster->controller.epoch : 0;
    CLUSTER_EACH_PARTITION (topic, partition, cluster)
        if (partition->state && partition->state->controller_epoch > highest)
            highest = partition->state->controller_epoch;
    return highest;
}

enum decision judge_controller_epoch(struct arena *arena, const struct restore_order *order, struct judged *znode)
{
    int32_t wanted = raised(highest_controller_epoch(order->saved_cluster), EPOCH_MARGIN), now;
    struct error ignored;
    if (exists(&znode->now) && decode_controller_epoch(&znode->now, &now, &ignored) && now >= wanted)
        return DECISION_KEEP;
    znode_set_text(&znode->wanted, arena_printf(arena, "%d", wanted));
    return DECISION_WRITE;
}

/* Even if no id had been handed out when the snapshot was taken, some may have been since. */
enum decision judge_producer_block(struct arena *arena, struct judged *znode)
{
    struct producer_block wanted = {.end = PRODUCER_BLOCK_SIZE - 1}, now;
    decode_producer_block(&znode->wanted, &wanted);
    wanted.start += PRODUCER_ID_MARGIN;
    wanted.end += PRODUCER_ID_MARGIN;
    if (decode_producer_block(&znode->now, &now) && now.end >= wanted.end)
        return DECISION_KEEP;
    znode_set_text(&znode->wanted, encode_producer_block(arena, &wanted));
    return DECISION_WRITE;
}
