/* A rolling restart: read, decide the next step, record it, act. Going on after an interruption is the same loop. */
#pragma once
#include "executor/job.h"
#include "model/roll.h"
#include "safety/stop_risk.h"

struct roll_order {
    struct roll roll; /* new, or as it was read; `exists` and `version` are those of the znode in both cases */
    struct names command;
    const struct guards *guards;
    struct plan offline;  /* before the roll: any other partition without a leader at its end fails it */
    struct pacing pacing; /* the pause and the window are for brokers, the rest for elections */
    int64_t patience_ms;  /* for a broker to stop, after its command has ended */
};

/* What the command is told of a broker, as NAME=VALUE. */
struct names restart_variables(struct arena *arena, const struct asker *asker, const struct broker *broker);
/* False if it stopped early. `result` is filled in either case. It outwaits ZooKeeper as a run does. */
bool carry_out_roll(struct arena *arena, const struct job *job, const struct roll_order *order,
                    struct roll_result *result, struct error *err);
