/* Keeps the time for a loop that waits: how long the cluster has been still, and how long is left. */
#pragma once
#include "model/cluster.h"
#include "model/status.h"

/* A zeroed watcher is ready. */
struct watcher {
    int64_t look_began_ms;
    struct last_change {
        uint64_t fingerprint;
        int64_t at_ms;
    } of_controller, of_anything;
    int64_t still_ms;     /* like the result of watcher_quiet_ms, but leaders and ISRs count too: for diagnosis */
    const char *activity; /* that the estimate is for */
    int64_t began_ms, advanced_ms;
    double first_share, last_share; /* of the work that was done */
};

void watcher_begin_look(struct watcher *watcher);
/* For how long the controller, the requests and the loaded topics have been as they are in `cluster`. */
int64_t watcher_quiet_ms(struct watcher *watcher, const struct cluster *cluster);
/* After the first look: takes the stillness before it from the znodes' times. Clocks differ, so only `still_ms`. */
void watcher_backdate(struct watcher *watcher, const struct cluster *cluster, const struct plan *in_flight);
void watcher_estimate(struct watcher *watcher, struct status *status);
