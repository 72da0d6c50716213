/* The mean produce rates of the last hours, from the timestamps in the logs. Producers set those, so they are doubted.
 */
#pragma once
#include "logs/produce_rates.h"

/* Since 1970. A producer's clock may be off by the distance of `recent_ms` and `ahead_ms` from `now_ms`. */
struct period {
    int64_t since_ms, recent_ms, now_ms, ahead_ms;
};

struct mean_rate {
    const char *topic;
    int32_t partition;
    int64_t offsets;         /* that the log gained */
    int64_t span_ms;         /* in this time: the period, or less if the log does not reach back that far */
    int64_t surviving_ms;    /* the age of the first of those messages that it still holds */
    double bytes_per_offset; /* the mean of the whole log */
    bool quiet;              /* no message claims to be recent. If the log grows all the same, its timestamps lie */
    bool compacted;          /* it has more offsets than messages */
    bool purged;             /* it holds so little time that its size may be mostly of deleted messages */
    enum log_trend trend;
};

struct mean_rates {
    VEC_FIELDS(struct mean_rate); /* sorted */
};

struct period period_before(int64_t now_ms, int64_t length_ms);
/* False if the timestamps are absent or senseless, or the log is too new. `history` is NULL if it was not told. */
bool mean_rate_of(const struct partition_view *log, const struct log_history *history, struct period period,
                  bool compacted, struct mean_rate *mean);

/* What a look at the growing logs adds. `live` is that partition's rate, or NULL. */
bool mean_needs_look(const struct mean_rate *mean);
bool mean_is_refuted(const struct mean_rate *mean, const struct produce_rate *live);
bool mean_needs_longer_look(const struct mean_rate *mean, const struct produce_rate *live);
/* Appends the rates of those that `live` does not refute, and notes in `origin` how much they cover. */
void mean_rates_finish(struct arena *arena, const struct mean_rates *means, const struct produce_rates *live,
                       struct period period, struct produce_rates *rates, struct rate_origin *origin);
