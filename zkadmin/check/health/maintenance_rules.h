/* Inside check/: drained and demoted brokers, and a roll. */
#pragma once
#include "check/inspection.h"

void find_drained_in_use(struct inspection *in);
void find_demoted_leaders(struct inspection *in);
void find_interrupted_roll(struct inspection *in);
void find_moves_against_maintenance(struct inspection *in); /* of preflight */

struct names maintenance_notes(const struct inspection *in);
