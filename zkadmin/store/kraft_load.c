#include "store/kraft_load.h"

#include "format/znodes/kraft.h"
#include "format/znodes/znodes.h"
#include "model/paths.h"

struct znodes {
    VEC_FIELDS(struct znode);
};

struct reader {
    struct arena *arena;
    const struct source *source;
    struct kraft_znodes *result;
    struct error *err;
};

static bool read_all(const struct reader *reader, struct znodes *nodes, unsigned parts)
{
    struct read read = {.nodes = nodes->items, .count = nodes->count, .parts = parts};
    if (nodes->count > 0 && !source_read(reader->arena, reader->source, &read, reader->err))
        return false;
    VEC_EACH (node, nodes)
        if (node->status == ZNODE_DENIED)
            VEC_PUSH(reader->arena, &reader->result->denied, node->path);
    return true;
}

static void add_children(struct arena *arena, struct znodes *nodes, const struct znode *parent, const char *below)
{
    VEC_EACH (name, &parent->children)
        VEC_PUSH(arena, nodes, (struct znode){.path = arena_printf(arena, "%s/%s%s", parent->path, *name, below)});
}

static void take_quota(const struct reader *reader, const struct znode *node)
{
    struct config config = {.entity = node->path + strlen(PATH_CONFIG "/")};
    struct error ignored = {0};
    if (node->status != ZNODE_FOUND)
        return;
    if (decode_config(reader->arena, node, &config, &ignored))
        VEC_PUSH(reader->arena, &reader->result->quotas, config);
    else
        VEC_PUSH(reader->arena, &reader->result->garbled_quotas, node->path);
}

/* The deepest are /config/users/USER/clients/CLIENT. */
static bool read_quotas(const struct reader *reader)
{
    enum { DEEPEST = 3 };
    struct znode roots[] = {{.path = PATH_USERS}, {.path = PATH_CONFIG "/clients"}, {.path = PATH_CONFIG "/ips"}};
    struct znodes level = {roots, COUNT_OF(roots), 0};
    for (int depth = 0; depth <= DEEPEST; depth++) {
        if (!read_all(reader, &level, READ_DATA | READ_CHILDREN))
            return false;
        struct znodes next = {0};
        VEC_EACH (node, &level) {
            if (depth % 2 == 1)
                take_quota(reader, node);
            add_children(reader->arena, &next, node, "");
        }
        level = next;
    }
    return true;
}

static bool read_users_of_zookeeper(const struct reader *reader, const struct znode *consumers,
                                    const struct znode *acls, const struct znode *prefixed_acls)
{
    struct znodes members = {0}, resources = {0};
    add_children(reader->arena, &members, consumers, "/ids");
    add_children(reader->arena, &resources, acls, "");
    VEC_EACH (pattern, &prefixed_acls->children)
        VEC_PUSH(reader->arena, &resources,
                 (struct znode){.path = arena_printf(reader->arena, "%s/%s/Topic", prefixed_acls->path, *pattern)});
    if (!read_all(reader, &members, READ_CHILDREN) || !read_all(reader, &resources, READ_CHILDREN))
        return false;
    for (size_t i = 0; i < members.count; i++)
        if (members.items[i].children.count > 0)
            VEC_PUSH(reader->arena, &reader->result->consumer_groups, consumers->children.items[i]);
    VEC_EACH (resource, &resources)
        reader->result->has_kafka_acls |= resource->children.count > 0;
    return true;
}

static bool is_locked(const struct znode *node)
{
    enum { WRITE_AND_CREATE = 2 | 4 };
    if (!node->acl)
        return false;
    VEC_EACH (entry, node->acl)
        if (text_equal(entry->scheme, "world") && (entry->permissions & WRITE_AND_CREATE) == WRITE_AND_CREATE)
            return false;
    return true;
}

struct kraft_znodes *kraft_znodes_load(struct arena *arena, const struct source *source, const struct cluster *cluster,
                                       struct error *err)
{
    struct kraft_znodes *result = ARENA_NEW(arena, struct kraft_znodes, 1);
    struct reader reader = {arena, source, result, err};
    enum { MIGRATION, BROKER_CONFIGS, CONSUMERS, ACLS, PREFIXED_ACLS };
    struct znode nodes[] = {[MIGRATION] = {.path = PATH_MIGRATION},
                            [BROKER_CONFIGS] = {.path = PATH_BROKER_CONFIGS},
                            [CONSUMERS] = {.path = PATH_CONSUMERS},
                            [ACLS] = {.path = PATH_KAFKA_ACLS},
                            [PREFIXED_ACLS] = {.path = PATH_PREFIXED_KAFKA_ACLS}},
                 topics = {.path = PATH_TOPICS};
    if (!read_all(&reader, &(struct znodes){nodes, COUNT_OF(nodes), 0}, READ_DATA | READ_CHILDREN) ||
        !read_all(&reader, &(struct znodes){&topics, 1, 0}, READ_ACL) || !read_quotas(&reader) ||
        !read_users_of_zookeeper(&reader, &nodes[CONSUMERS], &nodes[ACLS], &nodes[PREFIXED_ACLS]))
        return NULL;
    result->migration = decode_migration(&nodes[MIGRATION]);
    result->broker_configs = nodes[BROKER_CONFIGS].children;
    result->is_locked = is_locked(&topics);
    VEC_EACH (broker, &cluster->brokers) {
        struct broker_listeners listeners = {broker->id, decode_listener_names(arena, broker->stored)};
        if (listeners.names.count > 0)
            VEC_PUSH(arena, &result->listeners, listeners);
    }
    return result;
}
