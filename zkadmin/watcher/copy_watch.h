/* Asks the brokers about copies, and turns their answers into the bytes, the time left and the obstacle of a status. */
#pragma once
#include "model/status.h"
#include "progress/copy_trouble.h"
#include "watcher/sampler.h"
#include "watcher/watcher.h"

struct copy_watch {
    struct sampler sampler;
    struct copy_meter meter;
    struct copy_trouble trouble;
    struct arena *words, *spare_words;
    struct cluster_view *survey; /* for the sizes of copies that do not run; the caller's to ask for. May be NULL */
    struct arena *survey_arena;
    int64_t surveyed_ms;
    size_t done, in_flight; /* at the last reading */
};

struct copy_watch copy_watch_new(struct arena *arena, const struct asker *asker); /* `asker` may be NULL */
/* Asks `brokers` about the `running` partitions, and about some of theirs that are yet to be copied, whose produce
 * rates the estimate needs. */
void copy_watch_sample(struct arena *scratch, struct copy_watch *watch, const struct cluster *cluster,
                       struct broker_list brokers, struct plan running);
/* Whether the brokers tell sizes, and the last reading is a second old or lacks a sample or the counts of `status`. */
bool copy_watch_wants_reading(const struct copy_watch *watch, const struct status *status);
/* `run` is the one that will begin the waiting copies, with its body; or NULL. */
void copy_watch_read(struct copy_watch *watch, struct copies copies, const struct cluster *cluster,
                     const struct run *run, const struct status *status);
/* Replaces the bytes of `status` with the measured ones, if there are any. */
void copy_watch_fill_bytes(const struct copy_watch *watch, struct status *status);
/* Once its obstacle is set: replaces its estimate, if the brokers tell sizes. */
void copy_watch_fill_time(const struct copy_watch *watch, struct status *status);
/* Drops an estimate of `watcher` that rests on too little, or is too short to hold. */
void copy_watch_screen_time(const struct copy_watch *watch, const struct watcher *watcher, struct status *status);
/* Like diagnose(), which it asks first; but copies that the brokers tell of are judged on their figures. */
const char *copy_watch_diagnose(struct arena *arena, const struct copy_watch *watch, const struct cluster *cluster,
                                const struct plan *moves, int64_t quiet_ms, int64_t patience_ms);
