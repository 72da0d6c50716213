/* Makes most of the copies in one pass, each from a broker with too many bytes to one with too few, so that nearly
 * every byte is one that any even plan must copy. Each gauge gets a goal, and a course from where it is to that goal.
 * The partitions come largest first, and one moves if that brings the gauges nearer to where their courses are by then.
 * So the error that a large partition leaves is made up by smaller ones, in all measures at once. */
#include "planner/load/steps.h"

#include <math.h>

enum {
    MOST_TAKERS = 8,   /* that are compared for one replica, so that the pass does not grow with the brokers */
    HALVINGS = 50,     /* of a bisection: about the bits of a double */
    TIE_BREAKS = 1000, /* random ranks, which mix the topics where sizes tie */
};
static const double TIE_BREAK =
    1e-6; /* of the mean size, for each rank: too little to reorder sizes that differ much */
/* How far from its share a goal may be, in widths. Traffic is evened for free; the rest costs copies or leaders. */
static const double SLACK[MEASURES] = {[MEASURE_BYTES] = 0.7,
                                       [MEASURE_BYTES_IN] = 0.3,
                                       [MEASURE_LED] = 0.3,
                                       [MEASURE_REPLICAS] = 0.7,
                                       [MEASURE_LEADERS] = 0.8};
static const double OVERSHOOT =
    0.5; /* widths that a broker may pass its goal of bytes, or large partitions never fit */

static const double FAR_OFF = 5; /* widths outside the band of bytes */

struct course {
    double start[MEASURES], way[MEASURES];
};

struct ranked {
    float size;
    int32_t partition;
};

struct bulk {
    struct search *s;
    struct course *courses;
    double progress[MEASURES];
    VEC(broker_index) takers; /* by rack */
    size_t *rack_start;       /* into `takers` */
    bool within_racks;        /* it makes no copy that crosses racks */
};

static double goal_at(const struct gauge *gauge, enum measure m, double shift)
{
    if (gauge->per_width == 0)
        return gauge->value;
    double width = 1 / gauge->per_width;
    return fmax(gauge->share - SLACK[m] * width, fmin(gauge->share + SLACK[m] * width, gauge->value + shift * width));
}

/* Each broker goes just far enough, and all shift alike to keep the sum. */
static void set_courses(struct bulk *o, enum measure m, int first, int end)
{
    const struct broker_load *brokers = o->s->brokers;
    double shift = 0, reach = 1;
    for (int b = first; b < end; b++)
        reach = fmax(reach, 1 + fabs(brokers[b].gauges[m].value - brokers[b].gauges[m].share) *
                                    brokers[b].gauges[m].per_width);
    for (int i = 0; i < HALVINGS; i++) {
        double surplus = 0;
        for (int b = first; b < end; b++)
            surplus += goal_at(&brokers[b].gauges[m], m, shift) - brokers[b].gauges[m].value;
        shift += ldexp(surplus > 0 ? -reach : reach, -i);
    }
    for (int b = first; b < end; b++) {
        o->courses[b].start[m] = brokers[b].gauges[m].value;
        o->courses[b].way[m] = goal_at(&brokers[b].gauges[m], m, shift) - brokers[b].gauges[m].value;
    }
}

/* How far a broker goes if none ends farther than `gap` widths from its share, on one side of it. */
static double way_within(const struct bulk *o, int broker, int side, double gap)
{
    const struct gauge *gauge = &o->s->brokers[broker].gauges[MEASURE_BYTES];
    double way = side * o->courses[broker].way[MEASURE_BYTES];
    return way > 0 ? fmax(0, fmin(way, side * (gauge->share - gauge->value) - gap / gauge->per_width)) : 0;
}

/* A budget goes to the brokers that are farthest from their shares, and their other gauges go as much of the way. */
static void shorten_courses(struct bulk *o, int side, int first, int end, double bytes)
{
    double gap = 0, reach = 0;
    for (int b = first; b < end; b++) {
        const struct gauge *gauge = &o->s->brokers[b].gauges[MEASURE_BYTES];
        reach = fmax(reach, fabs(gauge->share - gauge->value) * gauge->per_width);
    }
    for (int i = 1; i <= HALVINGS; i++) {
        double total = 0;
        for (int b = first; b < end; b++)
            total += way_within(o, b, side, gap + ldexp(reach, -i));
        gap += total > bytes ? ldexp(reach, -i) : 0;
    }
    for (int b = first; b < end; b++) {
        double *way = o->courses[b].way, whole = side * way[MEASURE_BYTES];
        double part = whole > 0 ? way_within(o, b, side, gap) / whole : 1;
        for (int m = 0; m < MEASURES; m++)
            way[m] *= part;
    }
}

static double bytes_to_take(const struct bulk *o, int first, int end)
{
    double bytes = 0;
    for (int b = first; b < end; b++)
        bytes += fmax(0, o->courses[b].way[MEASURE_BYTES]);
    return bytes;
}

static void fit_courses_to_budget(struct bulk *o)
{
    const struct search *s = o->s;
    double left = s->budget.bytes - s->spent.bytes;
    if (bytes_to_take(o, 0, s->broker_count) <= left)
        return;
    shorten_courses(o, 1, 0, s->broker_count, left);
    for (int k = 0; k < (s->racks_are_closed ? s->layout->racks : 1); k++) {
        int first = s->layout->rack_start[k],
            end = s->racks_are_closed ? s->layout->rack_start[k + 1] : s->broker_count;
        shorten_courses(o, -1, first, end, bytes_to_take(o, first, end));
    }
}

/* What adding to a gauge does to the square of its distance from its course. */
static double strays_by(const struct bulk *o, int broker, enum measure m, double amount)
{
    const struct gauge *gauge = &o->s->brokers[broker].gauges[m];
    double off = gauge->value - o->courses[broker].start[m] - o->courses[broker].way[m] * o->progress[m];
    return amount * (2 * off + amount) * gauge->per_width * gauge->per_width;
}

static double replica_strays_by(const struct bulk *o, const struct partition_load *partition, int broker, int by)
{
    return strays_by(o, broker, MEASURE_BYTES, by * weight_on(partition, MEASURE_BYTES, broker)) +
           strays_by(o, broker, MEASURE_BYTES_IN, by * partition->weight[MEASURE_BYTES_IN]) +
           strays_by(o, broker, MEASURE_REPLICAS, by);
}

static double leader_strays_by(const struct bulk *o, const struct partition_load *partition, int broker, int by)
{
    return strays_by(o, broker, MEASURE_LED, by * partition->weight[MEASURE_LED]) +
           strays_by(o, broker, MEASURE_LEADERS, by);
}

static bool keeps_to_goal(const struct bulk *o, int broker, double bytes)
{
    const struct gauge *gauge = &o->s->brokers[broker].gauges[MEASURE_BYTES];
    const struct course *course = &o->courses[broker];
    double beyond = (gauge->value + bytes - course->start[MEASURE_BYTES] - course->way[MEASURE_BYTES]);
    return (bytes < 0 ? -beyond : beyond) * gauge->per_width <= OVERSHOOT;
}

struct choice {
    struct step step;
    double change;
};

/* A broker that takes only leaders' replicas, to copy within its rack, must leave most of the leading to the others. */
static void weigh_followers(const struct bulk *o, struct step step, double change, struct choice *best)
{
    const struct search *s = o->s;
    const struct partition_load *partition = &s->partitions[step.partition];
    for (int i = 0; i < partition->row.size; i++) {
        step.leader = partition->row.at[i];
        double total = change + leader_strays_by(o, partition, step.leader, 1);
        if (step.leader != step.from && total < best->change && partition_may_be_led_by(s, partition, step.leader) &&
            topic_change(s, partition, step.leader, true, 1) <= 0)
            *best = (struct choice){step, total};
    }
}

/* `leaving` and `losing_leader` are what the giver and the present leader would add to the change. */
static void weigh_taker(const struct bulk *o, struct step step, double leaving, double losing_leader,
                        struct choice *best)
{
    const struct search *s = o->s;
    const struct partition_load *partition = &s->partitions[step.partition];
    bool must_lead = step.from == partition->leader, may_hand_on = must_lead && s->layout->copies_within_racks;
    double moving = leaving + replica_strays_by(o, partition, step.to, 1);
    double leading = losing_leader == INFINITY ? INFINITY : losing_leader + leader_strays_by(o, partition, step.to, 1);
    if ((!may_hand_on && moving + (must_lead || leading < 0 ? leading : 0) >= best->change) ||
        !keeps_to_goal(o, step.to, partition->weight[MEASURE_BYTES]) ||
        !replica_may_move(s, partition, step.from, step.to) || topic_change(s, partition, step.to, false, 1) > 0 ||
        !step_is_within_limits(s, step) || (o->within_racks && replica_expense(s, partition, step.to).crossing > 0))
        return;
    if (may_hand_on)
        weigh_followers(o, step, moving + losing_leader, best);
    bool leads = (must_lead || (leading < 0 && o->courses[step.to].way[MEASURE_LEADERS] > 0)) &&
                 partition_may_be_led_by(s, partition, step.to) && topic_change(s, partition, step.to, true, 1) <= 0;
    if (leads)
        step.leader = step.to;
    if ((leads || !must_lead) && moving + (leads ? leading : 0) < best->change)
        *best = (struct choice){step, moving + (leads ? leading : 0)};
}

static void move_if_on_course(struct bulk *o, int index, int from)
{
    struct search *s = o->s;
    const struct partition_load *partition = &s->partitions[index];
    if (o->courses[from].way[MEASURE_BYTES] >= 0 || !keeps_to_goal(o, from, -weight_on(partition, MEASURE_BYTES, from)))
        return;
    size_t first = s->racks_are_closed ? o->rack_start[s->brokers[from].rack] : 0;
    size_t count = (s->racks_are_closed ? o->rack_start[s->brokers[from].rack + 1] : o->takers.count) - first;
    double leaving = replica_strays_by(o, partition, from, -1), losing_leader = INFINITY;
    if (s->brokers[from].topic_excess > 0)
        leaving += topic_change(s, partition, from, false, -1);
    if (!partition->keeps_leader && (from == partition->leader || partition->leader == partition->row.leader)) {
        losing_leader = leader_strays_by(o, partition, partition->leader, -1);
        if (s->brokers[partition->leader].topic_excess > 0)
            losing_leader += topic_change(s, partition, partition->leader, true, -1);
    }
    struct choice best = {.change = 0};
    size_t next = count > MOST_TAKERS ? search_random(s, (uint32_t)count) : 0;
    for (size_t i = 0; i < count && i < MOST_TAKERS; i++, next = next + 1 < count ? next + 1 : 0) {
        struct step step = {index, (broker_index)from, o->takers.items[first + next], partition->leader};
        weigh_taker(o, step, leaving, losing_leader, &best);
    }
    if (best.change < 0)
        search_take(s, best.step);
}

static int larger_first(const void *left, const void *right)
{
    const struct ranked *a = left, *b = right;
    return a->size != b->size ? COMPARE(b->size, a->size) : COMPARE(a->partition, b->partition);
}

static void move_largest_first(struct bulk *o, struct arena *arena)
{
    struct search *s = o->s;
    double total[MEASURES] = {0};
    VEC(struct ranked) order = {.items = ARENA_NEW(arena, struct ranked, s->partition_count)};
    for (int64_t n = 0; n < s->partition_count; n++) {
        const struct partition_load *partition = &s->partitions[n];
        if (partition->row.pinned == partition->row.size)
            continue;
        order.items[order.count++].partition = (int32_t)n;
        for (int m = 0; m < MEASURES; m++)
            total[m] += partition_weight(partition, m);
    }
    VEC_EACH (ranked, &order) {
        double size = TIE_BREAK * search_random(s, TIE_BREAKS) / total[MEASURE_REPLICAS];
        for (int m = 0; m < WEIGHED; m++)
            size += total[m] > 0 ? s->partitions[ranked->partition].weight[m] / total[m] / measure_percent(m, 0) : 0;
        ranked->size = (float)size;
    }
    VEC_SORT(&order, larger_first);
    VEC_EACH (ranked, &order) {
        const struct partition_load *partition = &s->partitions[ranked->partition];
        for (int m = 0; m < MEASURES; m++)
            o->progress[m] += total[m] > 0 ? partition_weight(partition, m) / total[m] : 0;
        for (int i = partition->row.pinned; i < partition->row.size; i++)
            move_if_on_course(o, ranked->partition, partition->row.at[i]);
    }
}

static void make_pass(struct search *s, bool within_racks)
{
    const struct layout *layout = s->layout;
    struct arena *arena = arena_new();
    struct bulk o = {.s = s,
                     .within_racks = within_racks,
                     .courses = ARENA_NEW(arena, struct course, s->broker_count),
                     .rack_start = ARENA_NEW(arena, size_t, layout->racks + 1)};
    for (int m = 0; m < MEASURES; m++) {
        bool by_rack = s->racks_are_closed && !measure_is_of_leaders(m);
        for (int k = 0; k < (by_rack ? layout->racks : 1); k++)
            set_courses(&o, m, layout->rack_start[k], by_rack ? layout->rack_start[k + 1] : s->broker_count);
    }
    fit_courses_to_budget(&o);
    for (int b = 0; b < s->broker_count; b++) {
        if (o.courses[b].way[MEASURE_BYTES] > 0)
            VEC_PUSH(arena, &o.takers, (broker_index)b);
        o.rack_start[layout->rack[b] + 1] = o.takers.count;
    }
    move_largest_first(&o, arena);
    arena_free(arena);
}

static bool bytes_are_off(const struct search *s, double widths)
{
    for (int b = 0; b < s->broker_count; b++) {
        const struct gauge *bytes = &s->brokers[b].gauges[MEASURE_BYTES];
        if (gauge_excess(bytes, bytes->value) * bytes->per_width > widths)
            return true;
    }
    return false;
}

/* What a pass within racks leaves is mostly so little that single steps do it with fewer bytes. */
void move_in_bulk(struct search *s)
{
    if (s->layout->copies_within_racks && bytes_are_off(s, 0))
        make_pass(s, true);
    if (bytes_are_off(s, s->layout->copies_within_racks ? FAR_OFF : 0))
        make_pass(s, false);
}
