#include "steps/throttle_range.h"

#include "base/clock.h"
#include "base/units.h"
#include "model/bounds.h"

/* Shares of the time in which the worst broker was strained. */
enum {
    OVERLOADED_PERCENT = 80, /* of one window */
    STRAINED_PERCENT = 60,   /* of two */
    CALM_PERCENT = 30,       /* half of that, so that a rise does not bring a fall at once */
    IDLE_PERCENT = 20,       /* what a cluster shows with no copy: a slow answer now and then */
};

enum {
    MOST_TICKS_PER_LOOK = TICKS_PER_WINDOW / 2, /* so that no single look decides */
    WINDOWS_AFTER_FALL = 3,                     /* Kafka rests after a fall, which looks calm */
    REMEMBERED_TICKS = 6 * TICKS_PER_WINDOW,    /* fit in a uint64_t */
    MOST_RETRY_WINDOWS = 24,                    /* a few minutes, since the other load changes */
    DEFAULT_WINDOW_SECONDS = 11,                /* Kafka's */
    SHORTEST_WINDOW_SECONDS = 2,                /* so that brokers are asked at most five times a second */
    LONGEST_WINDOW_SECONDS = 60,                /* so that the rate still moves */
};

const char *const quota_window_keys[] = {"replication.quota.window.num", "replication.quota.window.size.seconds", NULL};

int64_t quota_window_ms(const struct cluster_view *view)
{
    int64_t longest = 0, samples, seconds;
    VEC_EACH (broker, &view->brokers)
        if (config_get_number(&broker->config, quota_window_keys[0], &samples) &&
            config_get_number(&broker->config, quota_window_keys[1], &seconds) && samples > 0 && seconds > 0)
            longest = most(longest, least(samples, LONGEST_WINDOW_SECONDS) * least(seconds, LONGEST_WINDOW_SECONDS));
    return SECOND_MS *
           (longest ? most(SHORTEST_WINDOW_SECONDS, least(longest, LONGEST_WINDOW_SECONDS)) : DEFAULT_WINDOW_SECONDS);
}

bool run_is_copying(const struct run_head *head)
{
    return head->disk_moves.count > 0 ||
           (head->batch.kind == BATCH_DATA && head->batch.submitted && head->deposing == DEPOSING_NONE);
}

static bool range_memory_is_of(const struct range_memory *memory, const struct pacing *pacing)
{
    return memory->rate == pacing->throttle && memory->low == pacing->throttle_low &&
           memory->high == pacing->throttle_high;
}

/* The lowest rate that is close to the one that failed. */
static int64_t near_failure(const struct range_memory *memory)
{
    return memory->failed_rate ? memory->failed_rate - memory->failed_rate / 8 : INT64_MAX;
}

static void note_new_rate(struct range_memory *memory, const struct pacing *pacing)
{
    bool same_range = memory->low == pacing->throttle_low && memory->high == pacing->throttle_high;
    bool falls = same_range && pacing->throttle < memory->rate;
    if (falls) {
        bool failed_again = !memory->fell && memory->rate >= near_failure(memory);
        memory->retry_windows = failed_again ? least(2 * memory->retry_windows, MOST_RETRY_WINDOWS)
                                             : most(memory->retry_windows, WINDOWS_AFTER_FALL);
        memory->failed_rate = memory->rate;
    } else if (!same_range || memory->rate >= memory->failed_rate) {
        memory->failed_rate = memory->retry_windows = 0;
    }
    memory->fell = falls;
    memory->rate = pacing->throttle;
    memory->low = pacing->throttle_low;
    memory->high = pacing->throttle_high;
    memory->ticks = 0;
    memory->brokers.count = 0;
}

static uint64_t latest_bits(int64_t count)
{
    return (UINT64_C(1) << count) - 1;
}

void range_observe(struct arena *lasting, struct range_memory *memory, const struct pacing *pacing,
                   const struct strains *strains, int64_t ticks)
{
    if (!range_memory_is_of(memory, pacing)) {
        note_new_rate(memory, pacing);
        ticks = 1;
    }
    /* The first half of the time between two looks is taken to be like the first, and the rest like the second. */
    ticks = most(1, least(ticks, MOST_TICKS_PER_LOOK));
    uint64_t second_half = latest_bits((ticks + 1) / 2), first_half = latest_bits(ticks) & ~second_half;
    memory->ticks += ticks;
    VEC_EACH (broker, &memory->brokers) {
        broker->strained = broker->strained << ticks | (broker->strained & 1 ? first_half : 0);
        broker->lagged <<= ticks;
    }
    VEC_EACH (strain, strains) {
        if (!VEC_FIND_ID(&memory->brokers, strain->broker)) {
            VEC_PUSH(lasting, &memory->brokers, (struct broker_memory){.id = strain->broker});
            VEC_SORT(&memory->brokers, compare_by_id);
        }
        struct broker_memory *broker = VEC_FIND_ID(&memory->brokers, strain->broker);
        broker->strained |= second_half;
        broker->lagged |= strain->kind == STRAIN_LAG;
        broker->latest = *strain;
    }
}

struct worst {
    int64_t percent;
    const struct strain *strain;
    bool any_lag;
};

/* Ticks before the last change of the rate count as calm. */
static struct worst worst_in(const struct range_memory *memory, int64_t ticks)
{
    struct worst worst = {0};
    VEC_EACH (broker, &memory->brokers) {
        int64_t percent = 100 * (int64_t)__builtin_popcountll(broker->strained & latest_bits(ticks)) / ticks;
        worst.any_lag |= (broker->lagged & latest_bits(ticks)) != 0;
        if (percent > worst.percent) {
            worst.percent = percent;
            worst.strain = &broker->latest;
        }
    }
    return worst;
}

/* To the three digits that the log shows. */
static int64_t within_range(const struct range_memory *memory, int64_t rate)
{
    int64_t unit = 1;
    while (rate / unit >= 1000)
        unit *= 10;
    return rate >= memory->high ? memory->high : most(memory->low, rate - rate % unit);
}

static struct rate_choice fall(struct arena *arena, const struct range_memory *memory, int64_t rate, struct worst worst)
{
    rate = within_range(memory, rate);
    const char *why = strain_text(arena, worst.strain), *now = rate_text(arena, rate);
    return (struct rate_choice){rate, rate == memory->rate
                                          ? arena_printf(arena, "the throttle stays at its low end, %s: %s", now, why)
                                          : arena_printf(arena, "lowered the throttle to %s: %s", now, why)};
}

static struct rate_choice rise(struct arena *arena, const struct range_memory *memory)
{
    struct rate_choice stay = {memory->rate, NULL};
    if (memory->rate == memory->high || memory->ticks < (memory->fell ? WINDOWS_AFTER_FALL : 1) * TICKS_PER_WINDOW)
        return stay;
    struct worst worst = worst_in(memory, least(memory->ticks, REMEMBERED_TICKS));
    bool sure = memory->ticks >= (int64_t)2 * TICKS_PER_WINDOW;
    if (worst.percent > (sure ? CALM_PERCENT : IDLE_PERCENT) || worst.any_lag)
        return stay;
    int64_t room = memory->high - memory->rate;
    int64_t near = near_failure(memory);
    int64_t step = least(room, most(1, memory->rate / 2));
    if (worst.percent > IDLE_PERCENT || memory->rate + step >= near)
        step = least(room, most(1, memory->rate / 5));
    if (memory->rate < near && memory->rate + step >= near && memory->ticks < memory->retry_windows * TICKS_PER_WINDOW)
        return stay;
    int64_t rate = within_range(memory, memory->rate + step);
    return (struct rate_choice){rate,
                                arena_printf(arena, "raised the throttle to %s%s: the cluster is calm",
                                             rate_text(arena, rate), rate == memory->high ? ", its high end" : "")};
}

struct rate_choice range_choose(struct arena *arena, const struct range_memory *memory)
{
    struct worst worst = worst_in(memory, TICKS_PER_WINDOW);
    if (worst.percent >= OVERLOADED_PERCENT)
        return fall(arena, memory, memory->rate / 2, worst);
    worst = worst_in(memory, (int64_t)2 * TICKS_PER_WINDOW);
    if (worst.percent >= STRAINED_PERCENT)
        return fall(arena, memory, memory->rate / 10 * 7, worst);
    return rise(arena, memory);
}

struct rate_choice range_choose_for(struct arena *arena, const struct range_memory *memory, const struct run_head *head)
{
    return memory && memory->high > 0 && run_is_copying(head) && range_memory_is_of(memory, &head->pacing)
               ? range_choose(arena, memory)
               : (struct rate_choice){head->pacing.throttle, NULL};
}
