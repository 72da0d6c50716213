#include "model/holds.h"

struct config_edits hold_in_force(struct arena *arena, const struct override *hold, const struct config *config)
{
    struct config_edits keys = {0};
    /* A config that is newer than the record belongs to another topic of the same name. */
    if (!hold || !config || config->created_zxid > hold->changed_zxid)
        return keys;
    VEC_EACH (key, &hold->keys)
        if (text_equal(config_get(config, key->key), key->after))
            VEC_PUSH(arena, &keys, *key);
    return keys;
}

void config_put_hold(struct arena *arena, struct config *config, const struct config_edits *keys)
{
    VEC_EACH (key, keys)
        config_set(arena, config, key->key, key->after);
}

void config_end_hold(struct arena *arena, struct config *config, const struct config_edits *keys)
{
    VEC_EACH (key, keys)
        config_set(arena, config, key->key, key->before);
}
