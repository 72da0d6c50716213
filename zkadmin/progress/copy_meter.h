/* Follows copies from sample to sample: how much is copied, how fast, and how long is left. Pure. */
#pragma once
#include "cost/batch_cost.h"
#include "logs/produce_rates.h"
#include "progress/copies.h"

struct meter_reading {
    struct copies copies;              /* as ZooKeeper shows them now; `bytes` may hold a size from elsewhere */
    const struct cluster *cluster;     /* with the brokers' configs, if they can be read */
    const struct cluster_view *view;   /* of the running copies at least, with VIEW_FOLLOWER_OFFSETS; or NULL */
    const struct produce_rates *rates; /* since the view before; or NULL */
    const struct cluster_view *survey; /* an older view, for the sizes of the others; or NULL */
    const struct pacing *pacing;       /* of the run that the waiting copies belong to; or NULL */
    int64_t view_ms, now_ms;           /* on the steady clock. The same view may be given again */
    struct batch_work leaders;         /* what follows the last copy, or nothing */
};

struct copy_meter {
    struct arena *arena, *spare;
    struct copies copies; /* their names are borrowed */
    struct broker_sides sides;
    bool brokers_tell, has_sizes; /* any sizes at all; and that of some copy */
    int64_t view_ms, now_ms;
    int64_t measured_ms;              /* the last view that added to the next two */
    struct flow all;                  /* what the copies receive together */
    struct flow busiest;              /* what passes through the busiest side, whichever that is at the time */
    int64_t throttle;                 /* of that side */
    int64_t halt_ms, longest_halt_ms; /* for which it has stood still: now, and ever */
    double even_ms;                   /* since a halt of about that length */
    struct {
        int64_t began_ms, ended_ms; /* the second is the present while it runs */
        double copies, bytes_ms;    /* `bytes_ms` is what they were expected to take */
        bool speed_was_assumed;
    } batch; /* the latest */
    /* Of the batches that were timed; old ones fade. */
    double timed_batches, timed_delay_ms; /* before them, beyond the run's own gap and pause */
    double timed_copies, timed_ms;        /* in flight, beyond the time of their bytes */
    int64_t ends_ms;                      /* 0 if there is no estimate */
};

/* The controller's delays differ by a few seconds from cluster to cluster, which is too much of a shorter time. */
enum { SHORTEST_ESTIMATE_MS = 12000 };

struct copy_meter copy_meter_new(struct arena *arena);
void copy_meter_read(struct copy_meter *meter, const struct meter_reading *reading);
struct copied_bytes copy_meter_bytes(const struct copy_meter *meter);
int64_t copy_meter_rate(const struct copy_meter *meter);                    /* negative if none was measured */
int64_t copy_meter_left_ms(const struct copy_meter *meter, int64_t now_ms); /* negative if there is no estimate */
/* Whether its leader and its target have told of a running copy lately. */
bool copy_is_measured(const struct copy_meter *meter, const struct copy *copy);
bool copy_meter_sees_all(const struct copy_meter *meter); /* some copies run, and each is measured */
