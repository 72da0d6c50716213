/* What the brokers make of the config znodes. */
#include "sim_scan.h"
#include "world.h"

enum { STATIC_RETENTION_MS = 7 * 24 * 3600 * 1000, CAPS_MIN_ISR = 307 };

const char *world_config(const struct node *config, const char *key)
{
    return scan_member(scan_member(config->data, "config"), key);
}

void world_set_config(struct world *world, struct node *config, const char *key, const char *value)
{
    struct arena *arena = world->arena;
    const char *entries = value ? arena_printf(arena, ",\"%s\":\"%s\"", key, value) : "";
    SCAN_EACH(other, scan_member(config->data, "config"))
    if (!scan_is(other, key))
        entries = arena_printf(arena, "%s,\"%s\":\"%s\"", entries, scan_string(arena, other),
                               scan_string(arena, scan_value_of(other)));
    tree_put(&world->tree, config, arena_printf(arena, "{\"version\":1,\"config\":{%s}}", entries + (*entries == ',')));
}

static const char *in_force(const struct world *world, const struct world_topic *topic, const char *key,
                            const char *broker_key)
{
    const char *own = world_config(topic->config, key);
    return own ? own : world_config(world->broker_defaults, broker_key);
}

int world_min_isr(const struct world *world, const struct world_topic *topic)
{
    return (int)scan_number(in_force(world, topic, "min.insync.replicas", "min.insync.replicas"),
                            world->static_min_isr);
}

bool world_takes_writes(const struct world *world, int min_isr, int replicas, int in_sync)
{
    return in_sync > 0 && in_sync >= (world->release >= CAPS_MIN_ISR && replicas < min_isr ? replicas : min_isr);
}

struct retention world_retention(const struct world *world, const struct world_topic *topic)
{
    if (scan_is(in_force(world, topic, "cleanup.policy", "log.cleanup.policy"), "compact"))
        return (struct retention){INT64_MAX, INT64_MAX, true};
    int64_t ms = scan_number(in_force(world, topic, "retention.ms", "log.retention.ms"), STATIC_RETENTION_MS);
    int64_t bytes = scan_number(in_force(world, topic, "retention.bytes", "log.retention.bytes"), -1);
    return (struct retention){ms < 0 ? INT64_MAX : ms, bytes < 0 ? INT64_MAX : bytes, false};
}
