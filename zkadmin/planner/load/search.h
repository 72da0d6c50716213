/* The state that the steps of the planner by load share, and what it costs and gains to change it.
 *
 * Each broker has a gauge for every measure. A gauge's penalty is zero well inside its band, and grows with the square
 * of the distance, counted in widths of the band. The search lowers the sum of all penalties, and pays for each copy
 * and each new leader at a price that falls as it goes on, so that the cheapest remedies are used first. */
#pragma once
#include "balance/bands.h"
#include "planner/subject.h"

enum {
    GAUGE_ARRIVALS = MEASURES, /* the bytes that are copied to a broker, against the room that it has */
    GAUGES,
    WEIGHED = MEASURE_REPLICAS, /* the measures before this one differ between partitions */
};

struct gauge {
    double value;
    double aim_low, aim_high; /* a little inside the band, so that the result survives some drift */
    double low, high, share;
    double per_width;
};

struct host {
    struct gauge gauges[GAUGES];
    int32_t topic_excess; /* replicas and leaders outside the bands of their topics */
    int rack;
    bool open, leads;
    VEC(int32_t) pieces; /* that have a replica here */
};

/* A partition. The homes of its row are where it lay when the search began. */
struct piece {
    struct row row;
    double weight[WEIGHED]; /* at most what a broker can carry */
    double bytes;           /* to copy */
    int32_t *listed_at;     /* for each replica: its place in the host's `pieces` */
    broker_index leader;    /* or NOWHERE */
    bool keeps_leader, lags;
};

struct topic_tally {
    int32_t *counts;                /* replicas and leaders, for each broker; NULL if its rows are quicker to count */
    const struct topic_band *bands; /* likewise */
};

/* Moves a replica, unless `from` is NOWHERE, and names the leader. */
struct step {
    int32_t piece;
    broker_index from, to, leader;
};

struct expense {
    double bytes;
    int32_t copies, leaders;
};

struct search {
    struct arena *arena;
    const struct problem *problem;
    const struct layout *layout; /* for its racks and topics */
    const struct bands *bands;
    int host_count, piece_count;
    struct host *hosts;
    struct piece *pieces;
    struct topic_tally *topics;
    bool racks_are_closed; /* no replica can change its rack */

    double rank[GAUGES], topic_rank; /* what each penalty is multiplied by */
    double edge;                     /* a further penalty for each width outside the band itself */
    double price;                    /* of one unit of cost */
    double byte_cost, copy_cost, leader_cost;

    struct expense spent, budget;
    bool guards_topics;       /* no step may take a topic farther outside its band */
    bool left_crowded;        /* some partitions share a rack, for the sake of --max-bytes */
    bool eased;               /* some band cannot be met, and the gauges ask for less */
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

static inline double piece_weight(const struct piece *piece, int measure)
{
    return measure < WEIGHED ? piece->weight[measure] : 1;
}

static inline bool is_guest(const struct piece *piece, int broker)
{
    return find_broker(row_homes(&piece->row), piece->row.home_count, broker) == NOWHERE;
}

static inline double search_cost(const struct search *s, struct expense expense)
{
    return expense.bytes * s->byte_cost + expense.copies * s->copy_cost + expense.leaders * s->leader_cost;
}

static inline uint32_t search_random(struct search *s, uint32_t below)
{
    s->random = s->random * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (uint32_t)((s->random >> 32) * below >> 32);
}

double host_penalty(const struct search *s, int broker);
bool host_is_outside(const struct host *host);
double search_penalty(const struct search *s);
bool search_is_done(const struct search *s); /* no host is outside */

bool piece_may_move(const struct search *s, const struct piece *piece, int from, int to);
bool piece_may_be_led_by(const struct search *s, const struct piece *piece, int broker);
/* How the broker's excess of the piece's topic changes with one replica, or one leader, more or less. */
int topic_change(const struct search *s, const struct piece *piece, int broker, bool of_leaders, int by);
struct expense step_expense(const struct search *s, struct step step);

/* Each gives the change of the penalty. */
double search_take(struct search *s, struct step step);
double search_undo(struct search *s, size_t journal_count);
void search_list_pieces(struct search *s); /* fills the hosts' lists anew */

/* load_pose.c */
/* Takes a filled layout. NULL, with `err` set, if the copies that the goal forces exceed --max-bytes. */
struct search *search_pose(struct arena *arena, struct problem *problem, struct error *err);
void search_begin_again(struct search *s); /* as if the plan so far had been carried out */

/* load_ease.c: makes the gauges ask for no more than can be had. */
void ease_bands(struct search *s);

/* load_pour.c: most of the copies, in one pass. */
void pour_surplus(struct search *s); /* within the budget of bytes */

/* load_trade.c: the steps between two brokers. */
struct market;

struct effort {
    int partners; /* that may be tried in vain */
    int sample;   /* of the pieces on each broker */
    int leads;    /* offers that are tried as the first half of a swap */
};

struct market *market_new(struct search *s);
/* Takes steps that help the broker and are worth their price, if it finds any. Gives the change of the penalty. */
double trade(struct market *market, int broker, struct effort effort);
/* Takes a step for the broker, whatever it does to others, and keeps trades from taking it back until market_release.
 * False if there is none. */
bool kick(struct market *market, int broker, double *change);
void market_release(struct market *market);

/* load_kick.c: until all are inside, or the gains dry up, or `work` reaches `most_work`. */
void kick_outsiders(struct search *s, struct market *market, int64_t most_work);

/* load_trim.c */
void take_back_needless(struct search *s);
