#include "executor/executor.h"
#include "executor/imagine.h"
#include "executor/lookout.h"
#include "executor/sight.h"
#include "executor/transaction.h"

bool rehearse_run(struct arena *arena, const struct job *job, struct run run, struct rehearsal *rehearsal,
                  struct error *err)
{
    struct source source = {.zk = job->zk};
    struct lookout lookout = lookout_new(arena, run.body, USUAL_MOST_NEXT);
    struct cluster *cluster =
        sight_load(arena, &source, &run, &(struct sight){.moves = lookout.all, .whole = true}, err);
    if (!cluster)
        return false;
    run.exists = true;
    *rehearsal = (struct rehearsal){0};
    for (bool idle = false;;) {
        /* All waiting is over as soon as it begins. */
        struct situation situation = {&run,
                                      cluster,
                                      lookout_sight(arena, &lookout, &run.head),
                                      job->phases,
                                      .minute_of_day = run.head.pacing.window.start,
                                      .quiet_ms = INT64_MAX,
                                      .since_write_ms = INT64_MAX,
                                      .since_batch_ms = INT64_MAX};
        struct step step = next_step(arena, &situation);
        lookout_learn(&lookout, &situation, &step);
        if (step.kind == STEP_WAIT && idle) {
            rehearsal->ending = step.reason ? step.reason : "waiting for the moves in flight";
            return true;
        }
        if (step.kind == STEP_WAIT) {
            imagine_controller(cluster);
            idle = true;
        } else if (step.kind != STEP_LOOK) {
            VEC_PUSH(arena, rehearsal,
                     (struct rehearsed_write){step.reason, step_transaction(arena, &step, &run, cluster)});
            imagine_step(arena, &step, &run, cluster);
            if (step.kind == STEP_REASSIGN)
                imagine_controller(cluster); /* or it would seem not to answer */
            idle = false;
        }
        if (step.kind == STEP_END) {
            rehearsal->ending = step.head.note;
            return true;
        }
    }
}
