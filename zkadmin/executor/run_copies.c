#include "executor/run_copies.h"

#include "base/clock.h"
#include "model/bounds.h"
#include "model/capacity.h"
#include "model/disks.h"
#include "progress/batch_status.h"

enum { SURVEY_EVERY_MS = 5000 }; /* while a batch waits, for room on a disk or for anything else */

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

struct run_copies *run_copies_new(struct arena *arena, const struct asker *asker, const struct run_body *body)
{
    struct run_copies *copies = ARENA_NEW(arena, struct run_copies, 1);
    *copies = (struct run_copies){copy_watch_new(arena, asker), *body, brokers_getting_copies(arena, body).count > 0,
                                  .surveyed_ms = ARENA_NEW(arena, int64_t, body->plan.count)};
    copies->body.records = arena_copy(arena, body->records, body->plan.count, sizeof *body->records);
    return copies;
}

/* Some copies, and the brokers that they concern. */
struct scope {
    struct plan partitions;
    VEC(broker_id) targets, brokers;
};

static void add_to_scope(struct arena *arena, struct scope *scope, const struct situation *s, size_t index,
                         struct broker_list newcomers)
{
    const struct move *move = &s->run->body->plan.items[index];
    plan_add(arena, &scope->partitions, move->topic, move->partition);
    VEC_PUSH(arena, &scope->brokers, partition_leader(s->cluster, run_partition(s->run, s->cluster, index)));
    VEC_EACH (id, &newcomers) {
        VEC_PUSH(arena, &scope->targets, *id);
        VEC_PUSH(arena, &scope->brokers, *id);
    }
}

#define EACH_ONCE(arena, ids) brokers_sorted_unique((arena), (struct broker_list){(ids).items, (ids).count})

/* A --capacity, and the choice among several disks, need all that a target holds. */
static struct broker_list must_list_all(struct arena *arena, const struct cluster_view *view,
                                        struct broker_list targets, const struct capacities *given)
{
    VEC(broker_id) ids = {0};
    VEC_EACH (id, &targets) {
        const struct broker_view *disks = view_disks(view, *id);
        if (disks && (disks->dirs.count > 1 || capacity_of(given, NULL, *id) > 0))
            VEC_PUSH(arena, &ids, *id);
    }
    return (struct broker_list){ids.items, ids.count};
}

static struct cluster_view *ask_for_survey(struct arena *arena, const struct asker *asker, const struct situation *s,
                                           const struct scope *scope)
{
    const struct run_head *head = &s->run->head;
    struct broker_list targets = EACH_ONCE(arena, scope->targets);
    /* A cancel is urgent; but a broker that is slow must not be left to pick the disk of a copy that it makes. */
    struct broker_list needed =
        head->kind == RUN_CANCEL && head->batch.kind != BATCH_DATA ? (struct broker_list){0} : targets;
    struct question question = {VIEW_LOG_DIRS, SAMPLE_TIMEOUT_MS, .partitions = &scope->partitions};
    struct broker_list asked = asker_worth_asking(arena, asker, s->cluster, EACH_ONCE(arena, scope->brokers));
    struct cluster_view *view = asker_ask_patiently(arena, asker, s->cluster, asked, question, needed);
    /* Only another broker's answer shows that these withhold their disks. */
    struct broker_list all = asker_worth_asking(arena, asker, s->cluster, cluster_broker_ids(arena, s->cluster));
    if (!tells_sizes(view) && all.count > asked.count)
        view = asker_ask_patiently(arena, asker, s->cluster, all, question, (struct broker_list){0});
    struct broker_list listing = must_list_all(arena, view, targets, &head->guards.capacities);
    question.partitions = NULL;
    if (listing.count > 0)
        asker_merge_views(arena, view, asker_ask_patiently(arena, asker, s->cluster, listing, question, needed));
    view->narrowed = false; /* not where that matters */
    return view;
}

const struct cluster_view *run_copies_survey(struct arena *scratch, struct run_copies *copies,
                                             const struct situation *s, int64_t batch_ended_ms)
{
    const struct run_head *head = &s->run->head;
    struct copy_watch *watch = &copies->watch;
    if (!watch->sampler.asker || s->stop || head->batch.submitted ||
        !window_contains(head->pacing.window, s->minute_of_day))
        return watch->survey;
    struct scope scope = {0};
    struct indexes moves = {0};
    bool is_fresh = watch->survey && !copies->must_survey &&
                    watch->surveyed_ms >= most(batch_ended_ms, clock_steady_ms() - SURVEY_EVERY_MS);
    VEC_EACH (move, &s->moves_read.moves) {
        const struct partition *partition = run_partition(s->run, s->cluster, *move);
        struct broker_list target = copies->body.plan.items[*move].target;
        if (!partition || brokers_contain_all(partition->replicas, target))
            continue;
        add_to_scope(scratch, &scope, s, *move, brokers_without(scratch, target, partition->replicas));
        VEC_PUSH(scratch, &moves, *move);
        is_fresh &= copies->surveyed_ms[*move] == watch->surveyed_ms;
    }
    if (moves.count == 0 || is_fresh)
        return watch->survey;
    arena_reset(watch->survey_arena);
    watch->surveyed_ms = most(clock_steady_ms(), watch->surveyed_ms + 1);
    watch->survey = ask_for_survey(watch->survey_arena, watch->sampler.asker, s, &scope);
    VEC_EACH (move, &moves) {
        const struct move *planned = &copies->body.plan.items[*move];
        const struct partition_view *told = view_partition(watch->survey, planned->topic, planned->partition);
        copies->surveyed_ms[*move] = watch->surveyed_ms;
        if (told && copies->body.records[*move].bytes == SIZE_UNKNOWN)
            copies->body.records[*move].bytes = told->bytes;
    }
    return watch->survey;
}

bool run_copies_are_sampled(const struct run_head *head)
{
    return head->batch.kind == BATCH_DATA && head->batch.count > 0;
}

void run_copies_sample(struct arena *scratch, struct run_copies *copies, const struct situation *s)
{
    struct scope scope = {0};
    VEC_EACH (entry, &s->run->head.batch)
        if (run_partition(s->run, s->cluster, entry->move) &&
            (!s->run->head.batch.submitted || entry_status(s->run, s->cluster, entry) != ENTRY_DONE))
            add_to_scope(scratch, &scope, s, entry->move, brokers_without(scratch, entry->to, entry->from));
    copy_watch_sample(scratch, &copies->watch, s->cluster, EACH_ONCE(scratch, scope.brokers), scope.partitions);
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
                   brokers_without(arena, move->target, record->original), move_source(record, &s->run->head.guards),
                   stage);
        for (; first < copies.count; first++)
            copies.items[first].bytes = record->bytes;
    }
    return copies;
}

bool run_copies_measure(struct arena *arena, struct run_copies *copies, const struct move_queue *move_queue,
                        const struct situation *situation, struct status *status)
{
    struct copy_watch *watch = &copies->watch;
    bool copying = move_queue_shown_stage(move_queue) == STAGE_DATA && situation->run->head.deposing == DEPOSING_NONE;
    /* One more reading after the last copy, so that no verdict on it is left standing. */
    bool worth_reading = copying || copies_count(&watch->meter.copies, COPY_RUNNING) > 0;
    if (copies->any && worth_reading && copy_watch_wants_reading(watch, status))
        copy_watch_read(watch, list_copies(arena, move_queue, situation), situation->cluster, situation->run, status);
    if (copying)
        copy_watch_fill_bytes(watch, status);
    return copying;
}
