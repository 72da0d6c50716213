/* What the executor learns of a run's copies from the brokers. It asks only those that send or fetch them. */
#pragma once
#include "steps/move_queue.h"
#include "watcher/copy_watch.h"

struct run_copies {
    struct copy_watch watch;
    struct run_body body; /* the run's, with the sizes that it lacked */
    bool any;             /* it has copies */
    bool must_survey;     /* set by the caller, for the next turn */
    int64_t *surveyed_ms; /* for each move: that of the last survey which asked about it */
};

struct broker_list brokers_getting_copies(struct arena *arena, const struct run_body *body);
struct run_copies *run_copies_new(struct arena *arena, const struct asker *asker, const struct run_body *body);
/* Before a batch of copies is chosen or submitted, asks for the sizes of the moves that were read and for their
 * targets' disks. Gives the latest answer, or NULL. */
const struct cluster_view *run_copies_survey(struct arena *scratch, struct run_copies *copies,
                                             const struct situation *s, int64_t batch_ended_ms);
bool run_copies_are_sampled(const struct run_head *head);
void run_copies_sample(struct arena *scratch, struct run_copies *copies, const struct situation *s);
/* After move_queue_learn. Gives `status` the measured bytes, while copying is the run's activity. True if it is. */
bool run_copies_measure(struct arena *arena, struct run_copies *copies, const struct move_queue *move_queue,
                        const struct situation *situation, struct status *status);
