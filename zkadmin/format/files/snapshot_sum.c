#include "format/files/snapshot_sum.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <zlib.h>

static void add_bytes(uLong *sum, const char *bytes, size_t length)
{
    if (length > 0)
        *sum = crc32_z(*sum, (const Bytef *)bytes, length);
}

static void add_line(uLong *sum, const char *text)
{
    add_bytes(sum, text, strlen(text));
    add_bytes(sum, "\n", 1);
}

static void add_number(uLong *sum, int64_t number)
{
    char text[24];
    snprintf(text, sizeof text, "%" PRId64, number);
    add_line(sum, text);
}

static void add_names(uLong *sum, const struct names *names)
{
    add_number(sum, (int64_t)names->count);
    VEC_EACH (name, names)
        add_line(sum, *name);
}

static void add_znode(uLong *sum, const struct znode *node)
{
    add_line(sum, node->path);
    if (node->status == ZNODE_DENIED) {
        add_line(sum, "denied");
        return;
    }
    const struct acl *acl = node->acl ? node->acl : &(struct acl){0};
    char numbers[8 * 24];
    snprintf(numbers, sizeof numbers, "%d,%" PRId64 ",%" PRId64 ",%" PRId64 ",%" PRId64 ",%d,%zu,%" PRId64,
             node->version, node->created_zxid, node->changed_zxid, node->created_ms, node->changed_ms, node->ephemeral,
             acl->count, node->data ? (int64_t)node->length : -1);
    add_line(sum, numbers);
    add_bytes(sum, node->data, node->data ? node->length : 0);
    add_line(sum, "");
    VEC_EACH (entry, acl) {
        add_line(sum, entry->scheme);
        add_line(sum, entry->id);
        add_number(sum, entry->permissions);
    }
}

void snapshot_checksum(const struct snapshot *snapshot, char hex[CHECKSUM_SIZE])
{
    uLong sum = 0;
    add_number(&sum, snapshot->taken_ms);
    add_line(&sum, snapshot->cluster_id ? snapshot->cluster_id : "");
    add_number(&sum, snapshot->unsettled);
    add_names(&sum, &snapshot->moving);
    add_names(&sum, &snapshot->left_out);
    VEC_EACH (node, &snapshot->znodes)
        add_znode(&sum, node);
    snprintf(hex, CHECKSUM_SIZE, "%08lx", sum);
}
