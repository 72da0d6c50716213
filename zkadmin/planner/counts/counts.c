#include "planner/counts/counts.h"

#include "planner/counts/steps.h"
#include "planner/order.h"
#include "planner/placement.h"
#include "planner/setup.h"

/* A drained broker can hand a leadership over before the copy, and that is the only change if it goes to a replica
 * that stays. Those come first among the homes, and any start among them costs the same. */
static void fill_leaders(struct arena *arena, const struct problem *p, struct layout *layout)
{
    int16_t *home_counts = ARENA_NEW(arena, int16_t, layout->row_count);
    for (int r = 0; r < layout->row_count; r++) {
        struct row *row = &layout->rows[r];
        int16_t staying = 0;
        while (p->goal->drain.count > 0 && row->leader == NOWHERE && staying < row->home_count &&
               row_was_on(&p->layout.rows[r], row_homes(row)[staying]))
            staying++;
        home_counts[r] = row->home_count;
        if (staying > 0)
            row->home_count = staying;
    }
    fill_rows(arena, layout, 0);
    for (int r = 0; r < layout->row_count; r++)
        layout->rows[r].home_count = home_counts[r];
}

/* Choosing leaders is the same problem as placing replicas: each row occupies one broker, may choose only among its
 * replicas, and pays for leaving its former leader. So the same exact steps solve it. `whole` is NULL but for a slice.
 */
static broker_index *choose_leaders(const struct problem *p, const struct whole_job *whole)
{
    const struct layout *replicas = &p->layout;
    struct arena *arena = arena_new();
    struct layout layout = {.brokers = replicas->brokers,
                            .racks = 1,
                            .topics = replicas->topics,
                            .row_count = replicas->row_count,
                            .rack = ARENA_NEW(arena, int, replicas->brokers),
                            .rack_start = (const int[]){0, replicas->brokers},
                            .topic_start = replicas->topic_start,
                            .rows = ARENA_NEW(arena, struct row, replicas->row_count),
                            .load = ARENA_NEW(arena, int32_t, replicas->brokers),
                            .other_load = p->other_leaders,
                            .weighs_other_load = replicas->weighs_other_load};
    for (int r = 0; r < layout.row_count; r++)
        layout.rows[r] = problem_leader_choices(arena, p, r);
    fill_leaders(arena, p, &layout);
    if (whole)
        slice_leaders(arena, &layout, whole);
    else
        balance_counts(arena, &layout);
    if (!whole && p->goal->even_topics)
        spread_topics(arena, &layout, true);
    broker_index *leaders = ARENA_NEW(p->arena, broker_index, layout.row_count);
    for (int r = 0; r < layout.row_count; r++)
        leaders[r] = (broker_index)(layout.rows[r].size ? layout.rows[r].at[0] : NOWHERE);
    arena_free(arena);
    return leaders;
}

static void even_topics(struct arena *arena, const struct goal *goal, struct layout *layout)
{
    /* With no copy and no replica dropped, any other layout would cost more. */
    if (goal->even_topics || layout->copies > 0 || goal->replication_factor > 0)
        spread_topics(arena, layout, goal->even_topics);
}

static void even_counts(const struct goal *goal, struct layout *layout)
{
    struct arena *arena = arena_new();
    (goal->even_topics ? spread_topics_greedily : balance_counts)(arena, layout);
    arena_reset(arena);
    even_topics(arena, goal, layout);
    arena_free(arena);
}

/* Takes a goal that differs from that of `p` at most in its limit, and so cannot be refused. */
static struct problem fresh_problem(const struct problem *p, const struct goal *goal)
{
    struct problem again = {.arena = p->arena, .cluster = p->cluster, .goal = goal};
    problem_init(&again, &(struct error){0});
    return again;
}

/* False if no copy fits, which can be since a row is taken with all of its copies. */
static bool slice_as_whole(struct arena *arena, struct problem *p, const struct layout *whole, bool mends_all_racks)
{
    struct layout *layout = &p->layout;
    if (!mends_all_racks) {
        *p = fresh_problem(p, p->goal);
        fill_rows(arena, layout, 0);
    }
    slice_rows(arena, layout, whole, !mends_all_racks);
    return layout->copies > 0;
}

static int64_t squares_of(const struct layout *layout)
{
    int64_t squares = 0;
    for (int b = 0; b < layout->brokers; b++)
        squares += (int64_t)layout->load[b] * layout->load[b];
    return squares;
}

/* A part of the whole job needs fewer leader changes later, so it wins if it is as even as the budget allows. */
static void spend_budget(struct arena *arena, const struct goal *goal, struct layout *layout,
                         const struct layout *whole)
{
    const broker_index *start = layout_places(arena, layout);
    slice_rows(arena, layout, whole, false);
    const broker_index *part = layout_places(arena, layout);
    int64_t squares = squares_of(layout), copies = layout->copies;
    layout_place(layout, start);
    balance_within_budget(arena, layout);
    if (copies > 0 && copies <= layout->copies && squares <= squares_of(layout))
        layout_place(layout, part);
    else
        even_topics(arena, goal, layout);
}

/* The whole job comes first. It is much quicker to plan, and if it is within the limit, that should change nothing.
 * Gives the whole job if the plan is only a slice of it, else NULL. */
static const struct whole_job *even_counts_within_budget(struct arena *arena, struct problem *p)
{
    struct layout *layout = &p->layout;
    struct goal unlimited = *p->goal;
    unlimited.limits_copies = false;
    struct problem whole = fresh_problem(p, &unlimited);
    fill_rows(arena, &whole.layout, INT64_MAX);
    bool mends_all_racks = whole.layout.copies <= layout->most_copies;
    even_counts(&unlimited, &whole.layout);
    if (whole.layout.copies <= layout->most_copies) {
        layout_place(layout, layout_places(arena, &whole.layout));
        return NULL;
    }
    bool follows_whole = !mends_all_racks || unlimited.even_topics;
    if (!follows_whole || !slice_as_whole(arena, p, &whole.layout, mends_all_racks)) {
        if (follows_whole) {
            *p = fresh_problem(p, p->goal);
            problem_fill(arena, p);
        }
        spend_budget(arena, p->goal, layout, &whole.layout);
    }
    if (layout->copies == 0)
        return NULL; /* or planning again would never get to the whole */
    struct whole_job job = {whole.layout, choose_leaders(&whole, NULL)};
    return arena_copy(p->arena, &job, 1, sizeof job);
}

static const struct whole_job *place_replicas(struct problem *p, struct planned *planned)
{
    struct layout *layout = &p->layout;
    const struct whole_job *whole = NULL;
    struct arena *arena = arena_new();
    problem_fill(arena, p);
    if (!goal_copies_nothing(p->goal)) {
        if (p->goal->limits_copies)
            whole = even_counts_within_budget(arena, p);
        else
            even_counts(p->goal, layout);
        planned->racks_force_skew = layout->racks > 1 && layout_spread(layout) > 1;
    }
    if (goal_keeps_replicas(p->goal) || layout->copies >= layout->most_copies || p->goal->only_partitions)
        planned->racks_force_skew = false; /* there is a nearer reason */
    arena_free(arena);
    return whole;
}

static bool racks_differ_in_size(const struct layout *layout)
{
    for (int rack = 1; rack < layout->racks; rack++)
        if (rack_size(layout, rack) != rack_size(layout, 0))
            return true;
    return false;
}

static int leader_spread(const struct problem *p, const broker_index *leaders)
{
    struct layout counts = {.brokers = p->layout.brokers,
                            .closed = p->layout.closed,
                            .load = ARENA_NEW(p->arena, int32_t, p->layout.brokers)};
    for (int r = 0; r < p->layout.row_count; r++)
        if (leaders[r] != NOWHERE)
            counts.load[leaders[r]]++;
    return layout_spread(&counts);
}

static bool ends_uneven(const struct problem *p, const broker_index *leaders)
{
    const struct layout *layout = &p->layout;
    if (p->goal->only_partitions)
        return false; /* the other partitions may well make that impossible */
    if (p->goal->leaders_only)
        return leader_spread(p, leaders) > 1;
    return !goal_keeps_replicas(p->goal) && layout->copies < layout->most_copies && !racks_differ_in_size(layout) &&
           layout_spread(layout) > 1;
}

const broker_index *solve_by_counts(struct problem *p, struct planned *planned, bool *uneven)
{
    const broker_index *leaders = choose_leaders(p, place_replicas(p, planned));
    *uneven = ends_uneven(p, leaders);
    return leaders;
}
