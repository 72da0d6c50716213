/* What stopping some brokers would do to each partition. `safe-to-stop` and `roll` both ask here. Pure. */
#pragma once
#include "safety/min_isr.h"

/* A partition that would go offline, or have fewer replicas in sync than its minimum. */
struct stop_risk {
    const char *topic;
    int32_t partition;
    struct broker_list replicas; /* in mid-move, those that it is going to */
    struct broker_list in_sync;  /* now, as ZooKeeper lists them */
    struct broker_list awaited;  /* of `replicas`, those that would keep running and are not in sync */
    size_t left;                 /* in sync after the stop; after its move too, if that leaves fewer */
    struct min_isr minimum;
    struct verdict placed; /* with all replicas in sync, so waiting does not change it */
    bool accepted;         /* the operator has allowed that */
    bool moving;
    bool waits; /* fewer would be left than after the awaited ones have caught up */
};

/* A partition that is offline already. If its last in-sync replica comes back empty, that leads and erases the others.
 */
struct stop_leaderless {
    const char *topic;
    int32_t partition;
    struct broker_list last_in_sync;
    bool has_others; /* replicas that were behind, and could be elected */
    bool forbids;    /* its last in-sync replica is on a failed disk of a broker that is to stop */
};

/* From best to worst. The last two are harmful: for now, and as the replicas are placed. */
enum stop_answer { STOP_SAFE, STOP_UNKNOWN, STOP_NOT_YET, STOP_NEVER };

struct stop_verdict {
    struct broker_list brokers;
    broker_id restarting;
    enum stop_answer answer;
    VEC(struct stop_risk) risks;            /* sorted */
    VEC(struct stop_leaderless) leaderless; /* sorted */
    size_t assumed;                         /* partitions whose minimum is not known, safe ones too */
    struct broker_list silent;              /* they keep it from being safe, and are registered */
    struct plan stalled;                    /* moves that cannot end while these brokers are down */
    struct names unreadable;                /* topics and partitions that cannot be judged */
    bool unreadable_forbids;                /* they count as never safe, unless their downtime is allowed */
    bool no_controller;                     /* so nobody would move the leaders away */
    const struct unreadable *trap; /* the controller is among them, and no other could start. No flag waives this */
    bool znodes_are_lost;          /* and only the running brokers still know what they held */
};

struct stop_verdicts {
    VEC_FIELDS(struct stop_verdict);
};

/* The partitions that have a replica on one of `brokers`, or are about to get one. */
struct plan partitions_touching(struct arena *arena, const struct cluster *cluster, struct broker_list brokers);
/* Needs all topics, and the states and configs of partitions_touching; for the controller, all states.
 * Allowed downtime waives what waiting cannot cure, and nothing else. `restarting` is a broker that somebody else's
 * roll is about to take down, or NO_BROKER. */
struct stop_verdict judge_stop(struct arena *arena, const struct cluster *cluster, struct broker_list brokers,
                               broker_id restarting, const struct guards *guards);
struct stop_verdicts judge_each_stop(struct arena *arena, const struct cluster *cluster, struct broker_list brokers,
                                     broker_id restarting, const struct guards *guards);
/* Why it is not safe, as a clause that names a few partitions. NULL for STOP_SAFE. */
const char *stop_obstacle_text(struct arena *arena, const struct cluster *cluster, const struct stop_verdict *verdict);
/* False, with an ERR_UNREACHABLE, if it is unknown, or waits for a broker that is out of our reach. */
bool stop_can_be_decided(struct arena *arena, const struct cluster *cluster, const struct stop_verdict *verdict,
                         struct error *err);

/* Those that have no leader, or whose in-sync replicas are all gone or silent. With a broker, only its partitions, less
 * those that wait for that very broker. */
struct plan partitions_offline(struct arena *arena, const struct cluster *cluster, broker_id broker);

/* The registered brokers, rack by rack. */
struct broker_list brokers_by_rack(struct arena *arena, const struct cluster *cluster);
/* The same order, but for the controller, which goes last so that its role moves only once. */
struct broker_list controller_last(struct arena *arena, const struct cluster *cluster, struct broker_list brokers);
