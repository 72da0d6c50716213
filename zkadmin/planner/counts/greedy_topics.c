/* Cancelling cycles reaches even topics from any layout, but slowly from one that is far off. This gets close at once:
 * it evens each topic greedily, and then evens the brokers again as if the replicas had always been where they are. */
#include "planner/counts/steps.h"

#include <string.h>

enum { LEVEL_STEPS = 16 }; /* a pass lowers the level by this fraction of the way, so a huge topic needs few */

static int emptiest_target(const struct layout *layout, const int32_t *of_topic, const struct row *row, int from)
{
    int best = NOWHERE;
    for (int to = 0; to < layout->brokers; to++) {
        if (best != NOWHERE &&
            (of_topic[to] != of_topic[best] ? of_topic[to] > of_topic[best] : layout->load[to] >= layout->load[best]))
            continue;
        if (of_topic[to] + 1 < of_topic[from] && row_may_move(layout, row, from, to))
            best = to;
    }
    return best;
}

static void shed_above(struct layout *layout, int topic, int32_t *of_topic, int32_t level, enum role role)
{
    for (int r = layout->topic_start[topic]; r < layout->topic_start[topic + 1]; r++) {
        struct row *row = &layout->rows[r];
        for (int i = row->pinned; i < row->size && !row->stays_home; i++) {
            int from = row->at[i];
            if (of_topic[from] <= level || former_role(layout, row, from) != role)
                continue;
            int to = emptiest_target(layout, of_topic, row, from);
            if (to == NOWHERE)
                continue;
            layout_move(layout, row, from, to);
            of_topic[from]--;
            of_topic[to]++;
        }
    }
}

static void even_topic(struct layout *layout, int topic, int32_t *of_topic)
{
    layout_count_topic(layout, topic, of_topic, 1);
    int32_t least = INT32_MAX, most = 0;
    for (int b = 0; b < layout->brokers; b++) {
        least = of_topic[b] < least ? of_topic[b] : least;
        most = of_topic[b] > most ? of_topic[b] : most;
    }
    for (int32_t level = most - 1; level > least; level -= 1 + (level - least) / LEVEL_STEPS)
        for (int role = layout->copies_within_racks ? WAS_ABSENT_ACROSS_RACKS : WAS_ABSENT; role >= WAS_LEADER; role--)
            shed_above(layout, topic, of_topic, level, role);
    layout_count_topic(layout, topic, of_topic, -1);
}

/* A closed broker stays a home, or the row could not return there. */
static struct row at_home(struct arena *arena, const struct layout *layout, const struct row *row)
{
    struct row copy = *row;
    if (row->stays_home) {
        copy.at = arena_copy(arena, row->at, row->size + row->home_count, sizeof *row->at);
        return copy;
    }
    copy.at = ARENA_NEW(arena, broker_index, 2 * row->size + (layout->closed ? row->home_count : 0));
    copy.home_count = row->size;
    memcpy(copy.at, row->at, row->size * sizeof *row->at);
    memcpy(row_homes(&copy), row->at, row->size * sizeof *row->at);
    for (int i = 0; i < row->home_count; i++)
        if (broker_is_closed(layout, row_homes(row)[i]) && !row_occupies(row, row_homes(row)[i]))
            row_homes(&copy)[copy.home_count++] = row_homes(row)[i];
    if (!row_occupies(row, row->leader))
        copy.leader = NOWHERE;
    return copy;
}

void spread_topics_greedily(struct arena *arena, struct layout *layout)
{
    int32_t *of_topic = ARENA_NEW(arena, int32_t, layout->brokers);
    for (int topic = 0; topic < layout->topics; topic++)
        even_topic(layout, topic, of_topic);
    struct layout fresh = *layout;
    fresh.rows = ARENA_NEW(arena, struct row, layout->row_count);
    for (int r = 0; r < layout->row_count; r++)
        fresh.rows[r] = at_home(arena, layout, &layout->rows[r]);
    fresh.load = arena_copy(arena, layout->load, layout->brokers, sizeof *layout->load);
    balance_counts(arena, &fresh);
    layout_place(layout, layout_places(arena, &fresh));
}
