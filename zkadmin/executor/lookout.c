#include "executor/lookout.h"

#include "model/fate.h"

struct lookout lookout_new(struct arena *arena, const struct run_body *body, size_t most_next)
{
    struct lookout lookout = {
        .all = {.items = ARENA_NEW(arena, size_t, body->plan.count), .count = body->plan.count},
        .next = {.items = ARENA_NEW(arena, size_t, most_next)},
        .wants_full_look = true,
        .stages = ARENA_NEW(arena, enum stage, body->plan.count),
        .most_next = most_next,
    };
    for (size_t i = 0; i < body->plan.count; i++)
        lookout.all.items[i] = i;
    return lookout;
}

struct sight lookout_sight(struct arena *arena, const struct lookout *lookout, const struct run_head *head)
{
    struct sight sight = {.stage = lookout->stage};
    VEC_EACH (entry, &head->batch)
        VEC_PUSH(arena, &sight.moves, entry->move);
    if (head->batch.count == 0)
        sight.moves = lookout->next;
    if (lookout->wants_full_look || head->halt != HALT_NONE || sight.moves.count == 0)
        return (struct sight){lookout->all, true, lookout->stage};
    return sight;
}

static void learn_stages(struct arena *scratch, struct lookout *lookout, const struct situation *s)
{
    VEC_EACH (move, &s->sight.moves) {
        struct need need = need_of(scratch, s->run, s->cluster, *move);
        lookout->stages[*move] = need_stage(&need);
    }
    /* To need_of, our own batch in flight looks like anyone's move. */
    VEC_EACH (entry, &s->run->head.batch)
        if (s->run->head.batch.submitted && entry_fate(s->run, s->cluster, entry) == FATE_FLYING)
            lookout->stages[entry->move] =
                need_stage(&(struct need){.readiness = NEED_READY, .kind = s->run->head.batch.kind});
}

void lookout_learn(struct lookout *lookout, const struct situation *situation, const struct step *step)
{
    struct arena *scratch = arena_new();
    learn_stages(scratch, lookout, situation);
    if (situation->sight.whole) {
        struct survey survey = survey_moves(scratch, situation->run, situation->cluster, &lookout->all);
        lookout->stage = survey.stage;
        lookout->next.count = 0;
        for (size_t i = 0; i < survey.ready.count && i < lookout->most_next; i++)
            lookout->next.items[lookout->next.count++] = survey.ready.items[i].move;
    }
    lookout->wants_full_look = step->kind == STEP_LOOK;
    arena_free(scratch);
}

struct status lookout_status(const struct lookout *lookout, const struct situation *situation)
{
    static const char *const activities[] = {"turning back", "copying", "leaders"};
    const struct run_body *body = situation->run->body;
    enum stage stage = STAGE_LEADERS;
    for (size_t i = 0; i < body->plan.count; i++)
        if (lookout->stages[i] < stage)
            stage = lookout->stages[i];
    if (situation->run->head.halt != HALT_NONE)
        stage = STAGE_REVERT;

    struct status status = {.activity = activities[stage],
                            .in_flight = batch_count(situation->run, situation->cluster, FATE_FLYING)};
    for (size_t i = 0; i < body->plan.count; i++) {
        size_t copies = brokers_count_missing(body->records[i].original, body->plan.items[i].target);
        bool done = lookout->stages[i] > stage && situation->run->head.halt == HALT_NONE;
        if (stage == STAGE_DATA && done && copies == 0)
            continue;
        int64_t bytes =
            stage == STAGE_DATA && body->records[i].bytes > 0 ? body->records[i].bytes * (int64_t)copies : 0;
        status.total++;
        status.done += done;
        status.bytes_total += bytes;
        status.bytes_done += done ? bytes : 0;
    }
    return status;
}
