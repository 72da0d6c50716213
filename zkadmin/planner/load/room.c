/* The copies that the goal and the racks call for are first placed without a look at the disks. Where they do not all
 * fit, this places them again: those of the goal first, and then as many as there is room for of those that only
 * spread a partition over more racks. */
#include "model/disks.h"
#include "planner/load/steps.h"

#include <math.h>

/* A broker that cannot take all that the racks ask of it would stay full for good, so it stops short of the alarm. */
enum { SPREADS_UP_TO_PERCENT = NEARLY_FULL_DISK_PERCENT - 1 };

struct copy {
    double bytes;
    int32_t partition;
    broker_index broker;
    bool only_spreads;
};

struct copies {
    VEC_FIELDS(struct copy);
};

/* Large copies are the hardest to place, but small ones spread the most partitions. */
static int compare_copies(const void *left, const void *right)
{
    const struct copy *a = left, *b = right;
    if (a->only_spreads != b->only_spreads)
        return COMPARE(a->only_spreads, b->only_spreads);
    if (a->bytes != b->bytes)
        return a->only_spreads ? COMPARE(a->bytes, b->bytes) : COMPARE(b->bytes, a->bytes);
    return a->partition != b->partition ? COMPARE(a->partition, b->partition) : COMPARE(a->broker, b->broker);
}

/* The first copies of a row make up its number of replicas. Each further one replaces a home. */
static struct copies list_copies(const struct search *s)
{
    struct copies copies = {0};
    for (int r = 0; r < s->partition_count; r++) {
        const struct row *row = &s->layout->rows[r];
        int lacking = row->size - row->home_count;
        for (int i = 0; i < row->size; i++)
            if (!row_was_on(row, row->at[i]))
                VEC_PUSH(s->arena, &copies, (struct copy){s->partitions[r].bytes, r, row->at[i], lacking-- <= 0});
    }
    return copies;
}

static double room_kept_from_spreading(const struct broker_load *load)
{
    return load->capacity * (MOST_FILL_PERCENT - SPREADS_UP_TO_PERCENT) / 100;
}

/* What is left on the broker after the copy; negative if that does not fit. */
static double room_after(const struct search *s, const double *taken, const struct copy *copy, int broker)
{
    const struct broker_load *load = &s->brokers[broker];
    if (!load->takes_copies)
        return -INFINITY;
    double room = load->gauges[GAUGE_ARRIVALS].high;
    if (copy->only_spreads && load->capacity > 0)
        room = fmin(room, load->room - load->held - room_kept_from_spreading(load));
    return room - taken[broker] - copy->bytes;
}

static bool all_fit(const struct search *s, const struct copies *copies)
{
    double *taken = ARENA_NEW(s->arena, double, s->broker_count);
    VEC_EACH (copy, copies) {
        const struct broker_load *load = &s->brokers[copy->broker];
        taken[copy->broker] += copy->bytes;
        if (load->open && (!load->takes_copies || taken[copy->broker] > load->gauges[GAUGE_ARRIVALS].high))
            return false;
    }
    return true;
}

/* The present one if it has room, else the one with most; or NOWHERE. */
static int broker_with_room(const struct search *s, const double *taken, const struct copy *copy)
{
    const struct row *row = &s->layout->rows[copy->partition];
    if (room_after(s, taken, copy, copy->broker) >= 0)
        return copy->broker;
    int best = NOWHERE;
    double most_room = 0;
    for (int b = 0; b < s->broker_count; b++) {
        double room = room_after(s, taken, copy, b);
        if (room >= most_room && !row_was_on(row, b) && row_may_enter(s->layout, row, b) &&
            row_may_change_rack(s->layout, row, s->layout->rack[copy->broker], s->layout->rack[b])) {
            most_room = room;
            best = b;
        }
    }
    return best;
}

/* Of those that the row has left, the one whose rack has fewest of it. */
static int home_to_keep(const struct layout *layout, const struct row *row)
{
    int best = NOWHERE, fewest = INT32_MAX;
    for (const broker_index *home = row_homes(row); home < row_homes(row) + row->home_count; home++) {
        int in_rack = 0;
        for (int i = 0; i < row->size; i++)
            in_rack += layout->rack[row->at[i]] == layout->rack[*home];
        if (!row_occupies(row, *home) && in_rack < fewest) {
            fewest = in_rack;
            best = *home;
        }
    }
    return best;
}

/* The shares of such a rack are more than it can hold, and would draw other replicas into what is left. */
static void keep_last_room(struct search *s, const double *taken, const bool *rack_is_full)
{
    for (int b = 0; b < s->broker_count; b++) {
        struct broker_load *load = &s->brokers[b];
        struct gauge *arrivals = &load->gauges[GAUGE_ARRIVALS];
        if (rack_is_full[load->rack] && load->capacity > 0)
            arrivals->aim_high = arrivals->high =
                fmin(arrivals->high, fmax(taken[b], load->room - load->held - room_kept_from_spreading(load)));
    }
}

size_t fit_copies_into_room(struct search *s)
{
    struct copies copies = list_copies(s);
    if (all_fit(s, &copies))
        return 0;
    VEC_SORT(&copies, compare_copies);
    double *taken = ARENA_NEW(s->arena, double, s->broker_count);
    bool *rack_is_full = ARENA_NEW(s->arena, bool, s->layout->racks);
    size_t crowded = 0;
    int32_t last_crowded = NOWHERE;
    VEC_EACH (copy, &copies) {
        struct row *row = &s->layout->rows[copy->partition];
        int broker = broker_with_room(s, taken, copy);
        if (broker == NOWHERE && copy->only_spreads) {
            rack_is_full[s->layout->rack[copy->broker]] = true;
            crowded += copy->partition != last_crowded;
            last_crowded = copy->partition;
            broker = home_to_keep(s->layout, row);
        } else {
            broker = broker == NOWHERE ? copy->broker : broker;
            taken[broker] += copy->bytes;
        }
        row->at[find_broker(row->at, row->size, copy->broker)] = (broker_index)broker;
    }
    keep_last_room(s, taken, rack_is_full);
    return crowded;
}
