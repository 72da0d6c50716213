/* The judge of lasting config edits: what each can cost, and which of them the guards allow. A weaker guarantee counts
 * as data loss, and a limit that stops clients as downtime. The preview and the executor both ask here. */
#pragma once
#include "model/remarks.h"
#include "model/run.h"

struct edit_guard {
    /* With the configs of all brokers and of the edited topics; and see edit_needs_states. */
    const struct cluster *cluster;
    const struct run *run;      /* whose temporary overrides do not count; or NULL */
    const struct plan *planned; /* moves that will have ended before the edits are made; or NULL */
    const struct guards *guards;
};

/* The remarks have the key and its config as their subject, and hold no secret. */
struct screened_edits {
    struct config_edits edits; /* one for each that was given; one that is held back has `after` equal to `before` */
    struct remarks refusals;   /* held back for their harm: the goal is not reached */
    struct remarks secrets;    /* held back with a secret, as always: only a warning */
    struct remarks warnings;   /* not held back */
};

/* `edits` are sorted by entity. Those whose key no longer has the value `before` are obsolete, and not judged. */
struct screened_edits screen_edits(struct arena *arena, const struct edit_guard *guard,
                                   const struct config_edits *edits);
/* What a topic's value can do to clients that the brokers' default allows, after "can"; NULL if nothing is known. */
const char *harm_to_clients(const struct cluster *cluster, const char *key, const char *value);
/* Whether `edit` is judged by ISRs: those of its topic, or for a broker's config those of all topics. */
bool edit_needs_states(const struct config_edit *edit);
