#include "safety/min_isr.h"

#include "model/paths.h"

static int32_t higher(int32_t a, int32_t b)
{
    return a > b ? a : b;
}

struct min_isr min_isr_of(const struct cluster *cluster, const struct guards *guards, const char *topic,
                          struct broker_list leaders, size_t replication_factor)
{
    if (cluster_unreadable(cluster, PATH_TOPIC_CONFIGS "/%s", topic))
        return (struct min_isr){1, INT32_MAX, FACT_ZNODE};
    int32_t own = cluster_min_isr_on(cluster, topic, (struct broker_list){0}, 0);
    if (own > 0)
        return (struct min_isr){.least = own, .most = own};
    /* A broker that is down leads nothing until it is back, and is asked then. */
    bool any_untold = leaders.count == 0 && guards->min_isr == 0;
    int32_t known = leaders.count ? 1 : higher(1, guards->min_isr);
    VEC_EACH (id, &leaders) {
        int32_t minimum = cluster_min_isr_on(cluster, topic, (struct broker_list){id, 1}, guards->min_isr);
        known = higher(known, minimum);
        any_untold |= minimum == 0 && broker_is_alive(cluster, *id);
    }
    int32_t highest_usual = higher(2, (int32_t)replication_factor - 1);
    return (struct min_isr){known, any_untold ? higher(known, highest_usual) : known, FACT_MIN_ISR};
}

static size_t value_nearest(struct min_isr minimum, size_t guess)
{
    size_t least = (size_t)minimum.least, most = (size_t)minimum.most;
    return guess < least ? least : guess > most ? most : guess;
}

static bool stops_writes(const struct isr_change *change, size_t guess)
{
    size_t before = value_nearest(change->before, guess), after = value_nearest(change->after, guess);
    return (change->in_sync_before >= before && change->in_sync_after < after) ||
           (change->shortened_to > 0 && change->shortened_to < after);
}

struct verdict judge_isr_change(struct arena *arena, const struct isr_change *change)
{
    /* Above both counts, every guess gives the same answer. */
    size_t guesses =
        1 + (change->in_sync_before > change->in_sync_after ? change->in_sync_before : change->in_sync_after);
    size_t harmful = 0;
    for (size_t guess = 1; guess <= guesses; guess++)
        harmful += stops_writes(change, guess);
    if (harmful == 0)
        return verdict_safe();
    size_t left = change->in_sync_after;
    const char *outcome = arena_printf(arena, "%zu replica%s would be left in sync", left, text_plural(left));
    struct min_isr minimum = change->after;
    if (harmful == guesses)
        return verdict_harmful(HARM_DOWNTIME,
                               arena_printf(arena, "%s and " KEY_MIN_ISR " is %s%d, so writes with acks=all would fail",
                                            outcome, minimum.least < minimum.most ? "at least " : "", minimum.least));
    return verdict_unknown(HARM_DOWNTIME, minimum.missing,
                           arena_printf(arena, "%s, and %s, so writes with acks=all may fail", outcome,
                                        minimum.missing == FACT_ZNODE ? "the topic's config with its " KEY_MIN_ISR
                                                                        " cannot be read"
                                                                      : "the brokers' " KEY_MIN_ISR " is not known"));
}

enum min_isr_cap min_isr_cap_on(const struct cluster *cluster, broker_id leader)
{
    int32_t release = broker_release(cluster, leader);
    if (release > 0)
        return release >= RELEASE(3, 7) ? CAP_YES : CAP_NO;
    return cluster->controller.since_3_4 || cluster->controller.id == NO_BROKER ? CAP_MAYBE : CAP_NO;
}
