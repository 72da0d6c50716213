/* The steps of the planner by load, in the order in which load.c takes them. Each has a file. */
#pragma once
#include "planner/load/search.h"

/* Takes a filled layout. NULL, with `err` set, if the copies that the goal forces exceed --max-bytes. */
struct search *search_new(struct arena *arena, struct problem *problem, struct error *err);
void search_begin_again(struct search *s); /* as if the plan so far had been carried out */

/* Makes the gauges ask for no more than can be had. */
void widen_unreachable_bands(struct search *s);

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

/* Takes back the copies and new leaders that later steps have made needless. */
void take_back_needless(struct search *s);
