#include "planner/planner.h"

#include "planner/problem.h"
#include "planner/steps.h"

bool goal_needs_states(const struct goal *goal)
{
    return goal->replication_factor > 0;
}

static void even_counts(struct arena *arena, const struct problem *p, struct layout *layout)
{
    if (p->goal->limits_copies)
        balance_within_budget(arena, layout);
    else
        balance_counts(arena, layout);
    arena_reset(arena);
    /* With no copy and no replica dropped, any other layout would cost more. */
    if (p->goal->even_topics || layout->copies > 0 || p->goal->replication_factor > 0)
        spread_topics(arena, layout, p->goal->even_topics);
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
        even_counts(arena, p, layout);
        planned->racks_force_skew = layout->racks > 1 && layout_spread(layout) > 1;
    }
    if (goal_keeps_replicas(p->goal) || layout->copies >= layout->most_copies)
        *planned = (struct planned){.bytes_lower_bound = goal_keeps_replicas(p->goal) ? 0 : planned->bytes_lower_bound};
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
