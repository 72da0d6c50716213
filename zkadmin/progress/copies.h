/* The new replicas that moves need, each with the bytes that it has yet to fetch. Pure. */
#pragma once
#include "model/view.h"
#include "progress/progress.h"

enum copy_stage {
    COPY_UNASKED, /* nobody is going to start it */
    COPY_WAITING, /* for a later batch */
    COPY_RUNNING,
    COPY_DONE,
};

/* A sum over time in which old terms fade. */
struct flow {
    double bytes, ms;
};

struct copy {
    const char *topic;
    int32_t partition;
    broker_id to, from; /* `from` is the leader, or NO_BROKER */
    enum copy_stage stage;
    int32_t in_sync_followers; /* of the partition; counted in its first running copy only */
    int64_t bytes, left;       /* the whole, or SIZE_UNKNOWN; and what `to` lacks of it */
    /* The rest is the meter's. Times are on the steady clock, and 0 is never. */
    int64_t held, held_ms;             /* the size on `to`, and when it was told */
    int64_t began_ms, grew_ms;         /* since when it is watched, and when it last grew */
    int64_t absent_ms;                 /* since when `to` has no such replica */
    int64_t throttle_in, throttle_out; /* under which `received` was measured */
    struct flow received, produced;
    double last_received; /* between the last two samples */
    bool log_grows;       /* nothing is deleted from the partition */
};

/* Sorted by topic, partition and `to`. */
struct copies {
    VEC_FIELDS(struct copy);
};

struct copied_bytes {
    bool known; /* the brokers told of every copy */
    int64_t total, copied;
};

void flow_add(struct flow *flow, double bytes, double ms, double memory_ms);
double flow_rate(struct flow flow); /* bytes per second; 0 before anything was added */

/* For one move after another, in the order of their plan. `partition` may be NULL, and then `leader` is taken. The
 * copies that are in sync are done, whatever `stage` says. */
void copies_add(struct arena *arena, struct copies *copies, const struct cluster *cluster, const struct move *move,
                const struct partition *partition, struct broker_list newcomers, broker_id leader,
                enum copy_stage stage);
/* ZooKeeper does not show which replicas of a finished move were new. They count if the open `run` or `earlier`
 * knows them; each may be NULL. Borrows names from the plan. */
struct copies copies_of_progress(struct arena *arena, const struct progress *progress, const struct run *run,
                                 const struct cluster *cluster, const struct copies *earlier);
const struct copy *copies_find(const struct copies *copies, const struct copy *like);
size_t copies_count(const struct copies *copies, enum copy_stage stage);
/* Adds the partitions of copies in `stage`, until there are `most` in all. */
void copies_list_partitions(struct arena *arena, const struct copies *copies, enum copy_stage stage, size_t most,
                            struct plan *partitions);
bool tells_sizes(const struct cluster_view *view); /* some broker did; `view` may be NULL */
/* What `follower`, which may be NULL, lacks of the leader's log. */
int64_t bytes_lacking(const struct broker_view *leader_broker, const struct replica_view *leader,
                      const struct replica_view *follower);

/* Kafka measures a throttle over 11 seconds. A broker may spend all of that at once, and then stand still. */
enum { THROTTLE_WINDOW_MS = 11 * 1000 };

/* All that one broker sends as a leader, or fetches as a follower. Kafka throttles each side by itself, so the copies
 * on a side share its rate, and the busiest side sets the time. */
struct broker_side {
    broker_id broker;
    bool sends;
    int64_t throttle; /* as the broker's config has it, or THROTTLE_OFF */
    /* Of the running copies. Rates are in bytes per second. */
    size_t running;
    double left, received, produced;
    double upkeep;        /* what in-sync followers fetch of those partitions; Kafka counts it against the throttle */
    double last_received; /* bytes, between the last two samples */
    int64_t grew_ms;      /* when one of them last grew */
    /* Of the waiting ones. */
    size_t waiting;
    double waiting_bytes, waiting_produced, waiting_growth;
};

struct broker_sides {
    VEC_FIELDS(struct broker_side); /* two for each live broker */
};

struct broker_sides sides_of(struct arena *arena, const struct cluster *cluster, const struct copies *copies);
struct broker_side *sides_find(const struct broker_sides *sides, broker_id broker,
                               bool sends);       /* NULL if the broker is down */
double side_load(const struct broker_side *side); /* the rate that only keeps its running copies from falling behind */
