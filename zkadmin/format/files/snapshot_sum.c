#include "format/files/snapshot_sum.h"

#include <stdio.h>
#include <string.h>
#include <zlib.h>

/* zlib is several times as quick on long pieces, so short ones are gathered first. */
struct sum {
    uLong crc;
    size_t gathered;
    char bytes[16 * 1024];
};

static uLong sum_so_far(struct sum *sum)
{
    sum->crc = crc32_z(sum->crc, (const Bytef *)sum->bytes, sum->gathered);
    sum->gathered = 0;
    return sum->crc;
}

static void add_bytes(struct sum *sum, const char *bytes, size_t length)
{
    if (length > sizeof sum->bytes - sum->gathered) {
        sum->crc = crc32_z(sum_so_far(sum), (const Bytef *)bytes, length);
    } else if (length > 0) {
        memcpy(sum->bytes + sum->gathered, bytes, length);
        sum->gathered += length;
    }
}

static void add_line(struct sum *sum, const char *text)
{
    add_bytes(sum, text, strlen(text));
    add_bytes(sum, "\n", 1);
}

static void add_number(struct sum *sum, int64_t number, char separator)
{
    char text[NUMBER_TEXT_SIZE], *end = text_write_number(text, number);
    *end++ = separator;
    add_bytes(sum, text, (size_t)(end - text));
}

static void add_names(struct sum *sum, const struct names *names)
{
    add_number(sum, (int64_t)names->count, '\n');
    VEC_EACH (name, names)
        add_line(sum, *name);
}

static void add_znode(struct sum *sum, const struct znode *node)
{
    add_line(sum, node->path);
    if (node->status == ZNODE_DENIED) {
        add_line(sum, "denied");
        return;
    }
    const struct acl *acl = node->acl ? node->acl : &(struct acl){0};
    const int64_t numbers[] = {node->version,    node->created_zxid, node->changed_zxid, node->created_ms,
                               node->changed_ms, node->ephemeral,    (int64_t)acl->count};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        add_number(sum, numbers[i], ',');
    add_number(sum, node->data ? (int64_t)node->length : -1, '\n');
    add_bytes(sum, node->data, node->data ? node->length : 0);
    add_line(sum, "");
    VEC_EACH (entry, acl) {
        add_line(sum, entry->scheme);
        add_line(sum, entry->id);
        add_number(sum, entry->permissions, '\n');
    }
}

void snapshot_checksum(const struct snapshot *snapshot, char hex[CHECKSUM_SIZE])
{
    struct sum sum = {0};
    add_number(&sum, snapshot->taken_ms, '\n');
    add_line(&sum, snapshot->cluster_id ? snapshot->cluster_id : "");
    add_number(&sum, snapshot->unsettled, '\n');
    add_names(&sum, &snapshot->moving);
    add_names(&sum, &snapshot->left_out);
    VEC_EACH (node, &snapshot->znodes)
        add_znode(&sum, node);
    snprintf(hex, CHECKSUM_SIZE, "%08lx", sum_so_far(&sum));
}
