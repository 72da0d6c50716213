/* What the controller has made of the batch that a run submitted. */
#pragma once
#include "model/run.h"

/* What became of an entry of a submitted batch. */
enum fate {
    FATE_FLYING,
    FATE_LANDED,
    FATE_DROPPED,  /* the request went without a trace */
    FATE_DIVERTED, /* someone else moved it, or took it back */
    FATE_GONE,     /* with its topic */
    FATE_UNKNOWN,  /* its topic or state is unreadable */
    FATE_COUNT,
};

/* The znode of the move's topic or state, if it is unreadable. */
const struct unreadable *run_unreadable(const struct run *run, const struct cluster *cluster, size_t move);
/* NULL if the move's topic was deleted, or deleted and created again, or is unreadable. */
const struct partition *run_partition(const struct run *run, const struct cluster *cluster, size_t move);
enum fate entry_fate(const struct run *run, const struct cluster *cluster, const struct batch_entry *entry);
size_t batch_count(const struct run *run, const struct cluster *cluster, enum fate fate); /* 0 unless submitted */
/* The controller never clears the entries of a topic that was deleted in mid-move. */
bool batch_left_request_stuck(const struct run *run, const struct cluster *cluster);
/* The batch as the controller is asked for it. */
struct plan batch_plan(struct arena *arena, const struct run *run, const struct batch *batch);
/* The head with which a paused, interrupted or failed run goes on. */
struct run_head reopened_head(const struct run *run, const struct cluster *cluster);
