/* What stopping some brokers would do to each partition. `safe-to-stop` and `roll` both ask here. Pure. */
#pragma once
#include "model/cluster.h"

struct stop_rules {
    int32_t min_isr;     /* the brokers' default; 0 if unknown */
    bool allow_downtime; /* waives what can never be safe, and nothing else */
};

/* A partition that would go offline, or have fewer replicas in sync than its minimum. */
struct stop_risk {
    const char *topic;
    int32_t partition;
    struct broker_list replicas; /* in mid-move, those that it is going to */
    struct broker_list in_sync;  /* now */
    struct broker_list awaited;  /* of `replicas`, those that would keep running and are not in sync */
    size_t left;                 /* in sync after the stop; after its move too, if that leaves fewer */
    int32_t minimum;
    bool assumed; /* the minimum is a guess */
    bool moving;
    bool never; /* too few replicas would be left even with all in sync */
    bool waits; /* fewer would be left than after the awaited ones have caught up. It can be `never` too */
};

/* From best to worst. */
enum stop_answer { STOP_SAFE, STOP_NOT_YET, STOP_NEVER };

struct stop_verdict {
    struct broker_list brokers;
    enum stop_answer answer;
    VEC(struct stop_risk) risks;   /* sorted */
    size_t assumed;                /* partitions that were judged by a guessed minimum, safe ones too */
    struct plan stalled;           /* moves that cannot end while these brokers are down */
    struct names unreadable;       /* topics and partitions that cannot be judged; they count as never safe */
    bool no_controller;            /* so nobody would move the leaders away */
    const struct unreadable *trap; /* the controller is among them, and no other could start. No flag waives this */
};

struct stop_verdicts {
    VEC_FIELDS(struct stop_verdict);
};

/* The partitions that have a replica on one of `brokers`, or are about to get one. */
struct plan partitions_touching(struct arena *arena, const struct cluster *cluster, struct broker_list brokers);
/* Needs all topics, and the states and configs of partitions_touching; for the controller, all states. */
struct stop_verdict judge_stop(struct arena *arena, const struct cluster *cluster, struct broker_list brokers,
                               struct stop_rules rules);
struct stop_verdicts judge_each_stop(struct arena *arena, const struct cluster *cluster, struct broker_list brokers,
                                     struct stop_rules rules);
/* Why it is not safe, as a clause that names a few partitions. NULL for STOP_SAFE. */
const char *stop_obstacle_text(struct arena *arena, const struct cluster *cluster, const struct stop_verdict *verdict);

/* The registered brokers, rack by rack. */
struct broker_list brokers_by_rack(struct arena *arena, const struct cluster *cluster);
/* The same order, but for the controller, which goes last so that its role moves only once. */
struct broker_list controller_last(struct arena *arena, const struct cluster *cluster, struct broker_list brokers);
