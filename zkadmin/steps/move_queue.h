/* What the executor remembers between turns so as not to read everything each time: the moves that are next in
 * line, and the stage that each move was last seen in. Losing it costs one full look. Pure. */
#pragma once
#include "model/status.h"
#include "steps/batch_choice.h"
#include "steps/step.h"

struct lined_batch {
    double byte_cap;
    size_t count;
};

struct move_queue {
    struct indexes all;
    struct indexes next; /* the ready moves of `stage` at the last full look, batch after batch */
    enum stage stage;
    bool wants_all;
    enum stage *stages;          /* one for each move */
    bool *ready;                 /* likewise: when last seen, it could take a step */
    struct lined_batch *batches; /* likewise: the one that it is lined up for */
    size_t first_next;           /* those before it in `next` have left the stage */
    size_t most_next;            /* how far down the line a batch looks for moves that fit */
};

struct move_queue move_queue_new(struct arena *arena, const struct run_body *body, size_t most_next);
struct moves_read move_queue_to_read(struct arena *arena, const struct move_queue *move_queue,
                                     const struct run_head *head);
void move_queue_learn(struct move_queue *move_queue, const struct situation *situation, const struct step *step);
/* The earliest that any move is in. Hand-overs show as part of the copying, so that the time left is that of both. */
enum stage move_queue_shown_stage(const struct move_queue *move_queue);
struct status move_queue_status(const struct move_queue *move_queue, const struct situation *situation);
