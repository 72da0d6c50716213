#include "planner/disks/shares.h"

#include "model/disks.h"

#include <math.h>

enum { HALVINGS = 60 }; /* of the range of a fill level, which leaves less than a byte */

static double room_up_to(const struct disk_size *size, double percent)
{
    return fmax(0, size->total * percent / 100 - size->other_files);
}

/* The lowest fill, in percent, at which the disks together hold `bytes`; but at least RELIEVED_PERCENT. */
static double fill_needed(const struct disk_size *sizes, size_t count, double bytes)
{
    double low = RELIEVED_PERCENT, high = 100 + 100 * (bytes + sizes->other_files) / sizes->total;
    for (int i = 0; i < HALVINGS; i++) {
        double middle = (low + high) / 2, room = 0;
        for (size_t disk = 0; disk < count; disk++)
            room += room_up_to(&sizes[disk], middle);
        *(room >= bytes ? &high : &low) = middle;
    }
    return high;
}

/* What a disk cannot take is shared among the others, until none is over. */
static double *shares_of(struct arena *arena, const struct disk_size *sizes, size_t count, double bytes, bool known)
{
    double *shares = ARENA_NEW(arena, double, count), fill = known ? fill_needed(sizes, count, bytes) : 0;
    bool *is_full = ARENA_NEW(arena, bool, count);
    for (bool again = true; again;) {
        double left = bytes, weights = 0;
        for (size_t i = 0; i < count; i++) {
            left -= is_full[i] ? shares[i] : 0;
            weights += is_full[i] ? 0 : known ? sizes[i].total : 1;
        }
        again = false;
        for (size_t i = 0; i < count; i++) {
            if (is_full[i])
                continue;
            shares[i] = left * (known ? sizes[i].total : 1) / weights;
            again |= is_full[i] = known && shares[i] > room_up_to(&sizes[i], fill) + 1;
            shares[i] = is_full[i] ? room_up_to(&sizes[i], fill) : shares[i];
        }
    }
    return shares;
}

void set_disk_bands(struct arena *arena, struct disk_problem *problem, const struct disk_size *sizes, double percent)
{
    double bytes = 0;
    bool known = true;
    VEC_EACH (item, &problem->items)
        bytes += (double)item->bytes;
    for (size_t i = 0; i < problem->bins.count; i++) {
        bytes += (double)problem->bins.items[i].load;
        known &= sizes[i].total > 0;
    }
    const double *shares = shares_of(arena, sizes, problem->bins.count, bytes, known);
    for (size_t i = 0; i < problem->bins.count; i++) {
        double share = shares[i], width = share * percent / 100;
        double nearly_full = room_up_to(&sizes[i], NEARLY_FULL_DISK_PERCENT) - 1;
        struct disk_bin *bin = &problem->bins.items[i];
        bin->share = (int64_t)share;
        bin->nearly_full = known ? (int64_t)fmax(0, nearly_full) : 0;
        bin->high = (int64_t)(known && share <= nearly_full ? fmin(share + width, nearly_full) : share + width);
        bin->low = (int64_t)(share - width);
        bin->low += (double)bin->low < share - width && bin->low < bin->share;
    }
}
