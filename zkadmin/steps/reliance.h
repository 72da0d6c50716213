/* A registration proves little: a crashed broker keeps it until its session ends. So the executor probes the brokers
 * that a step relies on before it takes that step. Pure. */
#pragma once
#include "steps/situation.h"

/* For a wait: the silent brokers, whose return may end it. */
struct broker_list step_relies_on(struct arena *arena, const struct situation *situation, const struct step *step);
/* In place of a `wait` for `blocked`: pauses the run if one of them waits for a broker that only we cannot reach. */
struct step pause_if_overdue(struct arena *arena, const struct situation *situation, const struct actions *blocked,
                             struct step wait);
