#include "executor/steering.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "progress/batch_status.h"
#include "steps/step.h"

enum { LOOK_TIMEOUT_MS = 1500, CHOICE_TIMEOUT_MS = 5000, LAG_MS = 1000 };
#define CHOICE_LASTS_MS (5 * MINUTE_MS)

struct steering steering_new(struct arena *arena, const struct job *job)
{
    return (struct steering){.job = job,
                             .lasting = arena,
                             .scratch = arena_child(arena),
                             .followers_arena = arena_child(arena),
                             .spare_arena = arena_child(arena)};
}

static bool is_copying(const struct run_head *head)
{
    return head->disk_moves.count > 0 ||
           (head->batch.kind == BATCH_DATA && head->batch.submitted && head->deposing == DEPOSING_NONE);
}

/* What the brokers could not tell is asked for again sooner. */
static void survey(struct steering *steering, const struct cluster *cluster)
{
    struct question question = {
        .parts = VIEW_OFFSETS | VIEW_BROKER_CONFIGS, .timeout_ms = CHOICE_TIMEOUT_MS, .broker_keys = quota_window_keys};
    const struct cluster_view *view = asker_ask(steering->scratch, steering->job->asker, cluster, question);
    struct arena *arena = steering->spare_arena;
    steering->followers = choose_followers(arena, view, &steering->followers);
    steering->spare_arena = steering->followers_arena;
    steering->followers_arena = arena;
    arena_reset(steering->spare_arena);
    steering->tick_ms = quota_window_ms(view) / TICKS_PER_WINDOW;

    struct error gap = {0};
    bool complete = view_is_complete(steering->scratch, view, VIEW_OFFSETS, &gap);
    steering->survey_due_ms = clock_steady_ms() + (complete ? CHOICE_LASTS_MS : MINUTE_MS);
    if (complete || steering->told_of_gap || interrupt_requested())
        return;
    steering->told_of_gap = true;
    job_say(steering->job,
            arena_printf(steering->scratch, "the throttle cannot follow the lag of every broker: %s", gap.message));
}

static struct strains find_strains(struct steering *steering, const struct situation *s)
{
    struct arena *arena = steering->scratch;
    struct question question = {.timeout_ms = LOOK_TIMEOUT_MS};
    struct partition_refs partitions = {0};
    if (steering->followers.count > 0 && clock_steady_ms() >= steering->lag_due_ms) {
        VEC_EACH (follower, &steering->followers)
            VEC_PUSH(arena, &partitions, (struct partition_ref){follower->topic, follower->partition});
        question.parts = VIEW_FOLLOWER_OFFSETS;
        question.partitions = &partitions;
    }
    const struct cluster_view *view = asker_ask(arena, steering->job->asker, s->cluster, question);
    if (question.partitions || steering->followers.count == 0) {
        struct plan moving = batch_plan(arena, s->run, &s->run->head.batch);
        plan_sort(&moving);
        steering->lagging.count = 0;
        find_lagging_followers(steering->lasting, &steering->lagging, &steering->followers, view, &moving);
        steering->lag_due_ms = clock_steady_ms() + LAG_MS;
    }
    struct strains strains = {0};
    find_slow_brokers(arena, &strains, steering->lasting, &steering->usual, view, clock_steady_ms());
    VEC_EACH (strain, &steering->lagging)
        VEC_PUSH(arena, &strains, *strain);
    return strains;
}

/* The operator may have changed the throttle since the last look. */
static struct rate_choice choice_for(struct arena *arena, const struct steering *steering, const struct run_head *head)
{
    return is_copying(head) && range_memory_is_of(&steering->memory, &head->pacing)
               ? range_choose(arena, &steering->memory)
               : (struct rate_choice){head->pacing.throttle, NULL};
}

static bool look(void *context)
{
    struct steering *steering = context;
    const struct situation *s = steering->situation;
    const struct run_head *head = &s->run->head;
    if (head->pacing.throttle_high == 0 || (head->batch.kind != BATCH_DATA && !is_copying(head)))
        return false;
    if (!steering->job->asker) {
        if (!steering->told_of_gap)
            job_say(steering->job, "the throttle cannot move within its range, because the brokers are not asked");
        steering->told_of_gap = true;
        return false;
    }
    if (clock_steady_ms() < steering->looked_ms + steering->tick_ms)
        return false;
    arena_reset(steering->scratch);
    if (clock_steady_ms() >= steering->survey_due_ms)
        survey(steering, s->cluster);
    int64_t now_ms = clock_steady_ms(), ticks = (now_ms - steering->looked_ms) / steering->tick_ms;
    steering->looked_ms += ticks * steering->tick_ms;

    /* A look before the batch is submitted only shows what is usual. */
    struct strains strains = find_strains(steering, s);
    if (!is_copying(head) || interrupt_requested())
        return false;
    range_observe(steering->lasting, &steering->memory, &head->pacing, &strains, ticks);
    struct rate_choice choice = choice_for(steering->scratch, steering, head);
    if (choice.rate != head->pacing.throttle) {
        steering->told_of_low_end = false;
        return true;
    }
    if (!steering->told_of_low_end)
        job_say(steering->job, choice.reason);
    steering->told_of_low_end |= choice.reason != NULL;
    return false;
}

struct chore steering_chore(struct steering *steering, const struct situation *s)
{
    steering->situation = s;
    return (struct chore){look, steering};
}

struct step steering_amend(struct arena *arena, const struct steering *steering, const struct situation *s,
                           struct step step)
{
    struct rate_choice choice = choice_for(arena, steering, &s->run->head);
    if (step.kind != STEP_WAIT || choice.rate == s->run->head.pacing.throttle)
        return step;
    /* The record and the brokers' rates change in one transaction. */
    struct run run = *s->run;
    struct situation changed = *s;
    run.head.pacing.throttle = choice.rate;
    changed.run = &run;
    step = next_step(arena, &changed);
    if (step.kind == STEP_WAIT)
        return step_of(&changed, STEP_NOTE, choice.reason);
    step.reason = step.reason ? arena_printf(arena, "%s; %s", choice.reason, step.reason) : choice.reason;
    return step;
}
