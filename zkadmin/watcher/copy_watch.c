#include "watcher/copy_watch.h"

#include "base/clock.h"
#include "progress/diagnosis.h"

enum { MOST_SAMPLED = 500, PRODUCE_PATIENCE_MS = 8 * 1000 };

struct copy_watch copy_watch_new(struct arena *arena)
{
    return (struct copy_watch){.meter = copy_meter_new(arena),
                               .words = arena_child(arena),
                               .spare_words = arena_child(arena),
                               .survey_arena = arena_child(arena)};
}

bool copy_watch_survey(struct copy_watch *watch, const struct sampler *sampler, const struct cluster *cluster,
                       int64_t since_ms)
{
    if (!sampler->asker || (watch->survey && watch->surveyed_ms >= since_ms))
        return false;
    arena_reset(watch->survey_arena);
    watch->surveyed_ms = clock_steady_ms();
    watch->survey =
        asker_ask_needing(watch->survey_arena, sampler->asker, cluster,
                          (struct question){.parts = VIEW_LOG_DIRS, .timeout_ms = SAMPLE_TIMEOUT_MS}, watch->needed);
    return true;
}

void copy_watch_list_waiting(struct arena *arena, const struct copy_watch *watch, struct plan *partitions)
{
    copies_list_partitions(arena, &watch->meter.copies, COPY_WAITING, MOST_SAMPLED, partitions);
}

bool copy_watch_wants_reading(const struct copy_watch *watch, const struct sample *sample, const struct status *status)
{
    return (watch->meter.has_sizes || tells_sizes(sample->view)) &&
           (sample->taken_ms != watch->meter.view_ms || status->done != watch->done ||
            status->in_flight != watch->in_flight);
}

void copy_watch_read(struct copy_watch *watch, struct copies copies, const struct cluster *cluster,
                     const struct sample *sample, const struct pacing *pacing, int64_t leaders_ms,
                     const struct status *status)
{
    copy_meter_read(&watch->meter, &(struct meter_reading){copies, cluster, sample->view, &sample->rates, watch->survey,
                                                           pacing, sample->taken_ms, clock_steady_ms(), leaders_ms});
    watch->done = status->done;
    watch->in_flight = status->in_flight;

    struct arena *words = watch->spare_words;
    arena_reset(words);
    watch->trouble = copy_trouble_of(words, &watch->meter, sample->view, PRODUCE_PATIENCE_MS, &watch->trouble);
    watch->spare_words = watch->words;
    watch->words = words;
}

void copy_watch_fill_bytes(const struct copy_watch *watch, struct status *status)
{
    if (!watch->meter.has_sizes)
        return;
    struct copied_bytes bytes = copy_meter_bytes(&watch->meter);
    status->bytes_total = bytes.total;
    status->bytes_done = bytes.copied;
    int64_t rate = copy_meter_rate(&watch->meter);
    status->bytes_per_second = rate > 0 && copy_meter_sees_all(&watch->meter) ? rate : 0;
}

void copy_watch_fill_time(const struct copy_watch *watch, struct status *status)
{
    const struct copy_meter *meter = &watch->meter;
    if (!meter->has_sizes)
        return;
    if ((status->obstacle && !status->obstacle_is_routine) ||
        copies_count(&meter->copies, COPY_DONE) == meter->copies.count)
        status->left_ms = -1;
    else if (meter->busiest.ms > 0 || meter->batches <= 1)
        status->left_ms = copy_meter_left_ms(meter, clock_steady_ms());
}

void copy_watch_screen_time(const struct copy_watch *watch, const struct watcher *watcher, struct status *status)
{
    if (watch->meter.has_sizes &&
        (status->left_ms < SHORTEST_ESTIMATE_MS || watcher->advanced_ms - watcher->began_ms < SHORTEST_ESTIMATE_MS))
        status->left_ms = -1;
}

const char *copy_watch_diagnose(struct arena *arena, const struct copy_watch *watch, const struct cluster *cluster,
                                const struct plan *moves, int64_t quiet_ms, int64_t patience_ms)
{
    const char *cause = diagnose(arena, cluster, moves, quiet_ms, INT64_MAX);
    if (cause || watch->trouble.text)
        return cause ? cause : watch->trouble.text;
    return copy_meter_sees_all(&watch->meter) ? NULL : diagnose(arena, cluster, moves, quiet_ms, patience_ms);
}
