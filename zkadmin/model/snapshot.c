#include "model/snapshot.h"

#include "model/paths.h"

#include <string.h>

static int rank(char c)
{
    return c == '\0' ? 0 : c == '/' ? 1 : (unsigned char)c + 1;
}

int path_compare(const char *a, const char *b)
{
    while (*a && *a == *b)
        a++, b++;
    return rank(*a) - rank(*b);
}

/* Of what comes before the slash in a child's path. */
static size_t prefix_length(const char *path)
{
    return path[1] ? strlen(path) : 0;
}

bool path_within(const char *path, const char *root)
{
    size_t length = prefix_length(root);
    return strncmp(path, root, length) == 0 && (path[length] == '/' || path[length] == '\0');
}

const char *path_parent(struct arena *arena, const char *path)
{
    size_t length = (size_t)(strrchr(path, '/') - path);
    return length ? arena_strndup(arena, path, length) : path[1] ? "/" : NULL;
}

const char *path_of_child(struct arena *arena, const char *parent, const char *name)
{
    char *path = arena_alloc(arena, strlen(parent) + strlen(name) + sizeof "/", 1);
    stpcpy(stpcpy(stpcpy(path, parent), "/"), name);
    return path;
}

const char *path_of_state(struct arena *arena, const char *topic, int32_t partition)
{
    char number[NUMBER_TEXT_SIZE];
    *text_write_number(number, partition) = '\0';
    char *path = arena_alloc(arena, sizeof STATE_PATH + strlen(topic) + strlen(number), 1);
    stpcpy(stpcpy(stpcpy(stpcpy(stpcpy(path, PATH_TOPICS "/"), topic), "/partitions/"), number), "/state");
    return path;
}

bool path_is_private(const char *path)
{
    return path_within(path, PATH_BROKER_CONFIGS) || path_within(path, PATH_USERS) || path_within(path, PATH_TOKENS);
}

static int compare_znodes(const void *a, const void *b)
{
    return path_compare(((const struct znode *)a)->path, ((const struct znode *)b)->path);
}

void snapshot_sort(struct snapshot *snapshot)
{
    VEC_SORT(&snapshot->znodes, compare_znodes);
    names_sort_unique(&snapshot->left_out);
}

const struct znode *snapshot_find(const struct snapshot *snapshot, const char *path)
{
    return VEC_SEARCH(&snapshot->znodes, &(struct znode){.path = path}, compare_znodes);
}

const struct acl *snapshot_acl(struct arena *arena, const struct snapshot *snapshot, const char *path)
{
    for (; path; path = path_parent(arena, path)) {
        const struct znode *node = snapshot_find(snapshot, path);
        if (node && node->acl)
            return node->acl;
    }
    return NULL;
}

bool acl_is_masked(const struct acl *acl)
{
    for (size_t i = 0; acl && i < acl->count; i++)
        if (strcmp(acl->items[i].scheme, "digest") == 0 && text_equal(strrchr(acl->items[i].id, ':'), ":x"))
            return true;
    return false;
}

struct names snapshot_denied(struct arena *arena, const struct snapshot *snapshot)
{
    struct names paths = {0};
    VEC_EACH (node, &snapshot->znodes)
        if (node->status == ZNODE_DENIED)
            VEC_PUSH(arena, &paths, node->path);
    return paths;
}

static size_t first_not_before(const struct snapshot *snapshot, const char *path)
{
    size_t low = 0, high = snapshot->znodes.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (path_compare(snapshot->znodes.items[middle].path, path) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool lies_within(const struct snapshot *snapshot, size_t index, const char *path)
{
    return index < snapshot->znodes.count && path_within(snapshot->znodes.items[index].path, path);
}

/* The znodes below `node` follow from `index` on, those below one child together. */
static void find_children(struct arena *arena, const struct snapshot *snapshot, size_t index, struct znode *node,
                          bool with_names)
{
    size_t skipped = prefix_length(node->path) + 1, last_length = 0;
    const char *last = "";
    for (; lies_within(snapshot, index, node->path); index++) {
        const char *name = snapshot->znodes.items[index].path + skipped;
        size_t length = strcspn(name, "/");
        if (length == last_length && memcmp(name, last, length) == 0)
            continue;
        last = name;
        last_length = length;
        node->child_count++;
        if (with_names)
            VEC_PUSH(arena, &node->children, arena_strndup(arena, name, length));
    }
}

/* What lies below a znode that could not be listed is unknown, not missing. */
static enum znode_status status_of_unlisted(struct arena *arena, const struct snapshot *snapshot, const char *path)
{
    while ((path = path_parent(arena, path))) {
        const struct znode *ancestor = snapshot_find(snapshot, path);
        if (ancestor)
            return ancestor->status == ZNODE_DENIED && path[1] ? ZNODE_DENIED : ZNODE_MISSING;
    }
    return ZNODE_MISSING;
}

void snapshot_answer(struct arena *arena, const struct snapshot *snapshot, struct znode *node, unsigned parts)
{
    const char *path = node->path;
    size_t index = first_not_before(snapshot, path);
    if (!lies_within(snapshot, index, path)) {
        *node = (struct znode){.path = path, .status = status_of_unlisted(arena, snapshot, path)};
        return;
    }
    bool listed = strcmp(snapshot->znodes.items[index].path, path) == 0;
    *node = listed ? snapshot->znodes.items[index++] : (struct znode){.status = ZNODE_FOUND};
    node->path = path;
    node->child_count = 0;
    node->children = (struct names){0};
    node->acl = parts & READ_ACL ? snapshot_acl(arena, snapshot, path) : NULL;
    find_children(arena, snapshot, index, node, parts & READ_CHILDREN);
}

size_t snapshot_count_topics(const struct snapshot *snapshot)
{
    struct znode topics = {.path = PATH_TOPICS};
    size_t index = first_not_before(snapshot, topics.path);
    find_children(NULL, snapshot, index + (snapshot_find(snapshot, topics.path) != NULL), &topics, false);
    return (size_t)topics.child_count;
}
