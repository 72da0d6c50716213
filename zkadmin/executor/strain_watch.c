#include "executor/strain_watch.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "model/bounds.h"
#include "progress/batch_status.h"

enum {
    LOOK_TIMEOUT_MS = 1500,   /* a broker that takes longer counts as silent */
    CHOICE_TIMEOUT_MS = 5000, /* for the offsets of all partitions, from which the followers are chosen */
    LAG_MS = 1000,            /* twice the time that Kafka lets a fetch wait for data */
};
#define CHOICE_LASTS_MS (5 * MINUTE_MS) /* the largest partitions stay the same for long */

struct strain_watch strain_watch_new(struct arena *arena, const struct job *job)
{
    return (struct strain_watch){
        .job = job, .lasting = arena, .followers_arena = arena_child(arena), .spare_arena = arena_child(arena)};
}

/* What the brokers could not tell is asked for again sooner. */
static void survey(struct strain_watch *watch, struct arena *scratch, const struct cluster *cluster)
{
    struct question question = {
        .parts = VIEW_OFFSETS | VIEW_BROKER_CONFIGS, .timeout_ms = CHOICE_TIMEOUT_MS, .broker_keys = quota_window_keys};
    const struct cluster_view *view = asker_ask(scratch, watch->job->asker, cluster, question);
    struct arena *arena = watch->spare_arena;
    watch->followers = choose_followers(arena, view, &watch->followers);
    watch->spare_arena = watch->followers_arena;
    watch->followers_arena = arena;
    arena_reset(watch->spare_arena);
    watch->tick_ms = quota_window_ms(view) / TICKS_PER_WINDOW;

    struct error gap = {0};
    bool complete = view_is_complete(scratch, view, VIEW_OFFSETS, &gap);
    watch->survey_due_ms = clock_steady_ms() + (complete ? CHOICE_LASTS_MS : MINUTE_MS);
    if (complete || watch->told_of_gap || interrupt_requested())
        return;
    watch->told_of_gap = true;
    job_say(watch->job, arena_printf(scratch, "the throttle cannot follow the lag of every broker: %s", gap.message));
}

static struct strains find_strains(struct strain_watch *watch, struct arena *arena, const struct situation *s)
{
    struct question question = {.timeout_ms = LOOK_TIMEOUT_MS};
    struct plan partitions = {0};
    if (watch->followers.count > 0 && clock_steady_ms() >= watch->lag_due_ms) {
        VEC_EACH (follower, &watch->followers)
            plan_add(arena, &partitions, follower->topic, follower->partition);
        question.parts = VIEW_FOLLOWER_OFFSETS;
        question.partitions = &partitions;
    }
    const struct cluster_view *view = asker_ask(arena, watch->job->asker, s->cluster, question);
    if (question.partitions || watch->followers.count == 0) {
        struct plan moving = batch_plan(arena, s->run, &s->run->head.batch);
        plan_sort(&moving);
        watch->lagging.count = 0;
        find_lagging_followers(watch->lasting, &watch->lagging, &watch->followers, view, &moving);
        watch->lag_due_ms = clock_steady_ms() + LAG_MS;
    }
    struct strains strains = {0};
    find_slow_brokers(arena, &strains, watch->lasting, &watch->usual, view, clock_steady_ms());
    VEC_EACH (strain, &watch->lagging)
        VEC_PUSH(arena, &strains, *strain);
    return strains;
}

static void look(struct strain_watch *watch, struct arena *scratch, const struct situation *s)
{
    if (clock_steady_ms() >= watch->survey_due_ms)
        survey(watch, scratch, s->cluster);
    int64_t ticks = (clock_steady_ms() - watch->looked_ms) / watch->tick_ms;
    watch->looked_ms += ticks * watch->tick_ms;
    /* A look before the batch is submitted only shows what is usual. */
    struct strains strains = find_strains(watch, scratch, s);
    if (run_is_copying(&s->run->head) && !interrupt_requested())
        range_observe(watch->lasting, &watch->memory, &s->run->head.pacing, &strains, ticks);
}

int64_t strain_watch_look(struct strain_watch *watch, struct arena *scratch, const struct situation *s)
{
    const struct run_head *head = &s->run->head;
    if (head->pacing.throttle_high == 0 || (head->batch.kind != BATCH_DATA && !run_is_copying(head)))
        return INT64_MAX;
    if (!watch->job->asker) {
        if (!watch->told_of_gap)
            job_say(watch->job, "the throttle cannot move within its range, because the brokers are not asked");
        watch->told_of_gap = true;
        return INT64_MAX;
    }
    if (clock_steady_ms() >= watch->looked_ms + watch->tick_ms) {
        look(watch, scratch, s);
        struct rate_choice choice = range_choose_for(scratch, &watch->memory, head);
        if (choice.rate != head->pacing.throttle) {
            watch->told_of_low_end = false;
            return 0;
        }
        if (!watch->told_of_low_end)
            job_say(watch->job, choice.reason);
        watch->told_of_low_end |= choice.reason != NULL;
    }
    return most(watch->looked_ms + watch->tick_ms - clock_steady_ms(), 1);
}
