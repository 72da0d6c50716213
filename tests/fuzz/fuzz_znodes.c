/* The same bytes go to the decoder of each of Kafka's znodes. What we also write must survive that. */
#include "format/znodes/kraft.h"
#include "format/znodes/znodes.h"
#include "fuzz.h"

#include <string.h>

static bool try_topic(struct arena *arena, const struct znode *node, struct error *err)
{
    struct topic topic = {0};
    if (!decode_topic(arena, node, &topic, err))
        return false;
    VEC_EACH (partition, &topic.partitions)
        PROMISE(topic_partition(&topic, partition->id) == partition);
    return true;
}

static bool try_election(struct arena *arena, const struct znode *node, struct error *err)
{
    struct plan plan, again;
    if (!decode_election(arena, node, &plan, err))
        return false;
    const char *data = encode_election(arena, &plan);
    struct znode written = fuzz_znode(data, strlen(data));
    PROMISE(decode_election(arena, &written, &again, err) && plan_equal(&plan, &again));
    return true;
}

static bool try_config(struct arena *arena, const struct znode *node, struct error *err)
{
    struct config config = {0}, again = {0};
    if (!decode_config(arena, node, &config, err))
        return false;
    config_set(arena, &config, KEY_LEADER_RATE, "1000");
    const char *data = encode_config(arena, &config);
    struct znode written = fuzz_znode(data, strlen(data));
    PROMISE(decode_config(arena, &written, &again, err) && again.entries.count == config.entries.count);
    VEC_EACH (entry, &config.entries)
        PROMISE(text_equal(config_get(&again, entry->key), entry->value));
    return true;
}

bool fuzz_one(struct arena *arena, const struct text *input)
{
    struct znode node = fuzz_znode(input->items, input->count);
    struct error err = {0};
    bool taken = try_topic(arena, &node, &err);
    taken |= try_election(arena, &node, &err);
    taken |= try_config(arena, &node, &err);
    taken |= decode_broker(arena, &node, &(struct broker){0}, &err);
    taken |= decode_state(arena, &node, &(struct partition_state){0}, &err);
    taken |= decode_controller(&node, &(struct controller){0}, &err);
    taken |= decode_controller_epoch(&node, &(int32_t){0}, &err);
    taken |= decode_cluster_id(arena, &node, &(const char *){NULL}, &err);
    taken |= decode_reassignment(arena, &node, &(struct plan){0}, &err);
    taken |= !decode_migration(&node).garbled;
    taken |= decode_listener_names(arena, node.data).count > 0;
    return taken;
}
