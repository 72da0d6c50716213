#include "format/values/values.h"

#define CAPACITY_HINT "give one size for all brokers, such as 2T, or sizes by broker, such as 1-6:2T,7-9:4T"

static bool parse_capacity(const char *text, int64_t *bytes, struct error *err)
{
    *bytes = CAPACITY_UNLIMITED;
    return text_equal(text, "unlimited") || parse_bytes(text, bytes, err);
}

static bool add_brokers(struct arena *arena, const char *brokers, const char *size, struct capacities *capacities,
                        struct error *err)
{
    struct broker_list list;
    int64_t bytes;
    if (!parse_broker_list(arena, brokers, &list, err) || !parse_capacity(size, &bytes, err))
        return false;
    VEC_EACH (id, &list)
        VEC_PUSH(arena, capacities, (struct broker_capacity){*id, bytes});
    return capacities->count <= BROKER_LIST_LIMIT ||
           error_set(err, ERR_INPUT, "it names more than %d brokers", BROKER_LIST_LIMIT);
}

bool parse_capacities(struct arena *arena, const char *text, struct capacities *capacities, struct error *err)
{
    *capacities = (struct capacities){0};
    if (!strchr(text, ':'))
        return parse_capacity(text, &capacities->others, err);
    for (const char *at = text; *at; at += *at == ',') {
        size_t length = strcspn(at, ",");
        const char *colon = strchr(at, ':');
        /* "1,3:2T" is one item; "2T,3:4T" is two. */
        if (colon && strspn(at, "0123456789-, \t") == (size_t)(colon - at)) {
            length = strcspn(colon + 1, ",");
            if (!add_brokers(arena, arena_strndup(arena, at, (size_t)(colon - at)),
                             arena_strndup(arena, colon + 1, length), capacities, err))
                return error_hint(err, CAPACITY_HINT);
            at = colon + 1;
        } else if (capacities->others > 0) {
            return error_set(err, ERR_INPUT, "\"%s\" has two sizes that name no brokers", text) ||
                   error_hint(err, CAPACITY_HINT);
        } else if (!parse_capacity(arena_strndup(arena, at, length), &capacities->others, err)) {
            return error_hint(err, CAPACITY_HINT);
        }
        at += length;
    }
    VEC_SORT(capacities, compare_by_id);
    for (size_t i = 1; i < capacities->count; i++)
        if (capacities->items[i].id == capacities->items[i - 1].id)
            return error_set(err, ERR_INPUT, "broker %d has two sizes", capacities->items[i].id) ||
                   error_hint(err, CAPACITY_HINT);
    return true;
}
