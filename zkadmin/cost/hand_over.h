/* Which leaderships a drained broker hands over before its partitions are copied. A new replica copies from the leader,
 * so that broker would else be the source of a third of its copies, and the whole move would wait for it. With
 * --copy-within-racks the aim is another: a source in the new replica's rack. The run and its preview both ask here.
 * Pure. */
#pragma once
#include "model/run.h"

struct hand_overs {
    broker_id *sources; /* for each move: who leads it during its copy, or NO_BROKER. NULL if `count` is 0 */
    size_t count;
    size_t extra; /* of those, the ones whose leader changes a second time */
};

/* A broker counts as drained if it is in no target of the plan. There are none unless the move waits for such a broker,
 * and they shorten it; then another leader that has much to send may hand over too. `sizes` may be NULL. A partition
 * whose state is not loaded is taken to be in sync under its first replica. */
struct hand_overs hand_overs_of(struct arena *arena, const struct cluster *cluster, const struct plan *plan,
                                const struct sizes *sizes, const struct pacing *pacing);

/* With --copy-within-racks: if a drained broker has anything to send, each partition goes to the replica from which
 * least crosses racks. No choice of hand_overs_of crosses less. */
struct hand_overs hand_overs_within_racks(struct arena *arena, const struct cluster *cluster, const struct plan *plan,
                                          const struct sizes *sizes);

/* Puts them in the records of a new run, if its guards allow that. */
void record_hand_overs(struct arena *arena, struct run_body *body, const struct cluster *cluster,
                       const struct sizes *sizes, const struct pacing *pacing, const struct guards *guards);
