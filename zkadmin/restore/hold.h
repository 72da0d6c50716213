/* What a topic's config must say so that brokers delete none of its messages when they start. */
#pragma once
#include "model/holds.h"
#include "restore/found.h"

struct hold_question {
    const struct restore_order *order;
    const struct survey *survey;
    const struct found_topic *topic; /* NULL if the snapshot is all there is */
    const struct config *config;     /* as the restore leaves it, with any earlier hold */
    bool config_is_known;
    const struct cluster *brokers; /* has the brokers' dynamic configs as the restore leaves them */
    bool broker_configs_are_known;
};

/* Adds to `keys`, and gives the reason; NULL if nothing more has to be held. */
const char *hold_keys(struct arena *arena, const struct hold_question *question, struct config_edits *keys);
