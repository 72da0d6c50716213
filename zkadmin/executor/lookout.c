#include "executor/lookout.h"

#include "executor/limits.h"
#include "model/fate.h"

struct lookout lookout_new(struct arena *arena, const struct run_body *body, size_t most_next)
{
    struct lookout lookout = {
        .all = {.items = ARENA_NEW(arena, size_t, body->plan.count), .count = body->plan.count},
        .next = {.items = ARENA_NEW(arena, size_t, body->plan.count)},
        .wants_full_look = true,
        .stages = ARENA_NEW(arena, enum stage, body->plan.count),
        .ready = ARENA_NEW(arena, bool, body->plan.count),
        .most_next = most_next,
    };
    for (size_t i = 0; i < body->plan.count; i++)
        lookout.all.items[i] = i;
    return lookout;
}

static bool is_in_line(const struct lookout *lookout, size_t move)
{
    return lookout->ready[move] && lookout->stages[move] == lookout->stage;
}

struct sight lookout_sight(struct arena *arena, const struct lookout *lookout, const struct run_head *head)
{
    struct sight sight = {.stage = lookout->stage};
    VEC_EACH (entry, &head->batch)
        VEC_PUSH(arena, &sight.moves, entry->move);
    /* Twice a batch, in case some are no longer ready. Turning back is not cut into batches. */
    size_t most = lookout->stage == STAGE_REVERT ? lookout->most_next : 2 * (size_t)head->pacing.batch;
    most = head->batch.count > 0 ? 0 : most < lookout->most_next ? most : lookout->most_next;
    for (size_t i = lookout->first_next; i < lookout->next.count && sight.moves.count < most; i++)
        if (is_in_line(lookout, lookout->next.items[i]))
            VEC_PUSH(arena, &sight.moves, lookout->next.items[i]);
    if (lookout->wants_full_look || head->halt != HALT_NONE || sight.moves.count == 0)
        return (struct sight){lookout->all, true, lookout->stage};
    return sight;
}

static void learn_stages(struct arena *scratch, struct lookout *lookout, const struct situation *s)
{
    VEC_EACH (move, &s->sight.moves) {
        struct need need = need_of(scratch, s->run, s->cluster, *move);
        lookout->stages[*move] = need_stage(&need);
        lookout->ready[*move] = need.readiness == NEED_READY;
    }
    /* To need_of, our own batch in flight looks like anyone's move. */
    VEC_EACH (entry, &s->run->head.batch)
        if (s->run->head.batch.submitted && entry_fate(s->run, s->cluster, entry) == FATE_FLYING)
            lookout->stages[entry->move] =
                need_stage(&(struct need){.readiness = NEED_READY, .kind = s->run->head.batch.kind});
}

/* Cuts the ready moves into batches as the steps will, so that each batch needs only the head of the line. */
static void line_up(struct arena *scratch, struct lookout *lookout, const struct situation *s, struct needs ready)
{
    lookout->next.count = lookout->first_next = 0;
    for (struct arena *turn = arena_child(scratch); ready.count > 0; arena_reset(turn)) {
        struct limits limits = limits_new(turn, s->cluster, &s->run->head.pacing);
        struct needs passed_over = {0};
        enum batch_kind kind = ready.items[0].kind;
        size_t seen = 0;
        for (; seen < ready.count && seen < lookout->most_next && limits.partitions_left > 0; seen++) {
            const struct need *need = &ready.items[seen];
            const char *topic = s->run->body->plan.items[need->move].topic;
            if ((need->kind == kind && limits_admit(&limits, kind, topic, need->partition, need->to)) || seen == 0)
                lookout->next.items[lookout->next.count++] = need->move;
            else
                VEC_PUSH(turn, &passed_over, *need);
        }
        ready.items += seen - passed_over.count;
        ready.count -= seen - passed_over.count;
        for (size_t i = 0; i < passed_over.count; i++)
            ready.items[i] = passed_over.items[i];
    }
}

void lookout_learn(struct lookout *lookout, const struct situation *situation, const struct step *step)
{
    struct arena *scratch = arena_new();
    learn_stages(scratch, lookout, situation);
    if (situation->sight.whole) {
        struct survey survey = survey_moves(scratch, situation->run, situation->cluster, &lookout->all);
        lookout->stage = survey.stage;
        line_up(scratch, lookout, situation, survey.ready);
    }
    while (lookout->first_next < lookout->next.count &&
           lookout->stages[lookout->next.items[lookout->first_next]] > lookout->stage)
        lookout->first_next++;
    /* A wait behind another tool's moves needs a steady sight, or the cluster would never seem quiet. */
    bool waits_for_others = step->kind == STEP_WAIT && situation->sight.whole &&
                            situation->run->head.batch.count == 0 && situation->run->body->others.count > 0;
    lookout->wants_full_look = step->kind == STEP_LOOK || waits_for_others;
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
