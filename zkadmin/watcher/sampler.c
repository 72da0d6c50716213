#include "watcher/sampler.h"

#include "base/clock.h"

enum { EVERY_MS = 1000, LONGEST_REST_MS = 5000, COST_FACTOR = 10 };

struct sampler sampler_new(struct arena *arena, const struct asker *asker)
{
    return (struct sampler){.asker = asker,
                            .parts = VIEW_FOLLOWER_OFFSETS | VIEW_TOPIC_CONFIGS,
                            .arena = arena_child(arena),
                            .arena_before = arena_child(arena)};
}

bool sampler_is_due(const struct sampler *sampler)
{
    return sampler->asker && clock_steady_ms() >= sampler->due_ms;
}

void sampler_take(struct sampler *sampler, const struct cluster *cluster, const struct plan *partitions)
{
    struct arena *arena = sampler->arena_before;
    arena_reset(arena);
    sampler->arena_before = sampler->arena;
    sampler->arena = arena;
    sampler->before = sampler->latest;

    int64_t began_ms = clock_steady_ms();
    struct question question = {.parts = sampler->parts,
                                .timeout_ms = SAMPLE_TIMEOUT_MS,
                                .partitions = partitions,
                                .topic_keys = (const char *const[]){KEY_CLEANUP_POLICY, NULL}};
    struct sample sample = {.view = asker_ask(arena, sampler->asker, cluster, question)};
    sample.taken_ms = clock_steady_ms();
    if (sampler->before.view)
        sample.rates = produce_rates_between(arena, sampler->before.view, sample.view, &sampler->before.rates);
    sampler->latest = sample;
    /* Brokers that are slow to answer are asked less often. */
    int64_t rest_ms = COST_FACTOR * (sample.taken_ms - began_ms);
    sampler->due_ms = sample.taken_ms + (rest_ms < EVERY_MS          ? EVERY_MS
                                         : rest_ms > LONGEST_REST_MS ? LONGEST_REST_MS
                                                                     : rest_ms);
}

int64_t sampler_shorten_wait(const struct sampler *sampler, int64_t wait_ms)
{
    int64_t left_ms = sampler->due_ms - clock_steady_ms();
    return !sampler->asker || left_ms >= wait_ms ? wait_ms : left_ms > 0 ? left_ms : 1;
}
