#include "watcher/copy_watch.h"

#include "base/clock.h"
#include "progress/diagnosis.h"

enum {
    MOST_SAMPLED = 500,             /* the waiting ones fill a question up to this, which a broker answers at once */
    PRODUCE_PATIENCE_MS = 8 * 1000, /* a shorter burst of a producer is no trouble */
};

struct copy_watch copy_watch_new(struct arena *arena, const struct asker *asker)
{
    return (struct copy_watch){.sampler = sampler_new(arena, asker),
                               .meter = copy_meter_new(arena),
                               .words = arena_child(arena),
                               .spare_words = arena_child(arena),
                               .survey_arena = arena_child(arena)};
}

/* Batches keep the busiest brokers at work, so those are asked anyway. */
void copy_watch_sample(struct arena *scratch, struct copy_watch *watch, const struct cluster *cluster,
                       struct broker_list brokers, struct plan running)
{
    brokers = asker_worth_asking(scratch, watch->sampler.asker, cluster, brokers);
    VEC_EACH (copy, &watch->meter.copies)
        if (running.count < MOST_SAMPLED && copy->stage == COPY_WAITING && copy->bytes != 0 &&
            brokers_contain(brokers, copy->from))
            plan_add(scratch, &running, copy->topic, copy->partition);
    sampler_take(&watch->sampler, cluster, brokers, &running);
}

bool copy_watch_wants_reading(const struct copy_watch *watch, const struct status *status)
{
    const struct sample *sample = &watch->sampler.latest;
    return (watch->meter.has_sizes || tells_sizes(sample->view) || tells_sizes(watch->survey)) &&
           (clock_steady_ms() - watch->meter.now_ms >= SECOND_MS || sample->taken_ms != watch->meter.view_ms ||
            status->done != watch->done || status->in_flight != watch->in_flight);
}

void copy_watch_read(struct copy_watch *watch, struct copies copies, const struct cluster *cluster,
                     const struct run *run, const struct status *status)
{
    const struct sample *sample = &watch->sampler.latest;
    struct meter_reading reading = {copies,           cluster,
                                    sample->view,     &sample->rates,
                                    watch->survey,    run ? &run->head.pacing : NULL,
                                    sample->taken_ms, .now_ms = clock_steady_ms()};
    if (run)
        reading.leaders = leader_phase_of(watch->spare_words, cluster, run);
    copy_meter_read(&watch->meter, &reading);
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
    else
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
