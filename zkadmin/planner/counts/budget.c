/* A path from a broker with x rows to one with y gains x - y - 1, half of what it takes off the sum of squares. Always
 * take a path with the most gain for each copy. Every layout on the way then has the least (sum of squares + r *
 * copies) at the current rate r, so none with as few copies is more even. Only at the very end can the best path need
 * more copies than are left; the rest is then spent on the best single paths that fit. */
#include "planner/counts/paths.h"
#include "planner/counts/steps.h"

struct path {
    int64_t gain, copies;
    int64_t lesser_cost; /* of leaders that are removed, and copies that cross racks */
};

static struct path path_to(const struct graph *graph, int sink)
{
    struct path path = {.gain = graph->layout->load[path_source(graph, sink)] - graph->layout->load[sink] - 1};
    for (int to = sink, from; (from = graph->parent[to]) != NOWHERE; to = from) {
        int edge = graph_edge(graph, from, to);
        if (edge == NO_EDGE)
            return (struct path){.gain = -1};
        path.copies += edge_copies(edge);
        path.lesser_cost += edge_cost(edge, 0, 1);
    }
    return path;
}

/* Whether it costs no copy, and is an improvement. */
static bool is_free(struct path path)
{
    if (path.gain < 0 || path.copies > 0)
        return false;
    return path.gain > 0 || path.copies < 0 || path.lesser_cost < 0;
}

static int64_t beats_by(struct path path, struct path rate)
{
    return path.gain * rate.copies - rate.gain * path.copies;
}

/* Leads each broker's path from the source that is best for it, if a copy is worth `rate`. */
static void trace_at_rate(struct graph *graph, struct group all, struct path rate)
{
    broker_index reached[MOST_BROKERS];
    graph_price_copies(graph, rate.gain * COPY_COST);
    for (int b = 0; b < all.count; b++)
        graph->label[b] = -graph->layout->load[b] * rate.copies * COPY_COST;
    label_distances(graph, all);
    for (int b = 0; b < all.count; b++)
        graph->give[b] = graph->parent[b] == NOWHERE;
    trace_tight_paths(graph, all, reached);
}

static bool fits(const struct layout *layout, struct path path)
{
    return layout->copies + path.copies <= layout->most_copies;
}

/* Takes the traced paths that are free, or else those that are worth `rate`. */
static bool take_paths(struct graph *graph, const struct path *rate)
{
    bool moved = false;
    for (int sink = 0; sink < graph->layout->brokers; sink++) {
        struct path path = path_to(graph, sink);
        bool wanted = rate ? path.gain > 0 && beats_by(path, *rate) >= 0 : is_free(path);
        moved |= wanted && fits(graph->layout, path) && move_along_path(graph, sink);
    }
    return moved;
}

/* Dinkelbach's method: the best path at one rate either confirms that rate, or shows a higher one. */
static bool raise_rate(struct graph *graph, struct path *rate)
{
    bool raised = false;
    for (int sink = 0; sink < graph->layout->brokers; sink++) {
        struct path path = path_to(graph, sink);
        if (path.gain > 0 && path.copies > 0 && beats_by(path, *rate) > 0) {
            *rate = path;
            raised = true;
        }
    }
    return raised;
}

/* `too_costly` says whether a path gains something, but needs more copies than are left. */
static bool take_best_paths(struct graph *graph, struct group all, bool *too_costly)
{
    struct path rate = {.gain = 1, .copies = 2 * all.count}; /* less than any path that gains at all */
    do {
        trace_at_rate(graph, all, rate);
        if (take_paths(graph, NULL))
            return true;
    } while (raise_rate(graph, &rate));
    *too_costly = rate.copies < 2 * all.count;
    return take_paths(graph, &rate);
}

static void trace_from(struct graph *graph, struct group all, int source)
{
    broker_index reached[MOST_BROKERS];
    graph_price_copies(graph, COPY_COST);
    for (int b = 0; b < all.count; b++) {
        graph->label[b] = b == source ? 0 : UNREACHED;
        graph->give[b] = b == source;
    }
    label_distances(graph, all);
    trace_tight_paths(graph, all, reached);
}

static bool spend_remainder(struct graph *graph, struct group all)
{
    int best_source = NOWHERE, best_sink = NOWHERE;
    int64_t best_gain = 0;
    for (int source = 0; source < all.count; source++) {
        trace_from(graph, all, source);
        for (int sink = 0; sink < all.count; sink++) {
            struct path path = path_to(graph, sink);
            if (path.gain > best_gain && fits(graph->layout, path)) {
                best_gain = path.gain;
                best_source = source;
                best_sink = sink;
            }
        }
    }
    if (best_gain == 0)
        return false;
    trace_from(graph, all, best_source);
    return move_along_path(graph, best_sink);
}

void balance_within_budget(struct arena *arena, struct layout *layout)
{
    struct graph *graph = graph_new(arena, layout);
    struct group all = graph_everyone(graph);
    bool too_costly = false;
    while (take_best_paths(graph, all, &too_costly) ||
           (too_costly && layout->copies < layout->most_copies && spend_remainder(graph, all)))
        ;
}
