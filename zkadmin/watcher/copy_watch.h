/* Turns the brokers' samples into the bytes, the time left and the obstacle of a status. */
#pragma once
#include "model/status.h"
#include "progress/copy_trouble.h"
#include "watcher/sampler.h"
#include "watcher/watcher.h"

struct copy_watch {
    struct copy_meter meter;
    struct copy_trouble trouble;
    struct arena *words, *spare_words;
    const struct cluster_view *survey; /* every replica's size; NULL before the first, and if brokers are not asked */
    struct arena *survey_arena;
    struct broker_list needed; /* a survey waits for these if they are slow; the caller may set them */
    int64_t surveyed_ms;
    size_t done, in_flight; /* at the last reading */
};

struct copy_watch copy_watch_new(struct arena *arena);
/* Asks for a new survey if the last was begun before `since_ms`, on the steady clock. True if it did. */
bool copy_watch_survey(struct copy_watch *watch, const struct sampler *sampler, const struct cluster *cluster,
                       int64_t since_ms);
/* Adds some partitions that are yet to be copied, whose produce rates the estimate needs. */
void copy_watch_list_waiting(struct arena *arena, const struct copy_watch *watch, struct plan *partitions);
/* Whether the brokers tell sizes, and a sample or the counts of `status` are new since the last reading. */
bool copy_watch_wants_reading(const struct copy_watch *watch, const struct sample *sample, const struct status *status);
/* `pacing` is that of the run which the waiting copies belong to, or NULL. */
void copy_watch_read(struct copy_watch *watch, struct copies copies, const struct cluster *cluster,
                     const struct sample *sample, const struct pacing *pacing, int64_t leaders_ms,
                     const struct status *status);
/* Replaces the bytes of `status` with the measured ones, if there are any. */
void copy_watch_fill_bytes(const struct copy_watch *watch, struct status *status);
/* Once its obstacle is set: replaces its estimate, unless no copy lasts long enough to be measured. */
void copy_watch_fill_time(const struct copy_watch *watch, struct status *status);
/* Drops an estimate of `watcher` that rests on too little, or is too short to hold. */
void copy_watch_screen_time(const struct copy_watch *watch, const struct watcher *watcher, struct status *status);
/* Like diagnose(), which it asks first; but copies that the brokers tell of are judged on their figures. */
const char *copy_watch_diagnose(struct arena *arena, const struct copy_watch *watch, const struct cluster *cluster,
                                const struct plan *moves, int64_t quiet_ms, int64_t patience_ms);
