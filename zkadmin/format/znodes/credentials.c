#include "format/znodes/credentials.h"

#include "format/znodes/znodes.h"

#include <string.h>

static bool is_credential(const struct config_entry *entry)
{
    return text_starts_with(entry->key, "SCRAM-");
}

static void store_config(struct arena *arena, struct znode *user, const struct config *config)
{
    user->data = encode_config(arena, config);
    user->length = strlen(user->data);
}

bool remove_credentials(struct arena *arena, struct znode *user)
{
    struct config all = {0};
    struct error ignored;
    if (user->status != ZNODE_FOUND)
        return false;
    if (!decode_config(arena, user, &all, &ignored)) {
        store_config(arena, user, &(struct config){0});
        return true;
    }
    struct config quotas = all;
    VEC_EACH (entry, &all.entries)
        if (is_credential(entry))
            config_set(arena, &quotas, entry->key, NULL);
    if (quotas.entries.count == all.entries.count)
        return false;
    store_config(arena, user, &quotas);
    return true;
}

void copy_credentials(struct arena *arena, struct znode *user, const struct znode *from)
{
    struct config config = {0}, other = {0};
    struct error ignored;
    if (!decode_config(arena, user, &config, &ignored) || !decode_config(arena, from, &other, &ignored))
        return;
    VEC_EACH (entry, &other.entries)
        if (is_credential(entry))
            config_set(arena, &config, entry->key, entry->value);
    store_config(arena, user, &config);
}
