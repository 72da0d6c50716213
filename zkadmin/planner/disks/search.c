/* No plan moves less than the bytes above the bands, nor less than those missing below them. A sweep from the largest
 * replica down makes only moves that lower this bound by their whole size, so with many small replicas it all but meets
 * the bound. Single moves and swaps then close the gap that is left. If that is not good enough, the search starts
 * again with one large replica moved first, so that the sweep trades many small ones for it; and a problem that is
 * small enough is solved by trying everything. A result outside the bands is searched again, so that the next plan
 * finds nothing left to do. */
#include "planner/disks/search.h"

enum {
    MOST_ROUNDS = 64,   /* of single moves and swaps: each reads all replicas, and the sweep leaves few to make */
    MOST_RESTARTS = 12, /* each costs a whole search */
    MOST_REPEATS = 4,   /* of all that from its own result; a second seldom gains */
    MOST_ARRANGEMENTS = 20000, /* so many are tried in about a millisecond */
    NEEDLESS_PERCENT = 1,      /* of bytes above the bound: so few are not worth a restart */
    /* Where the bands cannot be met, coming one byte closer is worth moving this many. */
    WORTH = 20,
    TOO_FULL_WEIGHT =
        4, /* a byte on a nearly full disk counts as so many more outside a band: one that has room may pass its own */
};

struct score {
    int64_t overflow;        /* bytes that do not fit */
    int64_t excess, deficit; /* above and below the bands */
    int64_t too_full;        /* beyond nearly full */
    int64_t cost;
};

struct search {
    struct disk_problem *problem;
    struct disk_bin *bins;
    struct disk_item *items;
    size_t count;
    int disks;
    int64_t *created, *arrived; /* on each disk: new replicas; those and the moved ones */
    struct score score;
    struct score best_score;
    int *best;
};

static int64_t positive(int64_t value)
{
    return value > 0 ? value : 0;
}

static int64_t least(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static int64_t outside(struct score score)
{
    return score.excess + score.deficit;
}

static bool is_better(const struct search *s, struct score a, struct score b)
{
    if (a.cost > s->problem->budget || b.cost > s->problem->budget)
        return a.cost < b.cost;
    if (a.overflow != b.overflow)
        return a.overflow < b.overflow;
    if (outside(a) == 0 || outside(b) == 0)
        return outside(a) == 0 && (outside(b) > 0 || a.cost < b.cost);
    double farther = (double)(outside(a) - outside(b)) + TOO_FULL_WEIGHT * (double)(a.too_full - b.too_full);
    return farther * WORTH < (double)(b.cost - a.cost);
}

static void count_disk(struct search *s, int disk, int64_t sign)
{
    const struct disk_bin *bin = &s->bins[disk];
    s->score.overflow +=
        sign * (positive(s->created[disk] - bin->room) + positive(s->arrived[disk] - bin->room - bin->freed));
    s->score.excess += sign * positive(bin->load - bin->high);
    s->score.too_full += sign * positive(bin->load - bin->nearly_full);
    s->score.deficit += sign * positive(bin->low - bin->load);
}

static void count_item(struct search *s, const struct disk_item *item, int64_t sign)
{
    int64_t bytes = sign * item->bytes;
    count_disk(s, item->disk, -1);
    s->bins[item->disk].load += bytes;
    if (item->disk != item->home) {
        s->arrived[item->disk] += bytes;
        *(item->home == NO_DISK ? &s->created[item->disk] : &s->score.cost) += bytes;
    }
    count_disk(s, item->disk, 1);
}

static void put(struct search *s, struct disk_item *item, int disk)
{
    count_item(s, item, -1);
    item->disk = disk;
    count_item(s, item, 1);
}

static struct score score_with(struct search *s, struct disk_item *item, int disk)
{
    int was = item->disk;
    put(s, item, disk);
    struct score score = s->score;
    put(s, item, was);
    return score;
}

/* `sign` is 1 for the disk that is farthest above its share, and -1 for the one farthest below. */
static int farthest(const struct search *s, int64_t sign)
{
    int found = 0;
    for (int disk = 1; disk < s->disks; disk++)
        if (sign * (s->bins[disk].load - s->bins[disk].share) > sign * (s->bins[found].load - s->bins[found].share))
            found = disk;
    return found;
}

static void place_new(struct search *s, struct disk_item *item)
{
    int best = 0;
    int64_t best_lack = INT64_MAX, best_above = 0;
    for (int disk = 0; disk < s->disks; disk++) {
        const struct disk_bin *bin = &s->bins[disk];
        int64_t lack = positive(s->created[disk] + item->bytes - bin->room), above = bin->load - bin->share;
        if (lack < best_lack || (lack == best_lack && above < best_above)) {
            best = disk;
            best_lack = lack;
            best_above = above;
        }
    }
    item->disk = best;
    count_item(s, item, 1);
}

static int64_t bound(struct score score)
{
    return score.excess > score.deficit ? score.excess : score.deficit;
}

static void sweep(struct search *s)
{
    for (struct disk_item *item = s->items; item < s->items + s->count && outside(s->score) > 0; item++) {
        int best = NO_DISK;
        for (int disk = 0; item->disk == item->home && disk < s->disks; disk++) {
            struct score score = score_with(s, item, disk);
            if (bound(score) == bound(s->score) - item->bytes && score.excess <= s->score.excess &&
                score.deficit <= s->score.deficit && is_better(s, score, s->score) &&
                (best == NO_DISK ||
                 s->bins[disk].load - s->bins[disk].share < s->bins[best].load - s->bins[best].share))
                best = disk;
        }
        if (best != NO_DISK)
            put(s, item, best);
    }
}

/* One or two items, and where they go. */
struct change {
    struct disk_item *first, *second;
    int first_to, second_to;
    struct score score;
};

static bool may_touch(const struct disk_item *item, bool only_new)
{
    return !only_new || item->home == NO_DISK;
}

static void find_move(struct search *s, bool only_new, struct change *best)
{
    for (struct disk_item *item = s->items; item < s->items + s->count; item++) {
        for (int disk = 0; may_touch(item, only_new) && disk < s->disks; disk++) {
            struct score score = disk == item->disk ? s->score : score_with(s, item, disk);
            if (is_better(s, score, best->score))
                *best = (struct change){.first = item, .first_to = disk, .score = score};
        }
    }
}

static void try_swap(struct search *s, struct disk_item *larger, struct disk_item *smaller, struct change *best)
{
    int from = larger->disk, to = smaller->disk;
    put(s, larger, to);
    struct score score = score_with(s, smaller, from);
    put(s, larger, from);
    if (is_better(s, score, best->score))
        *best = (struct change){larger, smaller, to, from, score};
}

/* For each item of the fullest disk, the two of the emptiest that come nearest to making up the difference. */
static void find_swap(struct search *s, bool only_new, struct change *best)
{
    int from = farthest(s, 1), to = farthest(s, -1);
    int64_t need = bound((struct score){.excess = s->bins[from].load - s->bins[from].high,
                                        .deficit = s->bins[to].low - s->bins[to].load});
    struct disk_item *end = s->items + s->count, *enough = s->items, *too_little = NULL;
    for (struct disk_item *item = s->items; from != to && item < end; item++) {
        if (item->disk != from || !may_touch(item, only_new))
            continue;
        for (; enough < end; enough++) {
            bool eligible = enough->disk == to && may_touch(enough, only_new);
            if (eligible && item->bytes - enough->bytes >= need)
                break;
            too_little = eligible ? enough : too_little;
        }
        if (enough < end)
            try_swap(s, item, enough, best);
        if (too_little)
            try_swap(s, item, too_little, best);
    }
}

static void take_back_needless(struct search *s)
{
    for (struct disk_item *item = s->items; item < s->items + s->count; item++)
        if (item->home != NO_DISK && item->disk != item->home &&
            is_better(s, score_with(s, item, item->home), s->score))
            put(s, item, item->home);
}

static void improve(struct search *s, bool only_new)
{
    for (int round = 0; round < MOST_ROUNDS; round++) {
        struct change best = {.score = s->score};
        find_move(s, only_new, &best);
        if (outside(s->score) > 0)
            find_swap(s, only_new, &best);
        if (!best.first)
            return;
        put(s, best.first, best.first_to);
        if (best.second)
            put(s, best.second, best.second_to);
        take_back_needless(s);
    }
}

static void save(const struct search *s, int *disks)
{
    for (size_t i = 0; i < s->count; i++)
        disks[i] = s->items[i].disk;
}

static void restore(struct search *s, const int *disks)
{
    for (size_t i = 0; i < s->count; i++)
        if (s->items[i].disk != disks[i])
            put(s, &s->items[i], disks[i]);
}

static void keep_if_best(struct search *s)
{
    if (is_better(s, s->score, s->best_score)) {
        s->best_score = s->score;
        save(s, s->best);
    }
}

static void descend(struct search *s)
{
    sweep(s);
    improve(s, false);
    keep_if_best(s);
}

/* The replicas that are tried first are those of the fullest disk around the size that it has too much. */
static void restart_with_large_ones(struct search *s, const int *start)
{
    restore(s, start);
    int from = farthest(s, 1), to = farthest(s, -1), tried = 0;
    int64_t too_much = s->bins[from].load - s->bins[from].share, last = 0;
    size_t first = 0;
    for (size_t i = 0; i < s->count && s->items[i].bytes > too_much; i++)
        first = i;
    for (int larger = 0; first > 0 && larger < MOST_RESTARTS / 2; first--)
        larger += start[first] == from;
    for (size_t i = first; i < s->count && tried < MOST_RESTARTS; i++) {
        if (start[i] != from || s->items[i].bytes == last)
            continue;
        last = s->items[i].bytes;
        tried++;
        restore(s, start);
        put(s, &s->items[i], to);
        descend(s);
    }
}

/* Counts through all arrangements, as an odometer does. */
static bool try_everything(struct search *s)
{
    int64_t arrangements = 1;
    for (size_t i = 0; i < s->count; i++)
        if ((arrangements *= s->disks) > MOST_ARRANGEMENTS)
            return false;
    while (arrangements-- > 0) {
        keep_if_best(s);
        for (size_t i = 0; i < s->count; i++) {
            put(s, &s->items[i], (s->items[i].disk + 1) % s->disks);
            if (s->items[i].disk != 0)
                break;
        }
    }
    return true;
}

static int compare_largest_first(const void *left, const void *right)
{
    const struct disk_item *a = left, *b = right;
    return a->bytes != b->bytes ? COMPARE(b->bytes, a->bytes) : COMPARE(a->tag, b->tag);
}

static struct search search_once(struct arena *arena, struct disk_problem *problem)
{
    struct search s = {.problem = problem,
                       .bins = problem->bins.items,
                       .items = problem->items.items,
                       .count = problem->items.count,
                       .disks = (int)problem->bins.count,
                       .created = ARENA_NEW(arena, int64_t, problem->bins.count),
                       .arrived = ARENA_NEW(arena, int64_t, problem->bins.count),
                       .best = ARENA_NEW(arena, int, problem->items.count)};
    for (int disk = 0; disk < s.disks; disk++)
        count_disk(&s, disk, 1);
    VEC_EACH (item, &problem->items)
        if ((item->disk = item->home) != NO_DISK)
            count_item(&s, item, 1);
    VEC_EACH (item, &problem->items)
        if (item->home == NO_DISK)
            place_new(&s, item);
    improve(&s, true);

    int *start = ARENA_NEW(arena, int, s.count);
    int64_t fewest = least(bound(s.score), problem->budget);
    save(&s, start);
    save(&s, s.best);
    s.best_score = s.score;
    descend(&s);
    bool good_enough = outside(s.best_score) + s.best_score.overflow == 0 &&
                       s.best_score.cost <= fewest + fewest / (100 / NEEDLESS_PERCENT);
    if (!good_enough && !try_everything(&s))
        restart_with_large_ones(&s, start);
    restore(&s, s.best);
    return s;
}

/* Searches as the next plan would, once these moves are made. True if it finds something that is better now too. */
static bool search_from_result(struct arena *arena, struct search *s)
{
    struct disk_problem next = *s->problem;
    next.bins.items = arena_copy(arena, s->bins, (size_t)s->disks, sizeof *s->bins);
    next.items.items = arena_copy(arena, s->items, s->count, sizeof *s->items);
    for (struct disk_item *item = next.items.items; item < next.items.items + s->count; item++) {
        struct disk_bin *bin = &next.bins.items[item->disk];
        bin->load -= item->bytes;
        bin->freed -= item->bytes;
        if (item->home != NO_DISK)
            next.bins.items[item->home].freed += item->bytes;
        item->home = item->disk;
    }
    restore(s, search_once(arena, &next).best);
    bool gains = is_better(s, s->score, s->best_score);
    keep_if_best(s);
    restore(s, s->best);
    return gains;
}

int64_t disk_search(struct arena *arena, struct disk_problem *problem)
{
    VEC_SORT(&problem->items, compare_largest_first);
    struct search s = search_once(arena, problem);
    for (int i = 0; i < MOST_REPEATS && outside(s.score) > 0 && s.score.cost > 0 && search_from_result(arena, &s);)
        i++;
    return s.score.cost;
}
