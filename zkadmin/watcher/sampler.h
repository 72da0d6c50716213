/* Asks the brokers about some partitions, about once a second, for a loop that also has ZooKeeper to look after. */
#pragma once
#include "logs/produce_rates.h"
#include "store/asker.h"

enum { SAMPLE_TIMEOUT_MS = 1500 };

/* All of it lives until the second sample after its own. */
struct sample {
    const struct cluster_view *view; /* NULL before the first sample, and if the brokers are not asked */
    struct produce_rates rates;      /* since the sample before */
    int64_t taken_ms;                /* on the steady clock */
};

struct sampler {
    const struct asker *asker;
    unsigned parts; /* of enum view_part; the caller may add some */
    struct sample latest, before;
    struct arena *arena, *arena_before;
    int64_t due_ms;
};

struct sampler sampler_new(struct arena *arena, const struct asker *asker); /* `asker` may be NULL */
bool sampler_is_due(const struct sampler *sampler);
/* Asks all registered brokers. One that is frozen holds this up for 1.5 s, once, and is then not waited for. */
void sampler_take(struct sampler *sampler, const struct cluster *cluster, const struct plan *partitions);
/* The shorter of `wait_ms` and the time until the next sample is due; never 0. */
int64_t sampler_shorten_wait(const struct sampler *sampler, int64_t wait_ms);
