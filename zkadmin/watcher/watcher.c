#include "watcher/watcher.h"

#include "base/clock.h"

void watcher_begin_look(struct watcher *watcher)
{
    watcher->look_began_ms = clock_steady_ms();
}

static uint64_t mix(uint64_t hash, int64_t value)
{
    return (hash ^ (uint64_t)value) * UINT64_C(1099511628211);
}

/* Only up to the start of this look is it known that nothing changed. */
static int64_t unchanged_ms(const struct watcher *watcher, struct last_change *last, uint64_t fingerprint)
{
    if (fingerprint != last->fingerprint)
        *last = (struct last_change){fingerprint, clock_steady_ms()};
    return watcher->look_began_ms > last->at_ms ? watcher->look_began_ms - last->at_ms : 0;
}

int64_t watcher_quiet_ms(struct watcher *watcher, const struct cluster *cluster)
{
    uint64_t fingerprint = mix(mix(1, cluster->controller.id), cluster->controller.epoch), states = 1;
    fingerprint = mix(mix(fingerprint, cluster->reassignment.changed_zxid), cluster->election.changed_zxid);
    VEC_EACH (topic, &cluster->topics) {
        fingerprint = mix(fingerprint, topic->changed_zxid);
        VEC_EACH (partition, &topic->partitions)
            states = partition->state ? mix(states, partition->state->version) : states;
    }
    watcher->still_ms = unchanged_ms(watcher, &watcher->of_anything, fingerprint ^ states);
    return unchanged_ms(watcher, &watcher->of_controller, fingerprint);
}

void watcher_backdate(struct watcher *watcher, const struct cluster *cluster, const struct plan *in_flight)
{
    int64_t newest_ms = cluster->reassignment.created_ms;
    VEC_EACH (move, in_flight) {
        const struct topic *topic = cluster_topic(cluster, move->topic);
        const struct partition *partition = topic ? topic_partition(topic, move->partition) : NULL;
        if (topic && topic->changed_ms > newest_ms)
            newest_ms = topic->changed_ms;
        if (partition && partition->state && partition->state->changed_ms > newest_ms)
            newest_ms = partition->state->changed_ms;
    }
    watcher_quiet_ms(watcher, cluster);
    if (newest_ms > 0 && newest_ms < cluster->seen_at_ms)
        watcher->of_anything.at_ms -= cluster->seen_at_ms - newest_ms;
}

static double share_done(const struct status *status)
{
    if (status->bytes_total > 0)
        return (double)status->bytes_done / (double)status->bytes_total;
    return status->total > 0 ? (double)status->done / (double)status->total : 1;
}

void watcher_estimate(struct watcher *watcher, struct status *status)
{
    int64_t now = clock_steady_ms();
    double share = share_done(status);
    if (!text_equal(watcher->activity, status->activity) || share < watcher->first_share) {
        watcher->activity = status->activity;
        watcher->began_ms = now;
        watcher->first_share = watcher->last_share = share;
    }
    if (share != watcher->last_share)
        watcher->advanced_ms = now;
    watcher->last_share = share;
    status->left_ms = -1;
    if (share <= watcher->first_share || share >= 1)
        return;
    /* Count down from the pace so far; once that has run out, we no longer know. */
    double whole_ms = (double)(watcher->advanced_ms - watcher->began_ms) / (share - watcher->first_share);
    status->left_ms = (int64_t)(whole_ms * (1 - share)) - (now - watcher->advanced_ms);
}
