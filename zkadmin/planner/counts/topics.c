/* Evens each topic by cancelling negative cycles. Beside the brokers there is now a node for each topic on each broker,
 * a cell. Rows move between cells of one topic. From a broker to its cell, the topic loses a replica there, and back it
 * gains one, at what that does to its square. From a broker to one with one row more, the two swap loads. Cycles keep
 * the loads as even as they are, and a layout with no negative cycle is optimal.
 *
 * Bellman-Ford visits one topic at a time, so only that topic's cells need labels. Each label carries the trail that
 * led to it; a trail that comes back to a node has gone round a negative cycle. It may be out of date by then, so its
 * moves are tried, and taken back unless they help. A sweep that lowers no broker's label proves the optimum. */
#include "planner/counts/steps.h"

enum {
    NONE = -1,
    MOST_MARKS = 1 << 20, /* 16 MiB of trails */
    /* Unless topics come first, the search ends after this many looks at a move, and so many more for each row. */
    BASE_EFFORT = 3000000,
    EFFORT_PER_ROW = 150,
    SPARE_SWEEPS = 8,         /* beyond Bellman-Ford's one for each broker, since trails may have been dropped */
    NEARLY_IDEAL_PERCENT = 1, /* so little is not worth a long search */
};
/* Of topics, copies and leaders, each outweighs the sum of the lesser ones along any cycle. */
static const int64_t FIRST_OBJECTIVE = INT64_C(1) << 26, LEADERS_PER_COPY = INT64_C(1) << 13;
static const int64_t DEEPEST_LABEL = INT64_MIN / 8; /* far from an overflow */
static const double GOLDEN_RATIO = 0.618;

struct mark {
    int32_t previous;
    int32_t topic; /* NONE at a broker */
    int32_t row;   /* that moved here, or NONE */
    broker_index broker;
};

struct node {
    int64_t label;
    int32_t trail; /* its last mark; NONE at a cell that is entered from its broker, and at the start */
    bool pending;  /* lowered since its edges were last tried */
};

struct shift {
    struct row *row;
    int from, to;
};

struct search {
    struct arena *arena;
    struct layout *layout;
    int64_t topic_cost, worth[ROLES];
    int64_t effort_left;
    VEC(struct mark) marks;
    VEC(struct shift) shifts;
    struct node *brokers;
    int32_t **counts; /* of each topic on each broker; NULL for a topic so small that counting is as quick */
    bool lowered, improved;

    int topic; /* in hand */
    int32_t *of_topic;
    struct node *cells;
    int64_t *highest; /* at least the highest label of a cell in each rack */
    bool *active;     /* cells whose moves this pass tries */
};

static int32_t add_mark(struct search *s, struct mark mark)
{
    VEC_PUSH(s->arena, &s->marks, mark);
    return (int32_t)s->marks.count - 1;
}

static int32_t broker_trail(struct search *s, int broker)
{
    if (s->brokers[broker].trail == NONE)
        s->brokers[broker].trail = add_mark(s, (struct mark){NONE, NONE, NONE, (broker_index)broker});
    return s->brokers[broker].trail;
}

static int32_t cell_trail(struct search *s, int broker)
{
    if (s->cells[broker].trail == NONE)
        s->cells[broker].trail =
            add_mark(s, (struct mark){broker_trail(s, broker), s->topic, NONE, (broker_index)broker});
    return s->cells[broker].trail;
}

static int32_t count_on(struct search *s, int topic, int broker)
{
    if (s->counts[topic])
        return s->counts[topic][broker];
    int32_t count = 0;
    for (int r = s->layout->topic_start[topic]; r < s->layout->topic_start[topic + 1]; r++)
        count += row_occupies(&s->layout->rows[r], broker);
    return count;
}

static void make_shift(struct search *s, struct row *row, int from, int to)
{
    layout_move(s->layout, row, from, to);
    if (s->counts[row->topic]) {
        s->counts[row->topic][from]--;
        s->counts[row->topic][to]++;
    }
    if (row->topic == s->topic) {
        s->of_topic[from]--;
        s->of_topic[to]++;
    }
}

/* Makes the moves from `last` back to the mark `first`, and keeps them if they are an improvement. */
static bool try_cycle(struct search *s, struct mark last, int32_t first)
{
    struct layout *layout = s->layout;
    int64_t cost = 0, skew = 0;
    bool legal = true;
    s->shifts.count = 0;
    for (struct mark mark = last; legal; mark = s->marks.items[mark.previous]) {
        if (mark.row != NONE) {
            struct row *row = &layout->rows[mark.row];
            int from = s->marks.items[mark.previous].broker, to = mark.broker;
            if (!(legal = row_may_move(layout, row, from, to)))
                break;
            skew += layout->load[to] - layout->load[from] + 1;
            cost += 2 * s->topic_cost * (count_on(s, row->topic, to) - count_on(s, row->topic, from) + 1) +
                    s->worth[former_role(layout, row, to)] - s->worth[former_role(layout, row, from)];
            make_shift(s, row, from, to);
            VEC_PUSH(s->arena, &s->shifts, (struct shift){row, from, to});
        }
        if (mark.previous == first)
            break;
    }
    if (legal && skew <= 0 && cost < 0 && layout->copies <= layout->most_copies)
        return s->improved = true;
    while (s->shifts.count > 0) {
        struct shift shift = s->shifts.items[--s->shifts.count];
        make_shift(s, shift.row, shift.to, shift.from);
    }
    return false;
}

/* Lowers a node's label by way of `mark`; or gives false, having cancelled the cycle which that closes. */
static bool lower(struct search *s, struct node *node, int64_t label, struct mark mark)
{
    for (int32_t at = mark.previous; at != NONE; at = s->marks.items[at].previous) {
        s->effort_left--;
        if (mark.topic != NONE && s->marks.items[at].topic == NONE)
            break; /* a cycle that leaves the topic shows at a broker */
        if (s->marks.items[at].broker != mark.broker || s->marks.items[at].topic != mark.topic)
            continue;
        if (try_cycle(s, mark, at))
            return false;
        mark.previous = mark.row = NONE;
        break;
    }
    *node = (struct node){.label = label, .trail = add_mark(s, mark), .pending = true};
    s->lowered |= mark.topic == NONE;
    return true;
}

/* An empty cell leads only to its broker, so it starts at the label that would just fail to lower that. */
static void enter_cells(struct search *s)
{
    const struct layout *layout = s->layout;
    for (int rack = 0; rack < layout->racks; rack++) {
        int64_t highest = INT64_MIN;
        for (int b = layout->rack_start[rack]; b < layout->rack_start[rack + 1]; b++) {
            int64_t label = s->brokers[b].label - s->topic_cost * (s->of_topic[b] ? 2 * s->of_topic[b] - 1 : 1);
            s->cells[b] = (struct node){.label = label, .trail = NONE};
            s->active[b] = true;
            highest = label > highest ? label : highest;
        }
        s->highest[rack] = highest;
    }
    s->effort_left -= layout->brokers;
}

/* These give false when they have changed the layout. */
static bool relax_move(struct search *s, const struct row *row, int from, int to, int64_t label)
{
    struct mark moved = {cell_trail(s, from), s->topic, (int32_t)(row - s->layout->rows), (broker_index)to};
    if (!lower(s, &s->cells[to], label, moved))
        return false;
    label += s->topic_cost * (2 * s->of_topic[to] + 1);
    return label >= s->brokers[to].label ||
           lower(s, &s->brokers[to], label, (struct mark){s->cells[to].trail, NONE, NONE, (broker_index)to});
}

static bool relax_rack(struct search *s, const struct row *row, int from, int rack, int64_t label)
{
    int64_t highest = INT64_MIN;
    for (int to = s->layout->rack_start[rack]; to < s->layout->rack_start[rack + 1]; to++) {
        if (label < s->cells[to].label && row_may_enter(s->layout, row, to) && !relax_move(s, row, from, to, label))
            return false;
        highest = s->cells[to].label > highest ? s->cells[to].label : highest;
    }
    s->highest[rack] = highest;
    s->effort_left -= rack_size(s->layout, rack);
    return true;
}

static bool relax_replica(struct search *s, const struct row *row, int from)
{
    const struct layout *layout = s->layout;
    int64_t lifted = s->cells[from].label - s->worth[former_role(layout, row, from)];
    for (int i = 0; i < row->home_count; i++) {
        int to = row_homes(row)[i];
        int64_t label = lifted + s->worth[to == row->leader ? WAS_LEADER : WAS_FOLLOWER];
        if (label < s->cells[to].label && row_may_move(layout, row, from, to) && !relax_move(s, row, from, to, label))
            return false;
    }
    for (int rack = 0; rack < layout->racks && !row->stays_home; rack++) {
        int64_t label = lifted + s->worth[newcomer_role(layout, row, rack)];
        if (label < s->highest[rack] && row_may_change_rack(layout, row, layout->rack[from], rack) &&
            !relax_rack(s, row, from, rack, label))
            return false;
    }
    s->effort_left -= layout->racks;
    return true;
}

/* Gives whether it changed the layout. */
static bool pass_over_rows(struct search *s)
{
    const struct layout *layout = s->layout;
    bool changed = false;
    for (int r = layout->topic_start[s->topic]; r < layout->topic_start[s->topic + 1] && s->effort_left > 0; r++) {
        const struct row *row = &layout->rows[r];
        for (int i = row->pinned; i < row->size; i++) {
            if (s->active[row->at[i]] && !relax_replica(s, row, row->at[i])) {
                enter_cells(s);
                changed = true;
            }
        }
    }
    return changed;
}

static void visit_topic(struct search *s, int topic)
{
    s->topic = topic;
    layout_count_topic(s->layout, topic, s->of_topic, 1);
    enter_cells(s);
    for (int idle = 0, again = true; again && idle <= s->layout->brokers && s->marks.count < MOST_MARKS; idle++) {
        bool changed = pass_over_rows(s);
        idle = changed ? 0 : idle;
        again = false;
        for (int b = 0; b < s->layout->brokers; b++) {
            s->active[b] = changed || (s->cells[b].pending && s->of_topic[b] > 0);
            s->cells[b].pending = false;
            again |= s->active[b];
        }
    }
    layout_count_topic(s->layout, topic, s->of_topic, -1);
    s->topic = NONE;
}

static void relax_load_swaps(struct search *s)
{
    const struct layout *layout = s->layout;
    for (int from = 0; from < layout->brokers; from++) {
        for (int to = 0; s->brokers[from].pending && to < layout->brokers; to++)
            if (layout->load[to] == layout->load[from] + 1 && s->brokers[from].label < s->brokers[to].label &&
                !(layout->weighs_other_load && layout->other_load[from] > layout->other_load[to]))
                lower(s, &s->brokers[to], s->brokers[from].label,
                      (struct mark){broker_trail(s, from), NONE, NONE, (broker_index)to});
        s->effort_left -= s->brokers[from].pending ? layout->brokers : 1;
        s->brokers[from].pending = false;
    }
}

/* Trails only help to find cycles, and any labels will do to start from; so both may be dropped to stay in bounds. */
static void keep_in_bounds(struct search *s)
{
    if (s->marks.count < MOST_MARKS / 2)
        return;
    s->marks.count = 0;
    bool deep = false;
    for (int b = 0; b < s->layout->brokers; b++)
        deep |= s->brokers[b].label < DEEPEST_LABEL;
    for (int b = 0; b < s->layout->brokers; b++)
        s->brokers[b] = (struct node){.label = deep ? 0 : s->brokers[b].label, .trail = NONE, .pending = true};
}

/* The golden ratio keeps any two steps far apart, and with no common divisor they visit all. */
static int scattering_step(int count)
{
    for (int step = (int)(count * GOLDEN_RATIO) + 1;; step++) {
        int divisor = count;
        for (int rest = step, next; rest > 0; rest = next) {
            next = divisor % rest;
            divisor = rest;
        }
        if (divisor == 1)
            return step;
    }
}

/* The moves that cycles still need lie in clusters, left by the steps before. In order, a sweep would pass a whole
 * cluster for one cycle, and the sweeps would grow with the topics. A search of limited effort ends before that. */
static void sweep_until_settled(struct search *s, bool out_of_order)
{
    int topics = s->layout->topics, step = out_of_order && topics > 0 ? scattering_step(topics) : 1;
    for (int idle = 0; idle < s->layout->brokers + SPARE_SWEEPS && s->effort_left > 0;
         idle = s->improved ? 0 : idle + 1) {
        s->lowered = s->improved = false;
        for (int b = 0; b < s->layout->brokers; b++)
            s->brokers[b].pending = true;
        for (int left = topics, topic = 0; left > 0 && s->effort_left > 0; left--, topic = (topic + step) % topics) {
            keep_in_bounds(s);
            visit_topic(s, topic);
            relax_load_swaps(s);
        }
        if (!s->lowered && !s->improved)
            return;
    }
}

/* Whether the topics' squares are nearly what they would be if each were even over all brokers. */
static bool is_nearly_ideal(struct arena *arena, const struct layout *layout)
{
    int32_t *of_topic = ARENA_NEW(arena, int32_t, layout->brokers);
    int64_t squares = 0, ideal = 0;
    for (int topic = 0; topic < layout->topics; topic++) {
        int64_t total = 0;
        for (int r = layout->topic_start[topic]; r < layout->topic_start[topic + 1]; r++)
            for (int i = 0; i < layout->rows[r].size; i++, total++)
                squares += 2 * of_topic[layout->rows[r].at[i]]++ + 1;
        layout_count_topic(layout, topic, of_topic, -1);
        int64_t each = total / layout->brokers;
        ideal += each * each * layout->brokers + (2 * each + 1) * (total % layout->brokers);
    }
    return squares - ideal <= ideal * NEARLY_IDEAL_PERCENT / 100;
}

void spread_topics(struct arena *arena, struct layout *layout, bool topics_first)
{
    int64_t effort = topics_first ? INT64_MAX : BASE_EFFORT + (int64_t)EFFORT_PER_ROW * layout->row_count;
    if (!topics_first && effort > 2 * BASE_EFFORT && is_nearly_ideal(arena, layout))
        return;
    int64_t leader_cost = topics_first ? 1 : FIRST_OBJECTIVE;
    struct search s = {
        .arena = arena,
        .layout = layout,
        .topic_cost = topics_first ? FIRST_OBJECTIVE : 1,
        .effort_left = effort,
        .brokers = ARENA_NEW(arena, struct node, layout->brokers),
        .counts = layout_count_large_topics(arena, layout),
        .topic = NONE,
        .of_topic = ARENA_NEW(arena, int32_t, layout->brokers),
        .cells = ARENA_NEW(arena, struct node, layout->brokers),
        .highest = ARENA_NEW(arena, int64_t, layout->racks),
        .active = ARENA_NEW(arena, bool, layout->brokers),
    };
    for (enum role role = 0; role < ROLES; role++)
        s.worth[role] = role_cost(role, leader_cost * LEADERS_PER_COPY, leader_cost);
    for (int b = 0; b < layout->brokers; b++)
        s.brokers[b].trail = NONE;
    sweep_until_settled(&s, topics_first);
}
