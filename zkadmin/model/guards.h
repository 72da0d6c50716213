/* All that an operator allowed or stated. A run stores it whole, so `resume` cannot forget a member. */
#pragma once
#include "model/capacity.h"

enum phases { PHASES_BOTH, PHASE_DATA, PHASE_LEADERS };

struct guards {
    enum phases phases; /* a run holds to one phase until that is done */
    int32_t min_isr;    /* the default in server.properties; 0 if it was not stated */
    struct capacities capacities;
    bool allow_downtime, allow_data_loss;
    struct names downtime_topics; /* sorted: downtime is allowed for these */
    bool watches_disks;           /* its targets told their disks at the start, so the run does not go on blind */
    bool copy_within_racks;       /* a leader is handed over only so that less crosses racks */
};

/* A NULL topic is the cluster as a whole. */
bool guards_allow_downtime(const struct guards *guards, const char *topic);
/* Whether a leader may move ahead of its copies, if less then crosses racks or if not; see cost/hand_over.h. */
bool guards_allow_hand_over(const struct guards *guards, bool crosses_less);
/* Fills what `guards` does not state of the cluster from `other`. What was allowed is not handed on. */
void guards_take_statements(struct guards *guards, const struct guards *other);
bool capacities_are_stated(const struct capacities *capacities);
