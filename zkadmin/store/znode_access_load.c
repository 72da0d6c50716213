#include "store/znode_access_load.h"

#include "model/paths.h"

/* Those that Kafka's zookeeper-security-migration.sh locks. /consumers is open on purpose. */
static const struct {
    const char *path;
    bool holds_notices; /* which come and go, and can be too many to list */
} roots[] = {
    {PATH_ADMIN, false},
    {"/brokers", false},
    {"/cluster", false},
    {PATH_CONFIG, false},
    {PATH_CONTROLLER, false},
    {PATH_CONTROLLER_EPOCH, false},
    {PATH_TOKENS, false},
    {PATH_KAFKA_ACLS, false},
    {PATH_PREFIXED_KAFKA_ACLS, false},
    {PATH_PRODUCER_BLOCK, false},
    {PATH_ACL_CHANGES, true},
    {PATH_PREFIXED_ACL_CHANGES, true},
    {"/isr_change_notification", true},
    {"/log_dir_event_notification", true},
};

static bool is_open(const struct znode *node)
{
    if (node->status == ZNODE_FOUND && node->acl)
        VEC_EACH (entry, node->acl)
            if (text_equal(entry->scheme, "world") && entry->permissions & ~MAY_READ)
                return true;
    return false;
}

/* Only the controller writes below a topic, as it does the rest. To read all that would cost three times as much. */
static bool is_worth_listing(const struct znode *node)
{
    for (size_t i = 0; i < COUNT_OF(roots); i++)
        if (roots[i].holds_notices && text_equal(node->path, roots[i].path))
            return false;
    return node->child_count > 0 && !text_equal(node->path, PATH_CONFIG_CHANGES) &&
           !text_starts_with(node->path, PATH_TOPICS "/");
}

struct znodes {
    VEC_FIELDS(struct znode);
};

static bool read_all(struct arena *arena, const struct source *source, const struct znodes *nodes, unsigned parts,
                     struct error *err)
{
    struct read read = {.nodes = nodes->items, .count = nodes->count, .parts = parts};
    return nodes->count == 0 || source_read(arena, source, &read, err);
}

/* Gives the locked ones whose children come next. */
static struct znodes judge_level(struct arena *arena, const struct znodes *level, struct znode_access *access)
{
    struct znodes parents = {0};
    VEC_EACH (node, level) {
        if (node->status == ZNODE_MISSING)
            continue;
        if (is_open(node)) {
            VEC_PUSH(arena, &access->open, node->path);
        } else if (node->status == ZNODE_FOUND && !node->acl) {
            access->unknown = true;
        } else {
            access->any_locked = true;
            access->admin = text_equal(node->path, PATH_ADMIN) ? node->acl : access->admin;
            if (is_worth_listing(node))
                VEC_PUSH(arena, &parents, (struct znode){.path = node->path});
        }
    }
    return parents;
}

bool znode_access_load(struct arena *arena, const struct source *source, struct znode_access *access, struct error *err)
{
    struct znode ours = {.path = PATH_ZKADMIN};
    if (!read_all(arena, source, &(struct znodes){&ours, 1, 1}, READ_ACL, err))
        return false;
    *access = (struct znode_access){.ours_are_open = source->zk && is_open(&ours)};
    struct znodes level = {0};
    for (size_t i = 0; i < COUNT_OF(roots); i++)
        VEC_PUSH(arena, &level, (struct znode){.path = roots[i].path});
    while (level.count > 0) {
        if (!read_all(arena, source, &level, READ_ACL, err))
            return false;
        struct znodes parents = judge_level(arena, &level, access);
        if (!read_all(arena, source, &parents, READ_CHILDREN, err))
            return false;
        level.count = 0;
        VEC_EACH (parent, &parents)
            VEC_EACH (name, &parent->children)
                VEC_PUSH(arena, &level, (struct znode){.path = path_of_child(arena, parent->path, *name)});
    }
    access->unknown |= source->snapshot && access->any_locked;
    return true;
}
