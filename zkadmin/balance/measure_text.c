#include "balance/measure_text.h"

#include "base/units.h"

#include <math.h>

const char *measure_name(enum measure measure, const struct sizes *sizes)
{
    static const char *const names[MEASURES] = {"bytes held", "bytes in", "bytes led", "replicas", "leaders"};
    if (measure == MEASURE_LED && measure_is_rate(measure, sizes))
        return sizes->has_bytes_out ? "bytes out" : "bytes sent";
    return names[measure];
}

const char *measure_id(enum measure measure, const struct sizes *sizes)
{
    static const char *const ids[MEASURES] = {"bytes_held", "bytes_in", "bytes_led", "replicas", "leaders"};
    if (measure == MEASURE_LED && measure_is_rate(measure, sizes))
        return sizes->has_bytes_out ? "bytes_out" : "bytes_in_led";
    return ids[measure];
}

int64_t measure_whole(double amount)
{
    return amount < (double)INT64_MAX ? (int64_t)round(amount) : INT64_MAX;
}

const char *measure_text(struct arena *arena, enum measure measure, const struct sizes *sizes, double amount)
{
    if (measure_is_count(measure))
        return arena_printf(arena, "%.0f", amount);
    return (measure_is_rate(measure, sizes) ? rate_text : bytes_text)(arena, measure_whole(amount));
}
