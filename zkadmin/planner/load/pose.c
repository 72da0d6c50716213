/* From a filled layout to the state of the search by load. */
#include "base/units.h"
#include "model/transit.h"
#include "planner/load/load.h"
#include "planner/load/search.h"
#include "planner/obstacles.h"
#include "planner/problem.h"

#include <math.h>

enum { BROKERS_PER_TALLIED_ROW = 16 }; /* a topic with fewer rows than that gives has no table of counts */
static const double AIM = 0.8;         /* of a band's width */

/* Topics of one shape have the same bands. */
struct shape {
    int32_t replicas, leaders, factor;
    struct topic_band *bands;
    bool has_low;
};

struct posing {
    struct search *s;
    struct problem *p;
    struct bands *bands;
    int *banded;  /* for each host: its index in the bands, or -1 */
    double *held; /* bytes on each host now, and those that --replace or a move in flight brings */
    double replaced_bytes;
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
}

static void pose_hosts(struct posing *o)
{
    struct search *s = o->s;
    s->hosts = ARENA_NEW(s->arena, struct host, s->host_count);
    o->banded = ARENA_NEW(s->arena, int, s->host_count);
    o->held = ARENA_NEW(s->arena, double, s->host_count);
    for (int b = 0; b < s->host_count; b++) {
        o->banded[b] = bands_find(o->bands, o->p->targets.ids[b]);
        s->hosts[b].rack = s->layout->rack[b];
        s->hosts[b].open = o->banded[b] >= 0;
        s->hosts[b].leads = s->hosts[b].open && o->bands->brokers.items[o->banded[b]].leads;
    }
}

static void add_load(struct posing *o, const struct weight *weight, const broker_index *at, int count, int leader)
{
    int factor = 0;
    bool led = leader != NOWHERE && o->s->hosts[leader].leads;
    for (int i = 0; i < count; i++) {
        struct host *host = &o->s->hosts[at[i]];
        factor += host->open;
        for (int m = 0; m < MEASURES; m++)
            host->gauges[m].value += !measure_is_of_leaders(m) || (led && at[i] == leader) ? weight->of[m] : 0;
    }
    bands_add(o->bands, weight, factor, led);
}

static void add_held(struct posing *o, struct broker_list replicas, struct broker_list but, double bytes)
{
    VEC_EACH (id, &replicas) {
        int broker = brokers_contain(but, *id) ? NOWHERE : targets_find(&o->p->targets, *id);
        if (broker != NOWHERE)
            o->held[broker] += bytes;
    }
}

static void add_other(struct posing *o, const struct weight *weight, struct broker_list replicas)
{
    broker_index at[MOST_BROKERS];
    int count = 0;
    VEC_EACH (id, &replicas) {
        broker_index broker = targets_find(&o->p->targets, *id);
        if (broker != NOWHERE && find_broker(at, count, broker) == NOWHERE)
            at[count++] = broker;
    }
    add_load(o, weight, at, count, targets_find(&o->p->targets, brokers_first(replicas)));
}

/* Sums must be exact, or they would depend on the way to a layout. From a petabyte in all, that takes rounding. */
static struct weight find_units(const struct sizes *sizes)
{
    struct weight total = {0}, units;
    for (size_t i = 0; sizes && i < sizes->count; i++) {
        struct weight weight = weight_of(sizes, &sizes->items[i]);
        for (int m = 0; m < WEIGHED; m++)
            total.of[m] += weight.of[m];
    }
    for (int m = 0; m < MEASURES; m++)
        units.of[m] = total.of[m] < 0x1p50 ? 1 : ldexp(1, ilogb(total.of[m]) - 49);
    return units;
}

/* Weighs the pieces, and adds up all that has no row. */
static void weigh_partitions(struct posing *o)
{
    const struct problem *p = o->p;
    struct plan in_flight = cluster_moves_in_flight(o->s->arena, p->cluster);
    struct weight units = find_units(p->goal->sizes);
    size_t next_size = 0;
    int r = 0;
    CLUSTER_EACH_PARTITION (topic, partition, p->cluster) {
        const struct sizes *sizes = p->goal->sizes;
        struct weight weight = weight_of(sizes, sizes_walk(sizes, &next_size, topic->name, partition->id));
        for (int m = 0; m < WEIGHED; m++)
            weight.of[m] = units.of[m] > 1 ? ceil(weight.of[m] / units.of[m]) * units.of[m] : weight.of[m];
        struct broker_list replicas = arrived_replicas(&in_flight, topic->name, partition);
        add_held(o, replicas, (struct broker_list){0}, weight.of[MEASURE_BYTES]);
        if (replicas.items != partition->replicas.items)
            add_held(o, partition->replicas, replicas, weight.of[MEASURE_BYTES]);
        if (r < o->s->piece_count && p->subjects[r].partition == partition) {
            memcpy(o->s->pieces[r].weight, weight.of, sizeof o->s->pieces->weight);
            o->s->pieces[r++].bytes = weight.of[MEASURE_BYTES];
        } else if (!topic->deleting) {
            add_other(o, &weight, replicas);
        }
    }
}

/* The copies that --replace dictates are homes in the layout. */
static void weigh_replacements(struct posing *o)
{
    for (int r = 0; r < o->s->piece_count && o->p->replaced > 0; r++) {
        const struct row *row = &o->p->layout.rows[r];
        for (int i = 0; i < row->home_count; i++) {
            if (!brokers_contain(o->p->subjects[r].replicas, o->p->targets.ids[row_homes(row)[i]])) {
                o->held[row_homes(row)[i]] += o->s->pieces[r].bytes;
                o->replaced_bytes += o->s->pieces[r].bytes;
            }
        }
    }
}

static int guests_of(const struct row *row)
{
    int guests = 0;
    for (int i = 0; i < row->size; i++)
        guests += row_standing(row, row->at[i]) == WAS_STRANGER;
    return guests;
}

/* Takes back the copies that only spread the row over racks. It is then crowded, and must stay as it is. */
static int leave_crowded(struct row *row)
{
    int taken_back = 0;
    for (int h = 0; h < row->home_count; h++)
        for (int i = row->pinned; i < row->size && !row_occupies(row, row_homes(row)[h]); i++)
            if (row_standing(row, row->at[i]) == WAS_STRANGER) {
                row->at[i] = row_homes(row)[h];
                taken_back++;
            }
    if (taken_back > 0)
        row->pinned = row->size;
    return taken_back;
}

static bool fit_into_budget(struct posing *o, struct error *err)
{
    struct search *s = o->s;
    struct row *rows = o->p->layout.rows;
    double most = o->p->goal->max_bytes > 0 ? (double)o->p->goal->max_bytes : INFINITY, bytes = o->replaced_bytes;
    for (int r = 0; r < s->piece_count && most < INFINITY; r++)
        bytes += guests_of(&rows[r]) * s->pieces[r].bytes;
    for (int r = 0; r < s->piece_count && bytes > most; r++) {
        if (s->pieces[r].bytes > 0)
            bytes -= leave_crowded(&rows[r]) * s->pieces[r].bytes;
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
static void choose_leader(struct posing *o, struct arena *scratch, int r)
{
    struct search *s = o->s;
    struct piece *piece = &s->pieces[r];
    struct row choices = problem_leader_choices(scratch, o->p, r);
    piece->leader = choices.leader;
    for (int i = 0; i < choices.home_count && choices.leader == NOWHERE; i++) {
        broker_index next = row_homes(&choices)[i];
        if (piece->leader == NOWHERE || !s->hosts[piece->leader].leads ||
            (s->hosts[next].leads &&
             s->hosts[next].gauges[MEASURE_LEADERS].value < s->hosts[piece->leader].gauges[MEASURE_LEADERS].value))
            piece->leader = next;
    }
    piece->lags = !o->p->subjects[r].in_sync;
    piece->keeps_leader = piece->leader == NOWHERE || choices.pinned > 0 ||
                          !piece_may_be_led_by(s, piece, piece->leader) || problem_keeps_order(o->p, r);
}

static void pose_piece(struct posing *o, struct arena *scratch, int r)
{
    struct search *s = o->s;
    struct piece *piece = &s->pieces[r];
    const struct row *source = &o->p->layout.rows[r];
    struct row *row = &piece->row;
    *row = *source;
    row->at =
        ARENA_NEW(s->arena, broker_index, row->size + (row->home_count > row->size ? row->home_count : row->size));
    memcpy(row->at, source->at, (size_t)(row->size + row->home_count) * sizeof *row->at);
    choose_leader(o, scratch, r);
    for (int i = row->pinned; i < row->size; i++) {
        broker_index broker = row->at[i];
        if (!s->hosts[broker].open || (piece->keeps_leader && broker == piece->leader && !is_guest(piece, broker))) {
            row->at[i] = row->at[row->pinned];
            row->at[row->pinned++] = broker;
        }
    }
    if (piece->keeps_leader && (piece->leader == NOWHERE || is_guest(piece, piece->leader)))
        row->pinned = row->size;
    sort_row(row);
    struct weight weight = {.of = {[MEASURE_REPLICAS] = 1, [MEASURE_LEADERS] = 1}};
    memcpy(weight.of, piece->weight, sizeof piece->weight);
    add_load(o, &weight, row->at, row->size, piece->leader);
    for (int i = 0; i < row->size; i++) {
        if (is_guest(piece, row->at[i])) {
            s->hosts[row->at[i]].gauges[GAUGE_ARRIVALS].value += piece->bytes;
            s->spent.bytes += piece->bytes;
            s->spent.copies++;
        }
    }
    int racks = s->layout->racks;
    s->racks_are_closed &= row->pinned == row->size || (row->size % racks == 0 && row->size / racks <= o->least_rack);
}

static void pose_pieces(struct posing *o)
{
    struct search *s = o->s;
    struct arena *scratch = arena_new();
    size_t replicas = 0;
    for (int r = 0; r < s->piece_count; r++)
        replicas += (size_t)s->layout->rows[r].size;
    int32_t *listed_at = ARENA_NEW(s->arena, int32_t, replicas);
    s->racks_are_closed = true;
    o->least_rack = s->host_count;
    for (int k = 0; k < s->layout->racks; k++)
        o->least_rack = rack_size(s->layout, k) < o->least_rack ? rack_size(s->layout, k) : o->least_rack;
    for (int r = 0; r < s->piece_count; r++) {
        pose_piece(o, scratch, r);
        s->pieces[r].listed_at = listed_at;
        listed_at += s->pieces[r].row.size;
    }
    arena_free(scratch);
}

static struct gauge gauge_of(const struct band *band, enum measure measure, double value)
{
    struct gauge gauge = {value, band->low, band->high, band->low, band->high, band->share, 1 / band->width};
    if (measure < (int)WEIGHED && band->width > 1) {
        gauge.aim_low += band->low > 0 ? (1 - AIM) * band->width : 0;
        gauge.aim_high -= (1 - AIM) * band->width;
    }
    return gauge;
}

static void set_gauges(struct posing *o)
{
    for (int b = 0; b < o->s->host_count; b++) {
        struct host *host = &o->s->hosts[b];
        const struct banded_broker *broker = host->open ? &o->bands->brokers.items[o->banded[b]] : NULL;
        for (int g = 0; g < GAUGES; g++) {
            struct gauge *gauge = &host->gauges[g];
            if (broker && g < MEASURES)
                *gauge = gauge_of(&broker->bands[g], g, gauge->value);
            else
                gauge->aim_high = gauge->high = INFINITY;
        }
        struct gauge *arrivals = &host->gauges[GAUGE_ARRIVALS];
        arrivals->per_width = host->gauges[MEASURE_BYTES].per_width;
        if (broker && broker->capacity > 0)
            arrivals->aim_high = arrivals->high = fmax(0, (double)broker->space - o->held[b]);
    }
}

static struct shape *find_shape(struct posing *o, struct shape wanted)
{
    VEC_EACH (shape, &o->shapes)
        if (shape->replicas == wanted.replicas && shape->leaders == wanted.leaders && shape->factor == wanted.factor)
            return shape;
    const struct search *s = o->s;
    wanted.bands = ARENA_NEW(s->arena, struct topic_band, 2 * s->host_count);
    for (int b = 0; b < s->host_count; b++) {
        struct topic_band *bands = &wanted.bands[2 * (size_t)b];
        bands[0] = bands[1] = (struct topic_band){.high = INT32_MAX};
        if (s->hosts[b].open && wanted.factor > 0)
            bands[0] = bands_of_topic(o->bands, (double)wanted.replicas / wanted.factor *
                                                    bands_fractions(o->bands, wanted.factor)[o->banded[b]]);
        if (s->hosts[b].leads)
            bands[1] = bands_of_topic(o->bands, (double)wanted.leaders / o->bands->leading);
        wanted.has_low |= bands[0].low > 0 || bands[1].low > 0;
    }
    VEC_PUSH(s->arena, &o->shapes, wanted);
    return &o->shapes.items[o->shapes.count - 1];
}

static void collect_excess(struct host *host, const struct topic_band *bands, const int32_t *counts)
{
    for (int i = 0; i < 2; i++)
        host->topic_excess += counts[i] > bands[i].high  ? counts[i] - bands[i].high
                              : counts[i] < bands[i].low ? bands[i].low - counts[i]
                                                         : 0;
}

/* `counts` comes and goes zeroed. */
static void tally_topic(struct posing *o, int topic, int32_t *counts)
{
    struct search *s = o->s;
    const struct piece *first = s->pieces + s->layout->topic_start[topic];
    const struct piece *end = s->pieces + s->layout->topic_start[topic + 1];
    struct shape wanted = {0};
    for (const struct piece *piece = first; piece < end; piece++) {
        int factor = 0;
        for (int i = 0; i < piece->row.size; i++) {
            int b = piece->row.at[i];
            factor += s->hosts[b].open;
            wanted.leaders += b == piece->leader && s->hosts[b].leads;
            counts[2 * (size_t)b]++;
            counts[2 * b + 1] += b == piece->leader;
        }
        wanted.replicas += factor;
        wanted.factor = factor > wanted.factor ? factor : wanted.factor;
    }
    const struct shape *shape = find_shape(o, wanted);
    s->topics[topic].bands = shape->bands;
    if (shape->has_low || (end - first) * BROKERS_PER_TALLIED_ROW >= s->host_count) {
        s->topics[topic].counts = arena_copy(s->arena, counts, 2 * (size_t)s->host_count, sizeof *counts);
        for (size_t b = 0; b < (size_t)s->host_count; b++)
            collect_excess(&s->hosts[b], &shape->bands[2 * b], &counts[2 * b]);
        memset(counts, 0, 2 * (size_t)s->host_count * sizeof *counts);
        return;
    }
    for (const struct piece *piece = first; piece < end; piece++) {
        for (int i = 0; i < piece->row.size; i++) {
            size_t b = (size_t)piece->row.at[i];
            collect_excess(&s->hosts[b], &shape->bands[2 * b], &counts[2 * b]);
            counts[2 * b] = counts[2 * b + 1] = 0;
        }
    }
}

struct search *search_pose(struct arena *arena, struct problem *p, struct error *err)
{
    struct search *s = ARENA_NEW(arena, struct search, 1);
    *s = (struct search){.arena = arena,
                         .problem = p,
                         .layout = &p->layout,
                         .host_count = p->layout.brokers,
                         .piece_count = p->layout.row_count,
                         .pieces = ARENA_NEW(arena, struct piece, p->layout.row_count),
                         .topics = ARENA_NEW(arena, struct topic_tally, p->layout.topics)};
    struct balance_rules rules = goal_balance_rules(p->cluster, p->goal, p->targets.open);
    struct posing o = {.s = s, .p = p, .bands = bands_begin(arena, &rules)};
    pose_hosts(&o);
    weigh_partitions(&o);
    weigh_replacements(&o);
    if (!fit_into_budget(&o, err))
        return NULL;
    pose_pieces(&o);
    bands_settle(o.bands);
    set_gauges(&o);
    int32_t *counts = ARENA_NEW(arena, int32_t, 2 * s->host_count);
    for (int topic = 0; topic < p->layout.topics; topic++)
        tally_topic(&o, topic, counts);
    s->bands = o.bands;
    ease_bands(s);
    return s;
}

/* The room for copies stays what the plan so far has left, since its old replicas may still be there. */
void search_begin_again(struct search *s)
{
    for (struct piece *piece = s->pieces; piece < s->pieces + s->piece_count; piece++) {
        struct row *row = &piece->row;
        sort_row(row);
        row->home_count = row->size;
        row->leader = piece->leader;
        memcpy(row_homes(row), row->at, (size_t)row->size * sizeof *row->at);
    }
    for (int b = 0; b < s->host_count; b++) {
        struct gauge *arrivals = &s->hosts[b].gauges[GAUGE_ARRIVALS];
        arrivals->aim_high = arrivals->high = fmax(0, arrivals->high - arrivals->value);
        arrivals->value = 0;
    }
    s->spent = (struct expense){0};
}
