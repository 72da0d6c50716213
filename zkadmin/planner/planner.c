#include "planner/planner.h"

#include "planner/problem.h"
#include "planner/steps.h"

bool goal_needs_states(const struct goal *goal)
{
    return goal->replication_factor > 0;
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
    (goal->even_topics ? give_topics_a_head_start : balance_counts)(arena, layout);
    arena_reset(arena);
    even_topics(arena, goal, layout);
    arena_free(arena);
}

/* Planning without the limit is much quicker, and where the result is within it, the limit should change nothing. */
static void even_counts_within_budget(struct arena *arena, const struct goal *goal, struct layout *layout)
{
    const broker_index *start = layout_places(arena, layout);
    int64_t budget = layout->most_copies;
    layout->most_copies = INT64_MAX;
    even_counts(goal, layout);
    layout->most_copies = budget;
    if (layout->copies <= budget)
        return;
    layout_place(layout, start);
    balance_within_budget(arena, layout);
    even_topics(arena, goal, layout);
}

static void place_replicas(struct problem *p, struct planned *planned)
{
    struct layout *layout = &p->layout;
    struct arena *arena = arena_new();
    fill_rows(arena, layout, layout->most_copies - (p->forced_copies - p->replaced));
    if (layout->row_bytes) {
        struct byte_outcome outcome = balance_bytes(arena, layout);
        planned->bytes_lower_bound = outcome.shortfall;
        planned->racks_force_skew = outcome.racks_force_skew;
    } else if (!goal_copies_nothing(p->goal)) {
        if (p->goal->limits_copies)
            even_counts_within_budget(arena, p->goal, layout);
        else
            even_counts(p->goal, layout);
        planned->racks_force_skew = layout->racks > 1 && layout_spread(layout) > 1;
    }
    if (goal_keeps_replicas(p->goal))
        planned->bytes_lower_bound = 0; /* evening was not the goal */
    if (goal_keeps_replicas(p->goal) || layout->copies >= layout->most_copies)
        planned->racks_force_skew = false; /* there is a nearer reason */
    arena_free(arena);
}

static struct planned *solve(struct arena *arena, struct problem *p)
{
    struct planned *planned = ARENA_NEW(arena, struct planned, 1);
    place_replicas(p, planned);
    const broker_index *leaders = problem_choose_leaders(p);
    planned->plan = problem_plan(arena, p, leaders);
    planned->brokers = brokers_copy(arena, p->targets.sorted);
    for (int r = 0; r < p->layout.row_count; r++)
        if (leaders[r] == NOWHERE && brokers_contain(p->goal->demote, p->subjects[r].replicas.items[0]))
            VEC_PUSH(arena, &planned->undemoted,
                     (struct move){.topic = p->subjects[r].topic->name, .partition = p->subjects[r].partition->id});
    return planned;
}

struct planned *plan_moves(struct arena *arena, const struct cluster *cluster, const struct goal *goal,
                           struct error *err)
{
    struct problem problem = {.arena = arena_new(), .cluster = cluster, .goal = goal};
    struct planned *planned = problem_pose(&problem, err) ? solve(arena, &problem) : NULL;
    arena_free(problem.arena);
    return planned;
}
