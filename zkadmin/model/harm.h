/* The harm that a write would do. The executor and every preview ask here, so they agree. Pure. */
#pragma once
#include "model/cluster.h"

/* From least to worst. */
enum harm {
    HARM_NONE,
    HARM_UNKNOWN_MIN_ISR, /* one replica stays in sync, and the brokers may demand more: only a warning */
    HARM_BELOW_MIN_ISR,   /* it takes writes with acks=all now, and would not: needs --allow-downtime */
    HARM_LAST_COPY,       /* nothing that stays is in sync under a live leader: no flag allows it */
};

enum { MIN_ISR_UNREADABLE = -1 };

/* The minimum ISR by which a cut to `kept` is judged. If the topic's config is unreadable, it could be any number. */
int32_t min_isr_for_cut(const struct cluster *cluster, const char *topic, struct broker_list kept, int32_t fallback);
/* Whether going from `now` to `after` replicas in sync stops writes with acks=all, or may. */
bool falls_below_min_isr(size_t now, size_t after, int32_t min_isr);
/* The harm of leaving `partition` only the replicas `kept`, now. It needs its state. `min_isr` is 0 if unknown. */
enum harm harm_of_cut(const struct cluster *cluster, const struct partition *partition, struct broker_list kept,
                      int32_t min_isr);
bool harm_forbids(enum harm harm, bool allow_downtime);
/* The same judgement as a clause that can follow "orders-0: ". NULL for HARM_NONE. */
const char *harm_text(struct arena *arena, const struct cluster *cluster, const struct partition *partition,
                      struct broker_list kept, int32_t min_isr);

/* Why no controller election may be forced beside `trap`, which cluster_controller_trap gave, and the way out. */
const char *controller_trap_text(struct arena *arena, const struct unreadable *trap);
