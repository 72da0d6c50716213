#include "logs/rate_origin.h"

#include "base/clock.h"
#include "base/units.h"

/* As --history is typed: "24h", not "1d". */
static const char *period_text(struct arena *arena, int64_t ms)
{
    return ms == DAY_MS ? "24h" : duration_text(arena, ms);
}

static void tell_of_bytes_in(struct arena *arena, const struct sizes *sizes, struct names *lines)
{
    const struct rate_origin *origin = &sizes->origin;
    const char *until = sizes->from_brokers || !origin->taken_ms ? NULL : clock_text(arena, origin->taken_ms);
    const char *history = period_text(arena, origin->history_ms), *live = period_text(arena, origin->live_ms);
    if (!origin->history_ms) {
        VEC_PUSH(arena, lines,
                 !origin->live_ms ? "bytes in: from the file of sizes, which does not say for what period"
                 : until          ? arena_printf(arena, "bytes in: measured live for %s, at %s", live, until)
                                  : arena_printf(arena, "bytes in: measured live for %s", live));
        if (origin->live_partitions)
            VEC_PUSH(arena, lines, "  the logs are too new or tiered, or their timestamps are absent or wrong");
        return;
    }
    VEC_PUSH(arena, lines,
             until ? arena_printf(arena, "bytes in: the mean of the %s before %s", history, until)
                   : arena_printf(arena, "bytes in: the mean of the last %s", history));
    if (origin->shorter_logs)
        VEC_PUSH(arena, lines,
                 arena_printf(arena, "  %zu partition%s less than that, down to %s", origin->shorter_logs,
                              origin->shorter_logs == 1 ? " holds" : "s hold",
                              period_text(arena, origin->shortest_ms)));
    if (origin->live_partitions)
        VEC_PUSH(arena, lines,
                 arena_printf(arena, "  %zu partition%s no usable history: measured live for %s",
                              origin->live_partitions, origin->live_partitions == 1 ? " has" : "s have", live));
    if (origin->quiet_compacted)
        VEC_PUSH(arena, lines,
                 arena_printf(arena, "  it may be too low for %zu compacted partition%s that %s quiet",
                              origin->quiet_compacted, text_plural(origin->quiet_compacted),
                              origin->quiet_compacted == 1 ? "was" : "were"));
}

static void tell_of_bytes_out(struct arena *arena, const struct sizes *sizes, struct names *lines)
{
    const struct rate_origin *origin = &sizes->origin;
    if (!sizes->has_bytes_out) {
        if (origin->bytes_out == BYTES_OUT_GROUPS)
            VEC_PUSH(arena, lines,
                     origin->lacks_groups ? "bytes out: unknown, as not all groups could be read; --traffic gives them"
                                          : "bytes out: unknown, as no consumer group reads; --traffic gives them");
    } else if (origin->bytes_out == BYTES_OUT_GROUPS) {
        VEC_PUSH(arena, lines,
                 arena_printf(arena, "bytes out: from the offsets of %zu consumer group%s", origin->groups,
                              text_plural(origin->groups)));
        if (origin->lacks_groups)
            VEC_PUSH(arena, lines, "  other groups could not be read, and are left out");
        VEC_PUSH(arena, lines, "  readers without a group are not seen; --traffic covers them");
    } else {
        VEC_PUSH(arena, lines,
                 origin->bytes_out == BYTES_OUT_MONITORING ? "bytes out: from --traffic"
                                                           : "bytes out: from the file of sizes");
    }
}

struct names rate_origin_lines(struct arena *arena, const struct sizes *sizes)
{
    struct names lines = {0};
    if (sizes && sizes->has_bytes_in)
        tell_of_bytes_in(arena, sizes, &lines);
    if (sizes)
        tell_of_bytes_out(arena, sizes, &lines);
    return lines;
}
