#include "store/load.h"

#include "base/clock.h"
#include "format/znodes/znodes.h"
#include "model/paths.h"
#include "model/topic_identity.h"
#include "model/transit.h"
#include "store/activity_load.h"
#include "store/maintenance_store.h"
#include "store/run_load.h"

#include <errno.h>
#include <string.h>

/* Znodes of one kind are read together, and each is decoded as it arrives. */
struct loader {
    struct arena *arena;
    struct arena *scratch; /* for the znodes that are wanted, until they are decoded; NULL while there are none */
    const struct source *source;
    struct cluster *cluster;
    struct error *err;
    bool local; /* damage to one of these znodes says nothing of the others */
    VEC(struct znode) nodes;
    VEC(void *) subjects; /* what each znode describes */
    bool (*decode)(struct loader *loader, const struct znode *node, void *subject, struct error *cause);
};

static struct arena *scratch_of(struct loader *loader)
{
    if (!loader->scratch)
        loader->scratch = arena_new();
    return loader->scratch;
}

static void want(struct loader *loader, const char *path, const void *subject)
{
    VEC_PUSH(scratch_of(loader), &loader->nodes, (struct znode){.path = path});
    VEC_PUSH(loader->scratch, &loader->subjects, (void *)subject);
}

static void want_child(struct loader *loader, const char *parent, const char *name)
{
    want(loader, path_of_child(scratch_of(loader), parent, name), name);
}

static void on_answer(void *context, size_t index)
{
    struct loader *loader = context;
    const struct znode *node = &loader->nodes.items[index];
    bool denied = node->status == ZNODE_DENIED;
    struct error cause;
    if (node->status == ZNODE_MISSING ||
        (!denied && loader->decode(loader, node, loader->subjects.items[index], &cause)))
        return;
    struct unreadable entry = {.path = arena_strdup(loader->arena, node->path),
                               .cause = denied ? "access denied" : arena_strdup(loader->arena, cause.message),
                               .denied = denied};
    if (text_starts_with(node->path, PATH_TOPICS "/")) {
        const char *name = entry.path + strlen(PATH_TOPICS "/");
        entry.topic = strchr(name, '/') ? NULL : name;
        entry.traps_controller = !denied && (entry.topic || state_traps_controller(node));
    }
    VEC_PUSH(loader->arena, &loader->cluster->unreadable, entry);
}

/* Being denied everything, a topic that a command names, or what Kafka hides, is a lack of credentials. */
static bool can_go_on(const struct loader *loader, const struct unreadable *znodes, size_t count, size_t read)
{
    size_t denied = 0;
    for (const struct unreadable *znode = znodes; znode < znodes + count; znode++) {
        denied += znode->denied;
        bool named = znode->topic && loader->cluster->only_topics && loader->source->on_unreadable;
        if (znode->denied && (!loader->local || named || denied == read || path_is_private(znode->path)))
            return source_denied(loader->source, znodes->denied ? znodes->path : znode->path, loader->err);
        if (!loader->local) {
            error_set(loader->err, ERR_REFUSED, "cannot understand the znode %s: %s", znode->path, znode->cause);
            return error_hint(loader->err,
                              "`zkadmin check` lists all such znodes; a snapshot shows what they held before");
        }
    }
    if (loader->source->on_unreadable)
        loader->source->on_unreadable(loader->source->context, znodes, count);
    return true;
}

static bool read_wanted(struct loader *loader, unsigned parts)
{
    struct cluster *cluster = loader->cluster;
    struct read read = {loader->nodes.items, loader->nodes.count, parts, on_answer, loader};
    size_t known = cluster->unreadable.count;
    struct arena *for_answers = parts & READ_CHILDREN ? loader->arena : loader->scratch; /* names are kept */
    bool answered = read.count == 0 || source_read(for_answers, loader->source, &read, loader->err);
    arena_free(loader->scratch);
    loader->scratch = NULL;
    loader->nodes = (__typeof__(loader->nodes)){0};
    loader->subjects = (__typeof__(loader->subjects)){0};
    if (!answered || cluster->unreadable.count == known)
        return answered;
    bool ok = loader->source->tolerant ||
              can_go_on(loader, cluster->unreadable.items + known, cluster->unreadable.count - known, read.count);
    cluster_sort(cluster);
    return ok;
}

static bool take_children(struct loader *loader, const struct znode *node, void *subject, struct error *cause)
{
    (void)loader, (void)cause;
    *(struct names *)subject = node->children;
    return true;
}

/* A request that we cannot read is a state of the cluster, which `cancel` fixes, and no reason to fail. */
static void take_request(struct arena *arena, const struct znode *node, struct request *request,
                         bool (*decode)(struct arena *, const struct znode *, struct plan *, struct error *))
{
    *request = (struct request){.exists = true,
                                .version = node->version,
                                .created_ms = node->created_ms,
                                .created_zxid = node->created_zxid,
                                .changed_zxid = node->changed_zxid};
    struct error ignored;
    request->garbled = !decode(arena, node, &request->moves, &ignored);
    if (request->garbled)
        request->moves = (struct plan){0};
    plan_sort(&request->moves);
}

static bool take_control_znode(struct loader *loader, const struct znode *node, void *subject, struct error *cause)
{
    struct cluster *cluster = loader->cluster;
    if (subject == &cluster->controller)
        return decode_controller(node, &cluster->controller, cause);
    if (subject == &cluster->controller.epoch_version) {
        cluster->controller.epoch_version = node->version;
        return decode_controller_epoch(node, &cluster->controller.epoch, cause);
    }
    if (subject == &cluster->id) {
        cluster->id_zxid = node->created_zxid;
        return decode_cluster_id(loader->arena, node, &cluster->id, cause);
    }
    take_request(loader->arena, node, subject, subject == &cluster->election ? decode_election : decode_reassignment);
    if (subject == &cluster->reassignment)
        cluster->reassignment.has_log_dirs = reassignment_has_log_dirs(node);
    return true;
}

static bool take_broker(struct loader *loader, const struct znode *node, void *name, struct error *cause)
{
    char *end;
    errno = 0;
    long id = strtol(name, &end, 10);
    if (errno || *end || end == name || id < 0 || id > INT32_MAX)
        return error_set(cause, ERR_REFUSED, "its name is not a broker id");
    struct broker broker = {.registered_zxid = node->created_zxid, .registered_ms = node->created_ms};
    bool ok = decode_broker(loader->arena, node, &broker, cause);
    broker.id = (broker_id)id; /* registered, and so alive, even if the rest is unreadable */
    VEC_PUSH(loader->arena, &loader->cluster->brokers, broker);
    return ok;
}

static bool take_topic(struct loader *loader, const struct znode *node, void *name, struct error *cause)
{
    struct topic topic = {0};
    if (!decode_topic(loader->arena, node, &topic, cause))
        return false;
    topic.name = name;
    topic.config_unread = true;
    VEC_EACH (partition, &topic.partitions)
        partition->state_unread = true;
    topic.version = node->version;
    topic.created_zxid = node->created_zxid;
    topic.changed_ms = node->changed_ms;
    topic.changed_zxid = node->changed_zxid;
    VEC_PUSH(loader->arena, &loader->cluster->topics, topic);
    return true;
}

/* Up to 0.10.1 deletion is off by default, and the controller then leaves the marker of a topic that lives on. */
static bool markers_can_be_stale(const struct cluster *cluster)
{
    enum { FORMAT_OF_0_10_2 = 4 };
    const struct broker *controller = cluster_broker(cluster, cluster->controller.id);
    return controller && controller->format > 0 && controller->format < FORMAT_OF_0_10_2;
}

static bool take_deletion(struct loader *loader, const struct znode *node, void *name, struct error *cause)
{
    (void)cause;
    VEC_PUSH(loader->arena, &loader->cluster->deletions, (struct deletion){name, node->created_ms});
    struct topic *topic = cluster_has_loaded(loader->cluster, name) ? cluster_topic(loader->cluster, name) : NULL;
    if (topic)
        topic->deleting = !markers_can_be_stale(loader->cluster);
    return true;
}

static bool take_state(struct loader *loader, const struct znode *node, void *partition, struct error *cause)
{
    struct partition_state *state = ARENA_NEW(loader->arena, struct partition_state, 1);
    if (!decode_state(loader->arena, node, state, cause))
        return false;
    if (partition_is_marked(partition))
        state->stored = arena_strndup(loader->arena, node->data, node->length);
    ((struct partition *)partition)->state = state;
    return true;
}

static bool take_config(struct loader *loader, const struct znode *node, void *entity, struct error *cause)
{
    struct config config = {0};
    if (!decode_config(loader->arena, node, &config, cause))
        return false;
    config.entity = entity;
    config.exists = true;
    config.version = node->version;
    VEC_PUSH(loader->arena, &loader->cluster->configs, config);
    return true;
}

static void want_children(struct loader *loader, const char *parent, const struct names *names)
{
    VEC_EACH (name, names)
        want_child(loader, parent, *name);
}

static bool load_control_znodes(struct loader *loader)
{
    struct cluster *cluster = loader->cluster;
    want(loader, PATH_REASSIGNMENT, &cluster->reassignment);
    want(loader, PATH_ELECTION, &cluster->election);
    want(loader, PATH_CLUSTER_ID, &cluster->id);
    want(loader, PATH_CONTROLLER, &cluster->controller);
    want(loader, PATH_CONTROLLER_EPOCH, &cluster->controller.epoch_version);
    loader->decode = take_control_znode;
    return read_wanted(loader, READ_DATA);
}

static struct cluster *load_topics(struct arena *arena, const struct source *source, const struct names *topics,
                                   struct error *err)
{
    struct cluster *cluster = ARENA_NEW(arena, struct cluster, 1);
    cluster->seen_at_ms = source->zk ? clock_wall_ms() : source->snapshot->taken_ms;
    cluster->only_topics = topics ? arena_copy(arena, topics, 1, sizeof *topics) : NULL;
    cluster->configs_unread = true;
    cluster->controller = (struct controller){.id = NO_BROKER, .epoch = -1, .epoch_version = -1};
    struct loader loader = {.arena = arena, .source = source, .cluster = cluster, .err = err};
    if (!load_control_znodes(&loader))
        return NULL;

    struct names brokers = {0}, deletions = {0}, all_topics = {0};
    want(&loader, PATH_BROKERS, &brokers);
    want(&loader, PATH_DELETIONS, &deletions);
    if (!topics)
        want(&loader, PATH_TOPICS, &all_topics);
    loader.decode = take_children;
    if (!read_wanted(&loader, READ_CHILDREN))
        return NULL;

    loader.local = true;
    want_children(&loader, PATH_BROKERS, &brokers);
    loader.decode = take_broker;
    if (!read_wanted(&loader, READ_DATA))
        return NULL;

    VEC_EACH (name, topics ? topics : &all_topics)
        if (topic_name_fits_a_znode(*name))
            want_child(&loader, PATH_TOPICS, *name);
    loader.decode = take_topic;
    if (!read_wanted(&loader, READ_DATA))
        return NULL;
    cluster_sort(cluster);

    want_children(&loader, PATH_DELETIONS, &deletions);
    loader.decode = take_deletion;
    return read_wanted(&loader, READ_DATA) ? cluster : NULL;
}

static void want_state(struct loader *loader, const char *topic, struct partition *partition)
{
    if (partition)
        partition->state_unread = false;
    if (partition && !cluster_unreadable(loader->cluster, STATE_PATH, topic, partition->id))
        want(loader, path_of_state(scratch_of(loader), topic, partition->id), partition);
}

/* Topics are read well before their states. One that began to be deleted in between looks offline or out of sync. The
 * controller removes the marker last, so that is read first. */
static bool notice_deletions(struct loader *loader, const struct names *suspects)
{
    struct znode *nodes = ARENA_NEW(loader->arena, struct znode, 2 * suspects->count);
    for (size_t i = 0; i < suspects->count; i++) {
        nodes[2 * i].path = arena_printf(loader->arena, PATH_DELETIONS "/%s", suspects->items[i]);
        nodes[2 * i + 1].path = arena_printf(loader->arena, TOPIC_PATH, suspects->items[i]);
    }
    struct read read = {.nodes = nodes, .count = 2 * suspects->count, .parts = READ_DATA};
    if (!source_read(loader->arena, loader->source, &read, loader->err))
        return false;
    for (size_t i = 0; i < suspects->count; i++) {
        struct topic *topic = cluster_topic(loader->cluster, suspects->items[i]);
        const struct znode *marker = &nodes[2 * i], *now = &nodes[2 * i + 1];
        topic->deleting = (marker->status == ZNODE_FOUND && !markers_can_be_stale(loader->cluster)) ||
                          now->status == ZNODE_MISSING ||
                          (now->status == ZNODE_FOUND &&
                           topic_was_recreated((struct topic_identity){.created_zxid = now->created_zxid}, topic));
    }
    return true;
}

static bool read_suspects_again(struct loader *loader, const struct plan *only)
{
    const struct cluster *cluster = loader->cluster;
    struct names suspects = {0};
    CLUSTER_EACH_PARTITION (topic, partition, cluster) {
        if (topic->deleting || (only && !plan_find(only, topic->name, partition->id)) ||
            partition_all_in_sync(cluster, partition, partition->replicas) ||
            partition_is_moving(cluster, topic->name, partition))
            continue;
        VEC_PUSH(loader->arena, &suspects, topic->name);
        break;
    }
    return suspects.count == 0 || notice_deletions(loader, &suspects);
}

static bool load_states(struct arena *arena, const struct source *source, struct cluster *cluster,
                        const struct plan *only, struct error *err)
{
    struct loader loader = {
        .arena = arena, .source = source, .cluster = cluster, .err = err, .local = true, .decode = take_state};
    if (only) {
        VEC_EACH (move, only)
            if (cluster_has_loaded(cluster, move->topic))
                want_state(&loader, move->topic, cluster_partition(cluster, move->topic, move->partition));
    } else {
        CLUSTER_EACH_PARTITION (topic, partition, cluster)
            want_state(&loader, topic->name, partition);
    }
    return read_wanted(&loader, READ_DATA) && (!source->zk || read_suspects_again(&loader, only));
}

static void want_config(struct loader *loader, const char *entity)
{
    if (!cluster_loaded_config(loader->cluster, entity) &&
        !(loader->source->tolerant && cluster_unreadable_config(loader->cluster, entity)))
        want_child(loader, PATH_CONFIG, entity);
}

static bool load_configs(struct arena *arena, const struct source *source, struct cluster *cluster,
                         const struct names *topics, struct error *err)
{
    struct loader loader = {.arena = arena, .source = source, .cluster = cluster, .err = err, .decode = take_children};
    struct names brokers = {0};
    want(&loader, PATH_BROKER_CONFIGS, &brokers);
    if (!read_wanted(&loader, READ_CHILDREN))
        return false;

    cluster->configs_unread = false;
    VEC_EACH (topic, &cluster->topics)
        topic->config_unread &= topics && !names_contain(topics, topic->name);
    VEC_EACH (name, &brokers)
        want_config(&loader, arena_printf(arena, "brokers/%s", *name));
    if (topics) {
        VEC_EACH (name, topics)
            if (topic_name_fits_a_znode(*name))
                want_config(&loader, topic_entity(arena, *name));
    } else {
        VEC_EACH (topic, &cluster->topics)
            want_config(&loader, topic_entity(arena, topic->name));
        VEC_EACH (znode, &cluster->unreadable)
            if (znode->topic)
                want_config(&loader, topic_entity(arena, znode->topic));
    }
    loader.local = true;
    loader.decode = take_config;
    bool ok = read_wanted(&loader, READ_DATA);
    cluster_sort(cluster);
    return ok;
}

static const struct names *chosen_topics(struct arena *arena, struct load load)
{
    struct names planned = load.partitions ? plan_topics(arena, load.partitions) : (struct names){0};
    return load.topics || !load.partitions ? load.topics : arena_copy(arena, &planned, 1, sizeof planned);
}

static bool load_maintenance(struct arena *arena, const struct source *source, struct cluster *cluster,
                             struct error *err)
{
    struct error cause = {0};
    if ((cluster->maintenance = maintenance_load(arena, source, &cause)))
        return true;
    if (cause.may_pass) {
        *err = cause;
        return false;
    }
    struct unreadable znode = {PATH_MAINTENANCE, arena_strdup(arena, cause.message),
                               .denied = cause.kind == ERR_UNREACHABLE};
    VEC_PUSH(arena, &cluster->unreadable, znode);
    cluster_sort(cluster);
    if (source->on_unreadable && !source->tolerant)
        source->on_unreadable(source->context, &znode, 1);
    return true;
}

bool cluster_load_more(struct arena *arena, const struct source *source, struct cluster *cluster, struct load load,
                       struct error *err)
{
    struct source for_configs = *source;
    for_configs.tolerant |= load.parts & LOAD_CONFIGS_IF_ALLOWED;
    struct plan moving = load.parts & LOAD_MOVING_STATES ? cluster_moves_in_flight(arena, cluster) : (struct plan){0};
    return (!(load.parts & (LOAD_CONFIGS | LOAD_CONFIGS_IF_ALLOWED)) ||
            load_configs(arena, &for_configs, cluster, chosen_topics(arena, load), err)) &&
           (!(load.parts & LOAD_STATES) || load_states(arena, source, cluster, load.partitions, err)) &&
           (moving.count == 0 || load_states(arena, source, cluster, &moving, err)) &&
           (!(load.parts & LOAD_MAINTENANCE) || load_maintenance(arena, source, cluster, err)) &&
           (!(load.parts & LOAD_ACTIVITY) ||
            (cluster->activity = activity_load(arena, source, cluster->activity, err)));
}

struct cluster *cluster_load(struct arena *arena, const struct source *source, struct load load, struct error *err)
{
    if (load.run && !(*load.run = run_load_whole(arena, source, err)))
        return NULL;
    const struct activity *activity = NULL; /* before and after, since a roll goes on meanwhile */
    if (load.parts & LOAD_ACTIVITY && !(activity = activity_load(arena, source, NULL, err)))
        return NULL;
    struct cluster *cluster =
        load_topics(arena, source, load.parts & LOAD_ALL_TOPICS ? NULL : chosen_topics(arena, load), err);
    if (!cluster)
        return NULL;
    cluster->facts = source->facts;
    cluster->activity = activity;
    return cluster_load_more(arena, source, cluster, load, err) ? cluster : NULL;
}
