#include "balance/bands.h"

#include "base/clock.h"
#include "logs/kafka_room.h"

#include <math.h>

enum { HALVINGS = 64 };              /* of a bisection: more than a double has bits */
static const double ROUNDING = 1e-9; /* relative: a share that is a whole number must not come out just beside it */

/* Of a measure's own percent. Plans end anywhere inside a band, and sizes and rates never stand still. */
static const double DRIFT = 0.5;
/* A broker's traffic is a trickle if it takes this long to add up to the bytes that the broker holds: longer than
 * nearly any retention, so no copy would pay. But up to the first rate, in bytes a second, it always is, and beyond the
 * second never. */
static const double TRICKLE_DAYS = 90, LEAST_TRICKLE = 20e3, MOST_TRICKLE = 1e6;
/* Of a disk. Indexes, and logs that wait to be deleted after a move, come and go. So other files count only where a
 * broker has this much more or less of them than is usual, and in full from twice that. */
static const double PASSING_FILES = 0.05;
static const double LEAST_SIZE = 1e-6; /* of the mean, for a broker with no room at all: shares divide by it */

int32_t measure_percent(enum measure measure, int32_t tolerance)
{
    /* Disks fill up, so they are held closest. Rates drift from hour to hour, and counts matter least. */
    static const int32_t percents[MEASURES] = {[MEASURE_BYTES] = 2,
                                               [MEASURE_BYTES_IN] = 5,
                                               [MEASURE_LED] = 5,
                                               [MEASURE_REPLICAS] = 10,
                                               [MEASURE_LEADERS] = 10};
    return tolerance > percents[measure] ? tolerance : percents[measure];
}

static const struct cluster_view *view_of(const struct balance_rules *rules)
{
    return rules->sizes && rules->sizes->view ? rules->sizes->view : rules->cluster->view;
}

bool has_only_failed_disks(const struct balance_rules *rules, broker_id id)
{
    const struct broker_view *broker = view_broker(view_of(rules), id);
    if (!broker)
        return false;
    VEC_EACH (dir, &broker->dirs)
        if (!dir->failed)
            return false;
    return broker->dirs.count > 0;
}

/* As for the planner, racks count only if every broker has one. */
static void number_racks(struct bands *bands)
{
    const char **names = ARENA_NEW(bands->arena, const char *, bands->brokers.count);
    bool known = !bands->rules.ignore_racks;
    VEC_EACH (broker, &bands->brokers)
        known = known && cluster_broker(bands->rules.cluster, broker->id)->rack;
    VEC_EACH (broker, &bands->brokers) {
        const char *name = known ? cluster_broker(bands->rules.cluster, broker->id)->rack : "";
        while (broker->rack < bands->racks && !text_equal(names[broker->rack], name))
            broker->rack++;
        if (broker->rack == bands->racks)
            names[bands->racks++] = name;
    }
}

static double usable_part(const struct banded_broker *broker)
{
    return (double)broker->room / (double)broker->capacity;
}

static int compare_doubles(const void *left, const void *right)
{
    return COMPARE(*(const double *)left, *(const double *)right);
}

static double usual_usable_part(const struct bands *bands)
{
    VEC(double) parts = {0};
    VEC_EACH (broker, &bands->brokers)
        if (broker->capacity > 0)
            VEC_PUSH(bands->arena, &parts, usable_part(broker));
    VEC_SORT(&parts, compare_doubles);
    return parts.count > 0 ? parts.items[parts.count / 2] : 0;
}

/* A broker whose capacity is unknown is taken to be like the mean of the others. */
static void compare_rooms(struct bands *bands)
{
    double usual = usual_usable_part(bands), total = 0, known = 0, last = -1;
    VEC_EACH (broker, &bands->brokers) {
        if (broker->capacity <= 0)
            continue;
        double off = usable_part(broker) - usual, counted = fmin(fabs(off), 2 * fmax(0, fabs(off) - PASSING_FILES));
        broker->size = (usual + copysign(counted, off)) * (double)broker->capacity;
        total += broker->size;
        known++;
        bands->follow_capacity |= last >= 0 && broker->size != last;
        last = broker->size;
    }
    VEC_EACH (broker, &bands->brokers)
        broker->size =
            bands->follow_capacity && broker->capacity > 0 ? fmax(LEAST_SIZE, broker->size * known / total) : 1;
}

struct bands *bands_begin(struct arena *arena, const struct balance_rules *rules)
{
    struct bands *bands = ARENA_NEW(arena, struct bands, 1);
    *bands = (struct bands){.arena = arena, .rules = *rules, .weighing = weighing_of(rules->cluster, rules->sizes)};
    VEC_EACH (broker, &rules->cluster->brokers) {
        if ((rules->brokers.count > 0 && !brokers_contain(rules->brokers, broker->id)) ||
            brokers_contain(rules->spare, broker->id) || has_only_failed_disks(rules, broker->id))
            continue;
        bool leads = !brokers_contain(rules->demoted, broker->id);
        bands->leading += leads;
        VEC_PUSH(
            arena, &bands->brokers,
            (struct banded_broker){.id = broker->id,
                                   .leads = leads,
                                   .capacity = capacity_of(rules->capacities, view_of(rules), broker->id),
                                   .room = kafka_room(rules->cluster, rules->capacities, view_of(rules), broker->id)});
    }
    number_racks(bands);
    compare_rooms(bands);
    return bands;
}

int bands_find(const struct bands *bands, broker_id id)
{
    size_t first = 0;
    for (size_t left = bands->brokers.count; left > 1; left -= left / 2)
        first += bands->brokers.items[first + left / 2].id <= id ? left / 2 : 0;
    return bands->brokers.count > 0 && bands->brokers.items[first].id == id ? (int)first : -1;
}

static struct factor_class *find_class(const struct bands *bands, int factor)
{
    VEC_EACH (class, &bands->classes)
        if (class->factor == factor)
            return class;
    return NULL;
}

void bands_add(struct bands *bands, const struct weight *weight, int factor, bool led)
{
    if (factor == 0)
        return;
    if (!find_class(bands, factor))
        VEC_PUSH(bands->arena, &bands->classes, (struct factor_class){.factor = factor});
    struct factor_class *class = find_class(bands, factor);
    for (int m = 0; m < MEASURES; m++) {
        if (measure_is_of_leaders(m) && !led)
            continue;
        (measure_is_of_leaders(m) ? &bands->led : &class->total)->of[m] += weight->of[m];
        if (weight->of[m] > bands->heaviest.of[m]) {
            bands->heaviest.of[m] = weight->of[m];
            bands->heaviest_factor[m] = measure_is_of_leaders(m) ? 1 : factor;
        }
    }
}

/* Shares fill the brokers to one level, in proportion to their sizes. A rack must take at least
 * `least` and at most `most`, and a broker no more than one replica of everything. */
struct sharing {
    const struct bands *bands;
    int *brokers_in;
    double *least, *most, *level, *held; /* of each rack */
    double total, most_on_broker;
};

static struct sharing sharing_new(const struct bands *bands)
{
    double *space = ARENA_NEW(bands->arena, double, 4 * bands->racks);
    struct sharing s = {.bands = bands, .brokers_in = ARENA_NEW(bands->arena, int, bands->racks), .least = space};
    s.most = s.least + bands->racks;
    s.level = s.most + bands->racks;
    s.held = s.level + bands->racks;
    VEC_EACH (broker, &bands->brokers)
        s.brokers_in[broker->rack]++;
    return s;
}

/* A partition has `rounds` replicas in every rack that is large enough, and one more in some. */
static void add_partitions(struct sharing *s, int factor, double amount)
{
    int rounds = 0, left = factor;
    for (;; rounds++) {
        int open = 0;
        for (int k = 0; k < s->bands->racks; k++)
            open += s->brokers_in[k] > rounds;
        if (open == 0 || open > left)
            break;
        left -= open;
    }
    for (int k = 0; k < s->bands->racks; k++) {
        s->least[k] += amount * fmin(s->brokers_in[k], rounds);
        s->most[k] += amount * fmin(s->brokers_in[k], rounds + (left > 0));
    }
    s->total += amount * factor;
    s->most_on_broker += amount;
}

static double held_by(const struct sharing *s, const struct banded_broker *broker)
{
    double held = s->level[broker->rack] * broker->size;
    return held < s->most_on_broker ? held : s->most_on_broker;
}

static void sum_racks(const struct sharing *s)
{
    memset(s->held, 0, (size_t)s->bands->racks * sizeof *s->held);
    VEC_EACH (broker, &s->bands->brokers)
        s->held[broker->rack] += held_by(s, broker);
}

/* Sets every rack to one level, and gives what they then hold within their bounds. */
static double fill_to(const struct sharing *s, double level)
{
    double total = 0;
    for (int k = 0; k < s->bands->racks; k++)
        s->level[k] = level;
    sum_racks(s);
    for (int k = 0; k < s->bands->racks; k++)
        total += s->held[k] = fmax(s->least[k], fmin(s->most[k], s->held[k]));
    return total;
}

/* Finds the common level, and then the level of each rack that its bounds keep from that. */
static double *settle_levels(const struct sharing *s)
{
    const struct bands *bands = s->bands;
    double top = 0, level = 0;
    VEC_EACH (broker, &bands->brokers)
        top = fmax(top, s->most_on_broker / broker->size);
    for (int i = 1; i <= HALVINGS; i++)
        level += fill_to(s, level + ldexp(top, -i)) <= s->total ? ldexp(top, -i) : 0;
    fill_to(s, level);
    double *wanted = arena_copy(bands->arena, s->held, (size_t)bands->racks, sizeof *wanted);
    memset(s->level, 0, (size_t)bands->racks * sizeof *s->level);
    for (int i = 1; i <= HALVINGS; i++) {
        for (int k = 0; k < bands->racks; k++)
            s->level[k] += ldexp(top, -i);
        sum_racks(s);
        for (int k = 0; k < bands->racks; k++)
            s->level[k] -= s->held[k] > wanted[k] ? ldexp(top, -i) : 0;
    }
    double *shares = ARENA_NEW(bands->arena, double, bands->brokers.count);
    for (size_t b = 0; b < bands->brokers.count; b++)
        shares[b] = held_by(s, &bands->brokers.items[b]);
    return shares;
}

static void share_replicas(struct bands *bands, enum measure measure)
{
    struct sharing s = sharing_new(bands);
    VEC_EACH (class, &bands->classes)
        add_partitions(&s, class->factor, class->total.of[measure]);
    const double *share = settle_levels(&s);
    VEC_EACH (broker, &bands->brokers)
        broker->bands[measure] =
            (struct band){.even = s.total * broker->size / (double)bands->brokers.count, .share = *share++};
}

static void share_leaders(struct bands *bands, enum measure measure)
{
    VEC_EACH (broker, &bands->brokers) {
        double share = broker->leads ? bands->led.of[measure] / bands->leading : 0;
        broker->bands[measure] = (struct band){.even = share, .share = share};
    }
}

/* The bytes must have been shared. */
static double trickle_of(const struct bands *bands)
{
    double bytes = 0;
    VEC_EACH (broker, &bands->brokers)
        bytes += broker->bands[MEASURE_BYTES].share / (double)bands->brokers.count;
    return fmax(LEAST_TRICKLE, fmin(MOST_TRICKLE, bytes / (TRICKLE_DAYS * DAY_MS / 1000)));
}

/* No broker is too busy with a trickle. The band narrows steadily as traffic grows, so that no plan hangs on a hair. */
static void draw_bands(struct bands *bands, enum measure measure)
{
    double trickle = measure_is_rate(measure, bands->rules.sizes) ? trickle_of(bands) : 0;
    bands->is_trickle[measure] = false;
    VEC_EACH (broker, &bands->brokers) {
        struct band *band = &broker->bands[measure];
        band->width = fmax(1, band->share * measure_percent(measure, bands->rules.tolerance) / 100);
        band->drift = measure < MEASURE_REPLICAS ? DRIFT * band->share * measure_percent(measure, 0) / 100 : 0;
        if (band->share > 0 && trickle - band->share > band->width) {
            band->width = trickle - band->share;
            bands->is_trickle[measure] = true;
        }
        band->low = fmax(0, ceil((band->share - band->width) - band->share * ROUNDING));
        band->high = floor((band->share + band->width) + band->share * ROUNDING);
    }
}

/* A partition that is too heavy for any broker leaves less for the others, and that is no skew of theirs. */
static void allow_for_huge_partition(struct bands *bands, enum measure measure)
{
    double total = 0, share = 0, heaviest = bands->heaviest.of[measure];
    VEC_EACH (broker, &bands->brokers) {
        if (broker->bands[measure].high >= heaviest)
            return;
        total += broker->bands[measure].share;
        share = fmax(share, broker->bands[measure].share);
    }
    double others = total - share * bands->heaviest_factor[measure];
    double left = others > 0 ? fmax(0, total - heaviest * bands->heaviest_factor[measure]) / others : 1;
    VEC_EACH (broker, &bands->brokers) {
        struct band *band = &broker->bands[measure];
        band->low = fmax(0, ceil(band->share * left - band->width));
    }
}

void bands_settle(struct bands *bands)
{
    for (int m = 0; m < MEASURES; m++) {
        (measure_is_of_leaders(m) ? share_leaders : share_replicas)(bands, m);
        draw_bands(bands, m);
        allow_for_huge_partition(bands, m);
    }
    VEC_EACH (class, &bands->classes) {
        struct sharing s = sharing_new(bands);
        add_partitions(&s, class->factor, 1);
        class->fraction = settle_levels(&s);
    }
}

const double *bands_fractions(const struct bands *bands, int factor)
{
    return find_class(bands, factor)->fraction;
}

struct topic_band bands_of_topic(const struct bands *bands, double share)
{
    double below = share * (1 - ROUNDING), above = share * (1 + ROUNDING), part = bands->rules.tolerance / 100.0;
    int32_t rounded_up = (int32_t)below + ((int32_t)below < below), tolerated = (int32_t)(above * (1 + part));
    int32_t high = rounded_up + !bands->rules.even_topics;
    return (struct topic_band){.low = bands->rules.even_topics && part < 1 ? (int32_t)(above * (1 - part)) : 0,
                               .high = tolerated > high ? tolerated : high};
}
