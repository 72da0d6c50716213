/* What the brokers' own figures say against a running copy. One that only takes long is no trouble. Pure. */
#pragma once
#include "progress/copy_meter.h"

/* From the least to the most grave. */
enum trouble_kind {
    TROUBLE_NONE,
    TROUBLE_UNKNOWN, /* the brokers did not tell of some copy, or there is none; the others are well */
    TROUBLE_STOPPED,
    TROUBLE_LOSING_GROUND,
    TROUBLE_FAILED_DISK,
};

struct copy_trouble {
    enum trouble_kind kind;
    const char *text; /* the cause and the way out; NULL for the first two kinds */
    const char *topic;
    int32_t partition;
    int64_t throttle;        /* that is too low, or THROTTLE_OFF */
    int64_t enough_throttle; /* with TROUBLE_LOSING_GROUND */
};

/* The gravest. `view` is the last that the meter read. Produce rates count once they cover `patience_ms`. `earlier` is
 * the result before, or NULL: a verdict near its limit stays, and so do its words while they are true enough. */
struct copy_trouble copy_trouble_of(struct arena *arena, const struct copy_meter *meter,
                                    const struct cluster_view *view, int64_t patience_ms,
                                    const struct copy_trouble *earlier);
/* For a caller that looks just twice, a second or more apart, with VIEW_FOLLOWER_OFFSETS and the topics'
 * cleanup.policy. The cluster needs the states of `in_flight` and the brokers' configs. Only views 25 s apart show a
 * stopped copy. */
struct copy_trouble copy_trouble_between(struct arena *arena, const struct cluster *cluster,
                                         const struct plan *in_flight, const struct cluster_view *before,
                                         const struct cluster_view *after);
