/* What the executor remembers between turns so as not to read everything each time: the moves that are next in
 * line, and the stage that each move was last seen in. Losing it costs one full look. Pure. */
#pragma once
#include "executor/step.h"
#include "model/status.h"

struct lookout {
    struct indexes all, next;
    enum stage stage;
    bool wants_full_look;
    enum stage *stages; /* one for each move */
    size_t most_next;
};

struct lookout lookout_new(struct arena *arena, const struct run_body *body, size_t most_next);
struct sight lookout_sight(struct arena *arena, const struct lookout *lookout, const struct run_head *head);
void lookout_learn(struct lookout *lookout, const struct situation *situation, const struct step *step);
struct status lookout_status(const struct lookout *lookout, const struct situation *situation);

enum { USUAL_MOST_NEXT = 2000 };
