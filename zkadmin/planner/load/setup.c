/* From a filled layout to the state of the search by load. */
#include "balance/balance.h"
#include "base/units.h"
#include "model/replica_sizes.h"
#include "model/transit.h"
#include "planner/load/steps.h"
#include "planner/obstacles.h"
#include "planner/order.h"

#include <math.h>

enum { BROKERS_PER_TALLIED_ROW = 16 }; /* a topic with fewer rows than that gives has no table of counts */
static const double AIM = 0.8;         /* of a band's width: the rest is left for drift */
enum { USUAL_REPLICAS = 3 };
enum { EXACT_BITS = 50 }; /* of a double's 53: sums of whole numbers below this are exact, with room for the factor */

/* Topics of one shape have the same bands. */
struct shape {
    int32_t replicas, leaders, factor;
    struct topic_band *bands;
    bool has_low;
};

struct setup {
    struct search *s;
    struct problem *p;
    struct bands *bands;
    int *banded; /* for each broker: its index in the bands, or -1 */
    double replaced_bytes;
    struct weight units;
    int least_rack; /* the brokers in the smallest */
    VEC(struct shape) shapes;
};

static void sort_brokers(broker_index *list, int count)
{
    for (int i = 1; i < count; i++)
        for (int k = i; k > 0 && list[k] < list[k - 1]; k--) {
            broker_index lower = list[k];
            list[k] = list[k - 1];
            list[k - 1] = lower;
        }
}

/* So that the search depends only on where the replicas are. */
static void sort_row(struct row *row)
{
    sort_brokers(row->at, row->pinned);
    sort_brokers(row->at + row->pinned, row->size - row->pinned);
    sort_brokers(row_homes(row), row->home_count);
}

static void init_brokers(struct setup *o)
{
    struct search *s = o->s;
    s->brokers = ARENA_NEW(s->arena, struct broker_load, s->broker_count);
    o->banded = ARENA_NEW(s->arena, int, s->broker_count);
    for (int b = 0; b < s->broker_count; b++) {
        o->banded[b] = bands_find(o->bands, o->p->targets.ids[b]);
        s->brokers[b].rack = s->layout->rack[b];
        s->brokers[b].open = o->banded[b] >= 0;
        s->brokers[b].leads = s->brokers[b].open && o->bands->brokers.items[o->banded[b]].leads;
    }
}

/* Of a partition that need not have a row. */
static void add_load(struct setup *o, const struct partition_load *partition, const broker_index *at, int count)
{
    struct weight mean = {0};
    int factor = 0, leader = partition->leader;
    bool led = leader != NOWHERE && o->s->brokers[leader].leads;
    for (int i = 0; i < count; i++) {
        struct broker_load *load = &o->s->brokers[at[i]];
        factor += load->open;
        mean.of[MEASURE_BYTES] += load->open ? weight_on(partition, MEASURE_BYTES, at[i]) : 0;
        for (int m = 0; m < MEASURES; m++)
            if (!measure_is_of_leaders(m) || (led && at[i] == leader))
                load->gauges[m].value += weight_on(partition, m, at[i]);
    }
    for (int m = 0; m < MEASURES; m++)
        mean.of[m] = m == MEASURE_BYTES && partition->own_sizes && factor > 0 ? mean.of[m] / factor
                                                                              : partition_weight(partition, m);
    bands_add(o->bands, &mean, factor, led);
}

static void add_held(struct setup *o, struct broker_list replicas, struct broker_list but,
                     const struct partition_load *partition)
{
    VEC_EACH (id, &replicas) {
        int broker = brokers_contain(but, *id) ? NOWHERE : targets_find(&o->p->targets, *id);
        if (broker != NOWHERE)
            o->s->brokers[broker].held += weight_on(partition, MEASURE_BYTES, broker);
    }
}

static void add_other(struct setup *o, struct partition_load *partition, struct broker_list replicas)
{
    broker_index at[MOST_BROKERS];
    int count = 0;
    VEC_EACH (id, &replicas) {
        broker_index broker = targets_find(&o->p->targets, *id);
        if (broker != NOWHERE && find_broker(at, count, broker) == NOWHERE)
            at[count++] = broker;
    }
    partition->leader = targets_find(&o->p->targets, brokers_first(replicas));
    add_load(o, partition, at, count);
}

/* Sums must be exact, or they would depend on the way to a layout. From a petabyte in all, that takes rounding. */
static struct weight find_units(const struct weighing *weighing)
{
    const struct sizes *sizes = weighing->sizes;
    struct weight total = {0}, units;
    for (size_t i = 0; sizes && i < sizes->count; i++) {
        struct weight weight = weight_of(weighing, &sizes->items[i], USUAL_REPLICAS);
        for (int m = 0; m < WEIGHED; m++)
            total.of[m] += weight.of[m];
    }
    for (int m = 0; m < MEASURES; m++)
        units.of[m] = total.of[m] < ldexp(1, EXACT_BITS) ? 1 : ldexp(1, ilogb(total.of[m]) + 1 - EXACT_BITS);
    return units;
}

static double in_units(const struct setup *o, enum measure m, double amount)
{
    return o->units.of[m] > 1 ? ceil(amount / o->units.of[m]) * o->units.of[m] : amount;
}

static void weigh_replicas(struct setup *o, const char *topic, const struct partition *partition,
                           struct partition_load *load)
{
    const struct sizes *sizes = o->p->goal->sizes;
    load->weight[MEASURE_BYTES] =
        in_units(o, MEASURE_BYTES, fmax(0, (double)new_replica_bytes(sizes, topic, partition)));
    struct own_size *own = load->own_sizes = ARENA_NEW(o->s->arena, struct own_size, partition->replicas.count + 1);
    VEC_EACH (id, &partition->replicas) {
        double bytes = in_units(o, MEASURE_BYTES, fmax(0, (double)replica_bytes_on(sizes, topic, partition, *id)));
        broker_index broker = targets_find(&o->p->targets, *id);
        if (broker != NOWHERE && bytes != load->weight[MEASURE_BYTES])
            *own++ = (struct own_size){broker, bytes, bytes};
    }
    own->broker = NOWHERE;
}

/* A row leaves out the replicas that a plan cannot touch, but their leader feeds them too. */
static size_t replicas_after(const struct problem *p, int r)
{
    bool stays = goal_copies_nothing(p->goal) || p->partitions[r].obstacle != OBSTACLE_NONE;
    return stays ? p->partitions[r].replicas.count : (size_t)p->layout.rows[r].size;
}

/* Weighs the partitions, and adds up all that has no row. */
static void weigh_partitions(struct setup *o)
{
    const struct problem *p = o->p;
    struct plan in_flight = cluster_moves_in_flight(o->s->arena, p->cluster);
    size_t next_size = 0;
    int r = 0;
    o->units = find_units(&o->bands->weighing);
    CLUSTER_EACH_PARTITION (topic, partition, p->cluster) {
        const struct partition_size *entry = sizes_walk(p->goal->sizes, &next_size, topic->name, partition->id);
        struct broker_list replicas = arrived_replicas(&in_flight, topic->name, partition);
        bool has_row = r < o->s->partition_count && p->partitions[r].partition == partition;
        struct weight weight = weight_of(&o->bands->weighing, entry, has_row ? replicas_after(p, r) : replicas.count);
        struct partition_load other = {0}, *load = has_row ? &o->s->partitions[r++] : &other;
        for (int m = 0; m < WEIGHED; m++)
            load->weight[m] = in_units(o, m, weight.of[m]);
        if (entry && entry->replicas_differ)
            weigh_replicas(o, topic->name, partition, load);
        load->bytes = load->weight[MEASURE_BYTES];
        add_held(o, replicas, (struct broker_list){0}, load);
        if (replicas.items != partition->replicas.items)
            add_held(o, partition->replicas, replicas, load);
        if (!has_row && !topic->deleting)
            add_other(o, load, replicas);
    }
}

/* The copies that --replace dictates are homes in the layout. */
static void weigh_replacements(struct setup *o)
{
    for (int r = 0; r < o->s->partition_count && o->p->replaced > 0; r++) {
        const struct row *row = &o->p->layout.rows[r];
        for (int i = 0; i < row->home_count; i++) {
            if (!brokers_contain(o->p->partitions[r].replicas, o->p->targets.ids[row_homes(row)[i]])) {
                o->s->brokers[row_homes(row)[i]].held += o->s->partitions[r].bytes;
                o->replaced_bytes += o->s->partitions[r].bytes;
            }
        }
    }
}

/* Takes back the copies that only spread the row over racks. It is then crowded, and must stay as it is. */
static int leave_crowded(struct row *row)
{
    int taken_back = 0;
    for (int h = 0; h < row->home_count; h++)
        for (int i = row->pinned; i < row->size && !row_occupies(row, row_homes(row)[h]); i++)
            if (!row_was_on(row, row->at[i])) {
                row->at[i] = row_homes(row)[h];
                taken_back++;
            }
    if (taken_back > 0)
        row->pinned = row->size;
    return taken_back;
}

static bool fit_into_budget(struct setup *o, struct error *err)
{
    struct search *s = o->s;
    struct row *rows = o->p->layout.rows;
    double most = o->p->goal->max_bytes > 0 ? (double)o->p->goal->max_bytes : INFINITY, bytes = o->replaced_bytes;
    for (int r = 0; r < s->partition_count && most < INFINITY; r++)
        bytes += row_copies(&rows[r]) * s->partitions[r].bytes;
    for (int r = 0; r < s->partition_count && bytes > most; r++) {
        if (s->partitions[r].bytes > 0)
            bytes -= leave_crowded(&rows[r]) * s->partitions[r].bytes;
        s->left_crowded = true;
    }
    s->budget = (struct expense){.bytes = most - o->replaced_bytes,
                                 .copies = (int32_t)fmin((double)s->layout->most_copies, INT32_MAX)};
    if (bytes <= most)
        return true;
    error_fill(err, ERR_REFUSED, "this must copy at least %s, and --max-bytes allows %s",
               bytes_text(s->arena, bytes < (double)INT64_MAX ? (int64_t)bytes : INT64_MAX),
               bytes_text(s->arena, o->p->goal->max_bytes));
    return error_hint(err, "raise --max-bytes, or plan a few topics at a time with --topics");
}

/* Among the brokers that the planner by counts would choose from: the present leader, else the one that leads least. */
static void choose_leader(struct setup *o, struct arena *scratch, int r)
{
    struct search *s = o->s;
    struct partition_load *partition = &s->partitions[r];
    struct row choices = problem_leader_choices(scratch, o->p, r);
    partition->leader = choices.leader;
    for (int i = 0; i < choices.home_count && choices.leader == NOWHERE; i++) {
        broker_index next = row_homes(&choices)[i];
        if (partition->leader == NOWHERE || !s->brokers[partition->leader].leads ||
            (s->brokers[next].leads && s->brokers[next].gauges[MEASURE_LEADERS].value <
                                           s->brokers[partition->leader].gauges[MEASURE_LEADERS].value))
            partition->leader = next;
    }
    partition->lags = !o->p->partitions[r].in_sync;
    partition->keeps_leader = partition->leader == NOWHERE || choices.pinned > 0 ||
                              !partition_may_be_led_by(s, partition, partition->leader) || problem_keeps_order(o->p, r);
}

static void init_partition(struct setup *o, struct arena *scratch, int r)
{
    struct search *s = o->s;
    struct partition_load *partition = &s->partitions[r];
    const struct row *source = &o->p->layout.rows[r];
    struct row *row = &partition->row;
    *row = *source;
    row->at =
        ARENA_NEW(s->arena, broker_index, row->size + (row->home_count > row->size ? row->home_count : row->size));
    memcpy(row->at, source->at, (size_t)(row->size + row->home_count) * sizeof *row->at);
    choose_leader(o, scratch, r);
    for (int i = row->pinned; i < row->size; i++) {
        broker_index broker = row->at[i];
        if (!s->brokers[broker].open ||
            (partition->keeps_leader && broker == partition->leader && row_was_on(&partition->row, broker))) {
            row->at[i] = row->at[row->pinned];
            row->at[row->pinned++] = broker;
        }
    }
    if (partition->keeps_leader && (partition->leader == NOWHERE || !row_was_on(&partition->row, partition->leader)))
        row->pinned = row->size;
    sort_row(row);
    add_load(o, partition, row->at, row->size);
    s->spent.leaders += partition->leader != row->leader && !partition->keeps_leader;
    s->is_forced |= row->home_count > row->size;
    for (int i = 0; i < row->size; i++) {
        struct expense expense = replica_expense(s, partition, row->at[i]);
        s->brokers[row->at[i]].gauges[GAUGE_ARRIVALS].value += expense.bytes;
        expense_add(&s->spent, expense, 1);
    }
    int racks = s->layout->racks;
    s->racks_are_closed &= row->pinned == row->size || (row->size % racks == 0 && row->size / racks <= o->least_rack);
}

static void init_partitions(struct setup *o)
{
    struct search *s = o->s;
    struct arena *scratch = arena_new();
    size_t replicas = 0;
    for (int r = 0; r < s->partition_count; r++)
        replicas += (size_t)s->layout->rows[r].size;
    int32_t *listed_at = ARENA_NEW(s->arena, int32_t, replicas);
    s->racks_are_closed = true;
    o->least_rack = s->broker_count;
    for (int k = 0; k < s->layout->racks; k++)
        o->least_rack = rack_size(s->layout, k) < o->least_rack ? rack_size(s->layout, k) : o->least_rack;
    for (int r = 0; r < s->partition_count; r++) {
        init_partition(o, scratch, r);
        s->partitions[r].listed_at = listed_at;
        listed_at += s->partitions[r].row.size;
    }
    arena_free(scratch);
}

static struct gauge gauge_of(const struct band *band, enum measure measure, double value)
{
    struct gauge gauge = {value,      band->low,   band->high,      band->low,
                          band->high, band->share, 1 / band->width, band->drift};
    if (measure < (int)WEIGHED && band->width > 1) {
        gauge.aim_low += band->low > 0 ? (1 - AIM) * band->width : 0;
        gauge.aim_high -= (1 - AIM) * band->width;
    }
    return gauge;
}

void search_set_gauges(struct search *s, enum measure m)
{
    for (int b = 0; b < s->broker_count; b++) {
        struct gauge *gauge = &s->brokers[b].gauges[m];
        int banded = bands_find(s->bands, s->problem->targets.ids[b]);
        if (banded >= 0)
            *gauge = gauge_of(&s->bands->brokers.items[banded].bands[m], m, gauge->value);
        else
            gauge->aim_high = gauge->high = INFINITY;
    }
    widen_unreachable_band(s, m);
}

static void set_room_for_arrivals(struct setup *o)
{
    for (int b = 0; b < o->s->broker_count; b++) {
        struct broker_load *load = &o->s->brokers[b];
        const struct banded_broker *broker = load->open ? &o->bands->brokers.items[o->banded[b]] : NULL;
        const struct broker_capacity *limit = goal_copy_limit(o->p->goal, o->p->targets.ids[b]);
        load->capacity = broker ? (double)broker->capacity : 0;
        load->room = load->capacity > 0 ? (double)broker->room : INFINITY;
        double room = fmax(0, fmin(load->room - load->held, limit ? (double)limit->bytes : INFINITY));
        load->gauges[GAUGE_ARRIVALS].aim_high = load->gauges[GAUGE_ARRIVALS].high = room;
        load->takes_copies = load->open && room > 0;
    }
}

static struct shape *find_shape(struct setup *o, struct shape wanted)
{
    VEC_EACH (shape, &o->shapes)
        if (shape->replicas == wanted.replicas && shape->leaders == wanted.leaders && shape->factor == wanted.factor)
            return shape;
    const struct search *s = o->s;
    wanted.bands = ARENA_NEW(s->arena, struct topic_band, 2 * s->broker_count);
    for (int b = 0; b < s->broker_count; b++) {
        struct topic_band *bands = &wanted.bands[2 * (size_t)b];
        bands[0] = bands[1] = (struct topic_band){.high = INT32_MAX};
        if (s->brokers[b].open && wanted.factor > 0)
            bands[0] = bands_of_topic(o->bands, (double)wanted.replicas / wanted.factor *
                                                    bands_fractions(o->bands, wanted.factor)[o->banded[b]]);
        if (s->brokers[b].leads)
            bands[1] = bands_of_topic(o->bands, (double)wanted.leaders / o->bands->leading);
        wanted.has_low |= bands[0].low > 0 || bands[1].low > 0;
    }
    VEC_PUSH(s->arena, &o->shapes, wanted);
    return &o->shapes.items[o->shapes.count - 1];
}

static void collect_excess(struct broker_load *load, const struct topic_band *bands, const int32_t *counts)
{
    for (int i = 0; i < 2; i++)
        load->topic_excess += counts[i] > bands[i].high  ? counts[i] - bands[i].high
                              : counts[i] < bands[i].low ? bands[i].low - counts[i]
                                                         : 0;
}

/* `counts` comes and goes zeroed. */
static void tally_topic(struct setup *o, int topic, int32_t *counts)
{
    struct search *s = o->s;
    const struct partition_load *first = s->partitions + s->layout->topic_start[topic];
    const struct partition_load *end = s->partitions + s->layout->topic_start[topic + 1];
    struct shape wanted = {0};
    for (const struct partition_load *partition = first; partition < end; partition++) {
        int factor = 0;
        for (int i = 0; i < partition->row.size; i++) {
            int b = partition->row.at[i];
            factor += s->brokers[b].open;
            wanted.leaders += b == partition->leader && s->brokers[b].leads;
            counts[2 * (size_t)b]++;
            counts[2 * b + 1] += b == partition->leader;
        }
        wanted.replicas += factor;
        wanted.factor = factor > wanted.factor ? factor : wanted.factor;
    }
    const struct shape *shape = find_shape(o, wanted);
    s->topics[topic].bands = shape->bands;
    if (shape->has_low || (end - first) * BROKERS_PER_TALLIED_ROW >= s->broker_count) {
        s->topics[topic].counts = arena_copy(s->arena, counts, 2 * (size_t)s->broker_count, sizeof *counts);
        for (size_t b = 0; b < (size_t)s->broker_count; b++)
            collect_excess(&s->brokers[b], &shape->bands[2 * b], &counts[2 * b]);
        memset(counts, 0, 2 * (size_t)s->broker_count * sizeof *counts);
        return;
    }
    for (const struct partition_load *partition = first; partition < end; partition++) {
        for (int i = 0; i < partition->row.size; i++) {
            size_t b = (size_t)partition->row.at[i];
            collect_excess(&s->brokers[b], &shape->bands[2 * b], &counts[2 * b]);
            counts[2 * b] = counts[2 * b + 1] = 0;
        }
    }
}

/* Before any step: the copies that are forced, or what the brokers lack without them. */
static double least_bytes(const struct search *s)
{
    double lacking = 0;
    for (const struct broker_load *load = s->brokers; load < s->brokers + s->broker_count; load++)
        lacking += fmax(0, load->gauges[MEASURE_BYTES].low - load->gauges[MEASURE_BYTES].value +
                               load->gauges[GAUGE_ARRIVALS].value);
    return fmax(lacking, s->spent.bytes);
}

struct search *search_new(struct arena *arena, struct problem *p, struct error *err)
{
    struct search *s = ARENA_NEW(arena, struct search, 1);
    *s = (struct search){.arena = arena,
                         .problem = p,
                         .layout = &p->layout,
                         .broker_count = p->layout.brokers,
                         .partition_count = p->layout.row_count,
                         .partitions = ARENA_NEW(arena, struct partition_load, p->layout.row_count),
                         .topics = ARENA_NEW(arena, struct topic_tally, p->layout.topics)};
    struct balance_rules rules = goal_balance_rules(p->cluster, p->goal, p->targets.open);
    struct setup o = {.s = s, .p = p, .bands = bands_begin(arena, &rules)};
    init_brokers(&o);
    weigh_partitions(&o);
    weigh_replacements(&o);
    set_room_for_arrivals(&o);
    s->crowded_for_room = fit_copies_into_room(s);
    if (!fit_into_budget(&o, err))
        return NULL;
    init_partitions(&o);
    s->is_forced |= s->spent.copies > 0 || s->spent.leaders > 0;
    bands_settle(o.bands);
    s->bands = o.bands;
    for (int m = 0; m < MEASURES; m++)
        search_set_gauges(s, m);
    for (struct broker_load *load = s->brokers; load < s->brokers + s->broker_count; load++)
        load->gauges[GAUGE_ARRIVALS].per_width = load->gauges[MEASURE_BYTES].per_width;
    s->least_bytes = least_bytes(s);
    int32_t *counts = ARENA_NEW(arena, int32_t, 2 * s->broker_count);
    for (int topic = 0; topic < p->layout.topics; topic++)
        tally_topic(&o, topic, counts);
    return s;
}

/* The room for copies stays what the plan so far has left, since its old replicas may still be there. */
void search_begin_again(struct search *s)
{
    for (struct partition_load *partition = s->partitions; partition < s->partitions + s->partition_count;
         partition++) {
        struct row *row = &partition->row;
        row->home_count = row->size;
        row->leader = partition->leader;
        row->source_rack = (int16_t)(partition->leader == NOWHERE ? NOWHERE : s->layout->rack[partition->leader]);
        memcpy(row_homes(row), row->at, (size_t)row->size * sizeof *row->at);
        sort_row(row);
    }
    for (int b = 0; b < s->broker_count; b++) {
        struct gauge *arrivals = &s->brokers[b].gauges[GAUGE_ARRIVALS];
        arrivals->aim_high = arrivals->high = fmax(0, arrivals->high - arrivals->value);
        arrivals->value = 0;
    }
    s->spent = (struct expense){0};
    s->least_bytes = least_bytes(s);
    s->is_forced = false;
}
