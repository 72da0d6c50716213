/* Drained and demoted brokers, a roll, and a run that waits for its window, for people and for scripts. */
#pragma once
#include "format/json/write.h"
#include "model/activity.h"
#include "model/maintenance.h"

/* A sentence for each of these that the cluster was loaded with. Mostly there is none. */
struct names maintenance_lines(struct arena *arena, const struct cluster *cluster);
/* Adds "roll" and "run_waits_for_window" to the object that is open. */
void put_roll_and_window(struct json_writer *out, struct arena *arena, const struct activity *activity);
/* Adds "maintenance", and the above if the cluster was loaded with that. */
void put_maintenance(struct json_writer *out, struct arena *arena, const struct cluster *cluster);
/* The members of one roll, into the object that is open. */
void put_roll(struct json_writer *out, struct arena *arena, const struct roll *roll, enum roll_state state);
