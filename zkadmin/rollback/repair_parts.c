#include "rollback/repair_parts.h"

#include "format/znodes/znodes.h"
#include "model/paths.h"
#include "model/topic_identity.h"

#include <stdarg.h>

bool repair_wants(const struct repair_input *in, enum only_part part)
{
    return in->only ? (in->only & part) != 0 : part == ONLY_CONFIGS || part == ONLY_TOPICS;
}

bool repair_chooses(const struct repair_input *in, const char *topic)
{
    return !in->topics || names_contain(in->topics, topic);
}

struct txn *begin_write(struct repairer *r, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    VEC_PUSH(r->arena, &r->out.writes, (struct planned_write){.reason = arena_vprintf(r->arena, format, arguments)});
    va_end(arguments);
    return &r->out.writes.items[r->out.writes.count - 1].txn;
}

void add_config_notice(struct repairer *r, struct txn *txn, const char *entity)
{
    if (!cluster_takes_config_changes(r->in->cluster))
        return;
    r->out.renews_notices |= path_is_lost(r->in->cluster->lost, PATH_CONFIG_CHANGES);
    txn_create(r->arena, txn, OP_CREATE_SEQUENTIAL, CONFIG_NOTICE_PREFIX, encode_config_notice(r->arena, entity));
}

const struct served_topic *served_topic(const struct repair_input *in, const char *name)
{
    for (size_t i = 0; in->served && i < in->served->brokers.count; i++) {
        const struct served_topic *topic = VEC_SEARCH(&in->served->brokers.items[i].served, &name, compare_by_name);
        if (topic)
            return topic;
    }
    return NULL;
}

const struct topic *saved_topic(const struct repair_input *in, const char *name)
{
    const struct topic *old = cluster_topic(in->then->cluster, name), *live = cluster_topic(in->cluster, name);
    const struct served_topic *served = served_topic(in, name);
    if (!old || old->deleting)
        return NULL;
    if (live)
        return topic_was_recreated(topic_identity_in(in->then->cluster, old, in->cluster), live) ? NULL : old;
    bool is_another = served && (served->partitions.count < old->partitions.count ||
                                 (served->id && old->id && !text_equal(served->id, old->id)));
    return is_another ? NULL : old;
}

struct config saved_config(const struct repairer *r, const char *entity)
{
    const struct config *saved = cluster_loaded_config(r->in->then->cluster, entity);
    const struct override *ours = run_override(r->in->then->run, entity);
    struct config config = saved ? *saved : (struct config){.entity = entity};
    for (size_t i = 0; ours && i < ours->keys.count; i++)
        config_set(r->arena, &config, ours->keys.items[i].key,
                   run_lasting_value(r->in->then->run, entity, saved, ours->keys.items[i].key));
    bool foreign_move = r->in->saved->moving.count > 0 && !run_is_open(r->in->then->run);
    for (size_t i = 0; saved && foreign_move && i < saved->entries.count; i++)
        if (is_throttle_key(saved->entries.items[i].key))
            config_set(r->arena, &config, saved->entries.items[i].key, NULL);
    return config;
}
