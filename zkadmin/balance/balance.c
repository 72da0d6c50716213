#include "balance/balance.h"

#include "model/replica_sizes.h"
#include "model/transit.h"

#include <math.h>

struct judging {
    struct arena *arena, *scratch;
    const struct plan *plan;
    struct plan in_flight;
    struct bands *bands;
    struct balance_report report;
    struct weight *fixed;        /* on each broker, of topics that were not chosen */
    int32_t *replicas, *leaders; /* on each broker, of the topic in hand */
    size_t next_size, next_move;
};

double band_excess(const struct band *band, double value)
{
    return value > band->high ? value - band->high : value < band->low ? band->low - value : 0;
}

/* Must be called in the cluster's order, from `next_move` 0. */
static struct broker_list replicas_of(struct judging *j, const struct topic *topic, const struct partition *partition)
{
    struct partition_ref key = {topic->name, partition->id};
    int order = 1;
    while (j->plan && j->next_move < j->plan->count && (order = move_compare(&j->plan->items[j->next_move], &key)) < 0)
        j->next_move++;
    if (order == 0)
        return j->plan->items[j->next_move++].target;
    return arrived_replicas(&j->in_flight, topic->name, partition);
}

/* The broker at this place of the list, or -1 if it is not judged or was listed before. */
static int judged_at(const struct judging *j, struct broker_list replicas, size_t place)
{
    bool repeated = brokers_contain((struct broker_list){replicas.items, place}, replicas.items[place]);
    return repeated ? -1 : bands_find(j->bands, replicas.items[place]);
}

static bool is_chosen(const struct judging *j, const struct topic *topic)
{
    const struct balance_rules *rules = &j->bands->rules;
    return (!rules->topics || names_contain(rules->topics, topic->name)) &&
           !topic_has_placement_constraints(rules->cluster, topic->name);
}

static void add_weight(struct weight *load, const struct weight *weight, bool leads)
{
    for (int m = 0; m < MEASURES; m++)
        load->of[m] += leads || !measure_is_of_leaders(m) ? weight->of[m] : 0;
}

static void weigh_partition(struct judging *j, const struct topic *topic, const struct partition *partition,
                            bool chosen)
{
    const struct sizes *sizes = j->bands->rules.sizes;
    const struct partition_size *entry = sizes_walk(sizes, &j->next_size, topic->name, partition->id);
    struct broker_list replicas = replicas_of(j, topic, partition);
    struct weight weight = weight_of(&j->bands->weighing, entry, replicas.count);
    double bytes = 0;
    int factor = 0;
    bool led = false;
    for (size_t i = 0; i < replicas.count; i++) {
        int b = judged_at(j, replicas, i);
        if (b < 0)
            continue;
        bool leads = i == 0 && j->bands->brokers.items[b].leads;
        factor++;
        led |= leads;
        if (entry && entry->replicas_differ)
            weight.of[MEASURE_BYTES] =
                fmax(0, (double)replica_bytes_on(sizes, topic->name, partition, replicas.items[i]));
        bytes += weight.of[MEASURE_BYTES];
        add_weight(&j->report.loads[b], &weight, leads);
        if (!chosen)
            add_weight(&j->fixed[b], &weight, leads);
    }
    if (entry && entry->replicas_differ && factor > 0)
        weight.of[MEASURE_BYTES] = bytes / factor;
    bands_add(j->bands, &weight, factor, led);
    for (int m = 0; m < MEASURES; m++) {
        struct measure_verdict *verdict = &j->report.verdicts[m];
        if (j->bands->heaviest.of[m] > verdict->heaviest_weight) {
            verdict->heaviest_weight = j->bands->heaviest.of[m];
            verdict->heaviest = (struct partition_ref){topic->name, partition->id};
        }
    }
}

static enum skew_cause cause_of(const struct judging *j, enum measure m)
{
    const struct measure_verdict *verdict = &j->report.verdicts[m];
    bool huge = true, racks = false, others = false, coarse = false;
    for (size_t b = 0; b < j->bands->brokers.count; b++) {
        const struct band *band = &j->bands->brokers.items[b].bands[m];
        huge &= verdict->heaviest_weight > band->high;
        racks |= fabs(band->share - band->even) > band->width;
        others |= j->fixed[b].of[m] > band->high;
        coarse |= band->share > 0 && verdict->heaviest_weight > 2 * band->width;
    }
    if (verdict->outside == 0)
        return racks ? CAUSE_RACKS : CAUSE_NONE;
    return huge     ? CAUSE_HUGE_PARTITION
           : others ? CAUSE_OTHER_TOPICS
           : racks  ? CAUSE_RACKS
           : coarse ? CAUSE_COARSE
                    : CAUSE_NONE;
}

static void judge_measure(struct judging *j, enum measure m)
{
    struct measure_verdict *verdict = &j->report.verdicts[m];
    double farthest = 0;
    verdict->worst = NO_BROKER;
    for (size_t b = 0; b < j->bands->brokers.count; b++) {
        const struct band *band = &j->bands->brokers.items[b].bands[m];
        if (band->even <= 0)
            continue;
        double value = j->report.loads[b].of[m], ratio = value / band->even;
        verdict->least = verdict->known ? fmin(verdict->least, value) : value;
        verdict->least_ratio = verdict->known ? fmin(verdict->least_ratio, ratio) : ratio;
        verdict->most = fmax(verdict->most, value);
        verdict->most_ratio = fmax(verdict->most_ratio, ratio);
        verdict->known = true;
        double excess = band_excess(band, value) / band->width;
        verdict->outside += excess > 0;
        verdict->far_outside += band_excess(band, value) > band->drift;
        if (excess > farthest) {
            farthest = excess;
            verdict->worst = j->bands->brokers.items[b].id;
        }
    }
    verdict->cause = verdict->known ? cause_of(j, m) : CAUSE_NONE;
}

static int32_t topic_excess(const struct topic_skew *skew)
{
    return skew->count > skew->band.high ? skew->count - skew->band.high : skew->band.low - skew->count;
}

static void keep_worse(struct topic_skew *worst, struct topic_skew other)
{
    if (topic_excess(&other) > topic_excess(worst))
        *worst = other;
}

static void judge_topic(struct judging *j, const struct topic *topic)
{
    const struct bands *bands = j->bands;
    int factor = 0;
    double replicas = 0, leaders = 0;
    VEC_EACH (partition, &topic->partitions) {
        struct broker_list list = replicas_of(j, topic, partition);
        int held = 0;
        for (size_t i = 0; i < list.count; i++) {
            int b = judged_at(j, list, i);
            if (b < 0)
                continue;
            bool leads = i == 0 && bands->brokers.items[b].leads;
            held++;
            j->replicas[b]++;
            j->leaders[b] += leads;
            leaders += leads;
        }
        replicas += held;
        factor = held > factor ? held : factor;
    }
    if (factor == 0)
        return;
    const double *fractions = bands_fractions(bands, factor);
    struct topic_band of_leaders = bands_of_topic(bands, leaders > 0 ? leaders / bands->leading : 0);
    struct topic_skew worst = {0};
    for (size_t b = 0; b < bands->brokers.count; b++) {
        if (j->replicas[b] == 0 && !bands->rules.even_topics)
            continue;
        const struct banded_broker *broker = &bands->brokers.items[b];
        struct topic_band of_replicas = bands_of_topic(bands, replicas / factor * fractions[b]);
        keep_worse(&worst, (struct topic_skew){topic->name, broker->id, false, j->replicas[b], of_replicas});
        if (broker->leads)
            keep_worse(&worst, (struct topic_skew){topic->name, broker->id, true, j->leaders[b], of_leaders});
        j->replicas[b] = j->leaders[b] = 0;
    }
    if (worst.topic)
        VEC_PUSH(j->arena, &j->report.topics, worst);
}

struct balance_report balance_judge(struct arena *arena, const struct balance_rules *rules, const struct plan *plan)
{
    struct judging j = {.arena = arena, .scratch = arena_new(), .plan = plan, .bands = bands_begin(arena, rules)};
    size_t brokers = j.bands->brokers.count;
    j.in_flight = cluster_moves_in_flight(j.scratch, rules->cluster);
    j.report = (struct balance_report){.bands = j.bands, .loads = ARENA_NEW(arena, struct weight, brokers)};
    j.fixed = ARENA_NEW(j.scratch, struct weight, brokers);
    j.replicas = ARENA_NEW(j.scratch, int32_t, brokers);
    j.leaders = ARENA_NEW(j.scratch, int32_t, brokers);
    VEC_EACH (topic, &rules->cluster->topics) {
        bool chosen = is_chosen(&j, topic);
        for (size_t i = 0; i < topic->partitions.count && !topic->deleting; i++)
            weigh_partition(&j, topic, &topic->partitions.items[i], chosen);
    }
    bands_settle(j.bands);
    for (int m = 0; m < MEASURES; m++)
        judge_measure(&j, m);
    j.next_move = 0;
    VEC_EACH (topic, &rules->cluster->topics)
        if (!topic->deleting && is_chosen(&j, topic))
            judge_topic(&j, topic);
    arena_free(j.scratch);
    return j.report;
}

bool balance_holds(const struct balance_report *report)
{
    for (int m = 0; m < MEASURES; m++)
        if (report->verdicts[m].outside > 0)
            return false;
    return report->topics.count == 0;
}
