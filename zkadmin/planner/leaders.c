/* Choosing leaders is the same problem as placing replicas: each row occupies one broker, may choose only among its
 * replicas, and pays for leaving its former leader. So the same exact steps solve it. */
#include "planner/problem.h"
#include "planner/steps.h"

static struct row leader_row(struct arena *arena, const struct row *replicas, const bool *demoted, bool keeps_leader)
{
    struct row row = {.at = ARENA_NEW(arena, broker_index, 1 + replicas->size),
                      .topic = replicas->topic,
                      .size = 1,
                      .leader = NOWHERE,
                      .stays_home = true};
    for (int i = 0; i < replicas->size; i++) {
        if (demoted[replicas->at[i]])
            continue;
        row_homes(&row)[row.home_count++] = replicas->at[i];
        if (replicas->at[i] == replicas->leader)
            row.leader = replicas->leader;
    }
    row.size = (int16_t)(row.home_count > 0);
    if (keeps_leader && row.leader != NOWHERE)
        row.at[row.pinned++] = row.leader;
    return row;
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
                            .other_load = p->other_leaders};
    bool *demoted = ARENA_NEW(arena, bool, layout.brokers);
    for (int b = 0; b < layout.brokers; b++)
        demoted[b] = brokers_contain(p->goal->demote, p->targets.ids[b]);
    bool keeps_leaders = goal_keeps_replicas(p->goal) && !p->goal->leaders_only;
    for (int r = 0; r < layout.row_count; r++)
        layout.rows[r] = leader_row(arena, &replicas->rows[r], demoted, keeps_leaders);
    fill_rows(arena, &layout, 0);
    balance_counts(arena, &layout);
    broker_index *leaders = ARENA_NEW(p->arena, broker_index, layout.row_count);
    for (int r = 0; r < layout.row_count; r++)
        leaders[r] = (broker_index)(layout.rows[r].size ? layout.rows[r].at[0] : NOWHERE);
    arena_free(arena);
    return leaders;
}
