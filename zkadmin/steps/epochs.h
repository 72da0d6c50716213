/* Cures for two bugs in how Kafka treats leader epochs during a reassignment. Pure.
 *
 * KAFKA-9212: before 2.4 the controller raises the epoch at the start and the end of a move, but hands out the old one,
 * and from 2.1 consumers are then refused. It reads the state again when an ISR change is announced.
 *
 * KAFKA-13972: from 2.6.0 to 3.4.0 a broker deletes a replica only if told so under a higher epoch than it knows, and
 * turning back a move raises none for a copy that is not in the ISR. The controller takes the epoch from the state
 * znode, so we raise it there in the transaction that makes the request. No znode tells these releases from others. */
#pragma once
#include "steps/situation.h"

/* Fills `announced` and `raised` of a STEP_REASSIGN. */
void add_epoch_cures(struct arena *arena, const struct cluster *cluster, struct step *step);
/* A note that announces the submitted batch's new epochs, and records them. Of no use if it announces none. */
struct step announce_new_epochs(struct arena *arena, const struct situation *s);
/* The directories that may stay if the epochs of `raised` are not raised. */
const char *half_made_copies_text(struct arena *arena, const struct cluster *cluster, const struct plan *raised);
