#include "executor/run_copies.h"

#include "base/clock.h"
#include "progress/batch_status.h"

enum { SURVEY_EVERY_MS = 5000 }; /* while no batch is in flight */

static size_t count_copies(const struct run_body *body, size_t move)
{
    return brokers_count_missing(body->records[move].original, body->plan.items[move].target);
}

struct broker_list brokers_getting_copies(struct arena *arena, const struct run_body *body)
{
    VEC(broker_id) targets = {0};
    for (size_t i = 0; i < body->plan.count; i++)
        VEC_EACH (id, &body->plan.items[i].target)
            if (!brokers_contain(body->records[i].original, *id))
                VEC_PUSH(arena, &targets, *id);
    return brokers_sorted_unique(arena, (struct broker_list){targets.items, targets.count});
}

struct run_copies *run_copies_new(struct arena *arena, const struct run_body *body)
{
    struct run_copies *copies = ARENA_NEW(arena, struct run_copies, 1);
    *copies = (struct run_copies){copy_watch_new(arena), *body, brokers_getting_copies(arena, body)};
    copies->body.records = arena_copy(arena, body->records, body->plan.count, sizeof *body->records);
    return copies;
}

static enum stage earliest_stage(const struct move_queue *move_queue)
{
    enum stage stage = STAGE_FINISHED;
    for (size_t i = 0; i < move_queue->all.count; i++)
        stage = move_queue->stages[i] < stage ? move_queue->stages[i] : stage;
    return stage;
}

static void complete_sizes(struct run_body *body, const struct cluster_view *survey)
{
    for (size_t i = 0; i < body->plan.count; i++) {
        if (body->records[i].bytes != SIZE_UNKNOWN)
            continue;
        const struct partition_view *told =
            view_partition(survey, body->plan.items[i].topic, body->plan.items[i].partition);
        body->records[i].bytes = told ? told->bytes : SIZE_UNKNOWN;
    }
}

void run_copies_survey(struct run_copies *copies, const struct sampler *sampler, const struct move_queue *move_queue,
                       const struct run_head *head, int64_t batch_ended_ms, struct cluster *cluster)
{
    if (!sampler->asker || copies->targets.count == 0 || earliest_stage(move_queue) > STAGE_DATA)
        return;
    int64_t since_ms = clock_steady_ms() - SURVEY_EVERY_MS;
    since_ms = head->batch.submitted ? 0 : batch_ended_ms > since_ms ? batch_ended_ms : since_ms;
    /* A cancel is urgent; but a broker that is slow must not be left to pick the disk of a copy that it makes. */
    bool is_urgent = head->kind == RUN_CANCEL && head->batch.kind != BATCH_DATA;
    copies->watch.needed = is_urgent ? (struct broker_list){0} : copies->targets;
    if (copy_watch_survey(&copies->watch, sampler, cluster, since_ms))
        complete_sizes(&copies->body, copies->watch.survey);
    cluster->view = copies->watch.survey;
}

static struct copies list_copies(struct arena *arena, const struct move_queue *move_queue, const struct situation *s)
{
    const struct run_body *body = s->run->body;
    const struct batch *batch = &s->run->head.batch;
    bool *running = ARENA_NEW(arena, bool, body->plan.count);
    VEC_EACH (entry, batch)
        running[entry->move] = batch->kind == BATCH_DATA && batch->submitted &&
                               entry_status(s->run, s->cluster, entry) == ENTRY_IN_PROGRESS;
    struct copies copies = {0};
    for (size_t i = 0; i < body->plan.count; i++) {
        if (count_copies(body, i) == 0)
            continue;
        const struct move *move = &body->plan.items[i];
        const struct move_record *record = &body->records[i];
        enum copy_stage stage = running[i]                           ? COPY_RUNNING
                                : move_queue->stages[i] > STAGE_DATA ? COPY_DONE
                                                                     : COPY_WAITING;
        size_t first = copies.count;
        copies_add(arena, &copies, s->cluster, move, running[i] ? run_partition(s->run, s->cluster, i) : NULL,
                   brokers_without(arena, move->target, record->original), record->original_leader, stage);
        for (; first < copies.count; first++)
            copies.items[first].bytes = record->bytes;
    }
    return copies;
}

bool run_copies_measure(struct arena *arena, struct run_copies *copies, const struct sample *sample,
                        const struct move_queue *move_queue, const struct situation *situation, struct status *status)
{
    struct copy_watch *watch = &copies->watch;
    bool copying = earliest_stage(move_queue) == STAGE_DATA && situation->run->head.deposing == DEPOSING_NONE;
    /* One more reading after the last copy, so that no verdict on it is left standing. */
    bool worth_reading = copying || copies_count(&watch->meter.copies, COPY_RUNNING) > 0;
    if (copies->targets.count > 0 && worth_reading && copy_watch_wants_reading(watch, sample, status))
        copy_watch_read(
            watch, list_copies(arena, move_queue, situation), situation->cluster, sample, &situation->run->head.pacing,
            situation->run->head.guards.phases == PHASE_DATA ? 0 : leader_phase_ms(arena, situation->run), status);
    if (copying)
        copy_watch_fill_bytes(watch, status);
    return copying;
}
