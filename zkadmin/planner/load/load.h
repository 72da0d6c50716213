/* The planner by load: bytes, traffic and counts at once, by a local search. */
#pragma once
#include "planner/problem.h"

/* Solves the problem's layout, and gives each row's leader. `uneven` says whether balance was the goal and is missed
 * for no reason that it knows. NULL, with `err` set, if the goal cannot be reached within --max-bytes. */
const broker_index *solve_by_load(struct problem *problem, struct planned *planned, bool *uneven, struct error *err);
