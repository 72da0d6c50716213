/* The steps of the planner by load, in the order in which load.c takes them. Each has a file. */
#pragma once
#include "planner/load/search.h"

/* Takes a filled layout. NULL, with `err` set, if the copies that the goal forces exceed --max-bytes. */
struct search *search_new(struct arena *arena, struct problem *problem, struct error *err);
void search_begin_again(struct search *s);                /* as if the plan so far had been carried out */
void search_set_gauges(struct search *s, enum measure m); /* from the bands */

/* In the layout, before the search has its own rows. Gives the number of partitions that it leaves in too few racks. */
size_t fit_copies_into_room(struct search *s);

/* Gives whether it moved a replica. `for_good` keeps later steps from undoing that; the journal must then be emptied.
 */
bool relieve_full_brokers(struct search *s, bool for_good);

/* How far brokers are nearly full, the fullest counting most; 0 if none is. */
double fullness_of(const struct search *s);

/* Makes the gauges ask for no more than can be had. */
void widen_unreachable_band(struct search *s, enum measure m);

/* A replica that moves gets its leader's size, so the bytes to share change. Gives whether they have since the
 * last call. */
bool share_bytes_anew(struct search *s);
/* Relieves brokers of replicas that are far larger than their leaders: a small copy frees much. */
void move_oversized_replicas(struct search *s);

/* Makes most of the copies in one pass, within the budget of bytes. */
void move_in_bulk(struct search *s);

/* The search for steps between two brokers. */
struct pair_search;

struct effort {
    int partners;        /* that may be tried in vain */
    int sample;          /* of the partitions on each broker */
    int first_steps;     /* candidates that are tried as the first half of a swap */
    bool always_leaders; /* try other leaders also for a broker whose own are inside their bands */
};

struct pair_search *pair_search_new(struct search *s);
/* Takes steps that help the broker and are worth their price, if it finds any. Gives the change of the penalty. */
double relieve_broker(struct pair_search *ps, int broker, struct effort effort);
/* Takes a step for the broker, whatever it does to others, and keeps later steps from taking it back until
 * allow_all_steps. False if there is none. */
bool force_step(struct pair_search *ps, int broker, double *change);
void allow_all_steps(struct pair_search *ps);

/* Until all brokers are inside their bands, or the gains dry up, or `work` reaches `most_work`. */
void try_chains(struct search *s, struct pair_search *pairs, int64_t most_work);

/* On a small cluster, where the plan so far misses a band or copies much more than any must: looks for the cheapest
 * layout inside all bands, and keeps the present one unless it finds a better. */
void anneal_into_bands(struct search *s);
/* Where bands cannot be met: the most even layout by the present ranks; then the cheapest that is about as even. */
void anneal_for_evenness(struct search *s);
void anneal_for_cost(struct search *s);

/* Whether a plan is worth what it copies. */
struct standing {
    double penalty;
    double excess[GAUGES + 1]; /* beyond the bands and their drift, in shares; the last is of the topics */
    double skew[GAUGES + 1];   /* the same beyond the bands that no --tolerance has widened */
    bool bytes_are_even;
};

struct standing standing_of(const struct search *s);
bool is_reason_for_plan(const struct standing *now);
/* `is_free` if the plan is made anyway, so that any gain counts. */
bool is_worth_it(const struct search *s, const struct standing *before, const struct standing *after, bool is_free);

/* Takes back the copies and new leaders that later steps have made needless. */
void take_back_needless(struct search *s);
