#include "executor/notices.h"

#include "base/clock.h"
#include "format/znodes/znodes.h"
#include "model/paths.h"
#include "store/source.h"

/* ZooKeeper numbers the notices, so ours are found among the newest. One that is missed is left to Kafka. */
void notices_find_own(struct arena *arena, struct zk *zk, const struct config_writes *writes, struct arena *lasting,
                      struct own_notices *own)
{
    struct error ignored;
    struct znode folder;
    if (!source_read_one(arena, &(struct source){.zk = zk}, PATH_CONFIG_CHANGES, READ_CHILDREN, &folder, &ignored))
        return;
    size_t count = 0;
    VEC_EACH (write, writes)
        count += write->config_action != WRITE_NOTHING && count < folder.children.count;
    const char **names = folder.children.items + folder.children.count - count;
    struct znode *nodes = ARENA_NEW(arena, struct znode, count);
    for (size_t i = 0; i < count; i++)
        nodes[i].path = arena_printf(arena, PATH_CONFIG_CHANGES "/%s", names[i]);
    if (!zk_read(zk, arena, &(struct read){.nodes = nodes, .count = count, .parts = READ_DATA}, &ignored))
        return;
    VEC_EACH (write, writes) {
        const char *data = encode_config_notice(arena, write->config.entity);
        for (size_t i = 0; write->config_action != WRITE_NOTHING && i < count; i++) {
            if (!text_equal(nodes[i].data, data))
                continue;
            own_notices_add(lasting, own, names[i], write, clock_steady_ms());
            break;
        }
    }
}

bool notices_count(struct arena *arena, struct zk *zk, size_t *count, struct error *err)
{
    struct znode folder = {.path = PATH_CONFIG_CHANGES};
    bool ok = zk_read(zk, arena, &(struct read){.nodes = &folder, .count = 1}, err);
    *count = ok ? (size_t)folder.child_count : 0;
    return ok;
}

bool notices_delay(struct arena *arena, struct zk *zk, int64_t *delay_ms, struct error *err)
{
    size_t count;
    bool ok = notices_count(arena, zk, &count, err);
    *delay_ms = notice_delay_ms(count, -1);
    return ok;
}
