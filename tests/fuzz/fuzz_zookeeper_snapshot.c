/* A snapshot of ZooKeeper's that was read must answer for each of its znodes. */
#include "fuzz.h"
#include "zkfiles/tree_file.h"

#include <zlib.h>

/* No search finds a checksum. It stands before the closing "/" of a plain file. */
static void mend_checksum(const struct text *input)
{
    enum { SEAL_SIZE = 13 };
    if (input->count < SEAL_SIZE || input->items[0] != 'Z')
        return;
    size_t length = input->count - SEAL_SIZE;
    uint64_t checksum = htobe64(adler32_z(1, (const Bytef *)input->items, length));
    memcpy(input->items + length, &checksum, sizeof checksum);
}

static void read_below(struct arena *arena, const struct data_tree *tree, const struct tree_node *node)
{
    struct znode answer = {.path = "/"};
    data_tree_read(arena, tree, arena_strndup(arena, node->path.bytes, node->path.length),
                   &(struct read){.nodes = &answer, .count = 1, .parts = READ_DATA | READ_CHILDREN | READ_ACL});
    PROMISE(answer.status == ZNODE_FOUND && answer.children.count == (size_t)answer.child_count);
    for (const struct tree_node *child = node->first_child; child; child = child->next_sibling)
        read_below(arena, tree, child);
}

bool fuzz_one(struct arena *arena, const struct text *input)
{
    struct error err = {0};
    struct tree_file file;
    mend_checksum(input);
    if (!fuzz_file_taken(tree_file_parse(arena, FUZZ_FILE, 1, *input, &file, &err), &err))
        return false;
    read_below(arena, file.tree, file.tree->root);
    return true;
}
