/* Skew, where the balance is by load. It counts only if the plan that `rebalance` would make now takes it away, or much
 * of it. So what one huge partition forces is no finding, and after a `rebalance` there is none. */
#include "balance/measure_text.h"
#include "check/advice.h"

#include <math.h>

/* The judge's band, or `percent` of the share if that is wider. */
static double excess_of(const struct balance_report *report, size_t b, enum measure m, int32_t percent)
{
    const struct band *band = &report->bands->brokers.items[b].bands[m];
    return fmax(0, band_excess(band, report->loads[b].of[m]) - fmax(0, band->share * percent / 100 - band->width));
}

static bool is_skewed(const struct load_skew *load, size_t b, enum measure m, int32_t percent)
{
    double now = excess_of(&load->now, b, m, percent), evened = excess_of(&load->evened, b, m, percent);
    return now > 0 && (evened <= 0 || now - evened > load->now.bands->brokers.items[b].bands[m].width / 2);
}

static const char *amounts_text(const struct inspection *in, size_t b, enum measure m)
{
    const struct balance_report *now = &in->checkup->load->now;
    const struct sizes *sizes = now->bands->rules.sizes;
    return arena_printf(in->arena, "%s, not %s", measure_text(in->arena, m, sizes, now->loads[b].of[m]),
                        measure_text(in->arena, m, sizes, now->bands->brokers.items[b].bands[m].share));
}

void find_count_skew_by_load(struct inspection *in, enum measure m, int32_t percent)
{
    const struct load_skew *load = in->checkup->load;
    const struct bands *bands = load->now.bands;
    percent = percent > bands->rules.tolerance ? percent : bands->rules.tolerance;
    struct examples skewed = {0};
    for (size_t b = 0; b < bands->brokers.count; b++)
        if (is_skewed(load, b, m, percent))
            ADD_EXAMPLE(in, &skewed, "%d (%s)", bands->brokers.items[b].id, amounts_text(in, b, m));
    add_examples(in, &skewed, "broker",
                 arena_printf(in->arena, "more than %d%% away from an even share of %s", percent,
                              m == MEASURE_LEADERS ? "preferred leaders" : "replicas"),
                 run_when_possible(in, suggest_rebalance(in, "")));
}

void find_load_skew(struct inspection *in)
{
    const struct load_skew *load = in->checkup->load;
    if (!load)
        return;
    const struct bands *bands = load->now.bands;
    struct examples skewed = {0};
    for (size_t b = 0; b < bands->brokers.count; b++) {
        enum measure m = MEASURE_BYTES;
        while (!measure_is_count(m) && !is_skewed(load, b, m, 0))
            m++;
        if (!measure_is_count(m))
            ADD_EXAMPLE(in, &skewed, "%d (%s: %s)", bands->brokers.items[b].id, measure_name(m, bands->rules.sizes),
                        amounts_text(in, b, m));
    }
    add_examples(in, &skewed, "broker",
                 arena_printf(in->arena, "more than %d%% away from an even share of the load", bands->rules.tolerance),
                 run_when_possible(in, suggest_rebalance(in, "")));
}

void find_unknown_load(struct inspection *in)
{
    const struct checkup *checkup = in->checkup;
    if (checkup->lacks_load && checkup->needs_answers)
        add_finding(in, 1, "let the brokers answer, or give --sizes FILE or --balance counts",
                    "the load cannot be measured: %s", checkup->plan_refusal);
}
