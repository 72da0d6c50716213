/* The one way to measure rates: asks brokers for sizes and offsets, again and again, and compares the answers. */
#pragma once
#include "logs/produce_rates.h"
#include "store/asker.h"

enum { SAMPLE_TIMEOUT_MS = 1500 }; /* a frozen broker holds a loop up for this long, once */

struct sample {
    const struct cluster_view *view; /* NULL before the first sample, and if the brokers are not asked */
    struct produce_rates rates;      /* since the sample before */
    int64_t taken_ms;                /* on the steady clock */
};

/* Of copies: its samples have the followers' offsets too. */
struct sampler {
    const struct asker *asker;
    struct sample latest;
    struct configs policies; /* the cleanup.policy and tiering of each topic that needed it; in `lasting` */
    struct arena *lasting, *arena, *arena_before;
    int64_t due_ms;
    bool skips_policies;
};

struct sampler sampler_new(struct arena *arena, const struct asker *asker); /* `asker` may be NULL */
/* For a command that looks a few times: asks all brokers, with the asker's timeout. The sample is in `lasting`. */
struct sample sampler_take_and_keep(struct sampler *sampler, const struct cluster *cluster,
                                    const struct plan *partitions);
/* For a loop, in which one is due about once a second. Each lives until the second after it. */
void sampler_take(struct sampler *sampler, const struct cluster *cluster, struct broker_list brokers,
                  const struct plan *partitions);
bool sampler_is_due(const struct sampler *sampler);
/* The shorter of `wait_ms` and the time until the next sample is due; never 0. */
int64_t sampler_shorten_wait(const struct sampler *sampler, int64_t wait_ms);

/* Without the policy a compacted log that grows counts like any other, which is the safe side for a disk. */
enum compaction { COMPACTION_ASKED, COMPACTION_NOT_ASKED };

/* Waits until `over_ms` after `first`, a view of `partitions` (NULL for all) with VIEW_OFFSETS, and asks all brokers
 * again. Gives their last answer, and the rates of the whole time. If no leader had told offsets, it gives `first`. */
struct sample measure_produce_rates(struct arena *arena, const struct asker *asker, const struct cluster *cluster,
                                    const struct plan *partitions, const struct cluster_view *first, int64_t over_ms,
                                    enum compaction compaction);
