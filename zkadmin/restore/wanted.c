#include "restore/wanted.h"

#include "format/znodes/credentials.h"
#include "format/znodes/epochs.h"
#include "format/znodes/znodes.h"
#include "model/paths.h"
#include "model/view.h"

enum {
    DEFAULT_HIGHEST_MANUAL_ID = 1000,
    MOST_GENERATED_IDS = 10000, /* an id further above the manual ones was chosen by hand */
};

struct builder {
    struct arena *arena;
    const struct restore_order *order;
    const struct survey *survey;
    struct snapshot *wanted;
};

static void add_text(struct arena *arena, struct snapshot *snapshot, const char *path, const char *text)
{
    struct znode node = {.path = path, .status = ZNODE_FOUND, .data = text, .length = text ? strlen(text) : 0};
    VEC_PUSH(arena, &snapshot->znodes, node);
}

const struct snapshot *snapshot_of_no_topics(struct arena *arena, const struct inventories *inventories)
{
    static const char *const folders[] = {PATH_DELETIONS, PATH_BROKERS, PATH_TOPICS, PATH_CONFIG_CHANGES,
                                          PATH_TOPIC_CONFIGS};
    struct snapshot *snapshot = ARENA_NEW(arena, struct snapshot, 1);
    snapshot->file = "the inventories";
    VEC_EACH (inventory, inventories) {
        if (!snapshot->cluster_id && inventory->cluster_id) {
            snapshot->cluster_id = inventory->cluster_id;
            snapshot->file = inventory->file;
        }
    }
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        add_text(arena, snapshot, folders[i], NULL);
    add_text(arena, snapshot, PATH_CONTROLLER_EPOCH, "0");
    snapshot_sort(snapshot);
    return snapshot;
}

/* The first name below `root`, or NULL. */
static const char *name_below(struct arena *arena, const char *path, const char *root)
{
    if (!path_within(path, root) || text_equal(path, root))
        return NULL;
    const char *name = path + strlen(root) + 1;
    return arena_strndup(arena, name, strcspn(name, "/"));
}

static bool wants_topic_configs(const struct restore_order *order)
{
    return order_wants(order, ONLY_CONFIGS | ONLY_TOPICS);
}

static bool keeps_saved_config(const struct restore_order *order, const struct found_topic *topic)
{
    return wants_topic_configs(order) && (!topic || topic->fate == FATE_KNOWN);
}

/* Whether a saved znode comes back as it is. No controller can start beside an unreadable topic. */
static bool is_wanted(const struct builder *b, const char *path)
{
    const struct restore_order *order = b->order;
    const char *name = name_below(b->arena, path, PATH_TOPICS);
    if (name)
        return order_wants(order, ONLY_PLACEMENT | ONLY_TOPICS) && order_chooses(order, name) &&
               !survey_topic(b->survey, name) && !cluster_unreadable(order->saved_cluster, TOPIC_PATH, name);
    if ((name = name_below(b->arena, path, PATH_TOPIC_CONFIGS)))
        return order_chooses(order, name) && keeps_saved_config(order, survey_topic(b->survey, name));
    if (text_equal(path, PATH_REASSIGNMENT)) /* the disks show how far that move came */
        return b->survey->topics.count == 0 && !order->topics;
    if (name_below(b->arena, path, PATH_BROKER_CONFIGS))
        return order_wants(order, ONLY_CONFIGS);
    if (path_within(path, PATH_KAFKA_ACLS) || path_within(path, PATH_PREFIXED_KAFKA_ACLS))
        return order_wants(order, ONLY_ACLS);
    if (path_within(path, PATH_TOKENS))
        return order_wants(order, ONLY_USERS);
    if ((name = name_below(b->arena, path, PATH_USERS)) && text_equal(name, path + strlen(PATH_USERS "/")))
        return order_wants(order, ONLY_USERS | ONLY_QUOTAS);
    if (name || name_below(b->arena, path, PATH_CONFIG "/clients") || name_below(b->arena, path, PATH_CONFIG "/ips"))
        return order_wants(order, ONLY_QUOTAS);
    return true;
}

/* A user's znode holds both quotas and credentials. The half that was not chosen stays as it is now. */
static void add_half_of_user(struct builder *b, struct znode node)
{
    const struct znode *now = snapshot_find(b->order->present, node.path), saved = node;
    bool has_credentials = remove_credentials(b->arena, &node);
    if (order_wants(b->order, ONLY_USERS) && !has_credentials)
        return;
    if (order_wants(b->order, ONLY_USERS)) {
        node.data = now ? now->data : NULL;
        node.length = now ? now->length : 0;
        remove_credentials(b->arena, &node);
        copy_credentials(b->arena, &node, &saved);
    }
    VEC_PUSH(b->arena, &b->wanted->znodes, node);
}

/* Adds `path` with the ACL and the numbers that it was saved with, if it was. */
static void add_changed(struct builder *b, const char *path, const char *text)
{
    const struct znode *saved = snapshot_find(b->order->saved, path);
    struct znode node = saved && saved->status == ZNODE_FOUND ? *saved : (struct znode){.status = ZNODE_FOUND};
    node.path = path;
    node.data = text;
    node.length = text ? strlen(text) : 0;
    VEC_PUSH(b->arena, &b->wanted->znodes, node);
}

static bool describes(struct arena *arena, const struct znode *node, const struct topic *wanted)
{
    struct topic topic = {0};
    struct error ignored;
    if (!node || !decode_topic(arena, node, &topic, &ignored) || !text_equal(topic.id, wanted->id) ||
        topic.partitions.count != wanted->partitions.count)
        return false;
    VEC_EACH (partition, &topic.partitions) {
        const struct partition *other = topic_partition(wanted, partition->id);
        if (!other || partition_is_marked(partition) || !brokers_equal(partition->replicas, other->replicas))
            return false;
    }
    return true;
}

/* A znode that already says the same keeps its bytes, and the fields that we do not know. */
static void add_topic(struct builder *b, const struct found_topic *found)
{
    struct topic topic = {.id = found->id, .marks_moves = found->known && found->known->marks_moves};
    VEC_EACH (partition, &found->partitions)
        VEC_PUSH(b->arena, &topic.partitions, (struct partition){.id = partition->id, .replicas = partition->replicas});
    const char *path = arena_printf(b->arena, TOPIC_PATH, found->name);
    const struct znode *saved = snapshot_find(b->order->saved, path), *now = snapshot_find(b->order->present, path);
    add_changed(b, path,
                describes(b->arena, now, &topic)     ? now->data
                : describes(b->arena, saved, &topic) ? saved->data
                                                     : encode_topic(b->arena, &topic));
}

static void add_state(struct builder *b, const struct found_topic *topic, const struct found_partition *partition)
{
    const char *path = arena_printf(b->arena, STATE_PATH, topic->name, partition->id);
    const struct partition_state *known = partition->known ? partition->known->state : NULL;
    struct broker_list behind = brokers_without(b->arena, partition->replicas, partition->isr);
    struct partition_state state = {.leader = brokers_first(brokers_without(b->arena, partition->replicas, behind)),
                                    .leader_epoch = (int32_t)partition->leader_epoch,
                                    .isr = partition->isr};
    if (known && brokers_contain(state.isr, known->leader))
        state.leader = known->leader;
    const struct znode *stored = known && !topic->known_from_present ? snapshot_find(b->order->saved, path) : NULL;
    add_changed(b, path, stored ? encode_state(b->arena, stored, &state) : encode_new_state(b->arena, &state));
}

static const struct znode *config_in(struct arena *arena, const struct snapshot *snapshot, const char *topic)
{
    const struct znode *node = snapshot_find(snapshot, arena_printf(arena, PATH_TOPIC_CONFIGS "/%s", topic));
    return node && node->status == ZNODE_FOUND ? node : NULL;
}

bool topic_config_is_known(struct arena *arena, const struct restore_order *order, const struct survey *survey,
                           const struct found_topic *topic)
{
    return topic->fate == FATE_KNOWN &&
           ((wants_topic_configs(order) && config_in(arena, order->saved, topic->name)) ||
            (survey->coverage.present_is_ours && config_in(arena, order->present, topic->name)));
}

/* Kafka's own topics get what Kafka creates them with, and another is compacted if the cleaner has been at it. */
static const char *config_from_disks(struct arena *arena, const struct found_topic *topic)
{
    struct config config = {0};
    bool compacted = topic_is_kafkas_own(topic->name);
    VEC_EACH (partition, &topic->partitions)
        compacted |= partition->best && partition->best->compacted;
    if (compacted)
        config_set(arena, &config, KEY_CLEANUP_POLICY, "compact");
    if (topic_is_kafkas_own(topic->name)) {
        bool of_offsets = text_equal(topic->name, "__consumer_offsets");
        config_set(arena, &config, "segment.bytes", "104857600");
        config_set(arena, &config, "compression.type", of_offsets ? "producer" : "uncompressed");
        config_set(arena, &config, KEY_UNCLEAN_ELECTION, of_offsets ? NULL : "false");
        bool can_spare_one = !of_offsets && topic->partitions.items[0].replicas.count >= 3;
        config_set(arena, &config, KEY_MIN_ISR, can_spare_one ? "2" : NULL);
    }
    return encode_config(arena, &config);
}

static void add_found(struct builder *b, const struct found_topic *topic)
{
    const struct restore_order *order = b->order;
    if (topic->fate == FATE_DELETED)
        return;
    if (!keeps_saved_config(order, topic) || !config_in(b->arena, order->saved, topic->name)) {
        const struct znode *now = config_in(b->arena, order->present, topic->name);
        if (now)
            VEC_PUSH(b->arena, &b->wanted->znodes, *now);
        else
            add_changed(b, arena_printf(b->arena, PATH_TOPIC_CONFIGS "/%s", topic->name),
                        config_from_disks(b->arena, topic));
    }
    if (!order_wants(order, ONLY_PLACEMENT | ONLY_TOPICS))
        return;
    add_topic(b, topic);
    VEC_EACH (partition, &topic->partitions)
        add_state(b, topic, partition);
}

/* The ids that an earlier restore skipped may lie in batches that were not read, but its epochs show. */
static void add_producer_block(struct builder *b)
{
    const struct znode *saved = snapshot_find(b->order->saved, PATH_PRODUCER_BLOCK);
    struct producer_block block = {.end = PRODUCER_BLOCK_SIZE - 1};
    int64_t highest = b->survey->highest_epoch / EPOCH_MARGIN * PRODUCER_ID_MARGIN;
    highest = b->survey->highest_producer_id > highest ? b->survey->highest_producer_id : highest;
    if (saved)
        decode_producer_block(saved, &block);
    if (highest > block.end) {
        block.start = highest - highest % PRODUCER_BLOCK_SIZE;
        block.end = block.start + PRODUCER_BLOCK_SIZE - 1;
    }
    add_changed(b, PATH_PRODUCER_BLOCK, encode_producer_block(b->arena, &block));
}

/* A generated id is the counter's version above the highest manual id. */
static void add_broker_counter(struct builder *b)
{
    const struct znode *saved = snapshot_find(b->order->saved, PATH_BROKER_COUNTER);
    add_changed(b, PATH_BROKER_COUNTER, saved ? saved->data : NULL);
    struct znode *counter = &b->wanted->znodes.items[b->wanted->znodes.count - 1];
    VEC_EACH (inventory, &b->survey->coverage.inventories) {
        int64_t manual;
        if (!config_get_number(&inventory->settings, KEY_HIGHEST_MANUAL_ID, &manual) || manual < 0)
            manual = DEFAULT_HIGHEST_MANUAL_ID;
        if (inventory->broker - manual > counter->version && inventory->broker - manual <= MOST_GENERATED_IDS)
            counter->version = (int32_t)(inventory->broker - manual);
    }
}

/* A broker of 2.4 or later starts only under the id on its disks. Where nothing has one, that in ZooKeeper stays. */
static void add_cluster_id(struct builder *b)
{
    const char *id = NULL;
    VEC_EACH (inventory, &b->survey->coverage.inventories)
        id = inventory->cluster_id ? inventory->cluster_id : id;
    b->wanted->cluster_id = id ? id : b->order->present->cluster_id;
    if (b->wanted->cluster_id)
        add_changed(b, PATH_CLUSTER_ID, encode_cluster_id(b->arena, b->wanted->cluster_id));
}

const struct snapshot *wanted_znodes(struct arena *arena, const struct restore_order *order,
                                     const struct survey *survey)
{
    const struct snapshot *saved = order->saved;
    struct builder b = {arena, order, survey, ARENA_NEW(arena, struct snapshot, 1)};
    *b.wanted = (struct snapshot){.file = saved->file, .cluster_id = saved->cluster_id};
    bool has_disks = order->inventories.count > 0,
         splits_users = order_wants(order, ONLY_USERS) != order_wants(order, ONLY_QUOTAS);
    VEC_EACH (node, &saved->znodes) {
        bool is_counter = text_equal(node->path, PATH_PRODUCER_BLOCK) || text_equal(node->path, PATH_BROKER_COUNTER);
        if ((has_disks && is_counter) || !is_wanted(&b, node->path))
            continue;
        if (splits_users && node->status == ZNODE_FOUND && text_equal(path_parent(arena, node->path), PATH_USERS))
            add_half_of_user(&b, *node);
        else
            VEC_PUSH(arena, &b.wanted->znodes, *node);
    }
    VEC_EACH (topic, &survey->topics)
        add_found(&b, topic);
    if (has_disks) {
        add_producer_block(&b);
        add_broker_counter(&b);
    }
    if (has_disks && !snapshot_find(saved, PATH_CLUSTER_ID))
        add_cluster_id(&b);
    snapshot_sort(b.wanted);
    return b.wanted;
}
