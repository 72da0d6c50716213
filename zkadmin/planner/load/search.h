/* The state that the steps of the planner by load share, and what it costs and gains to change it.
 *
 * Each broker has a gauge for every measure. A gauge's penalty is zero well inside its band, and grows with the square
 * of the distance, counted in widths of the band. The search lowers the sum of all penalties, and pays for each copy
 * and each new leader at a price that falls as it goes on, so that the cheapest remedies are used first. */
#pragma once
#include "balance/bands.h"
#include "planner/placement.h"
#include "planner/problem.h"

enum {
    GAUGE_ARRIVALS = MEASURES, /* the bytes that are copied to a broker, against the room that it has */
    GAUGES,
    OF_TOPICS = GAUGES,         /* in lists that have the topics after the gauges */
    WEIGHED = MEASURE_REPLICAS, /* the measures before this one differ between partitions */
};

static const double CROSSING_COST = 2; /* what --copy-within-racks adds to the cost of a byte that crosses racks */

struct gauge {
    double value;
    double aim_low, aim_high; /* a little inside the band, so that the result survives some drift */
    double low, high, share;
    double per_width, drift;
};

/* A broker. One that is not `open` has no bands, and one that `leads` has a share of the leaders. */
struct broker_load {
    struct gauge gauges[GAUGES];
    int32_t topic_excess; /* replicas and leaders outside the bands of their topics */
    int rack;
    bool open, leads;
    bool takes_copies;       /* else not even an empty one, which would grow */
    double capacity, room;   /* as in its bands; the capacity is 0 if it is not known */
    double held;             /* the bytes on it before the plan, and those that --replace or a move in flight brings */
    VEC(int32_t) partitions; /* that have a replica here */
};

/* A replica that is there before the plan, and differs in size from a new one. */
struct own_size {
    broker_index broker; /* NOWHERE ends a list */
    double bytes, weight;
};

/* A partition. The homes of its row are where it lay when the search began. */
struct partition_load {
    struct row row;
    double weight[WEIGHED];     /* at most what a broker can carry */
    double bytes;               /* to copy */
    int32_t *listed_at;         /* for each replica: its place in the broker's `partitions` */
    struct own_size *own_sizes; /* or NULL */
    broker_index leader;        /* or NOWHERE */
    bool keeps_leader, lags;
};

struct topic_tally {
    int32_t *counts;                /* replicas and leaders, for each broker; NULL if its rows are quicker to count */
    const struct topic_band *bands; /* likewise */
};

/* Moves a replica, unless `from` is NOWHERE, and names the leader. */
struct step {
    int32_t partition;
    broker_index from, to, leader;
};

struct expense {
    double bytes, crossing; /* those of them that cross racks against --copy-within-racks */
    int32_t copies, leaders;
};

struct search {
    struct arena *arena;
    const struct problem *problem;
    const struct layout *layout; /* for its racks and topics */
    struct bands *bands;
    double *own_surplus; /* for each class of the bands: what own sizes have added to its bytes */
    int broker_count, partition_count;
    struct broker_load *brokers;
    struct partition_load *partitions;
    struct topic_tally *topics;
    bool racks_are_closed; /* no replica can change its rack */

    double rank[GAUGES], topic_rank; /* what each penalty is multiplied by */
    double edge;                     /* a further penalty for each width outside the band itself */
    double price;                    /* of one unit of cost */
    double byte_cost, copy_cost, leader_cost;

    struct expense spent, budget;
    double least_bytes;       /* no plan that meets the goal and the band of bytes copies less */
    bool is_forced;           /* the goal or the racks call for a plan, whatever the bands say */
    bool guards_topics;       /* no step may take a topic farther outside its band */
    bool left_crowded;        /* some partitions share a rack, for the sake of --max-bytes */
    size_t crowded_for_room;  /* partitions that do so because the other racks are full */
    bool has_huge[WEIGHED];   /* some partition weighs less here than it does */
    bool widened;             /* some band cannot be met, and the gauges ask for less */
    bool met_capacity;        /* a step that would help found no room */
    VEC(struct step) journal; /* the steps that undo those taken since it was last emptied */
    int64_t work;             /* bounds the search, where a clock would make plans differ */
    uint64_t random;
};

static inline double gauge_penalty(const struct search *s, const struct gauge *gauge, int g, double value)
{
    double above = value - gauge->aim_high, below = gauge->aim_low - value;
    if (above <= 0 && below <= 0)
        return 0;
    double off = (above > 0 ? above : below) * gauge->per_width;
    double outside = (above > 0 ? value - gauge->high : gauge->low - value) * gauge->per_width;
    return s->rank[g] * (off * off + (outside > 0 ? s->edge * outside : 0));
}

static inline bool gauge_is_outside(const struct gauge *gauge)
{
    return gauge->value > gauge->high || gauge->value < gauge->low;
}

static inline double partition_weight(const struct partition_load *partition, int measure)
{
    return measure < WEIGHED ? partition->weight[measure] : 1;
}

static inline const struct own_size *own_size_on(const struct partition_load *partition, int broker)
{
    for (const struct own_size *own = partition->own_sizes; own && own->broker != NOWHERE; own++)
        if (own->broker == broker)
            return own;
    return NULL;
}

static inline double weight_on(const struct partition_load *partition, int measure, int broker)
{
    const struct own_size *own = measure == MEASURE_BYTES ? own_size_on(partition, broker) : NULL;
    return own ? own->weight : partition_weight(partition, measure);
}

static inline double gauge_excess(const struct gauge *gauge, double value)
{
    return value > gauge->high ? value - gauge->high : value < gauge->low ? gauge->low - value : 0;
}

/* Of a replica on that broker, against the partition's place before the plan. */
static inline struct expense replica_expense(const struct search *s, const struct partition_load *partition, int broker)
{
    if (broker == NOWHERE || row_was_on(&partition->row, broker))
        return (struct expense){0};
    bool crosses = row_copy_crosses_racks(s->layout, &partition->row, s->brokers[broker].rack);
    return (struct expense){partition->bytes, crosses ? partition->bytes : 0, 1, 0};
}

static inline void expense_add(struct expense *total, struct expense more, int times)
{
    total->bytes += times * more.bytes;
    total->crossing += times * more.crossing;
    total->copies += times * more.copies;
    total->leaders += times * more.leaders;
}

static inline struct expense partition_step_expense(const struct search *s, const struct partition_load *partition,
                                                    struct step step)
{
    struct expense expense = replica_expense(s, partition, step.to);
    expense_add(&expense, replica_expense(s, partition, step.from), -1);
    expense.leaders = (step.leader != partition->row.leader) - (partition->leader != partition->row.leader);
    return expense;
}

static inline double search_cost(const struct search *s, struct expense expense)
{
    return (expense.bytes + CROSSING_COST * expense.crossing) * s->byte_cost + expense.copies * s->copy_cost +
           expense.leaders * s->leader_cost;
}

static inline uint32_t search_random(struct search *s, uint32_t below)
{
    s->random = s->random * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407); /* Knuth's MMIX */
    return (uint32_t)((s->random >> 32) * below >> 32);
}

double search_mean_share(const struct search *s, enum measure m); /* at least 1 */
double broker_penalty(const struct search *s, int broker);
bool broker_is_outside(const struct broker_load *load);
double search_penalty(const struct search *s);
bool search_is_done(const struct search *s); /* no broker is outside */

bool replica_may_move(const struct search *s, const struct partition_load *partition, int from, int to);
bool partition_may_be_led_by(const struct search *s, const struct partition_load *partition, int broker);
/* How the broker's excess of the partition's topic changes with one replica, or one leader, more or less. */
int topic_change(const struct search *s, const struct partition_load *partition, int broker, bool of_leaders, int by);
struct expense step_expense(const struct search *s, struct step step);
bool step_is_within_limits(const struct search *s, struct step step); /* a copy: of the disk, and of the budget */

/* Each gives the change of the penalty. */
double search_take(struct search *s, struct step step);
double search_undo(struct search *s, size_t journal_count);
void search_list_partitions(struct search *s); /* fills the brokers' lists anew */
