#include "restore/topic_config.h"

#include "format/znodes/run_record.h"
#include "format/znodes/znodes.h"
#include "model/paths.h"

static const char *topic_of(const struct znode *config)
{
    return config->path + strlen(PATH_TOPIC_CONFIGS "/");
}

static struct config_edits lift_hold(struct arena *arena, const struct snapshot *snapshot, struct znode *node)
{
    const struct znode *record = snapshot_find(snapshot, arena_printf(arena, HOLD_PATH, topic_of(node)));
    struct override hold;
    struct config config = {0};
    struct error ignored;
    if (!record || !decode_override(arena, record, &hold, &ignored) || !decode_config(arena, node, &config, &ignored))
        return (struct config_edits){0};
    struct config_edits keys = hold_in_force(arena, &hold, &config);
    config_end_hold(arena, &config, &keys);
    if (keys.count > 0)
        znode_set_text(node, encode_config(arena, &config));
    return keys;
}

struct config_edits lift_holds(struct arena *arena, const struct restore_order *order, struct judged *znode,
                               struct config_edits *saved_keys)
{
    bool same = judge_verbatim(znode) == DECISION_KEEP;
    struct config_edits keys = lift_hold(arena, order->present, &znode->now);
    *saved_keys = (struct config_edits){0};
    if (same && keys.count > 0)
        znode_set_text(&znode->wanted, znode->now.data);
    else if (!same)
        *saved_keys = lift_hold(arena, order->saved, &znode->wanted);
    return keys;
}

struct held_topic put_hold(struct arena *arena, struct hold_question question, struct config_edits earlier,
                           struct znode *node)
{
    struct held_topic held = {.topic = topic_of(node)};
    struct config config = {.entity = topic_entity(arena, held.topic)};
    struct error ignored;
    if (!decode_config(arena, node, &config, &ignored))
        return held;
    VEC_EACH (key, &earlier) {
        const char *lasting = config_get(&config, key->key);
        if (!text_equal(lasting, key->after))
            VEC_PUSH(arena, &held.keys, (struct config_edit){config.entity, key->key, lasting, key->after});
        config_set(arena, &config, key->key, key->after);
    }
    question.config = &config;
    held.reason = hold_keys(arena, &question, &held.keys);
    held.reason = held.reason ? held.reason : "an earlier restore has held it";
    config_put_hold(arena, &config, &held.keys);
    if (held.keys.count > 0)
        znode_set_text(node, encode_config(arena, &config));
    return held;
}
