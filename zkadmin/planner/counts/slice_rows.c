/* The evenest use of the copies that --max-copies allows can be one that later slices partly undo. This slice cannot:
 * it takes rows as the whole job places them, those first that gain most. */
#include "planner/steps.h"

#define NO_ROW INT64_MIN

struct taking {
    struct layout *layout;
    const struct layout *whole;
    VEC(int32_t) rows; /* that it may still take */
};

static int copies_of(const struct row *row)
{
    int copies = 0;
    for (int i = 0; i < row->size; i++)
        copies += row_standing(row, row->at[i]) == WAS_STRANGER;
    return copies;
}

static int extra_copies(const struct taking *t, int r)
{
    return copies_of(&t->whole->rows[r]) - copies_of(&t->layout->rows[r]);
}

static int64_t gain_per_copy(const struct taking *t, int r)
{
    const struct row *row = &t->layout->rows[r], *target = &t->whole->rows[r];
    int64_t gain = 0, copies = extra_copies(t, r);
    for (int i = 0; i < row->size; i++) {
        gain += row_occupies(target, row->at[i]) ? 0 : t->layout->load[row->at[i]] - 1;
        gain -= row_occupies(row, target->at[i]) ? 0 : t->layout->load[target->at[i]];
    }
    return copies > 1 ? gain / copies : gain;
}

static void take_row(const struct taking *t, int r)
{
    struct row *row = &t->layout->rows[r];
    const struct row *target = &t->whole->rows[r];
    for (int i = 0, next = 0; i < row->size; i++) {
        if (row_occupies(target, row->at[i]))
            continue;
        while (row_occupies(row, target->at[next]))
            next++;
        layout_move(t->layout, row, row->at[i], target->at[next]);
    }
}

/* Gives the best gain among the rows that it leaves, or NO_ROW. */
static int64_t take_rows_that_gain(struct taking *t, int64_t least)
{
    int64_t best = NO_ROW;
    size_t kept = 0;
    VEC_EACH (r, &t->rows) {
        if (t->layout->copies + extra_copies(t, *r) > t->layout->most_copies)
            continue;
        int64_t gain = gain_per_copy(t, *r);
        if (gain >= least) {
            take_row(t, *r);
        } else {
            t->rows.items[kept++] = *r;
            best = gain > best ? gain : best;
        }
    }
    t->rows.count = kept;
    return best;
}

void place_as_whole(struct arena *arena, struct layout *layout, const struct layout *whole, bool only_crowded)
{
    struct taking t = {.layout = layout, .whole = whole};
    for (int32_t r = 0; r < layout->row_count; r++) {
        if (extra_copies(&t, r) <= 0)
            take_row(&t, r);
        else if (!only_crowded || layout->rows[r].pinned == layout->rows[r].size)
            VEC_PUSH(arena, &t.rows, r);
    }
    for (int64_t best = take_rows_that_gain(&t, INT64_MAX); best != NO_ROW;)
        best = take_rows_that_gain(&t, best - llabs(best) / 64); /* coarser steps keep the passes few */
}
