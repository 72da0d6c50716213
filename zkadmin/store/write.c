#include "store/write.h"

#include "format/znodes/znodes.h"
#include "model/paths.h"

static void add_notice(struct arena *arena, struct txn *txn, const struct config *config)
{
    if (!config->without_notice)
        txn_create(arena, txn, OP_CREATE_SEQUENTIAL, CONFIG_NOTICE_PREFIX, encode_config_notice(arena, config->entity));
}

void txn_put_config(struct arena *arena, struct txn *txn, const struct config *config)
{
    const char *path = arena_printf(arena, CONFIG_PATH, config->entity);
    if (config->exists)
        txn_set(arena, txn, path, config->version, encode_config(arena, config));
    else
        txn_create(arena, txn, OP_CREATE, path, encode_config(arena, config));
    add_notice(arena, txn, config);
}

void txn_delete_config(struct arena *arena, struct txn *txn, const struct config *config)
{
    txn_delete(arena, txn, arena_printf(arena, CONFIG_PATH, config->entity), config->version);
    add_notice(arena, txn, config);
}

static void check_topics(struct arena *arena, struct txn *txn, const struct cluster *cluster, const struct plan *moves,
                         bool copies)
{
    struct names names = plan_topics(arena, moves);
    VEC_EACH (name, &names) {
        const struct topic *topic = cluster_topic(cluster, *name);
        if (topic)
            txn_check(arena, txn, arena_printf(arena, TOPIC_PATH, *name), topic->version);
        /* Its throttle must still be on. This also tells most recreated topics, whose versions start again at 0. */
        const struct config *config = copies ? cluster_topic_config(cluster, *name) : NULL;
        if (config)
            txn_check(arena, txn, arena_printf(arena, CONFIG_PATH, config->entity), config->version);
    }
}

void txn_request_reassignment(struct arena *arena, struct txn *txn, const struct cluster *cluster,
                              const struct plan *moves)
{
    check_topics(arena, txn, cluster, moves, true);
    txn_create(arena, txn, OP_CREATE, PATH_REASSIGNMENT, encode_reassignment(arena, moves));
}

void txn_request_election(struct arena *arena, struct txn *txn, const struct cluster *cluster, const struct plan *moves)
{
    check_topics(arena, txn, cluster, moves, false);
    txn_create(arena, txn, OP_CREATE, PATH_ELECTION, encode_election(arena, moves));
}

void txn_check_states(struct arena *arena, struct txn *txn, const struct cluster *cluster, const struct plan *moves)
{
    VEC_EACH (move, moves) {
        const struct partition *partition = cluster_partition(cluster, move->topic, move->partition);
        if (partition && partition->state)
            txn_check(arena, txn, arena_printf(arena, STATE_PATH, move->topic, move->partition),
                      partition->state->version);
    }
}

void txn_depose_controller(struct arena *arena, struct txn *txn, const struct cluster *cluster)
{
    /* /controller is created anew by each controller, so only the epoch tells which one we looked at. */
    if (cluster->controller.epoch_version >= 0)
        txn_check(arena, txn, PATH_CONTROLLER_EPOCH, cluster->controller.epoch_version);
    if (cluster->reassignment.exists)
        txn_delete(arena, txn, PATH_REASSIGNMENT, cluster->reassignment.version);
    if (cluster->controller.id != NO_BROKER)
        txn_delete(arena, txn, PATH_CONTROLLER, cluster->controller.version);
}

bool txn_ensure_folder(struct arena *arena, struct zk *zk, struct txn *txn, const char *path, struct error *err)
{
    struct znode folder = {.path = path};
    if (!zk_read(zk, arena, &(struct read){.nodes = &folder, .count = 1, .parts = READ_DATA}, err))
        return false;
    if (folder.status == ZNODE_MISSING)
        txn_create(arena, txn, OP_CREATE, path, NULL);
    return true;
}

bool txn_ensure_broker_configs(struct arena *arena, struct zk *zk, struct txn *txn, struct error *err)
{
    struct znode nodes[] = {{.path = PATH_CLUSTER_ID}, {.path = PATH_BROKER_CONFIGS}};
    if (!zk_read(zk, arena, &(struct read){.nodes = nodes, .count = COUNT_OF(nodes)}, err))
        return false;
    if (nodes[0].status != ZNODE_MISSING && nodes[1].status == ZNODE_MISSING)
        txn_create(arena, txn, OP_CREATE, PATH_BROKER_CONFIGS, NULL);
    return true;
}
