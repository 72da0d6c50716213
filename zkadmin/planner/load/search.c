#include "planner/load/search.h"

#include "planner/obstacles.h"

#include <math.h>

double broker_penalty(const struct search *s, int broker)
{
    const struct broker_load *load = &s->brokers[broker];
    double penalty = s->topic_rank * load->topic_excess;
    for (int g = 0; g < GAUGES; g++)
        penalty += gauge_penalty(s, &load->gauges[g], g, load->gauges[g].value);
    return penalty;
}

bool broker_is_outside(const struct broker_load *load)
{
    for (int g = 0; g < GAUGES; g++)
        if (gauge_is_outside(&load->gauges[g]))
            return true;
    return load->topic_excess > 0;
}

double search_penalty(const struct search *s)
{
    double penalty = 0;
    for (int b = 0; b < s->broker_count; b++)
        penalty += broker_penalty(s, b);
    return penalty;
}

bool search_is_done(const struct search *s)
{
    for (int b = 0; b < s->broker_count; b++)
        if (broker_is_outside(&s->brokers[b]))
            return false;
    return true;
}

bool step_is_within_limits(const struct search *s, struct step step)
{
    const struct gauge *arrivals = &s->brokers[step.to].gauges[GAUGE_ARRIVALS];
    return arrivals->value + s->partitions[step.partition].bytes <= arrivals->high &&
           s->spent.bytes + step_expense(s, step).bytes <= s->budget.bytes &&
           s->spent.copies + step_expense(s, step).copies <= s->budget.copies;
}

bool replica_may_move(const struct search *s, const struct partition_load *partition, int from, int to)
{
    const struct broker_load *load = &s->brokers[to];
    return (load->takes_copies || (load->open && row_was_on(&partition->row, to))) &&
           row_may_move(s->layout, &partition->row, from, to);
}

bool partition_may_be_led_by(const struct search *s, const struct partition_load *partition, int broker)
{
    const struct problem *p = s->problem;
    return s->brokers[broker].leads &&
           !(partition->lags && replica_lags(p, &p->partitions[partition - s->partitions], p->targets.ids[broker]));
}

static int32_t count_in_topic(const struct search *s, int topic, int broker, bool of_leaders)
{
    if (s->topics[topic].counts)
        return s->topics[topic].counts[2 * broker + of_leaders];
    int32_t count = 0;
    for (int r = s->layout->topic_start[topic]; r < s->layout->topic_start[topic + 1]; r++)
        count += of_leaders ? s->partitions[r].leader == broker : row_occupies(&s->partitions[r].row, broker);
    return count;
}

int topic_change(const struct search *s, const struct partition_load *partition, int broker, bool of_leaders, int by)
{
    struct topic_band band = s->topics[partition->row.topic].bands[2 * broker + of_leaders];
    int32_t lower = count_in_topic(s, partition->row.topic, broker, of_leaders) - (by < 0);
    return by * ((lower >= band.high) - (lower < band.low));
}

struct expense step_expense(const struct search *s, struct step step)
{
    return partition_step_expense(s, &s->partitions[step.partition], step);
}

double search_mean_share(const struct search *s, enum measure m)
{
    double total = 0;
    VEC_EACH (broker, &s->bands->brokers)
        total += broker->bands[m].share;
    return fmax(1, total / fmax(1, (double)s->bands->brokers.count));
}

static double add_to_gauge(const struct search *s, int broker, int g, double by)
{
    struct gauge *gauge = &s->brokers[broker].gauges[g];
    double before = gauge_penalty(s, gauge, g, gauge->value);
    gauge->value += by;
    return gauge_penalty(s, gauge, g, gauge->value) - before;
}

static double tally_topic(const struct search *s, const struct partition_load *partition, int broker, bool of_leaders,
                          int by)
{
    int change = topic_change(s, partition, broker, of_leaders, by);
    s->brokers[broker].topic_excess += change;
    if (s->topics[partition->row.topic].counts)
        s->topics[partition->row.topic].counts[2 * broker + of_leaders] += by;
    return s->topic_rank * change;
}

static double tally_replica(const struct search *s, const struct partition_load *partition, int broker, int by)
{
    double change = tally_topic(s, partition, broker, false, by);
    change += add_to_gauge(s, broker, MEASURE_BYTES, by * weight_on(partition, MEASURE_BYTES, broker));
    change += add_to_gauge(s, broker, MEASURE_BYTES_IN, by * partition->weight[MEASURE_BYTES_IN]);
    change += add_to_gauge(s, broker, MEASURE_REPLICAS, by);
    if (!row_was_on(&partition->row, broker))
        change += add_to_gauge(s, broker, GAUGE_ARRIVALS, by * partition->bytes);
    return change;
}

static double tally_leader(const struct search *s, const struct partition_load *partition, int broker, int by)
{
    double change = tally_topic(s, partition, broker, true, by);
    change += add_to_gauge(s, broker, MEASURE_LED, by * partition->weight[MEASURE_LED]);
    return change + add_to_gauge(s, broker, MEASURE_LEADERS, by);
}

static void list_replica(struct search *s, int index, int slot)
{
    struct partition_load *partition = &s->partitions[index];
    struct broker_load *load = &s->brokers[partition->row.at[slot]];
    partition->listed_at[slot] = (int32_t)load->partitions.count;
    VEC_PUSH(s->arena, &load->partitions, index);
}

static void move_replica(struct search *s, struct step step)
{
    struct partition_load *partition = &s->partitions[step.partition];
    struct broker_load *load = &s->brokers[step.from];
    int slot = find_broker(partition->row.at, partition->row.size, step.from);
    int32_t place = partition->listed_at[slot];
    load->partitions.items[place] = load->partitions.items[--load->partitions.count];
    struct partition_load *last = &s->partitions[load->partitions.items[place]];
    last->listed_at[find_broker(last->row.at, last->row.size, step.from)] = place;
    partition->row.at[slot] = step.to;
    list_replica(s, step.partition, slot);
}

static double apply(struct search *s, struct step step)
{
    struct partition_load *partition = &s->partitions[step.partition];
    double change = 0;
    expense_add(&s->spent, step_expense(s, step), 1);
    if (step.from != NOWHERE) {
        change += tally_replica(s, partition, step.from, -1);
        change += tally_replica(s, partition, step.to, 1);
        move_replica(s, step);
    }
    if (step.leader != partition->leader) {
        change += tally_leader(s, partition, partition->leader, -1);
        change += tally_leader(s, partition, step.leader, 1);
        partition->leader = step.leader;
    }
    return change;
}

double search_take(struct search *s, struct step step)
{
    VEC_PUSH(s->arena, &s->journal,
             (struct step){step.partition, step.to, step.from, s->partitions[step.partition].leader});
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
void search_list_partitions(struct search *s)
{
    for (int b = 0; b < s->broker_count; b++)
        s->brokers[b].partitions.count = 0;
    for (int64_t n = 0; n < s->partition_count; n++) {
        int index = (int)(n * SCATTER % s->partition_count);
        const struct partition_load *partition = &s->partitions[index];
        for (int slot = 0; slot < partition->row.size; slot++)
            if (slot >= partition->row.pinned || !partition->keeps_leader)
                list_replica(s, index, slot);
    }
}
