/* The leaders of a plan that --max-copies cuts short. To even them on the replicas of one slice takes chains, which
 * hand a leader to a broker that the next slice takes it from again. So a slice makes only changes that the whole job
 * makes too, and of those only the ones from a broker with more leaders than it will end with to one with fewer. */
#include "planner/steps.h"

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

void lead_towards(struct arena *arena, struct layout *layout, const struct whole_job *whole)
{
    struct slicing s = {layout, whole, arena_copy(arena, layout->load, layout->brokers, sizeof *layout->load), NULL};
    for (int r = 0; r < layout->row_count; r++)
        if (whole->leaders[r] != NOWHERE)
            s.surplus[will_lose_leader(&s, r) ? layout->rows[r].leader : whole->leaders[r]]--;
    for (struct row *row = layout->rows; row < layout->rows + layout->row_count; row++) {
        if (row->size > 0 && row->leader == NOWHERE) { /* its former leader is gone */
            s.surplus[row->at[0]]--;
            int to = whole->leaders[row - layout->rows];
            if (find_broker(row_homes(row), row->home_count, to) == NOWHERE)
                to = neediest_home(&s, row);
            s.surplus[row->at[0]]++;
            hand_over(&s, row, to);
        }
    }
    hand_over_surplus(arena, &s);
}
