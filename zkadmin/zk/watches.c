#include "zk/watches.h"

#include <search.h>

enum {
    PATH_BYTES_LIMIT = 900 * 1000,         /* ZooKeeper takes 1 MB */
    ANSWER_BYTES_LIMIT = 32 * 1000 * 1000, /* replaced answers count too, so a long run starts afresh now and then */
    ANSWER_BYTES_PER_PATH_BYTE = 8,        /* twice what the answers of a large cluster need */
};

struct watch {
    const char *path;
    bool of_children;
    const struct znode *answer; /* or NULL */
    uint64_t generation;
};

static int compare_watches(const void *left, const void *right)
{
    const struct watch *a = left, *b = right;
    return a->of_children != b->of_children ? COMPARE(a->of_children, b->of_children) : strcmp(a->path, b->path);
}

static struct watch *find(struct watches *watches, const char *path, unsigned parts)
{
    struct watch **found =
        tfind(&(struct watch){.path = path, .of_children = parts & READ_CHILDREN}, &watches->tree, compare_watches);
    return found ? *found : NULL;
}

bool watches_can_be_set_again(const struct watches *watches)
{
    return watches->path_bytes <= PATH_BYTES_LIMIT;
}

void watches_add(struct watches *watches, const char *full_path, unsigned parts)
{
    if (find(watches, full_path, parts))
        return;
    size_t size = strlen(full_path) + 1, bytes = (size + sizeof(int32_t)) * (parts & READ_CHILDREN ? 2 : 1);
    struct watch *watch = malloc(sizeof *watch + size);
    if (!watch)
        out_of_memory();
    *watch = (struct watch){.path = memcpy(watch + 1, full_path, size), .of_children = parts & READ_CHILDREN};
    if (!tsearch(watch, &watches->tree, compare_watches))
        out_of_memory();
    watches->path_bytes += bytes; // NOLINT(clang-analyzer-unix.Malloc): the tree owns it
}

static struct znode copy_znode(struct arena *arena, const struct znode *node, const char *path)
{
    struct znode copy = *node;
    copy.path = path;
    copy.data = node->data ? arena_strndup(arena, node->data, node->length) : NULL;
    copy.children = (struct names){0};
    VEC_EACH (name, &node->children)
        VEC_PUSH(arena, &copy.children, arena_strdup(arena, *name));
    return copy;
}

void watches_keep(struct watches *watches, const char *full_path, unsigned parts, const struct znode *node)
{
    enum { USUAL_NAME_BYTES = 64 };
    struct watch *watch = find(watches, full_path, parts);
    if (!watch || node->status == ZNODE_DENIED)
        return;
    if (watches->answer_bytes > ANSWER_BYTES_LIMIT + ANSWER_BYTES_PER_PATH_BYTE * watches->path_bytes)
        watches_forget(watches, NULL);
    if (!watches->answers)
        watches->answers = arena_new();
    struct znode copy = copy_znode(watches->answers, node, NULL);
    watch->answer = arena_copy(watches->answers, &copy, 1, sizeof copy);
    watch->generation = watches->generation;
    watches->answer_bytes += sizeof copy + node->length + node->children.count * USUAL_NAME_BYTES;
}

bool watches_recall(struct watches *watches, struct arena *arena, const char *full_path, unsigned parts,
                    struct znode *node)
{
    const struct watch *watch = find(watches, full_path, parts);
    if (!watch || !watch->answer || watch->generation != watches->generation)
        return false;
    *node = copy_znode(arena, watch->answer, node->path);
    return true;
}

void watches_forget(struct watches *watches, const char *full_path)
{
    for (unsigned parts = READ_DATA; full_path && parts <= READ_CHILDREN; parts++) {
        struct watch *watch = find(watches, full_path, parts);
        if (watch)
            watch->answer = NULL;
    }
    if (full_path || !watches->answers)
        return;
    arena_reset(watches->answers);
    watches->answer_bytes = 0;
    watches->generation++;
}

void watches_free(struct watches *watches)
{
    tdestroy(watches->tree, free);
    if (watches->answers)
        arena_free(watches->answers);
    *watches = (struct watches){0};
}
