/* A rack can gain or lose at most one replica of each row without spoiling the row's spread, which bounds its bytes.
 * Within those bounds all brokers are filled to one level, like vessels of water. */
#include "planner/steps.h"

struct bounds {
    int64_t least, most;
};

static void widen_bounds(const struct layout *layout, int r, int *in_rack, struct bounds *bounds)
{
    const struct row *row = &layout->rows[r];
    int fullest = 0;
    for (int i = 0; i < row->size; i++)
        in_rack[layout->rack[row->at[i]]]++;
    for (int i = row->pinned; i < row->size; i++)
        fullest = in_rack[layout->rack[row->at[i]]] > fullest ? in_rack[layout->rack[row->at[i]]] : fullest;
    bool crosses = false;
    for (int rack = 0; rack < layout->racks; rack++) {
        if (in_rack[rack] + 1 == fullest && in_rack[rack] < rack_size(layout, rack)) {
            bounds[rack].most += layout->row_bytes[r];
            crosses = true;
        }
    }
    for (int i = row->size - 1; i >= 0; i--) {
        int rack = layout->rack[row->at[i]];
        if (crosses && i >= row->pinned && in_rack[rack] == fullest)
            bounds[rack].least -= layout->row_bytes[r];
        in_rack[rack] = 0;
    }
}

static int64_t share_at(const struct layout *layout, const struct bounds *bounds, int rack, int64_t level)
{
    int64_t least = bounds[rack].least / rack_size(layout, rack), most = bounds[rack].most / rack_size(layout, rack);
    return level < least ? least : level > most ? most : level;
}

int64_t *byte_shares(struct arena *arena, const struct layout *layout)
{
    struct bounds *bounds = ARENA_NEW(arena, struct bounds, layout->racks);
    int *in_rack = ARENA_NEW(arena, int, layout->racks);
    int64_t total = 0, level = 0;
    for (int b = 0; b < layout->brokers; b++) {
        bounds[layout->rack[b]].most = bounds[layout->rack[b]].least += layout->bytes[b];
        total += layout->bytes[b];
    }
    for (int r = 0; r < layout->row_count; r++)
        widen_bounds(layout, r, in_rack, bounds);
    for (int64_t step = INT64_C(1) << 62; step > 0; step /= 2) {
        int64_t held = 0;
        for (int rack = 0; rack < layout->racks && held <= total; rack++)
            held += share_at(layout, bounds, rack, level + step) * rack_size(layout, rack);
        level += held <= total ? step : 0;
    }
    int64_t *shares = ARENA_NEW(arena, int64_t, layout->brokers);
    for (int b = 0; b < layout->brokers; b++)
        shares[b] = share_at(layout, bounds, layout->rack[b], level);
    return shares;
}
