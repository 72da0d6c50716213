#include "sim_tree.h"

struct node *tree_node(struct tree *tree, const char *path)
{
    size_t hash = 0;
    for (const char *c = path; *c; c++)
        hash = hash * 31 + (unsigned char)*c;
    struct node **bucket = &tree->buckets[hash % TREE_BUCKETS];
    for (struct node *node = *bucket; node; node = node->same_bucket)
        if (strcmp(node->path, path) == 0)
            return node;

    struct node *node = ARENA_NEW(tree->arena, struct node, 1);
    *node = (struct node){.path = arena_strdup(tree->arena, path), .same_bucket = *bucket, .exists = !path[1]};
    *bucket = node;
    node->parent = node; /* as the root's stays */
    if (!path[1])
        return node;
    node->name = strrchr(node->path, '/') + 1;
    size_t parent_length = (size_t)(node->name - node->path - 1);
    node->parent = tree_node(tree, parent_length ? arena_strndup(tree->arena, path, parent_length) : "/");
    node->sibling = node->parent->children;
    node->parent->children = node;
    return node;
}

const char *tree_data(struct tree *tree, const char *path)
{
    return tree_node(tree, path)->data;
}

static void fire_watch(struct tree *tree, struct node *node)
{
    tree->watch_fired |= node->watched;
    node->watched = false;
}

static void set_data(struct tree *tree, struct node *node, const char *data)
{
    node->data = data;
    node->version++;
    node->changed_zxid = tree->zxid;
    node->changed_ms = tree->now_ms;
    fire_watch(tree, node);
}

static void create(struct tree *tree, struct node *node, const char *data, int session)
{
    set_data(tree, node, data);
    node->exists = true;
    node->session = session;
    node->version = 0;
    node->created_zxid = tree->zxid;
    node->created_ms = tree->now_ms;
    node->parent->child_count++;
    node->parent->sequence++;
    fire_watch(tree, node->parent);
}

void tree_put(struct tree *tree, struct node *node, const char *data)
{
    if (!node->parent->exists)
        tree_put(tree, node->parent, NULL);
    tree->zxid++;
    if (node->exists)
        set_data(tree, node, data);
    else
        create(tree, node, data, 0);
}

static void erase(struct tree *tree, struct node *node)
{
    if (!node->exists)
        return;
    for (struct node *child = node->children; child; child = child->sibling)
        erase(tree, child);
    node->exists = node->denied = false;
    node->data = NULL;
    node->parent->child_count--;
    fire_watch(tree, node);
    fire_watch(tree, node->parent);
}

void tree_remove(struct tree *tree, struct node *node)
{
    tree->zxid++;
    erase(tree, node);
}

void tree_end_session(struct tree *tree, int session)
{
    for (size_t i = 0; i < TREE_BUCKETS; i++)
        for (struct node *node = tree->buckets[i]; node; node = node->same_bucket)
            if (node->exists && node->session == session)
                tree_remove(tree, node);
}

void tree_answer(struct tree *tree, struct arena *arena, struct znode *answer, unsigned parts)
{
    static struct acl_entry anyone = {"world", "anyone", 31};
    static const struct acl open_to_all = {.items = &anyone, .count = 1};
    struct node *node = tree_node(tree, answer->path);
    node->last_read_denied = node->denied;
    node->watched |= (parts & READ_WATCH) != 0;
    *answer = (struct znode){.path = answer->path, .status = node->denied ? ZNODE_DENIED : ZNODE_MISSING};
    if (!node->exists || node->denied)
        return;
    *answer = (struct znode){.path = answer->path,
                             .status = ZNODE_FOUND,
                             .ephemeral = node->session != 0,
                             .version = node->version,
                             .child_count = node->child_count,
                             .created_zxid = node->created_zxid,
                             .changed_zxid = node->changed_zxid,
                             .created_ms = node->created_ms,
                             .changed_ms = node->changed_ms,
                             .acl = parts & READ_ACL ? &open_to_all : NULL};
    if (parts & READ_DATA && node->data) {
        answer->data = node->data;
        answer->length = strlen(node->data);
    }
    for (const struct node *child = node->children; parts & READ_CHILDREN && child; child = child->sibling)
        if (child->exists)
            VEC_PUSH(arena, &answer->children, child->name);
    names_sort_unique(&answer->children);
}

static bool is_possible(const struct op *op, const struct node *node)
{
    if (op->kind == OP_CREATE || op->kind == OP_CREATE_EPHEMERAL || op->kind == OP_CREATE_SEQUENTIAL)
        return !node->exists && node->parent->exists;
    return node->exists && (op->version == ANY_VERSION || op->version == node->version) &&
           (op->kind == OP_DELETE ? node->child_count == 0 : !node->denied);
}

static struct node *subject_of(struct tree *tree, const struct op *op)
{
    struct node *node = tree_node(tree, op->path);
    if (op->kind != OP_CREATE_SEQUENTIAL)
        return node;
    return tree_node(tree, arena_printf(tree->arena, "%s%010d", op->path, node->parent->sequence));
}

static void apply(struct tree *tree, const struct op *op, struct node *node, int session)
{
    const char *data = op->data ? arena_strndup(tree->arena, op->data, op->length) : NULL;
    if (op->kind == OP_SET)
        set_data(tree, node, data);
    else if (op->kind == OP_DELETE)
        erase(tree, node);
    else if (op->kind != OP_CHECK)
        create(tree, node, data, op->kind == OP_CREATE_EPHEMERAL ? session : 0);
}

const struct op *tree_commit(struct tree *tree, const struct txn *txn, int session)
{
    struct undo {
        struct node *node, before;
    } *undos = ARENA_NEW(tree->arena, struct undo, txn->count);
    tree->zxid++;
    size_t done = 0;
    for (; done < txn->count; done++) {
        struct node *node = subject_of(tree, &txn->items[done]);
        if (!is_possible(&txn->items[done], node))
            break;
        undos[done] = (struct undo){node, *node};
        apply(tree, &txn->items[done], node, session);
    }
    if (done == txn->count)
        return NULL;
    for (size_t i = done; i-- > 0;) {
        struct node *node = undos[i].node;
        if (node->exists != undos[i].before.exists)
            node->parent->child_count += node->exists ? -1 : 1;
        undos[i].before.children = node->children;
        *node = undos[i].before;
    }
    return &txn->items[done];
}
