/* A plan that --max-copies cuts short, as a part of the whole job. The most even use of its copies can be one that
 * later slices partly undo. This slice cannot be: it takes rows as the whole job places them, those first that gain
 * most. */
#include "planner/counts/steps.h"

#define NO_ROW INT64_MIN
enum { GAIN_STEPS = 64 }; /* a pass takes all rows within this fraction of the best gain, so that passes stay few */

struct taking {
    struct layout *layout;
    const struct layout *whole;
    VEC(int32_t) rows; /* that it may still take */
};

static int extra_copies(const struct taking *t, int r)
{
    return row_copies(&t->whole->rows[r]) - row_copies(&t->layout->rows[r]);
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

void slice_rows(struct arena *arena, struct layout *layout, const struct layout *whole, bool only_crowded)
{
    struct taking t = {.layout = layout, .whole = whole};
    for (int32_t r = 0; r < layout->row_count; r++) {
        if (extra_copies(&t, r) <= 0)
            take_row(&t, r);
        else if (!only_crowded || layout->rows[r].pinned == layout->rows[r].size)
            VEC_PUSH(arena, &t.rows, r);
    }
    for (int64_t best = take_rows_that_gain(&t, INT64_MAX); best != NO_ROW;)
        best = take_rows_that_gain(&t, best - llabs(best) / GAIN_STEPS);
}

struct slicing {
    struct layout *layout;
    const struct whole_job *whole;
    int32_t *surplus;
    VEC(int32_t) *led; /* the rows that each broker with a surplus has yet to offer */
};

static void hand_over(struct slicing *s, struct row *row, int to)
{
    s->surplus[row->at[0]]--;
    s->surplus[to]++;
    layout_move(s->layout, row, row->at[0], to);
}

static int neediest_home(const struct slicing *s, const struct row *row)
{
    int best = row_homes(row)[0];
    for (int i = 1; i < row->home_count; i++)
        best = s->surplus[row_homes(row)[i]] < s->surplus[best] ? row_homes(row)[i] : best;
    return best;
}

static int most_crowded(const struct slicing *s)
{
    int best = NOWHERE;
    for (int b = 0; b < s->layout->brokers; b++)
        if (s->surplus[b] > 0 && s->led[b].count > 0 && (best == NOWHERE || s->surplus[b] > s->surplus[best]))
            best = b;
    return best;
}

/* Whether a later slice takes the row off the broker that leads it. That change counts as made already. */
static bool will_lose_leader(const struct slicing *s, int r)
{
    const struct row *row = &s->layout->rows[r];
    return row->size > 0 && row->at[0] == row->leader && s->whole->leaders[r] != NOWHERE &&
           !row_occupies(&s->whole->replicas.rows[r], row->leader);
}

static int successor(const struct slicing *s, int r)
{
    const struct row *row = &s->layout->rows[r];
    int to = s->whole->leaders[r];
    return to != NOWHERE && s->surplus[to] < 0 && row_may_move(s->layout, row, row->at[0], to) ? to : NOWHERE;
}

static void hand_over_surplus(struct arena *arena, struct slicing *s)
{
    struct layout *layout = s->layout;
    s->led = arena_alloc(arena, layout->brokers, sizeof *s->led);
    for (int32_t r = 0; r < layout->row_count; r++)
        if (layout->rows[r].size > 0 && !will_lose_leader(s, r) && successor(s, r) != NOWHERE)
            VEC_PUSH(arena, &s->led[layout->rows[r].at[0]], r);
    for (int from; (from = most_crowded(s)) != NOWHERE;) {
        int r = s->led[from].items[--s->led[from].count], to = successor(s, r);
        if (to != NOWHERE)
            hand_over(s, &layout->rows[r], to);
    }
}

/* To even the leaders on the replicas of one slice takes chains, which hand a leader to a broker that the next slice
 * takes it from again. So a slice makes only changes that the whole job makes too, and of those only the ones from a
 * broker with more leaders than it will end with to one with fewer. */
void slice_leaders(struct arena *arena, struct layout *layout, const struct whole_job *whole)
{
    struct slicing s = {layout, whole, arena_copy(arena, layout->load, layout->brokers, sizeof *layout->load), NULL};
    for (int r = 0; r < layout->row_count; r++)
        if (whole->leaders[r] != NOWHERE)
            s.surplus[will_lose_leader(&s, r) ? layout->rows[r].leader : whole->leaders[r]]--;
    for (struct row *row = layout->rows; row < layout->rows + layout->row_count; row++) {
        if (row->size > 0 && row->leader == NOWHERE) { /* its former leader is gone */
            s.surplus[row->at[0]]--;
            int to = whole->leaders[row - layout->rows];
            if (!row_was_on(row, to))
                to = neediest_home(&s, row);
            s.surplus[row->at[0]]++;
            hand_over(&s, row, to);
        }
    }
    hand_over_surplus(arena, &s);
}
