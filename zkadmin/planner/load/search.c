#include "planner/load/search.h"

#include "planner/obstacles.h"

double host_penalty(const struct search *s, int broker)
{
    const struct host *host = &s->hosts[broker];
    double penalty = s->topic_rank * host->topic_excess;
    for (int g = 0; g < GAUGES; g++)
        penalty += gauge_penalty(s, &host->gauges[g], g, host->gauges[g].value);
    return penalty;
}

bool host_is_outside(const struct host *host)
{
    for (int g = 0; g < GAUGES; g++)
        if (gauge_is_outside(&host->gauges[g]))
            return true;
    return host->topic_excess > 0;
}

double search_penalty(const struct search *s)
{
    double penalty = 0;
    for (int b = 0; b < s->host_count; b++)
        penalty += host_penalty(s, b);
    return penalty;
}

bool search_is_done(const struct search *s)
{
    for (int b = 0; b < s->host_count; b++)
        if (host_is_outside(&s->hosts[b]))
            return false;
    return true;
}

bool piece_may_move(const struct search *s, const struct piece *piece, int from, int to)
{
    const struct row *row = &piece->row;
    return s->hosts[to].open && find_broker(row->at, row->size, from) >= row->pinned && !row_occupies(row, to) &&
           !(row->stays_home && is_guest(piece, to)) &&
           row_may_change_rack(s->layout, row, s->hosts[from].rack, s->hosts[to].rack);
}

bool piece_may_be_led_by(const struct search *s, const struct piece *piece, int broker)
{
    const struct problem *p = s->problem;
    return s->hosts[broker].leads &&
           !(piece->lags && replica_lags(p, &p->subjects[piece - s->pieces], p->targets.ids[broker]));
}

static int32_t count_in_topic(const struct search *s, int topic, int broker, bool of_leaders)
{
    if (s->topics[topic].counts)
        return s->topics[topic].counts[2 * broker + of_leaders];
    int32_t count = 0;
    for (int r = s->layout->topic_start[topic]; r < s->layout->topic_start[topic + 1]; r++)
        count += of_leaders ? s->pieces[r].leader == broker : row_occupies(&s->pieces[r].row, broker);
    return count;
}

int topic_change(const struct search *s, const struct piece *piece, int broker, bool of_leaders, int by)
{
    struct topic_band band = s->topics[piece->row.topic].bands[2 * broker + of_leaders];
    int32_t lower = count_in_topic(s, piece->row.topic, broker, of_leaders) - (by < 0);
    return by * ((lower >= band.high) - (lower < band.low));
}

struct expense step_expense(const struct search *s, struct step step)
{
    const struct piece *piece = &s->pieces[step.piece];
    int copies = step.from == NOWHERE ? 0 : is_guest(piece, step.to) - is_guest(piece, step.from);
    return (struct expense){copies * piece->bytes, copies,
                            (step.leader != piece->row.leader) - (piece->leader != piece->row.leader)};
}

static double turn_gauge(const struct search *s, int broker, int g, double by)
{
    struct gauge *gauge = &s->hosts[broker].gauges[g];
    double before = gauge_penalty(s, gauge, g, gauge->value);
    gauge->value += by;
    return gauge_penalty(s, gauge, g, gauge->value) - before;
}

static double tally_topic(const struct search *s, const struct piece *piece, int broker, bool of_leaders, int by)
{
    int change = topic_change(s, piece, broker, of_leaders, by);
    s->hosts[broker].topic_excess += change;
    if (s->topics[piece->row.topic].counts)
        s->topics[piece->row.topic].counts[2 * broker + of_leaders] += by;
    return s->topic_rank * change;
}

static double tally_replica(const struct search *s, const struct piece *piece, int broker, int by)
{
    double change = tally_topic(s, piece, broker, false, by);
    change += turn_gauge(s, broker, MEASURE_BYTES, by * piece->weight[MEASURE_BYTES]);
    change += turn_gauge(s, broker, MEASURE_BYTES_IN, by * piece->weight[MEASURE_BYTES_IN]);
    change += turn_gauge(s, broker, MEASURE_REPLICAS, by);
    if (is_guest(piece, broker))
        change += turn_gauge(s, broker, GAUGE_ARRIVALS, by * piece->bytes);
    return change;
}

static double tally_leader(const struct search *s, const struct piece *piece, int broker, int by)
{
    double change = tally_topic(s, piece, broker, true, by);
    change += turn_gauge(s, broker, MEASURE_LED, by * piece->weight[MEASURE_LED]);
    return change + turn_gauge(s, broker, MEASURE_LEADERS, by);
}

static void list_replica(struct search *s, int index, int slot)
{
    struct piece *piece = &s->pieces[index];
    struct host *host = &s->hosts[piece->row.at[slot]];
    piece->listed_at[slot] = (int32_t)host->pieces.count;
    VEC_PUSH(s->arena, &host->pieces, index);
}

static void move_replica(struct search *s, struct step step)
{
    struct piece *piece = &s->pieces[step.piece];
    struct host *host = &s->hosts[step.from];
    int slot = find_broker(piece->row.at, piece->row.size, step.from);
    int32_t place = piece->listed_at[slot];
    host->pieces.items[place] = host->pieces.items[--host->pieces.count];
    struct piece *last = &s->pieces[host->pieces.items[place]];
    last->listed_at[find_broker(last->row.at, last->row.size, step.from)] = place;
    piece->row.at[slot] = step.to;
    list_replica(s, step.piece, slot);
}

static double apply(struct search *s, struct step step)
{
    struct piece *piece = &s->pieces[step.piece];
    struct expense expense = step_expense(s, step);
    double change = 0;
    s->spent.bytes += expense.bytes;
    s->spent.copies += expense.copies;
    s->spent.leaders += expense.leaders;
    if (step.from != NOWHERE) {
        change += tally_replica(s, piece, step.from, -1);
        change += tally_replica(s, piece, step.to, 1);
        move_replica(s, step);
    }
    if (step.leader != piece->leader) {
        change += tally_leader(s, piece, piece->leader, -1);
        change += tally_leader(s, piece, step.leader, 1);
        piece->leader = step.leader;
    }
    return change;
}

double search_take(struct search *s, struct step step)
{
    VEC_PUSH(s->arena, &s->journal, (struct step){step.piece, step.to, step.from, s->pieces[step.piece].leader});
    return apply(s, step);
}

double search_undo(struct search *s, size_t journal_count)
{
    double change = 0;
    while (s->journal.count > journal_count)
        change += apply(s, s->journal.items[--s->journal.count]);
    return change;
}

/* Out of order, so that any stretch of a list is a fair sample of it. */
void search_list_pieces(struct search *s)
{
    for (int b = 0; b < s->host_count; b++)
        s->hosts[b].pieces.count = 0;
    for (int64_t n = 0; n < s->piece_count; n++) {
        int index = (int)(n * SCATTER % s->piece_count);
        const struct piece *piece = &s->pieces[index];
        for (int slot = 0; slot < piece->row.size; slot++)
            if (slot >= piece->row.pinned || !piece->keeps_leader)
                list_replica(s, index, slot);
    }
}
