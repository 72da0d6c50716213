#include "steps/move_queue.h"

#include "model/bounds.h"
#include "progress/batch_status.h"
#include "steps/batch_fill.h"

struct move_queue move_queue_new(struct arena *arena, const struct run_body *body, size_t most_next)
{
    struct move_queue move_queue = {
        .all = {.items = ARENA_NEW(arena, size_t, body->plan.count), .count = body->plan.count},
        .next = {.items = ARENA_NEW(arena, size_t, body->plan.count)},
        .wants_all = true,
        .stages = ARENA_NEW(arena, enum stage, body->plan.count),
        .ready = ARENA_NEW(arena, bool, body->plan.count),
        .batches = ARENA_NEW(arena, struct lined_batch, body->plan.count),
        .most_next = most_next,
    };
    for (size_t i = 0; i < body->plan.count; i++)
        move_queue.all.items[i] = i;
    return move_queue;
}

static bool is_in_line(const struct move_queue *move_queue, size_t move)
{
    return move_queue->ready[move] && move_queue->stages[move] == move_queue->stage;
}

struct moves_read move_queue_to_read(struct arena *arena, const struct move_queue *move_queue,
                                     const struct run_head *head)
{
    struct moves_read moves_read = {.stage = move_queue->stage};
    VEC_EACH (entry, &head->batch)
        VEC_PUSH(arena, &moves_read.moves, entry->move);
    size_t wanted = head->batch.count > 0 ? 0 : move_queue->most_next;
    for (size_t i = move_queue->first_next; i < move_queue->next.count && moves_read.moves.count < wanted; i++) {
        size_t move = move_queue->next.items[i];
        if (!is_in_line(move_queue, move))
            continue;
        VEC_PUSH(arena, &moves_read.moves, move);
        /* Twice a batch, in case some are no longer ready. Turning back is not cut into batches. */
        if (move_queue->stage != STAGE_REVERT)
            wanted = (size_t)least((int64_t)move_queue->most_next,
                                   2 * most(head->pacing.batch, (int64_t)move_queue->batches[move].count));
    }
    if (move_queue->wants_all || head->deposing != DEPOSING_NONE || moves_read.moves.count == 0)
        return (struct moves_read){.moves = move_queue->all, .whole = true, .stage = move_queue->stage};
    moves_read.byte_cap = move_queue->batches[moves_read.moves.items[0]].byte_cap;
    return moves_read;
}

static void learn_stages(struct arena *scratch, struct move_queue *move_queue, const struct situation *s)
{
    VEC_EACH (move, &s->moves_read.moves) {
        struct action action = next_action(scratch, s->run, s->cluster, *move);
        move_queue->stages[*move] = action_stage(&action);
        move_queue->ready[*move] = action.readiness == ACTION_READY;
    }
    /* To next_action, our own batch in flight looks like anyone's move. */
    VEC_EACH (entry, &s->run->head.batch)
        if (s->run->head.batch.submitted && entry_status(s->run, s->cluster, entry) == ENTRY_IN_PROGRESS)
            move_queue->stages[entry->move] =
                action_stage(&(struct action){.readiness = ACTION_READY,
                                              .kind = s->run->head.batch.kind,
                                              .hands_over = entry_hands_over(s->run, entry)});
}

/* Cuts the ready moves into batches as the steps will, so that each batch needs only the head of the line. */
static void line_up(struct arena *scratch, struct move_queue *move_queue, const struct situation *s,
                    struct actions ready)
{
    move_queue->next.count = move_queue->first_next = 0;
    struct broker_bytes backlog = broker_bytes_of(scratch, s->cluster, &ready);
    for (struct arena *turn = arena_child(scratch); ready.count > 0; arena_reset(turn)) {
        struct actions near = {ready.items,
                               .count = ready.count < move_queue->most_next ? ready.count : move_queue->most_next};
        double byte_cap = choose_batch(turn, s->run, s->cluster, near, &backlog);
        struct batch_fill fill = batch_fill_new(turn, s->run, s->cluster, byte_cap);
        struct actions passed_over = {0};
        enum batch_kind kind = ready.items[0].kind;
        size_t seen = 0, first = move_queue->next.count;
        for (; seen < near.count && !limits_are_reached(&fill.limits); seen++) {
            const struct action *action = &ready.items[seen];
            if (!(action->kind == kind && batch_fill_admit(&fill, action)) && seen > 0) {
                VEC_PUSH(turn, &passed_over, *action);
                continue;
            }
            move_queue->next.items[move_queue->next.count++] = action->move;
            broker_bytes_remove(&backlog, s->cluster, action);
        }
        for (size_t i = first; i < move_queue->next.count; i++)
            move_queue->batches[move_queue->next.items[i]] = (struct lined_batch){byte_cap, fill.count};
        ready.items += seen - passed_over.count;
        ready.count -= seen - passed_over.count;
        for (size_t i = 0; i < passed_over.count; i++)
            ready.items[i] = passed_over.items[i];
    }
}

void move_queue_learn(struct move_queue *move_queue, const struct situation *situation, const struct step *step)
{
    struct arena *scratch = arena_new();
    learn_stages(scratch, move_queue, situation);
    if (situation->moves_read.whole) {
        struct survey survey = survey_moves(scratch, situation->run, situation->cluster, &move_queue->all, false);
        move_queue->stage = survey.stage;
        line_up(scratch, move_queue, situation, survey.ready);
    }
    while (move_queue->first_next < move_queue->next.count &&
           move_queue->stages[move_queue->next.items[move_queue->first_next]] > move_queue->stage)
        move_queue->first_next++;
    /* A wait behind another tool's moves needs to read the same moves each time, or the cluster would never seem quiet.
     */
    bool waits_for_others = step->kind == STEP_WAIT && situation->moves_read.whole &&
                            situation->run->head.batch.count == 0 && situation->run->body->others.count > 0;
    move_queue->wants_all = step->kind == STEP_READ_ALL || waits_for_others;
    arena_free(scratch);
}

enum stage move_queue_shown_stage(const struct move_queue *move_queue)
{
    enum stage stage = STAGE_LEADERS;
    for (size_t i = 0; i < move_queue->all.count; i++)
        stage = move_queue->stages[i] < stage ? move_queue->stages[i] : stage;
    return stage == STAGE_HAND_OVER ? STAGE_DATA : stage;
}

struct status move_queue_status(const struct move_queue *move_queue, const struct situation *situation)
{
    static const char *const activities[] = {
        [STAGE_REVERT] = "turning back", [STAGE_DATA] = "copying", [STAGE_LEADERS] = "leaders"};
    const struct run_body *body = situation->run->body;
    enum stage stage =
        situation->run->head.deposing != DEPOSING_NONE ? STAGE_REVERT : move_queue_shown_stage(move_queue);

    struct status status = {.activity = activities[stage],
                            .in_flight = batch_count(situation->run, situation->cluster, ENTRY_IN_PROGRESS)};
    for (size_t i = 0; i < body->plan.count; i++) {
        size_t copies = brokers_count_missing(body->records[i].original, body->plan.items[i].target);
        bool done = move_queue->stages[i] > stage && situation->run->head.deposing == DEPOSING_NONE;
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
