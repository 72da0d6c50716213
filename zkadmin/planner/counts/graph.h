/* The brokers as a graph: edge a->b is the cheapest row that may move from a to b. Moving one row along each edge of a
 * path changes the load only at its two ends.
 *
 * The graph keeps one invariant: no cycle has a negative cost, so no other layout with these loads costs less. It holds
 * after fill_rows, where no move at all gains anything. Label the brokers with their distances from some sources, and
 * call a move tight if its cost is the difference of its labels. No move costs less than that difference, and the moves
 * that a tight one opens up do not either; so any number of tight moves keeps the invariant. */
#pragma once
#include "planner/counts/roles.h"

/* Each outweighs the sum of the smaller ones along any path. The lowest bits are left for breaking ties. */
#define LEADER_COST (INT64_C(1) << 13)
#define COPY_COST (INT64_C(1) << 29)
#define UNREACHED INT64_MAX

enum { NO_EDGE = ROLES * ROLES }; /* other edges are ROLES * (the tail's former role) + (the head's) */

struct group {
    broker_index *members;
    int count;
};

struct graph {
    struct arena *arena;
    struct layout *layout;
    int64_t price[NO_EDGE];

    /* For each broker. The caller sets a source's label and what it may give, and what a sink may take. */
    int64_t *label;
    int32_t *give, *take;
    broker_index *parent;   /* on a shortest path; NOWHERE if the label is the broker's own */
    int32_t *spare_leaders; /* beyond its share, and with no new replica yet that could take over */

    struct edge_counts *counts;
};

struct graph *graph_new(struct arena *arena, struct layout *layout);
struct group graph_everyone(const struct graph *graph);
void graph_price_copies(struct graph *graph, int64_t copy_cost);

const uint8_t *graph_edges_from(struct graph *graph, int from); /* indexed by head; good until the next move */
int graph_edge(const struct graph *graph, int from, int to);
void graph_move(struct graph *graph, struct row *row, int from, int to);
void graph_move_along(struct graph *graph, int from, int to); /* the edge must exist */

static inline int row_edge(const struct layout *layout, const struct row *row, int from, int to)
{
    return ROLES * (int)former_role(layout, row, from) + (int)former_role(layout, row, to);
}

static inline int edge_copies(int edge)
{
    return (edge % ROLES >= WAS_ABSENT) - (edge / ROLES >= WAS_ABSENT);
}

static inline int64_t edge_cost(int edge, int64_t copy_cost, int64_t leader_cost)
{
    return role_cost(edge % ROLES, copy_cost, leader_cost) - role_cost(edge / ROLES, copy_cost, leader_cost);
}

/* `from` must have a label. */
static inline bool graph_is_tight(const struct graph *graph, int edge, int from, int to)
{
    return edge != NO_EDGE && graph->label[from] + graph->price[edge] == graph->label[to];
}
