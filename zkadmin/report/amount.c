#include "report/amount.h"

#include "report/fields.h"

const char *amount_text(struct arena *arena, struct amount amount, const char *(*text)(struct arena *, int64_t))
{
    if (!amount.has_unknown)
        return text(arena, amount.sum);
    return amount.sum > 0 ? arena_printf(arena, ">%s", text(arena, amount.sum)) : "?";
}

void json_put_amount(struct json_writer *out, const char *key, struct amount amount)
{
    json_put_known(out, key, !amount.has_unknown, amount.sum);
}
