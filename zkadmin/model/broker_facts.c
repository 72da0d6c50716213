#include "model/broker_facts.h"

const struct broker_fact *broker_fact(const struct broker_facts *facts, broker_id id)
{
    return facts ? VEC_FIND_ID(facts, id) : NULL;
}

const char *static_setting(const struct broker_facts *facts, broker_id id, const char *key)
{
    const struct broker_fact *fact = key ? broker_fact(facts, id) : NULL;
    return fact ? config_get(&fact->settings, key) : NULL;
}

bool facts_want_login(const struct broker_facts *facts)
{
    for (size_t i = 0; facts && i < facts->count; i++)
        if (facts->items[i].wants_login)
            return true;
    return false;
}
