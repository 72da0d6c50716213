/* Choosing leaders is the same problem as placing replicas: each row occupies one broker, may choose only among its
 * replicas, and pays for leaving its former leader. So the same exact steps solve it. */
#include "planner/obstacles.h"
#include "planner/problem.h"
#include "planner/steps.h"

/* A spare broker keeps its leaders, but is given no more while another can lead. */
static void drop_spares(const struct problem *p, broker_index former_leader, struct row *row)
{
    int16_t kept = 0;
    for (int i = 0; i < row->home_count; i++) {
        broker_index home = row_homes(row)[i];
        if (home == former_leader || !brokers_contain(p->goal->spare, p->targets.ids[home]))
            row_homes(row)[kept++] = home;
    }
    if (kept > 0)
        row->home_count = kept;
}

static void add_candidates(const struct problem *p, int r, struct row *row, bool may_lag)
{
    const struct row *replicas = &p->layout.rows[r];
    for (int i = 0; i < replicas->size; i++) {
        broker_id id = p->targets.ids[replicas->at[i]];
        if (!brokers_contain(p->goal->demote, id) && (may_lag || !replica_lags(p, &p->subjects[r], id)))
            row_homes(row)[row->home_count++] = replicas->at[i];
    }
    if (p->goal->spare.count > 0)
        drop_spares(p, replicas->leader, row);
}

/* A first replica that lags or is down is no reason to touch a partition, and nor is balance if the run would wait. */
bool problem_keeps_order(const struct problem *p, int r)
{
    const struct subject *subject = &p->subjects[r];
    if (subject->obstacle != OBSTACLE_NONE)
        return true;
    if (subject->in_sync || !problem_keeps_brokers(p, r))
        return false;
    return reorder_would_wait(p, subject) ||
           (replica_lags(p, subject, subject->replicas.items[0]) && !subject_misses_goal(p, subject));
}

struct row problem_leader_choices(struct arena *arena, const struct problem *p, int r)
{
    const struct row *replicas = &p->layout.rows[r];
    struct row row = {.at = ARENA_NEW(arena, broker_index, 1 + replicas->size),
                      .topic = replicas->topic,
                      .size = 1,
                      .leader = NOWHERE,
                      .stays_home = true};
    if (!problem_keeps_order(p, r)) {
        add_candidates(p, r, &row, p->subjects[r].in_sync);
        if (row.home_count == 0 && !problem_keeps_brokers(p, r))
            add_candidates(p, r, &row, true);
    } else if (replicas->leader != NOWHERE) {
        row_homes(&row)[row.home_count++] = replicas->leader;
    }
    if (find_broker(row_homes(&row), row.home_count, replicas->leader) != NOWHERE)
        row.leader = replicas->leader;
    row.size = (int16_t)(row.home_count > 0);
    if (goal_keeps_replicas(p->goal) && !p->goal->leaders_only && row.leader != NOWHERE)
        row.at[row.pinned++] = row.leader;
    return row;
}

static void even_leaders(struct arena *arena, const struct problem *p, struct layout *layout)
{
    if (p->whole) {
        lead_towards(arena, layout, p->whole);
        return;
    }
    balance_counts(arena, layout);
    if (p->goal->even_topics)
        spread_topics(arena, layout, true);
}

broker_index *problem_choose_leaders(const struct problem *p)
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
    fill_rows(arena, &layout, 0);
    even_leaders(arena, p, &layout);
    broker_index *leaders = ARENA_NEW(p->arena, broker_index, layout.row_count);
    for (int r = 0; r < layout.row_count; r++)
        leaders[r] = (broker_index)(layout.rows[r].size ? layout.rows[r].at[0] : NOWHERE);
    arena_free(arena);
    return leaders;
}
