/* Any log is read to its end, and whatever it holds leaves a tree in which each znode can be found. */
#include "format/znodes/differences.h"
#include "fuzz.h"
#include "zkfiles/data_tree.h"

#include <zlib.h>

/* No search finds a checksum. An input of odd length keeps its own, so that damage is met too. */
static void mend_checksums(const struct text *input)
{
    struct jute in = {.at = input->items, .end = input->items + input->count};
    jute_take(&in, FILE_HEADER_SIZE);
    while (input->count % 2 == 0 && !in.fault) {
        char *place = (char *)jute_take(&in, sizeof(uint64_t));
        struct span txn = jute_buffer(&in);
        uint64_t checksum = htobe64(adler32_z(1, (const Bytef *)txn.bytes, txn.length));
        if (txn.length > 0)
            memcpy(place, &checksum, sizeof checksum);
        jute_take(&in, 1);
    }
}

static size_t count_znodes(const struct data_tree *tree, const struct tree_node *node)
{
    PROMISE(data_tree_find(tree, node->path) == node);
    size_t count = 1;
    for (const struct tree_node *child = node->first_child; child; child = child->next_sibling)
        count += count_znodes(tree, child);
    return count;
}

static void compare_contents(struct arena *arena, const struct tree_node *node, struct span data)
{
    struct znode before = fuzz_znode(arena_strndup(arena, node->data, node->length), node->length);
    struct znode after = fuzz_znode(arena_strndup(arena, data.bytes, data.length), data.length);
    bool moved;
    config_differences(arena, &before, &after);
    acl_differences(arena, &before, &after);
    topic_differences(arena, &before, &after, &moved);
}

bool fuzz_one(struct arena *arena, const struct text *input)
{
    if (input->count == 0)
        return false;
    mend_checksums(input);
    struct txn_log log = {.arena = arena, .stream = fmemopen(input->items, input->count, "r"), .file = FUZZ_FILE};
    struct data_tree *tree = data_tree_of_new_server(arena);
    enum log_ending ending = LOG_INTERRUPTED;
    while (ending == LOG_INTERRUPTED) {
        for (const struct logged_txn *txn; (txn = txn_log_next(&log));) {
            VEC_EACH (write, &txn->writes) {
                struct tree_node *node = data_tree_find(tree, write->path);
                if (node && node->data && write->data.bytes)
                    compare_contents(arena, node, write->data);
                data_tree_apply(tree, txn, write, node);
            }
        }
        struct error err = {0};
        ending = txn_log_ending(&log, &err);
        fuzz_file_taken(ending == LOG_WHOLE, &err);
    }
    fclose(log.stream);
    PROMISE(count_znodes(tree, tree->root) == tree->count);
    return ending == LOG_WHOLE;
}
