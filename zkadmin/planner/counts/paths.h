/* Shortest paths in the graph of brokers, and moving rows along them. Each works within one group of brokers. */
#pragma once
#include "planner/counts/graph.h"

/* Lowers each label, UNREACHED but for the sources, to the least of a source's label plus the distance from there. */
void label_distances(struct graph *graph, struct group group);
/* Moves rows along tight paths from brokers that may give to brokers that may take, until no such path is left. */
void flow_along_paths(struct graph *graph, struct group group);
/* The same for single moves only, with an eye on topics and leaders. It reads all rows, so it pays for many moves. */
void flow_directly(struct graph *graph, struct group group);

/* Points `parent` along paths of the fewest tight edges from the brokers that may give, and lists the brokers that
 * these reach in `reached`, nearest first. Gives their number. */
int trace_tight_paths(struct graph *graph, struct group group, broker_index *reached);
int path_source(const struct graph *graph, int sink);
/* Moves one row along each edge of the path that ends at `sink`, unless an edge is tight no longer. */
bool move_along_path(struct graph *graph, int sink);
