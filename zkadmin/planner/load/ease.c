/* A search that chases what cannot be had wastes its effort, and copies much for little. So before it begins, the
 * gauges are made to ask for the nearest that is possible: a partition that is too heavy for any broker counts as one
 * that just fits, and a broker whose load cannot reach its band leaves the difference to the others. */
#include "planner/load/search.h"

#include <math.h>

enum { HALVINGS = 60 };
static const double ROOM_BESIDE_GIANT = 0.5; /* widths: for the light partitions that the other bands ask for */

/* What a broker carries at least and at most, wherever the search takes the pieces. */
struct reach {
    double least, most;
};

static bool carries(const struct piece *piece, int slot, enum measure m)
{
    return !measure_is_of_leaders(m) || piece->row.at[slot] == piece->leader;
}

static bool lighten_giants(struct search *s, enum measure m)
{
    double high = 0, fits = 0;
    for (const struct host *host = s->hosts; host < s->hosts + s->host_count; host++) {
        if (host->open && host->gauges[m].high > high) {
            high = host->gauges[m].high;
            fits = fmax(1, floor(high - ROOM_BESIDE_GIANT / host->gauges[m].per_width));
        }
    }
    fits = (float)fits; /* few digits, so that sums stay exact */
    bool found = false;
    for (struct piece *piece = s->pieces; piece < s->pieces + s->piece_count && high > 0; piece++) {
        if (piece->weight[m] <= high)
            continue;
        for (int i = 0; i < piece->row.size; i++) {
            struct host *host = &s->hosts[piece->row.at[i]];
            if (carries(piece, i, m) && (host->leads || !measure_is_of_leaders(m)))
                host->gauges[m].value -= piece->weight[m] - fits;
        }
        piece->weight[m] = fits;
        found = true;
    }
    return found;
}

static void find_reach(const struct search *s, enum measure m, struct reach *reach)
{
    double anywhere = 0;
    for (int b = 0; b < s->host_count; b++)
        reach[b] = (struct reach){s->hosts[b].gauges[m].value, s->hosts[b].gauges[m].value};
    for (const struct piece *piece = s->pieces; piece < s->pieces + s->piece_count; piece++) {
        bool of_leaders = measure_is_of_leaders(m), moves = piece->row.pinned < piece->row.size;
        if (of_leaders ? piece->keeps_leader : !moves)
            continue;
        double weight = piece_weight(piece, m);
        anywhere += moves ? weight : 0;
        for (int i = 0; i < piece->row.size; i++) {
            struct reach *here = &reach[piece->row.at[i]];
            if (carries(piece, i, m)) {
                here->least -= of_leaders || i >= piece->row.pinned ? weight : 0;
                here->most -= moves ? weight : 0;
            } else if (!moves) {
                here->most += weight;
            }
        }
    }
    for (int b = 0; b < s->host_count; b++)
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
        total += s->hosts[b].open ? s->hosts[b].gauges[m].value : 0;
    for (int b = first; b < end; b++)
        top = s->hosts[b].gauges[m].share > 0 ? fmax(top, total / s->hosts[b].gauges[m].share) : top;
    for (int i = 1; i <= HALVINGS; i++) {
        double held = 0;
        for (int b = first; b < end; b++)
            held += s->hosts[b].open ? share_at(&s->hosts[b].gauges[m], reach[b], level + ldexp(top, -i)) : 0;
        level += held <= total ? ldexp(top, -i) : 0;
    }
    for (int b = first; b < end; b++) {
        struct gauge *gauge = &s->hosts[b].gauges[m];
        if (!s->hosts[b].open)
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

void ease_bands(struct search *s)
{
    struct reach *reach = ARENA_NEW(s->arena, struct reach, s->host_count);
    for (int m = 0; m < MEASURES; m++) {
        bool eases = m < WEIGHED && lighten_giants(s, m);
        find_reach(s, m, reach);
        for (int b = 0; b < s->host_count; b++)
            eases |= reach[b].least > s->hosts[b].gauges[m].high || reach[b].most < s->hosts[b].gauges[m].low;
        bool by_rack = s->racks_are_closed && !measure_is_of_leaders(m) && s->layout->racks > 1;
        for (int k = 0; eases && k < (by_rack ? s->layout->racks : 1); k++)
            share_anew(s, m, reach, s->layout->rack_start[k], by_rack ? s->layout->rack_start[k + 1] : s->host_count);
        s->eased |= eases;
    }
}
