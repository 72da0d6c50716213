/* Whether a plan is worth making. Sizes and rates drift, and a search finds something else each time. So only what lies
 * beyond a band and its drift counts, the plan must take away much of that, and its copies must be in proportion. */
#include "planner/load/steps.h"

#include <math.h>

/* A plan that misses some band must take away this part of the skew, and more than another try of the search finds by
 * luck: of load in shares, and of counts in leaders. */
static const double CLEAR_GAIN = 0.25, LEAST_GAIN = 0.02, LEAST_GAIN_IN_COUNTS = 2;
/* What a share of excess is worth, in shares of bytes to copy. The band of bytes is the narrowest and comes first, and
 * counts only stand in for load. */
static const double WORTH[GAUGES + 1] = {
    [MEASURE_BYTES] = 2.5,   [MEASURE_BYTES_IN] = 1, [MEASURE_LED] = 1,  [MEASURE_REPLICAS] = 0.25,
    [MEASURE_LEADERS] = 0.1, [GAUGE_ARRIVALS] = 2.5, [OF_TOPICS] = 0.25,
};
/* Times that worth, a plan may cost. Small partitions take excess away for less, but large ones must be swapped.
 * Meeting the band of bytes is worth more, and meeting all bands most. */
static const double MOST_COST_OF_GAIN = 1.5, MOST_COST_OF_BYTES = 3, MOST_COST_OF_ALL_BANDS = 8;

struct standing standing_of(const struct search *s)
{
    struct standing all = {.penalty = search_penalty(s), .bytes_are_even = true};
    for (int g = 0; g < GAUGES; g++) {
        enum measure m = g == GAUGE_ARRIVALS ? MEASURE_BYTES : (enum measure)g;
        double share = search_mean_share(s, m);
        double tolerated = (measure_percent(m, s->bands->rules.tolerance) - measure_percent(m, 0)) / 100.0;
        for (int b = 0; b < s->broker_count; b++) {
            const struct gauge *gauge = &s->brokers[b].gauges[g];
            double beyond = fmax(gauge->value - gauge->high, gauge->low > 0 ? gauge->low - gauge->value : -INFINITY);
            all.excess[g] += fmax(0, beyond - gauge->drift) / share;
            all.skew[g] += fmax(0, beyond - gauge->drift + tolerated * gauge->share) / share;
            all.bytes_are_even &= g != MEASURE_BYTES || beyond <= 0;
        }
    }
    for (int b = 0; b < s->broker_count; b++)
        all.excess[OF_TOPICS] += s->brokers[b].topic_excess;
    all.skew[OF_TOPICS] = all.excess[OF_TOPICS] /= search_mean_share(s, MEASURE_REPLICAS);
    return all;
}

bool is_reason_for_plan(const struct standing *now)
{
    for (int g = 0; g <= OF_TOPICS; g++)
        if (now->excess[g] > 0)
            return true;
    return false;
}

static bool falls_clearly(const struct standing *before, const struct standing *after, int first, int end, double least)
{
    double skew = 0, gain = 0;
    for (int g = first; g < end; g++) {
        skew += before->skew[g];
        gain += before->skew[g] - after->skew[g];
    }
    return gain > CLEAR_GAIN * skew && gain > least;
}

/* Beside uneven load, counts alone are no reason for a plan. */
static bool load_is_even(const struct standing *standing)
{
    for (int m = 0; m < WEIGHED; m++)
        if (standing->excess[m] > 0)
            return false;
    return true;
}

/* What gets worse counts against what gets better, at the same worth in every round of a plan. So the gains of the
 * rounds add up to that of the whole, which is then in proportion too, and no later plan pays to undo an earlier one.
 */
static bool is_in_proportion(const struct search *s, const struct standing *before, const struct standing *after,
                             double most_cost)
{
    double gain = 0;
    for (int g = 0; g <= OF_TOPICS; g++)
        gain += WORTH[g] * (before->excess[g] - after->excess[g]);
    return s->spent.bytes * s->byte_cost + s->spent.leaders * s->leader_cost <= most_cost * gain;
}

/* A plan that is kept lowers the penalty or wins the band of bytes, so searching again and again comes to an end. */
bool is_worth_it(const struct search *s, const struct standing *before, const struct standing *after, bool is_free)
{
    if ((after->excess[GAUGE_ARRIVALS] == 0) != (before->excess[GAUGE_ARRIVALS] == 0))
        return after->excess[GAUGE_ARRIVALS] == 0;
    bool is_done = search_is_done(s);
    bool wins_bytes = after->bytes_are_even && (is_free ? !before->bytes_are_even : before->excess[MEASURE_BYTES] > 0);
    bool loses_bytes = (before->bytes_are_even && !after->bytes_are_even) ||
                       (before->excess[MEASURE_BYTES] == 0 && after->excess[MEASURE_BYTES] > 0);
    if (!is_done && !wins_bytes && (loses_bytes || after->penalty >= before->penalty))
        return false;
    if (is_free || (s->problem->goal->even_topics && after->excess[OF_TOPICS] < before->excess[OF_TOPICS]))
        return true;
    if (is_done || wins_bytes)
        return is_in_proportion(s, before, after, is_done ? MOST_COST_OF_ALL_BANDS : MOST_COST_OF_BYTES);
    if (falls_clearly(before, after, 0, WEIGHED, LEAST_GAIN))
        return is_in_proportion(s, before, after, MOST_COST_OF_GAIN);
    double least = LEAST_GAIN_IN_COUNTS / search_mean_share(s, MEASURE_LEADERS);
    return load_is_even(after) && falls_clearly(before, after, WEIGHED, OF_TOPICS + 1, least) &&
           is_in_proportion(s, before, after, MOST_COST_OF_GAIN);
}
