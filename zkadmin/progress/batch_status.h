/* What the controller has made of the batch that a run submitted. */
#pragma once
#include "model/run.h"

/* What became of an entry of a submitted batch. */
enum entry_status {
    ENTRY_IN_PROGRESS,
    ENTRY_DONE,
    ENTRY_DROPPED,           /* the request went without a trace */
    ENTRY_CHANGED_BY_OTHERS, /* someone else moved it, or took it back */
    ENTRY_TOPIC_GONE,        /* with its topic */
    FATE_UNKNOWN,            /* its topic or state is unreadable */
    ENTRY_STATUS_COUNT,
};

/* The znode of the move's topic or state, if it is unreadable. */
const struct unreadable *run_unreadable(const struct run *run, const struct cluster *cluster, size_t move);
/* NULL if the move's topic was deleted, or deleted and created again, or is unreadable. */
const struct partition *run_partition(const struct run *run, const struct cluster *cluster, size_t move);
enum entry_status entry_status(const struct run *run, const struct cluster *cluster, const struct batch_entry *entry);
bool entry_hands_over(const struct run *run, const struct batch_entry *entry); /* a leadership, ahead of the copy */
size_t batch_count(const struct run *run, const struct cluster *cluster,
                   enum entry_status status); /* 0 unless submitted */
/* The controller never clears the entries of a topic that was deleted in mid-move. */
bool batch_left_request_stuck(const struct run *run, const struct cluster *cluster);
/* The batch as the controller is asked for it. */
struct plan batch_plan(struct arena *arena, const struct run *run, const struct batch *batch);
/* The head with which a paused, interrupted or failed run goes on. */
struct run_head reopened_head(const struct run *run, const struct cluster *cluster);
