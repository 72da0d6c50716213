/* Evening bytes is bin packing, so this is a heuristic in two parts. The first moves replicas only from brokers above
 * their share to brokers below it, and never past it, so each byte that it copies is one that any even plan must copy.
 * The second closes the gaps that remain. It ends when no worthwhile move is left; as that depends only on where the
 * replicas are, and nothing starts without such a move, planning again gives an empty plan. */
#include "planner/steps.h"

enum {
    TOLERATED_PER_MILLE = 15,  /* of the mean: a gap between two brokers that is not worth a copy */
    TRIFLES_PER_REPLICA = 100, /* nor is a gain below this fraction of the mean replica */
};

struct sized_row {
    int64_t bytes;
    struct row *row;
};

struct packing {
    struct layout *layout;
    VEC(struct sized_row) rows; /* largest first */
    const int64_t *share;
    int64_t tolerance, trifle;
    broker_index *lightest; /* of each rack */
};

static int larger_first(const void *left, const void *right)
{
    const struct sized_row *a = left, *b = right;
    return a->bytes != b->bytes ? COMPARE(b->bytes, a->bytes) : COMPARE(a->row, b->row);
}

static void find_lightest(struct packing *p, int rack)
{
    const struct layout *layout = p->layout;
    p->lightest[rack] = (broker_index)layout->rack_start[rack];
    for (int b = layout->rack_start[rack]; b < layout->rack_start[rack + 1]; b++)
        if (layout->bytes[b] < layout->bytes[p->lightest[rack]])
            p->lightest[rack] = (broker_index)b;
}

/* Where the replica may go that is the lightest: in itself, or against `shares` if there are any. */
static int lightest_target(const struct packing *p, const struct row *row, int from, const int64_t *shares)
{
    const struct layout *layout = p->layout;
    int best = NOWHERE;
    int64_t least = INT64_MAX;
    for (int rack = 0; rack < layout->racks; rack++) {
        int64_t share = shares ? shares[p->lightest[rack]] : 0;
        if (layout->bytes[p->lightest[rack]] - share >= least ||
            !row_may_change_rack(layout, row, layout->rack[from], rack))
            continue;
        bool open = row_may_move(layout, row, from, p->lightest[rack]);
        int end = open ? p->lightest[rack] + 1 : layout->rack_start[rack + 1];
        for (int to = open ? p->lightest[rack] : layout->rack_start[rack]; to < end; to++) {
            if (layout->bytes[to] - share < least && row_may_move(layout, row, from, to)) {
                least = layout->bytes[to] - share;
                best = to;
            }
        }
    }
    return best;
}

static bool try_move(struct packing *p, struct row *row, int from, int to)
{
    struct layout *layout = p->layout;
    if (layout->copies + (row_standing(row, to) == WAS_STRANGER) - (row_standing(row, from) == WAS_STRANGER) >
        layout->most_copies)
        return false;
    layout_move(layout, row, from, to);
    find_lightest(p, layout->rack[from]);
    find_lightest(p, layout->rack[to]);
    return true;
}

/* The gap to the broker where the replica is best moved, or 0 if no move is worthwhile. */
static int64_t worthwhile_gap(const struct packing *p, struct sized_row sized, int from, int *to)
{
    *to = lightest_target(p, sized.row, from, NULL);
    int64_t gap = *to == NOWHERE ? 0 : p->layout->bytes[from] - p->layout->bytes[*to];
    return gap > p->tolerance && sized.bytes > p->trifle && gap - sized.bytes > p->trifle ? gap : 0;
}

/* No worthwhile move lowers it. */
static int64_t least_bytes(const struct packing *p)
{
    int64_t least = INT64_MAX;
    for (int rack = 0; rack < p->layout->racks; rack++)
        least = p->layout->bytes[p->lightest[rack]] < least ? p->layout->bytes[p->lightest[rack]] : least;
    return least;
}

static int64_t widest_gap(const struct packing *p)
{
    int64_t widest = 0, least = least_bytes(p);
    VEC_EACH (sized, &p->rows) {
        for (int i = sized->row->pinned, to; i < sized->row->size; i++) {
            int from = sized->row->at[i];
            int64_t gap = p->layout->bytes[from] - least > widest ? worthwhile_gap(p, *sized, from, &to) : 0;
            widest = gap > widest ? gap : widest;
        }
    }
    return widest;
}

/* Each heavy broker sheds the same fraction of its large and of its small followers, so that counts even out along with
 * bytes. A limit on copies is better spent on the largest. */
static void shed_surplus(struct arena *arena, struct packing *p)
{
    struct layout *layout = p->layout;
    int64_t *ahead = ARENA_NEW(arena, int64_t, layout->brokers); /* bytes of followers that have yet to be looked at */
    double *owed = ARENA_NEW(arena, double, layout->brokers);
    VEC_EACH (sized, &p->rows)
        for (int i = sized->row->pinned; i < sized->row->size; i++)
            ahead[sized->row->at[i]] += sized->row->at[i] == sized->row->leader ? 0 : sized->bytes;
    double *fraction = ARENA_NEW(arena, double, layout->brokers);
    for (int b = 0; b < layout->brokers; b++)
        fraction[b] = layout->most_copies < INT64_MAX || ahead[b] == 0
                          ? 1
                          : (double)(layout->bytes[b] - p->share[b]) / (double)ahead[b];
    VEC_EACH (sized, &p->rows) {
        for (int i = sized->row->pinned; i < sized->row->size && sized->bytes > p->trifle; i++) {
            int from = sized->row->at[i];
            if (from == sized->row->leader)
                continue;
            owed[from] += fraction[from] * (double)sized->bytes;
            if (owed[from] < (double)sized->bytes / 2 || layout->bytes[from] - sized->bytes < p->share[from])
                continue;
            int to = lightest_target(p, sized->row, from, p->share);
            if (to != NOWHERE && layout->bytes[to] + sized->bytes <= p->share[to] && try_move(p, sized->row, from, to))
                owed[from] -= (double)sized->bytes;
        }
    }
}

/* From the gentlest kind of move to the last resort. */
enum resort { FOLLOWER_THAT_FITS, ANY_THAT_FITS, ANY_THAT_HELPS, RESORTS };

static bool close_gaps(struct packing *p, int64_t least_gap, enum resort resort)
{
    bool moved = false;
    int64_t least = least_bytes(p);
    /* Large and small ones mixed, so that counts follow bytes; but a limit on copies is better spent on the largest. */
    size_t step = p->layout->most_copies < INT64_MAX ? 1 : SCATTER % p->rows.count;
    for (size_t n = 0; n < p->rows.count; n++) {
        const struct sized_row *sized = &p->rows.items[n * step % p->rows.count];
        for (int i = sized->row->pinned, to; i < sized->row->size; i++) {
            int from = sized->row->at[i];
            if (p->layout->bytes[from] - least < least_gap ||
                (resort == FOLLOWER_THAT_FITS && from == sized->row->leader))
                continue;
            int64_t gap = worthwhile_gap(p, *sized, from, &to);
            if (gap < least_gap || (resort != ANY_THAT_HELPS && sized->bytes > gap / 2))
                continue;
            moved |= try_move(p, sized->row, from, to);
        }
    }
    return moved;
}

static void close_all_gaps(struct packing *p)
{
    for (int64_t gap; (gap = widest_gap(p)) > 0;) {
        int resort = 0;
        while (resort < RESORTS && !close_gaps(p, gap - gap / 4, resort))
            resort++;
        if (resort == RESORTS)
            return; /* the copies are used up */
    }
}

static int64_t shortfall_at_start(struct arena *arena, const struct packing *p)
{
    int64_t *lacking = arena_copy(arena, p->share, p->layout->brokers, sizeof *lacking), total = 0;
    VEC_EACH (sized, &p->rows)
        for (int i = 0; i < sized->row->home_count; i++)
            lacking[row_homes(sized->row)[i]] -= sized->bytes;
    for (int b = 0; b < p->layout->brokers; b++)
        total += lacking[b] > 0 ? lacking[b] : 0;
    return total;
}

static bool shares_differ(const struct packing *p)
{
    int64_t least = INT64_MAX, most = 0;
    for (int b = 0; b < p->layout->brokers; b++) {
        least = p->share[b] < least ? p->share[b] : least;
        most = p->share[b] > most ? p->share[b] : most;
    }
    return most - least > p->tolerance;
}

struct byte_outcome balance_bytes(struct arena *arena, struct layout *layout)
{
    int64_t total = 0, replicas = 0;
    struct packing p = {.layout = layout,
                        .share = byte_shares(arena, layout),
                        .lightest = ARENA_NEW(arena, broker_index, layout->racks)};
    for (int r = 0; r < layout->row_count; r++) {
        VEC_PUSH(arena, &p.rows, (struct sized_row){layout->row_bytes[r], &layout->rows[r]});
        replicas += layout->rows[r].size;
        total += layout->rows[r].size * layout->row_bytes[r];
    }
    if (replicas == 0)
        return (struct byte_outcome){0};
    VEC_SORT(&p.rows, larger_first);
    p.tolerance = total / layout->brokers / 1000 * TOLERATED_PER_MILLE;
    p.trifle = total / replicas / TRIFLES_PER_REPLICA;
    for (int rack = 0; rack < layout->racks; rack++)
        find_lightest(&p, rack);
    if (widest_gap(&p) > 0) {
        shed_surplus(arena, &p);
        close_all_gaps(&p);
    }
    return (struct byte_outcome){.shortfall = shortfall_at_start(arena, &p), .racks_force_skew = shares_differ(&p)};
}
