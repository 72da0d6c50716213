#include "planner/counts/graph.h"

enum { CANDIDATES = 8 }; /* rows that are compared for one new copy: a sample, since all would mean a pass for each */

/* Rows that may move from a to a new broker b are counted without visiting every b: a row adds one to all brokers, or
 * to whole racks, and takes it back from the few racks that are closed to it and from its special brokers. All
 * these count any new broker as WAS_ABSENT. Rows whose copy would stay in its rack are counted a second time, apart. */
struct edge_counts {
    int32_t (*to_anyone)[ROLES];
    int32_t (*to_rack)[ROLES];
    int32_t (*to_broker)[WAS_ABSENT + 1]; /* for each pair of brokers and each of `roles` at the tail */
    int roles;                            /* that can occur */
    int32_t (*within_to_rack)[ROLES], (*within_to_broker)[ROLES]; /* NULL unless copies shall stay within racks */
    uint8_t *cheapest;                                            /* a cache of graph_edge */
    bool *cached;
    int *in_rack, *racks_used; /* of the row in hand */

    /* Built when a path first needs them: the rows that are or were on each broker, and where each edge's search is. */
    VEC(int32_t) *visitors;
    uint32_t *cursor;
};

static size_t pair(const struct graph *graph, int from, int to)
{
    return (size_t)from * (size_t)graph->layout->brokers + (size_t)to;
}

/* row_may_change_rack, for the row in hand. */
static bool is_rack_open(const struct edge_counts *counts, int from_rack, int to_rack)
{
    return from_rack == to_rack || racks_stay_even(counts->in_rack[from_rack], counts->in_rack[to_rack]);
}

static void count_racks_open(struct graph *graph, int from, enum role was, int racks_used, int step)
{
    struct edge_counts *counts = graph->counts;
    int racks = graph->layout->racks, own = graph->layout->rack[from];
    bool to_unused = racks_used < racks && racks_stay_even(counts->in_rack[own], 0);
    counts->to_anyone[from][was] += step * to_unused;
    for (int i = 0; i < racks_used; i++)
        if (is_rack_open(counts, own, counts->racks_used[i]) != to_unused)
            counts->to_rack[from * racks + counts->racks_used[i]][was] += to_unused ? -step : step;
}

static void count_within_rack(struct graph *graph, const struct row *row, int from, const broker_index *special,
                              int count, int step)
{
    struct edge_counts *counts = graph->counts;
    const struct layout *layout = graph->layout;
    if (row->source_rack == NOWHERE || !is_rack_open(counts, layout->rack[from], row->source_rack))
        return;
    enum role was = former_role(layout, row, from);
    counts->within_to_rack[from * layout->racks + row->source_rack][was] += step;
    for (int i = 0; i < count; i++)
        if (layout->rack[special[i]] == row->source_rack)
            counts->within_to_broker[pair(graph, from, special[i])][was] -= step;
}

static void count_replica(struct graph *graph, const struct row *row, int from, int racks_used,
                          const broker_index *special, int count, int step)
{
    struct edge_counts *counts = graph->counts;
    const int *rack = graph->layout->rack;
    enum role was = former_role(graph->layout, row, from);
    if (!row->stays_home)
        count_racks_open(graph, from, was, racks_used, step);
    if (!row->stays_home && counts->within_to_rack)
        count_within_rack(graph, row, from, special, count, step);
    for (int i = 0; i < count; i++) {
        int to = special[i];
        if (to == from || !is_rack_open(counts, rack[from], rack[to]))
            continue;
        int32_t *edges = counts->to_broker[pair(graph, from, to) * (size_t)counts->roles + was];
        if (!row->stays_home)
            edges[WAS_ABSENT] -= step;
        if (row_may_enter(graph->layout, row, to))
            edges[to == row->leader ? WAS_LEADER : WAS_FOLLOWER] += step;
    }
    counts->cached[from] = false;
}

/* A move within `only_rack` changes nothing for the replicas that cannot go there. It is NOWHERE for all replicas. */
static void count_row(struct graph *graph, const struct row *row, int only_rack, int step)
{
    struct edge_counts *counts = graph->counts;
    int racks_used = 0;
    if (row->pinned == row->size)
        return;
    for (int i = 0; i < row->size; i++)
        if (counts->in_rack[graph->layout->rack[row->at[i]]]++ == 0)
            counts->racks_used[racks_used++] = graph->layout->rack[row->at[i]];
    broker_index special[MOST_BROKERS];
    int count = row_special_brokers(row, special);
    for (int i = row->pinned; i < row->size; i++)
        if (only_rack == NOWHERE || is_rack_open(counts, graph->layout->rack[row->at[i]], only_rack))
            count_replica(graph, row, row->at[i], racks_used, special, count, step);
    for (int i = 0; i < racks_used; i++)
        counts->in_rack[counts->racks_used[i]] = 0;
}

static void count_spare_leaders(struct graph *graph)
{
    const struct layout *layout = graph->layout;
    for (int b = 0; b < layout->brokers; b++)
        graph->spare_leaders[b] = -(layout->row_count / layout->brokers);
    for (const struct row *row = layout->rows; row < layout->rows + layout->row_count; row++)
        if (row->leader != NOWHERE)
            graph->spare_leaders[row->leader]++;
}

struct graph *graph_new(struct arena *arena, struct layout *layout)
{
    size_t brokers = (size_t)layout->brokers;
    int roles = layout->copies_within_racks ? ROLES : WAS_ABSENT + 1;
    struct edge_counts *counts = ARENA_NEW(arena, struct edge_counts, 1);
    *counts =
        (struct edge_counts){.to_anyone = arena_alloc(arena, brokers, sizeof *counts->to_anyone),
                             .to_rack = arena_alloc(arena, brokers * layout->racks, sizeof *counts->to_rack),
                             .to_broker = arena_alloc(arena, brokers * brokers * roles, sizeof *counts->to_broker),
                             .roles = roles,
                             .cheapest = ARENA_NEW(arena, uint8_t, brokers * brokers),
                             .cached = ARENA_NEW(arena, bool, brokers),
                             .in_rack = ARENA_NEW(arena, int, layout->racks),
                             .racks_used = ARENA_NEW(arena, int, layout->racks)};
    if (layout->copies_within_racks) {
        counts->within_to_rack = arena_alloc(arena, brokers * layout->racks, sizeof *counts->within_to_rack);
        counts->within_to_broker = arena_alloc(arena, brokers * brokers, sizeof *counts->within_to_broker);
    }
    struct graph *graph = ARENA_NEW(arena, struct graph, 1);
    *graph = (struct graph){.arena = arena,
                            .layout = layout,
                            .label = ARENA_NEW(arena, int64_t, brokers),
                            .give = ARENA_NEW(arena, int32_t, brokers),
                            .take = ARENA_NEW(arena, int32_t, brokers),
                            .parent = ARENA_NEW(arena, broker_index, brokers),
                            .spare_leaders = ARENA_NEW(arena, int32_t, brokers),
                            .counts = counts};
    graph_price_copies(graph, COPY_COST);
    count_spare_leaders(graph);
    for (int r = 0; r < layout->row_count; r++)
        count_row(graph, &layout->rows[r], NOWHERE, 1);
    return graph;
}

struct group graph_everyone(const struct graph *graph)
{
    struct group all = {ARENA_NEW(graph->arena, broker_index, graph->layout->brokers), graph->layout->brokers};
    for (int b = 0; b < all.count; b++)
        all.members[b] = (broker_index)b;
    return all;
}

void graph_price_copies(struct graph *graph, int64_t copy_cost)
{
    for (int edge = 0; edge < NO_EDGE; edge++)
        graph->price[edge] = edge_cost(edge, copy_cost, LEADER_COST);
}

static enum role cheapest_newcomer(const struct graph *graph, int from, int to, int was)
{
    const struct edge_counts *counts = graph->counts;
    if (!counts->within_to_rack)
        return WAS_ABSENT;
    int32_t within = counts->within_to_rack[from * graph->layout->racks + graph->layout->rack[to]][was] +
                     counts->within_to_broker[pair(graph, from, to)][was];
    return within > 0 ? WAS_ABSENT : WAS_ABSENT_ACROSS_RACKS;
}

/* Which of equally cheap edges it gives is arbitrary; the order does not depend on the price of a copy. */
int graph_edge(const struct graph *graph, int from, int to)
{
    const struct edge_counts *counts = graph->counts;
    const int32_t *to_rack = counts->to_rack[from * graph->layout->racks + graph->layout->rack[to]];
    bool is_open = !broker_is_closed(graph->layout, to);
    int best = NO_EDGE;
    for (int was = 0; was < counts->roles && from != to; was++) {
        const int32_t *direct = counts->to_broker[pair(graph, from, to) * (size_t)counts->roles + was];
        int edge = ROLES * was;
        if (direct[WAS_LEADER] > 0)
            edge += WAS_LEADER;
        else if (direct[WAS_FOLLOWER] > 0)
            edge += WAS_FOLLOWER;
        else if (is_open && direct[WAS_ABSENT] + to_rack[was] + counts->to_anyone[from][was] > 0)
            edge += (int)cheapest_newcomer(graph, from, to, was);
        else
            continue;
        if (best == NO_EDGE || graph->price[edge] < graph->price[best])
            best = edge;
    }
    return best;
}

const uint8_t *graph_edges_from(struct graph *graph, int from)
{
    uint8_t *edges = graph->counts->cheapest + pair(graph, from, 0);
    for (int to = 0; !graph->counts->cached[from] && to < graph->layout->brokers; to++)
        edges[to] = (uint8_t)graph_edge(graph, from, to);
    graph->counts->cached[from] = true;
    return edges;
}

void graph_move(struct graph *graph, struct row *row, int from, int to)
{
    if (row->leader != NOWHERE && row_copies(row) == 0)
        graph->spare_leaders[row->leader]--;
    const int *rack = graph->layout->rack, only_rack = rack[from] == rack[to] ? rack[to] : NOWHERE;
    count_row(graph, row, only_rack, -1);
    layout_move(graph->layout, row, from, to);
    count_row(graph, row, only_rack, 1);
    if (graph->counts->visitors)
        VEC_PUSH(graph->arena, &graph->counts->visitors[to], (int32_t)(row - graph->layout->rows));
}

static void list_visitors(const struct graph *graph, struct edge_counts *counts)
{
    const struct layout *layout = graph->layout;
    counts->visitors = arena_alloc(graph->arena, layout->brokers, sizeof *counts->visitors);
    counts->cursor = ARENA_NEW(graph->arena, uint32_t, pair(graph, layout->brokers, 0));
    for (int32_t r = 0; r < layout->row_count; r++)
        for (int i = layout->rows[r].pinned; i < layout->rows[r].size; i++)
            VEC_PUSH(graph->arena, &counts->visitors[layout->rows[r].at[i]], r);
}

static int32_t leaders_spared(const struct graph *graph, const struct row *row)
{
    return row->leader == NOWHERE || row_copies(row) > 0 ? INT32_MIN : graph->spare_leaders[row->leader];
}

/* Rows for a new copy abound, so take the best of a few, out of order lest they pile up in one topic. Rows for other
 * edges may be rare, and are best searched for in order. */
void graph_move_along(struct graph *graph, int from, int to)
{
    struct edge_counts *counts = graph->counts;
    if (!counts->visitors)
        list_visitors(graph, counts);
    int edge = graph_edge(graph, from, to), wanted = edge_copies(edge) > 0 ? CANDIDATES : 1;
    uint32_t count = (uint32_t)counts->visitors[from].count, *cursor = &counts->cursor[pair(graph, from, to)];
    uint32_t step = edge % ROLES >= WAS_ABSENT ? (uint32_t)(SCATTER % count) : 1;
    struct row *best = NULL;
    for (uint32_t left = count; left > 0 && wanted > 0; left--) {
        *cursor += step - (*cursor + step >= count ? count : 0);
        struct row *row = &graph->layout->rows[counts->visitors[from].items[*cursor]];
        if (row_edge(graph->layout, row, from, to) != edge || !row_may_move(graph->layout, row, from, to))
            continue;
        if (!best || leaders_spared(graph, row) > leaders_spared(graph, best))
            best = row;
        wanted--;
    }
    if (!best)
        abort(); /* the counts promised a row: never hand out a plan that was made from wrong ones */
    graph_move(graph, best, from, to);
}
