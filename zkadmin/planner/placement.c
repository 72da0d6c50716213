#include "planner/placement.h"

struct filling {
    struct layout *layout;
    int32_t *of_topic; /* replicas of the topic in hand, on each broker */
    int *in_rack;      /* chosen brokers of the row in hand, in each rack */
    bool *taken;
    int chosen;
    int32_t share; /* the mean load at the end, rounded down */
    int64_t repairs;
};

static void tally(struct filling *f, const broker_index *brokers, int count, int step)
{
    for (int i = 0; i < count; i++)
        f->layout->load[brokers[i]] += step;
}

static void tally_topic(struct filling *f, const broker_index *brokers, int count, int step)
{
    for (int i = 0; i < count; i++)
        f->of_topic[brokers[i]] += step;
}

/* Only a guess that leaves the later steps less to do. */
static bool has_more_room(const struct filling *f, int a, int b)
{
    const struct layout *layout = f->layout;
    bool a_full = layout->load[a] >= f->share, b_full = layout->load[b] >= f->share;
    if (!a_full && !b_full && f->of_topic[a] != f->of_topic[b])
        return f->of_topic[a] < f->of_topic[b];
    if (layout->load[a] != layout->load[b])
        return layout->load[a] < layout->load[b];
    return layout->other_load[a] < layout->other_load[b];
}

static int best_home(const struct filling *f, const struct row *row)
{
    int best = NOWHERE;
    for (int i = 0; i < row->home_count; i++) {
        int home = row_homes(row)[i];
        if (f->taken[home])
            continue;
        int crowding = best == NOWHERE ? -1 : f->in_rack[f->layout->rack[home]] - f->in_rack[f->layout->rack[best]];
        if (crowding < 0 ||
            (crowding == 0 && best != row->leader && (home == row->leader || has_more_room(f, home, best))))
            best = home;
    }
    return best;
}

static bool may_take(const struct filling *f, const struct row *row, int broker)
{
    return !f->taken[broker] && row_may_copy_to(f->layout, row, broker);
}

/* The fewest replicas of the row in any rack that could take a copy of it. */
static int emptiest_level(const struct filling *f, const struct row *row)
{
    const struct layout *layout = f->layout;
    int level = MOST_BROKERS;
    for (int k = 0; k < layout->racks && level > 0; k++)
        for (int b = layout->rack_start[k]; f->in_rack[k] < level && b < layout->rack_start[k + 1]; b++)
            if (may_take(f, row, b))
                level = f->in_rack[k];
    return level;
}

static bool is_better_new_broker(const struct filling *f, const struct row *row, int a, int b)
{
    bool a_crosses = row_copy_crosses_racks(f->layout, row, f->layout->rack[a]);
    bool b_crosses = row_copy_crosses_racks(f->layout, row, f->layout->rack[b]);
    return a_crosses != b_crosses ? b_crosses : has_more_room(f, a, b);
}

static int best_new_broker(const struct filling *f, const struct row *row)
{
    const struct layout *layout = f->layout;
    int best = NOWHERE, level = emptiest_level(f, row);
    for (int k = 0; k < layout->racks; k++)
        for (int b = layout->rack_start[k]; f->in_rack[k] == level && b < layout->rack_start[k + 1]; b++)
            if (may_take(f, row, b) && (best == NOWHERE || is_better_new_broker(f, row, b, best)))
                best = b;
    return best;
}

static void take(struct filling *f, struct row *row, int broker)
{
    row->at[f->chosen++] = (broker_index)broker;
    f->taken[broker] = true;
    f->in_rack[f->layout->rack[broker]]++;
}

/* Takes one broker at a time: from an emptiest rack, and there the leader before another home before a new broker. The
 * sum of squares over racks is convex and racks are disjoint, so this greedy choice gives the most even spread and,
 * among such spreads, the fewest copies with the leader kept. */
static void fill_row(struct filling *f, struct row *row)
{
    f->chosen = 0;
    while (f->chosen < row->pinned)
        take(f, row, row->at[f->chosen]);
    int unavoidable = row->size - row->home_count;
    bool crowded = false;
    while (f->chosen < row->size) {
        int home = best_home(f, row), in_rack = home == NOWHERE ? 0 : f->in_rack[f->layout->rack[home]];
        if (home != NOWHERE && (row->stays_home || in_rack == 0 || in_rack <= emptiest_level(f, row))) {
            take(f, row, home);
        } else if (unavoidable-- > 0 || f->repairs-- > 0 || home == NOWHERE) {
            take(f, row, best_new_broker(f, row));
            f->layout->copies++;
        } else {
            take(f, row, home);
            crowded = true;
        }
    }
    if (crowded)
        row->pinned = row->size;
    for (int i = 0; i < row->size; i++) {
        f->taken[row->at[i]] = false;
        f->in_rack[f->layout->rack[row->at[i]]] = 0;
    }
}

static void fill_topic(struct filling *f, int topic)
{
    struct layout *layout = f->layout;
    struct row *first = layout->rows + layout->topic_start[topic], *end = layout->rows + layout->topic_start[topic + 1];
    for (const struct row *row = first; row < end; row++)
        tally_topic(f, row_homes(row), row->home_count, 1);
    for (struct row *row = first; row < end; row++) {
        tally(f, row_homes(row), row->home_count, -1);
        tally_topic(f, row_homes(row), row->home_count, -1);
        fill_row(f, row);
        tally(f, row->at, row->size, 1);
        tally_topic(f, row->at, row->size, 1);
    }
    layout_count_topic(layout, topic, f->of_topic, -1);
}

void fill_rows(struct arena *arena, struct layout *layout, int64_t repairs)
{
    struct filling f = {.layout = layout,
                        .of_topic = ARENA_NEW(arena, int32_t, layout->brokers),
                        .in_rack = ARENA_NEW(arena, int, layout->racks),
                        .taken = ARENA_NEW(arena, bool, layout->brokers),
                        .repairs = repairs};
    int64_t total = 0;
    for (const struct row *row = layout->rows; row < layout->rows + layout->row_count; row++) {
        tally(&f, row_homes(row), row->home_count, 1); /* until its turn comes, a row counts as at home */
        total += row->size;
    }
    f.share = (int32_t)(total / layout->brokers);
    for (int topic = 0; topic < layout->topics; topic++)
        fill_topic(&f, topic);
}
