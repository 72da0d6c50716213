/* Whatever part of a run record was read must be read again once we have written it. */
#include "format/znodes/maintenance_record.h"
#include "format/znodes/roll_record.h"
#include "format/znodes/run_record.h"
#include "fuzz.h"

#include <string.h>

static struct znode holding(const char *data)
{
    return fuzz_znode(data, strlen(data));
}

static bool try_holder(struct arena *arena, struct znode node, struct error *err)
{
    struct holder holder;
    if (!decode_holder(arena, &node, &holder, err))
        return false;
    node = holding(encode_holder(arena, &holder));
    PROMISE(decode_holder(arena, &node, &holder, err) && text_equal(encode_holder(arena, &holder), node.data));
    return true;
}

static bool try_head(struct arena *arena, struct znode node, struct error *err)
{
    struct run_head head;
    if (!decode_run_head(arena, &node, &head, err))
        return false;
    VEC_EACH (entry, &head.batch)
        PROMISE(entry->move < head.partitions);
    node = holding(encode_run_head(arena, &head));
    PROMISE(decode_run_head(arena, &node, &head, err) && text_equal(encode_run_head(arena, &head), node.data));
    return true;
}

static bool try_override(struct arena *arena, struct znode node, struct error *err)
{
    struct override override;
    if (!decode_override(arena, &node, &override, err))
        return false;
    node = holding(encode_override(arena, &override));
    PROMISE(decode_override(arena, &node, &override, err) && text_equal(encode_override(arena, &override), node.data));
    return true;
}

static bool try_body(struct arena *arena, struct znode node, struct error *err)
{
    struct run_body body, again;
    if (!decode_run_body(arena, &node, 1, &body, err))
        return false;
    VEC_EACH (move, &body.plan)
        PROMISE(move->target.count > 0 && brokers_repeated(move->target) == NO_BROKER);
    struct names texts = encode_run_body(arena, &body);
    struct znode *chunks = ARENA_NEW(arena, struct znode, texts.count);
    for (size_t i = 0; i < texts.count; i++)
        chunks[i] = holding(texts.items[i]);
    PROMISE(decode_run_body(arena, chunks, texts.count, &again, err));
    PROMISE(plan_equal(&body.plan, &again.plan) && plan_equal(&body.others, &again.others));
    for (size_t i = 0; i < body.plan.count; i++)
        PROMISE(brokers_equal(body.records[i].original, again.records[i].original) &&
                body.records[i].original_leader == again.records[i].original_leader);
    return texts.count > 0;
}

static bool try_maintenance(struct arena *arena, struct znode node, struct error *err)
{
    struct maintenance maintenance;
    if (!decode_maintenance(arena, &node, &maintenance, err))
        return false;
    node = holding(encode_maintenance(arena, &maintenance));
    PROMISE(decode_maintenance(arena, &node, &maintenance, err) &&
            text_equal(encode_maintenance(arena, &maintenance), node.data));
    return true;
}

static bool try_roll(struct arena *arena, struct znode node, struct error *err)
{
    struct roll roll;
    if (!decode_roll(arena, &node, &roll, err))
        return false;
    PROMISE(roll.brokers.count > 0 && !brokers_contain(roll.done, roll.current.broker));
    node = holding(encode_roll(arena, &roll));
    PROMISE(decode_roll(arena, &node, &roll, err) && text_equal(encode_roll(arena, &roll), node.data));
    return true;
}

bool fuzz_one(struct arena *arena, const struct text *input)
{
    struct znode node = fuzz_znode(input->items, input->count);
    struct error err = {0};
    bool taken = try_holder(arena, node, &err);
    taken |= try_head(arena, node, &err);
    taken |= try_override(arena, node, &err);
    taken |= try_body(arena, node, &err);
    taken |= try_maintenance(arena, node, &err);
    taken |= try_roll(arena, node, &err);
    return taken;
}
