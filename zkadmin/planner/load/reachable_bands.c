/* A search that chases what cannot be had wastes its effort, and copies much for little. So before it begins, the
 * gauges are made to ask for the nearest that is possible: a partition that is too heavy for any broker counts as one
 * that just fits, and a broker whose load cannot reach its band leaves the difference to the others. */
#include "planner/load/steps.h"

#include <math.h>

enum { HALVINGS = 60 };                      /* of a bisection: more than a double has bits */
static const double ROOM_BESIDE_HUGE = 0.25; /* widths: for the light partitions that the other bands ask for */

/* What a broker carries at least and at most, wherever the search takes the partitions. */
struct reach {
    double least, most;
};

static bool carries(const struct partition_load *partition, int slot, enum measure m)
{
    return !measure_is_of_leaders(m) || partition->row.at[slot] == partition->leader;
}

static bool cap_huge_partitions(struct search *s, enum measure m)
{
    double high = 0, fits = 0;
    for (const struct broker_load *load = s->brokers; load < s->brokers + s->broker_count; load++) {
        if (load->open && load->gauges[m].high > high) {
            high = load->gauges[m].high;
            fits = fmax(1, floor(high - ROOM_BESIDE_HUGE / load->gauges[m].per_width));
        }
    }
    fits = (float)fits; /* few digits, so that sums stay exact */
    for (struct partition_load *partition = s->partitions; partition < s->partitions + s->partition_count && high > 0;
         partition++) {
        for (int i = 0; i < partition->row.size; i++) {
            struct broker_load *load = &s->brokers[partition->row.at[i]];
            double weight = weight_on(partition, m, partition->row.at[i]);
            if (weight <= high)
                continue;
            s->has_huge[m] = true;
            if (carries(partition, i, m) && (load->leads || !measure_is_of_leaders(m)))
                load->gauges[m].value -= weight - fits;
        }
        for (struct own_size *own = partition->own_sizes; m == MEASURE_BYTES && own && own->broker != NOWHERE; own++)
            own->weight = own->weight > high ? fits : own->weight;
        partition->weight[m] = partition->weight[m] > high ? fits : partition->weight[m];
    }
    return s->has_huge[m];
}

static void find_reach(const struct search *s, enum measure m, struct reach *reach)
{
    double anywhere = 0;
    for (int b = 0; b < s->broker_count; b++)
        reach[b] = (struct reach){s->brokers[b].gauges[m].value, s->brokers[b].gauges[m].value};
    for (const struct partition_load *partition = s->partitions; partition < s->partitions + s->partition_count;
         partition++) {
        bool of_leaders = measure_is_of_leaders(m), moves = partition->row.pinned < partition->row.size;
        if (of_leaders ? partition->keeps_leader : !moves)
            continue;
        double weight = partition_weight(partition, m);
        anywhere += moves ? weight : 0;
        for (int i = 0; i < partition->row.size; i++) {
            struct reach *here = &reach[partition->row.at[i]];
            if (carries(partition, i, m)) {
                here->least -=
                    of_leaders || i >= partition->row.pinned ? weight_on(partition, m, partition->row.at[i]) : 0;
                here->most -= moves ? weight : 0;
            } else if (!moves) {
                here->most += weight;
            }
        }
    }
    for (int b = 0; b < s->broker_count; b++)
        reach[b].most += anywhere;
}

static double share_at(const struct gauge *gauge, struct reach reach, double level)
{
    return fmax(reach.least, fmin(reach.most, gauge->share * level));
}

/* Fills the brokers to one level within their reach, and stretches each band to take in the new share. */
static void share_anew(struct search *s, enum measure m, const struct reach *reach, int first, int end)
{
    double total = 0, top = 0, level = 0;
    for (int b = first; b < end; b++)
        total += s->brokers[b].open ? s->brokers[b].gauges[m].value : 0;
    for (int b = first; b < end; b++)
        top = s->brokers[b].gauges[m].share > 0 ? fmax(top, total / s->brokers[b].gauges[m].share) : top;
    for (int i = 1; i <= HALVINGS; i++) {
        double held = 0;
        for (int b = first; b < end; b++)
            held += s->brokers[b].open ? share_at(&s->brokers[b].gauges[m], reach[b], level + ldexp(top, -i)) : 0;
        level += held <= total ? ldexp(top, -i) : 0;
    }
    for (int b = first; b < end; b++) {
        struct gauge *gauge = &s->brokers[b].gauges[m];
        if (!s->brokers[b].open)
            continue;
        double share = share_at(gauge, reach[b], level), width = 1 / gauge->per_width;
        double lower = fmax(0, gauge->low - ceil(share - width)), higher = fmax(0, floor(share + width) - gauge->high);
        gauge->share = share;
        gauge->low -= lower;
        gauge->aim_low -= lower;
        gauge->high += higher;
        gauge->aim_high += higher;
    }
}

void widen_unreachable_band(struct search *s, enum measure m)
{
    struct reach *reach = ARENA_NEW(s->arena, struct reach, s->broker_count);
    bool widens = m < (int)WEIGHED && cap_huge_partitions(s, m);
    find_reach(s, m, reach);
    for (int b = 0; b < s->broker_count; b++)
        widens |= reach[b].least > s->brokers[b].gauges[m].high || reach[b].most < s->brokers[b].gauges[m].low;
    bool by_rack = s->racks_are_closed && !measure_is_of_leaders(m) && s->layout->racks > 1;
    for (int k = 0; widens && k < (by_rack ? s->layout->racks : 1); k++)
        share_anew(s, m, reach, s->layout->rack_start[k], by_rack ? s->layout->rack_start[k + 1] : s->broker_count);
    s->widened |= widens;
}
