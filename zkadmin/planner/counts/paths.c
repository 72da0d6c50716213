#include "planner/counts/paths.h"

static int lowest_pending(const struct graph *graph, struct group group, const bool *pending)
{
    int lowest = NOWHERE;
    for (int i = 0; i < group.count; i++)
        if (pending[group.members[i]] && (lowest == NOWHERE || graph->label[group.members[i]] < graph->label[lowest]))
            lowest = group.members[i];
    return lowest;
}

/* Dijkstra's order, but a broker is visited again if a negative edge lowers it. That ends, as no cycle is negative. */
void label_distances(struct graph *graph, struct group group)
{
    bool pending[MOST_BROKERS];
    int64_t *label = graph->label;
    for (int i = 0; i < group.count; i++) {
        pending[group.members[i]] = label[group.members[i]] != UNREACHED;
        graph->parent[group.members[i]] = NOWHERE;
    }
    for (int from; (from = lowest_pending(graph, group, pending)) != NOWHERE;) {
        pending[from] = false;
        int64_t by_way_of[NO_EDGE + 1] = {[NO_EDGE] = UNREACHED};
        for (int edge = 0; edge < NO_EDGE; edge++)
            by_way_of[edge] = label[from] + graph->price[edge];
        const uint8_t *edges = graph_edges_from(graph, from);
        for (int i = 0; i < group.count; i++) {
            int to = group.members[i];
            if (by_way_of[edges[to]] < label[to]) {
                label[to] = by_way_of[edges[to]];
                graph->parent[to] = (broker_index)from;
                pending[to] = true;
            }
        }
    }
}

int trace_tight_paths(struct graph *graph, struct group group, broker_index *reached)
{
    broker_index waiting[MOST_BROKERS];
    int count = 0, waiting_count = 0;
    for (int i = 0; i < group.count; i++) {
        broker_index broker = group.members[i];
        graph->parent[broker] = NOWHERE;
        if (graph->give[broker] > 0)
            reached[count++] = broker;
        else if (graph->label[broker] != UNREACHED)
            waiting[waiting_count++] = broker;
    }
    /* Each waiting broker starts its search of the last level at another place, so that sinks share out the sources. */
    for (int level = 0, end = count; level < end; level = end, end = count) {
        int kept = 0;
        for (int w = 0, turn = level; w < waiting_count; w++) {
            broker_index to = waiting[w];
            for (int tries = end - level; tries > 0 && graph->parent[to] == NOWHERE; tries--) {
                broker_index from = reached[turn];
                turn = turn + 1 < end ? turn + 1 : level;
                if (graph_is_tight(graph, graph_edges_from(graph, from)[to], from, to))
                    graph->parent[to] = from;
            }
            if (graph->parent[to] == NOWHERE)
                waiting[kept++] = to;
            else
                reached[count++] = to;
        }
        waiting_count = kept;
    }
    return count;
}

int path_source(const struct graph *graph, int sink)
{
    while (graph->parent[sink] != NOWHERE)
        sink = graph->parent[sink];
    return sink;
}

/* Two edges of the path may stand for the same row. One could spoil the other only if a tight edge led from the earlier
 * tail to the later head, and then the path would not have the fewest edges. */
bool move_along_path(struct graph *graph, int sink)
{
    for (int to = sink, from; (from = graph->parent[to]) != NOWHERE; to = from)
        if (!graph_is_tight(graph, graph_edge(graph, from, to), from, to))
            return false;
    for (int to = sink, from; (from = graph->parent[to]) != NOWHERE; to = from)
        graph_move_along(graph, from, to);
    return true;
}

void flow_along_paths(struct graph *graph, struct group group)
{
    broker_index reached[MOST_BROKERS];
    for (bool moved = true; moved;) {
        moved = false;
        int count = trace_tight_paths(graph, group, reached);
        for (int i = 0; i < count; i++) {
            int sink = reached[i], source = path_source(graph, sink);
            while (graph->take[sink] > 0 && graph->give[source] > 0 && move_along_path(graph, sink)) {
                graph->take[sink]--;
                graph->give[source]--;
                moved = true;
            }
        }
    }
}
