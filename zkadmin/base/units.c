#include "base/units.h"

#include "base/text.h"

#include "base/clock.h"

#include <inttypes.h>

const char *bytes_text(struct arena *arena, int64_t bytes)
{
    static const char *const units[] = {"B", "kB", "MB", "GB", "TB", "PB", "EB"};
    double amount = (double)bytes;
    size_t unit = 0;
    for (; (amount >= 999.5 || amount <= -999.5) && unit + 1 < COUNT_OF(units); unit++)
        amount /= 1000;
    return arena_printf(arena, "%.3g %s", amount, units[unit]);
}

const char *rate_text(struct arena *arena, int64_t bytes_per_second)
{
    return arena_printf(arena, "%s/s", bytes_text(arena, bytes_per_second));
}

const char *duration_text(struct arena *arena, int64_t ms)
{
    static const struct {
        int64_t ms;
        const char *name;
    } units[] = {{DAY_MS, "d"}, {HOUR_MS, "h"}, {MINUTE_MS, "m"}, {SECOND_MS, "s"}};
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        if (ms < units[i].ms)
            continue;
        const char *whole = arena_printf(arena, "%" PRId64 "%s", ms / units[i].ms, units[i].name);
        int64_t rest = i + 1 < COUNT_OF(units) ? ms % units[i].ms / units[i + 1].ms : 0;
        return rest ? arena_printf(arena, "%s %" PRId64 "%s", whole, rest, units[i + 1].name) : whole;
    }
    return ms > 0 ? arena_printf(arena, "%" PRId64 "ms", ms) : "0s";
}

const char *range_text(struct arena *arena, const char *low, const char *high)
{
    return text_equal(low, high) ? low : arena_printf(arena, "%s to %s", low, high);
}
