/* The loads have the least sum of squares exactly if no path leads from a broker to one with two fewer.
 *
 * Try to bring a whole group of brokers to its mean, rounded either way. If that gets stuck, no edge leaves the brokers
 * that the heavy ones reach, and none of them is lighter than any of the rest: no row should cross between these two
 * parts, so each is evened by itself. Where it succeeds, what is left to choose is who holds one more, and that goes to
 * a lighter broker for as long as a path there has a negative cost. All moves are tight, so with the graph's invariant
 * no layout that is as even costs less. */
#include "planner/counts/paths.h"
#include "planner/counts/steps.h"

/* Moves the members that have a label to the front, and gives their number. */
static int labelled_first(const struct graph *graph, struct group group)
{
    broker_index rest[MOST_BROKERS];
    int count = 0, rest_count = 0;
    for (int i = 0; i < group.count; i++) {
        if (graph->label[group.members[i]] == UNREACHED)
            rest[rest_count++] = group.members[i];
        else
            group.members[count++] = group.members[i];
    }
    for (int i = 0; i < rest_count; i++)
        group.members[count + i] = rest[i];
    return count;
}

/* Moves rows from brokers above `high` to brokers below `low`. False if both kinds are left, with no path between. */
static bool level(struct graph *graph, struct group group, int32_t high, int32_t low)
{
    const int32_t *load = graph->layout->load;
    for (;;) {
        bool any_heavy = false, any_light = false, any_reached = false;
        for (int i = 0; i < group.count; i++) {
            int b = group.members[i];
            graph->label[b] = load[b] > high ? 0 : UNREACHED;
            any_heavy |= load[b] > high;
            any_light |= load[b] < low;
        }
        if (!any_heavy || !any_light)
            return true;
        label_distances(graph, group);
        for (int i = 0; i < group.count; i++) {
            int b = group.members[i];
            graph->give[b] = load[b] > high && graph->label[b] == 0 ? load[b] - high : 0;
            graph->take[b] = load[b] < low && graph->label[b] != UNREACHED ? low - load[b] : 0;
            any_reached |= graph->take[b] > 0;
        }
        if (!any_reached)
            return false;
        flow_directly(graph, group);
        flow_along_paths(graph, group);
    }
}

/* What one replica of other topics weighs, so that the first and the third of them tip the scale against a copy. */
static const int64_t OTHER_LOAD_ON_EMPTY = 2 * COPY_COST, OTHER_LOAD_ON_EVEN = 2 * COPY_COST / 5;

/* What it gains that a broker does not hold one more. Mostly that is its `rank` by the load of other topics, in the
 * lowest bits, to break ties. Where that load is weighed, one replica of difference is worth a copy to a broker that
 * has none of the chosen topics, and three to one that has its share. */
static int64_t cost_of_extra(const struct layout *layout, int broker, int32_t low, const int *rank)
{
    if (!layout->weighs_other_load)
        return rank[broker];
    return layout->other_load[broker] * (low == 0 ? OTHER_LOAD_ON_EMPTY : OTHER_LOAD_ON_EVEN);
}

static void place_extras(struct graph *graph, struct group group, int32_t low, const int *rank)
{
    const int32_t *load = graph->layout->load;
    for (bool gains = true; gains;) {
        for (int i = 0; i < group.count; i++) {
            int b = group.members[i];
            graph->label[b] = load[b] > low ? -cost_of_extra(graph->layout, b, low, rank) : UNREACHED;
        }
        label_distances(graph, group);
        gains = false;
        for (int i = 0; i < group.count; i++) {
            int b = group.members[i];
            int64_t own = -cost_of_extra(graph->layout, b, low, rank);
            graph->give[b] = load[b] > low && graph->label[b] == own;
            graph->take[b] = load[b] == low && graph->label[b] < own;
            gains |= graph->take[b];
        }
        if (gains)
            flow_along_paths(graph, group);
    }
}

/* Moves the brokers that edges join to the first, in either direction, to the front; gives their number. Evening these
 * by themselves spares the detour of aiming at a mean that they cannot have. */
static int connected_first(struct graph *graph, struct group group)
{
    broker_index found[MOST_BROKERS] = {group.members[0]};
    for (int i = 0; i < group.count; i++)
        graph->label[group.members[i]] = i == 0 ? 0 : UNREACHED;
    for (int next = 0, count = 1; next < count; next++) {
        for (int i = 0; i < group.count; i++) {
            broker_index a = found[next], b = group.members[i];
            if (graph->label[b] == UNREACHED &&
                (graph_edges_from(graph, a)[b] != NO_EDGE || graph_edges_from(graph, b)[a] != NO_EDGE)) {
                graph->label[b] = 0;
                found[count++] = b;
            }
        }
    }
    return labelled_first(graph, group);
}

/* Gives how many of the group, moved to its front, must be evened apart from the rest; or all if it is even now. */
static int even_or_split(struct graph *graph, struct group group, const int *rank)
{
    int connected = connected_first(graph, group);
    if (connected < group.count)
        return connected;
    int64_t total = 0;
    for (int i = 0; i < group.count; i++)
        total += graph->layout->load[group.members[i]];
    int32_t low = (int32_t)(total / group.count), high = low + (total % group.count > 0);
    level(graph, group, high, low); /* first the moves that are needed whoever ends with one more */
    if (!level(graph, group, low, low) || !level(graph, group, high, high))
        return labelled_first(graph, group);
    place_extras(graph, group, low, rank);
    return group.count;
}

void balance_counts(struct arena *arena, struct layout *layout)
{
    int *rank = ARENA_NEW(arena, int, layout->brokers);
    for (int a = 0; a < layout->brokers; a++)
        for (int b = 0; b < layout->brokers; b++)
            rank[a] += layout->other_load[b] < layout->other_load[a];
    struct graph *graph = graph_new(arena, layout);
    VEC(struct group) groups = {0};
    VEC_PUSH(arena, &groups, graph_everyone(graph));
    while (groups.count > 0) {
        struct group group = groups.items[--groups.count];
        int front = even_or_split(graph, group, rank);
        if (front < group.count) {
            VEC_PUSH(arena, &groups, (struct group){group.members, front});
            VEC_PUSH(arena, &groups, (struct group){group.members + front, group.count - front});
        }
    }
}
