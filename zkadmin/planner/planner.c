#include "planner/planner.h"

#include "planner/obstacles.h"
#include "planner/problem.h"
#include "planner/steps.h"

bool goal_needs_state(const struct goal *goal, const struct partition *partition)
{
    VEC_EACH (id, &goal->demote)
        if (brokers_contain(partition->replicas, *id))
            return true;
    return false;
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
static struct problem posed_again(const struct problem *p, const struct goal *goal)
{
    struct problem again = {.arena = p->arena, .cluster = p->cluster, .goal = goal};
    problem_pose(&again, &(struct error){0});
    return again;
}

/* False if no copy fits, which can be since a row is taken with all of its copies. */
static bool slice_as_whole(struct arena *arena, struct problem *p, const struct layout *whole, bool mends_all_racks)
{
    struct layout *layout = &p->layout;
    if (!mends_all_racks) {
        *p = posed_again(p, p->goal);
        fill_rows(arena, layout, 0);
    }
    place_as_whole(arena, layout, whole, !mends_all_racks);
    return layout->copies > 0;
}

static void fill_within_budget(struct arena *arena, struct problem *p)
{
    fill_rows(arena, &p->layout, p->layout.most_copies - (p->forced_copies - p->replaced));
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
    place_as_whole(arena, layout, whole, false);
    const broker_index *part = layout_places(arena, layout);
    int64_t squares = squares_of(layout), copies = layout->copies;
    layout_place(layout, start);
    balance_within_budget(arena, layout);
    if (copies > 0 && copies <= layout->copies && squares <= squares_of(layout))
        layout_place(layout, part);
    else
        even_topics(arena, goal, layout);
}

/* The whole job comes first. It is much quicker to plan, and if it is within the limit, that should change nothing. */
static void even_counts_within_budget(struct arena *arena, struct problem *p)
{
    struct layout *layout = &p->layout;
    struct goal unlimited = *p->goal;
    unlimited.limits_copies = false;
    struct problem whole = posed_again(p, &unlimited);
    fill_rows(arena, &whole.layout, INT64_MAX);
    bool mends_all_racks = whole.layout.copies <= layout->most_copies;
    even_counts(&unlimited, &whole.layout);
    if (whole.layout.copies <= layout->most_copies) {
        layout_place(layout, layout_places(arena, &whole.layout));
        return;
    }
    bool follows_whole = !mends_all_racks || unlimited.even_topics;
    if (!follows_whole || !slice_as_whole(arena, p, &whole.layout, mends_all_racks)) {
        if (follows_whole) {
            *p = posed_again(p, p->goal);
            fill_within_budget(arena, p);
        }
        spend_budget(arena, p->goal, layout, &whole.layout);
    }
    struct whole_job job = {whole.layout, problem_choose_leaders(&whole)};
    if (layout->copies > 0) /* else planning again never gets to the whole */
        p->whole = arena_copy(p->arena, &job, 1, sizeof job);
}

static void place_replicas(struct problem *p, struct planned *planned)
{
    struct layout *layout = &p->layout;
    struct arena *arena = arena_new();
    fill_within_budget(arena, p);
    if (!goal_copies_nothing(p->goal)) {
        if (p->goal->limits_copies)
            even_counts_within_budget(arena, p);
        else
            even_counts(p->goal, layout);
        planned->racks_force_skew = layout->racks > 1 && layout_spread(layout) > 1;
    }
    if (goal_keeps_replicas(p->goal) || layout->copies >= layout->most_copies || p->goal->only_partitions)
        planned->racks_force_skew = false; /* there is a nearer reason */
    arena_free(arena);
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

/* Whether even counts were the goal and are not reached, though neither racks nor a limit explain that. */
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

static void leave_out(struct arena *arena, const struct problem *p, struct planned *planned,
                      const struct subject *subject, enum obstacle obstacle, bool spoils_balance)
{
    bool misses_goal = subject_misses_goal(p, subject);
    if (!misses_goal && goal_keeps_replicas(p->goal) && !p->goal->leaders_only)
        return;
    VEC_PUSH(arena, &planned->left_out,
             (struct left_out){subject->topic->name, subject->partition, obstacle, misses_goal || spoils_balance});
    planned->racks_force_skew &= !spoils_balance;
}

/* Only now is it known which partitions keep a demoted leader. */
static void list_what_is_left(struct arena *arena, const struct problem *p, bool uneven, struct planned *planned)
{
    for (const struct subject *subject = p->subjects; subject < p->subjects + p->layout.row_count; subject++) {
        struct move name = {.topic = subject->topic->name, .partition = subject->partition->id};
        const struct move *move = p->goal->demote.count ? plan_find(&planned->plan, name.topic, name.partition) : NULL;
        if (subject->obstacle == OBSTACLE_NOT_CHOSEN)
            continue;
        if (subject->obstacle != OBSTACLE_NONE)
            leave_out(arena, p, planned, subject, subject->obstacle,
                      uneven || subject->obstacle == OBSTACLE_ILLEGAL_REPLICAS);
        else if (brokers_contain_all(p->goal->demote, move ? move->target : subject->replicas))
            VEC_PUSH(arena, &planned->undemoted, name);
        else if (p->goal->demote.count > 0 && !move && subject_misses_goal(p, subject))
            leave_out(arena, p, planned, subject, demotion_obstacle(p, subject), false);
    }
    VEC_EACH (subject, &p->constrained)
        leave_out(arena, p, planned, subject, OBSTACLE_CONSTRAINTS, false);
}

/* Each gives the leaders, and says whether balance was the goal and is missed for no reason that it knows. */
static const broker_index *solve_by_counts(struct problem *p, struct planned *planned, bool *uneven)
{
    place_replicas(p, planned);
    const broker_index *leaders = problem_choose_leaders(p);
    *uneven = ends_uneven(p, leaders);
    return leaders;
}

static const broker_index *solve_by_load(struct problem *p, struct planned *planned, bool *uneven, struct error *err)
{
    bool ends_even = false;
    fill_within_budget(p->arena, p);
    const broker_index *leaders = balance_load(p, planned, &ends_even, err);
    *uneven = !ends_even && planned->load_limit == LIMIT_NONE && !p->goal->only_partitions &&
              (p->goal->leaders_only || !goal_keeps_replicas(p->goal));
    return leaders;
}

static struct planned *solve(struct arena *arena, struct problem *p, struct error *err)
{
    struct planned *planned = ARENA_NEW(arena, struct planned, 1);
    bool uneven = false;
    const broker_index *leaders = p->goal->balance == BALANCE_LOAD ? solve_by_load(p, planned, &uneven, err)
                                                                   : solve_by_counts(p, planned, &uneven);
    if (!leaders)
        return NULL;
    planned->plan = problem_plan(arena, p, leaders);
    planned->brokers = brokers_copy(arena, p->targets.open);
    list_what_is_left(arena, p, uneven, planned);
    return planned;
}

struct planned *plan_moves(struct arena *arena, const struct cluster *cluster, const struct goal *goal,
                           struct error *err)
{
    struct problem problem = {.arena = arena_new(), .cluster = cluster, .goal = goal};
    struct planned *planned = problem_pose(&problem, err) ? solve(arena, &problem, err) : NULL;
    arena_free(problem.arena);
    return planned;
}
