/* Nearly all moves of a plan go straight from a broker with too many to one with too few. Any tight move is as good as
 * another for copies and leaders, so the choice among them serves the lesser goals. A move gains, for its topic, the
 * difference of the topic's counts on the two brokers; passes over the topics make the moves of the greatest gain
 * first. */
#include "planner/counts/paths.h"

#include <string.h>

#define NO_GAIN INT32_MIN
enum {
    GAIN_STEPS = 8, /* a pass takes all moves within this fraction of the best gain, so a huge topic needs few */
    MOST_ROWS_PER_MOVE = 1000, /* with fewer moves, paths are quicker than reading all rows */
};

struct sweep {
    struct graph *graph;
    struct layout *layout;
    bool *gives;          /* to this group's sinks */
    bool (*sheds)[ROLES]; /* whether a replica of that former role has a tight move to any sink that is new to it */
    bool *takes;
    broker_index *sinks; /* by rack */
    int *sinks_start;
    int64_t moves_left;

    int32_t least_gain; /* that this pass accepts */
    int32_t next_gain;  /* at least the best that the topic in hand was refused */
    int32_t *of_topic;  /* its replicas on each broker */
    int32_t *emptiest;  /* the fewest on any sink of each rack */
    int32_t floor;      /* and on any sink at all */
    bool *ready;        /* brokers that give, and have so many of the topic that a move may gain enough */
    int ready_count;
    int32_t **counts;      /* of the large topics, kept from pass to pass */
    int32_t *small_counts; /* zero between topics */
};

static bool is_better_sink(const struct sweep *s, int sink, int best)
{
    if (best == NOWHERE)
        return true;
    if (s->of_topic[sink] != s->of_topic[best])
        return s->of_topic[sink] < s->of_topic[best];
    return s->graph->take[sink] > s->graph->take[best];
}

static void note_refused(struct sweep *s, int32_t gain)
{
    s->next_gain = gain > s->next_gain ? gain : s->next_gain;
}

static int best_in_rack(const struct sweep *s, const struct row *row, int from, int rack, int best)
{
    int edge = ROLES * (int)former_role(s->layout, row, from) + (int)newcomer_role(s->layout, row, rack);
    for (int i = s->sinks_start[rack]; i < s->sinks_start[rack + 1]; i++) {
        int to = s->sinks[i];
        if (s->takes[to] && is_better_sink(s, to, best) && graph_is_tight(s->graph, edge, from, to) &&
            row_may_enter(s->layout, row, to) && !row_was_on(row, to))
            best = to;
    }
    return best;
}

static int best_sink(struct sweep *s, const struct row *row, int from)
{
    int best = NOWHERE;
    for (int i = 0; i < row->home_count; i++) {
        int to = row_homes(row)[i];
        if (s->takes[to] && is_better_sink(s, to, best) && row_may_move(s->layout, row, from, to) &&
            graph_is_tight(s->graph, row_edge(s->layout, row, from, to), from, to))
            best = to;
    }
    if (row->stays_home || !s->sheds[from][former_role(s->layout, row, from)])
        return best;
    for (int rack = 0; rack < s->layout->racks; rack++) {
        if (s->emptiest[rack] == INT32_MAX || !row_may_change_rack(s->layout, row, s->layout->rack[from], rack))
            continue;
        if (s->of_topic[from] - s->emptiest[rack] >= s->least_gain)
            best = best_in_rack(s, row, from, rack, best);
        else
            note_refused(s, s->of_topic[from] - s->emptiest[rack]);
    }
    return best;
}

static void find_emptiest(struct sweep *s, int rack)
{
    int32_t emptiest = INT32_MAX;
    for (int i = s->sinks_start[rack]; i < s->sinks_start[rack + 1] && emptiest > 0; i++)
        if (s->takes[s->sinks[i]] && s->of_topic[s->sinks[i]] < emptiest)
            emptiest = s->of_topic[s->sinks[i]];
    s->emptiest[rack] = emptiest;
}

static void find_floor(struct sweep *s)
{
    s->floor = INT32_MAX;
    for (int rack = 0; rack < s->layout->racks; rack++)
        s->floor = s->emptiest[rack] < s->floor ? s->emptiest[rack] : s->floor;
}

/* Within one visit to a topic, givers only lose and sinks only gain; so a broker that is not ready stays so. */
static inline bool check_ready(struct sweep *s, int broker)
{
    bool ready = s->gives[broker] && s->floor < INT32_MAX;
    if (ready && s->of_topic[broker] - s->floor < s->least_gain) {
        note_refused(s, s->of_topic[broker] - s->floor);
        ready = false;
    }
    s->ready_count += ready - s->ready[broker];
    return s->ready[broker] = ready;
}

static void make_move(struct sweep *s, struct row *row, int from, int to)
{
    graph_move(s->graph, row, from, to);
    s->of_topic[from]--;
    s->of_topic[to]++;
    s->gives[from] = --s->graph->give[from] > 0;
    s->takes[to] = --s->graph->take[to] > 0;
    s->moves_left--;
    find_emptiest(s, s->layout->rack[to]);
    find_floor(s);
    check_ready(s, from);
}

static bool try_to_move(struct sweep *s, struct row *row, int from)
{
    int to = check_ready(s, from) ? best_sink(s, row, from) : NOWHERE;
    if (to == NOWHERE)
        return false;
    int32_t gain = s->of_topic[from] - s->of_topic[to];
    if (gain >= s->least_gain)
        make_move(s, row, from, to);
    else
        note_refused(s, gain);
    return gain >= s->least_gain;
}

static inline bool move_one_replica(struct sweep *s, struct row *row)
{
    for (int i = row->pinned; i < row->size; i++)
        if (s->ready[row->at[i]] && try_to_move(s, row, row->at[i]))
            return true;
    return false;
}

/* A broker can hand a leader to a new broker in one change only if the two share a partition that it leads. So first
 * try the rows that have no new replica yet, of those leaders that lack such rows the most. */
static void serve_crowded_leaders(struct sweep *s, struct row *first, struct row *end)
{
    int32_t *spare = s->graph->spare_leaders;
    int64_t total = 0;
    for (const struct row *row = first; row < end; row++)
        total += row->leader == NOWHERE ? 0 : spare[row->leader];
    for (struct row *row = first; row < end && !row->stays_home && s->ready_count > 0; row++)
        if (row->leader != NOWHERE && spare[row->leader] * (end - first) >= total && row_copies(row) == 0)
            move_one_replica(s, row);
}

/* Out of order, or a cluster's regular pattern would make the same leaders give in each topic. */
static void serve_any(struct sweep *s, struct row *rows, int count)
{
    int step = (int)(SCATTER % count), at = (int)(rows->topic * SCATTER % count);
    for (int left = count; left > 0 && s->ready_count > 0; left--) {
        while (move_one_replica(s, &rows[at]))
            ;
        at += step - (at + step >= count ? count : 0);
    }
}

/* Gives at least the best gain that the topic has left. */
static int32_t sweep_topic(struct sweep *s, int topic)
{
    struct layout *layout = s->layout;
    struct row *first = layout->rows + layout->topic_start[topic], *end = layout->rows + layout->topic_start[topic + 1];
    bool is_small = !s->counts[topic];
    s->of_topic = is_small ? s->small_counts : s->counts[topic];
    if (is_small)
        layout_count_topic(layout, topic, s->of_topic, 1);
    for (int rack = 0; rack < layout->racks; rack++)
        find_emptiest(s, rack);
    find_floor(s);
    s->next_gain = NO_GAIN;
    s->ready_count = 0;
    for (const struct row *row = first; is_small && row < end; row++)
        for (int i = 0; i < row->size; i++)
            check_ready(s, row->at[i]);
    for (int b = 0; !is_small && b < layout->brokers; b++)
        if (s->gives[b] && s->of_topic[b] > 0)
            check_ready(s, b);
    if (s->ready_count > 0) {
        serve_crowded_leaders(s, first, end);
        serve_any(s, first, (int)(end - first));
        memset(s->ready, 0, (size_t)layout->brokers * sizeof *s->ready);
    }
    if (is_small)
        layout_count_topic(layout, topic, s->of_topic, -1);
    return s->next_gain;
}

static void find_sinks(struct sweep *s)
{
    int count = 0;
    for (int rack = 0; rack < s->layout->racks; rack++) {
        for (int b = s->layout->rack_start[rack]; b < s->layout->rack_start[rack + 1]; b++)
            if (s->takes[b])
                s->sinks[count++] = (broker_index)b;
        s->sinks_start[rack + 1] = count;
    }
    for (int from = 0; from < s->layout->brokers; from++)
        for (int was = 0; was < ROLES && s->gives[from]; was++)
            for (int i = 0; i < count && !s->sheds[from][was]; i++)
                s->sheds[from][was] =
                    graph_is_tight(s->graph, ROLES * was + WAS_ABSENT, from, s->sinks[i]) ||
                    (s->layout->copies_within_racks &&
                     graph_is_tight(s->graph, ROLES * was + WAS_ABSENT_ACROSS_RACKS, from, s->sinks[i]));
}

static void find_ends(struct sweep *s, struct group group)
{
    int64_t supply = 0, demand = 0;
    for (int i = 0; i < group.count; i++) {
        int broker = group.members[i];
        s->gives[broker] = s->graph->give[broker] > 0;
        s->takes[broker] = s->graph->take[broker] > 0;
        supply += s->graph->give[broker];
        demand += s->graph->take[broker];
    }
    s->moves_left = supply < demand ? supply : demand;
    find_sinks(s);
}

static void sweep_by_gain(struct sweep *s, int32_t *gains)
{
    for (int topic = 0; topic < s->layout->topics; topic++)
        gains[topic] = INT32_MAX;
    for (s->least_gain = INT32_MAX; s->least_gain != NO_GAIN && s->moves_left > 0;) {
        int32_t best = NO_GAIN;
        for (int topic = 0; topic < s->layout->topics && s->moves_left > 0; topic++) {
            if (gains[topic] >= s->least_gain)
                gains[topic] = sweep_topic(s, topic);
            best = gains[topic] > best ? gains[topic] : best;
        }
        s->least_gain = best == NO_GAIN ? NO_GAIN : best - abs(best) / GAIN_STEPS;
    }
}

void flow_directly(struct graph *graph, struct group group)
{
    struct layout *layout = graph->layout;
    struct arena *arena = arena_new();
    struct sweep s = {.graph = graph,
                      .layout = layout,
                      .gives = ARENA_NEW(arena, bool, layout->brokers),
                      .sheds = arena_alloc(arena, layout->brokers, sizeof *s.sheds),
                      .takes = ARENA_NEW(arena, bool, layout->brokers),
                      .sinks = ARENA_NEW(arena, broker_index, layout->brokers),
                      .sinks_start = ARENA_NEW(arena, int, layout->racks + 1),
                      .small_counts = ARENA_NEW(arena, int32_t, layout->brokers),
                      .ready = ARENA_NEW(arena, bool, layout->brokers),
                      .emptiest = ARENA_NEW(arena, int32_t, layout->racks)};
    find_ends(&s, group);
    if (s.moves_left * MOST_ROWS_PER_MOVE >= layout->row_count) {
        s.counts = layout_count_large_topics(arena, layout);
        sweep_by_gain(&s, ARENA_NEW(arena, int32_t, layout->topics));
    }
    arena_free(arena);
}
