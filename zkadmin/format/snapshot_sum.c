#include "format/snapshot_sum.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* CRC-32, as in gzip. */
struct sum {
    uint32_t table[256];
    uint32_t value;
};

static void start_sum(struct sum *sum)
{
    for (uint32_t byte = 0; byte < COUNT_OF(sum->table); byte++) {
        uint32_t rest = byte;
        for (int bit = 0; bit < 8; bit++)
            rest = rest >> 1 ^ (rest & 1 ? 0xedb88320 : 0);
        sum->table[byte] = rest;
    }
    sum->value = UINT32_MAX;
}

static void add_bytes(struct sum *sum, const char *bytes, size_t length)
{
    uint32_t value = sum->value;
    for (size_t i = 0; i < length; i++)
        value = value >> 8 ^ sum->table[(value ^ (unsigned char)bytes[i]) & 0xff];
    sum->value = value;
}

static void add_line(struct sum *sum, const char *text)
{
    add_bytes(sum, text, strlen(text));
    add_bytes(sum, "\n", 1);
}

static void add_number(struct sum *sum, int64_t number)
{
    char text[24];
    snprintf(text, sizeof text, "%" PRId64, number);
    add_line(sum, text);
}

static void add_names(struct sum *sum, const struct names *names)
{
    add_number(sum, (int64_t)names->count);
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
    struct sum sum;
    start_sum(&sum);
    add_number(&sum, snapshot->taken_ms);
    add_line(&sum, snapshot->cluster_id ? snapshot->cluster_id : "");
    add_number(&sum, snapshot->unsettled);
    add_names(&sum, &snapshot->moving);
    add_names(&sum, &snapshot->left_out);
    VEC_EACH (node, &snapshot->znodes)
        add_znode(&sum, node);
    snprintf(hex, CHECKSUM_SIZE, "%08" PRIx32, ~sum.value);
}
