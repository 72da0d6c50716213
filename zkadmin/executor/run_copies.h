/* What the executor learns of a run's copies from the brokers. */
#pragma once
#include "steps/move_queue.h"
#include "watcher/copy_watch.h"

struct run_copies {
    struct copy_watch watch;
    struct run_body body;       /* the run's, with the sizes that it lacked */
    struct broker_list targets; /* of its copies */
};

struct broker_list brokers_getting_copies(struct arena *arena, const struct run_body *body);
struct run_copies *run_copies_new(struct arena *arena, const struct run_body *body);
/* Before a batch of copies is chosen, asks the brokers for all sizes and disks. Puts the answer into `cluster`, where
 * the steps find it; but not for a cancel, which no disk may hold up. */
void run_copies_survey(struct run_copies *copies, const struct sampler *sampler, const struct move_queue *move_queue,
                       const struct run_head *head, int64_t batch_ended_ms, struct cluster *cluster);
/* After move_queue_learn. Gives `status` the measured bytes, while copying is the run's activity. True if it is. */
bool run_copies_measure(struct arena *arena, struct run_copies *copies, const struct sample *sample,
                        const struct move_queue *move_queue, const struct situation *situation, struct status *status);
