/* What is left of a partition that has no leader, and which replica should lead it in an unclean election. Pure. */
#pragma once
#include "model/cluster.h"
#include "model/log_tip.h"
#include "model/view.h"

enum replica_fate {
    REPLICA_DOWN,
    REPLICA_LOST,     /* its broker runs, but has no working log of it */
    REPLICA_SILENT,   /* its broker is registered, and told nothing */
    REPLICA_SURVIVES, /* its broker told of its log */
};

struct remnant {
    broker_id broker;
    enum replica_fate fate;
    bool last_in_sync;
    bool outdated;                           /* another survivor has messages of a later leader, which this log lacks */
    int64_t bytes, start_offset, end_offset; /* or SIZE_UNKNOWN, OFFSET_UNKNOWN */
    struct log_tip tip;
};

/* What decided between the survivors. */
enum choice_basis { BY_NOTHING, BY_BEING_ALONE, BY_LEADER_EPOCH, BY_END_OFFSET, BY_SIZE };

/* A consumer group that has committed an offset of the partition. */
struct reader {
    const char *group;
    int64_t committed;
};

struct unclean_choice {
    const char *topic;
    int32_t partition;
    int32_t state_version;
    int64_t topic_zxid;
    VEC(struct remnant) replicas; /* in the order of the partition's list */
    broker_id leader;             /* NO_BROKER if there is to be no election */
    enum choice_basis basis;
    const char *why_not;        /* with no leader */
    bool untold;                /* there is none because a running broker has not told what it holds */
    bool may_halt;              /* before Kafka 2.0, a broker exits if it has to cut committed messages from its log */
    VEC(struct reader) readers; /* by name */
};

struct unclean_choices {
    VEC_FIELDS(struct unclean_choice); /* sorted */
    const char *epochs_missed;         /* why a broker that may know its leader epochs did not tell them, or NULL */
    const char *groups_missed;         /* why some readers may be missing, or NULL */
};

/* Not those of topics that are being created or deleted. Needs the states. */
struct plan leaderless_partitions(struct arena *arena, const struct cluster *cluster);
/* For one of those, from `cluster->view`, with the followers' offsets. Only a NULL view makes it choose blindly.
 * `tips_missed` if some broker could have told its leader epochs and did not. */
struct unclean_choice choose_unclean_leader(struct arena *arena, const struct cluster *cluster,
                                            const struct move *leaderless, const struct log_tips *tips,
                                            bool tips_missed);
const struct remnant *remnant_of(const struct unclean_choice *choice, broker_id broker); /* or NULL */

struct unclean_result {
    struct plan elected;  /* they have a leader now */
    struct names changed; /* since they were shown, so they were left alone */
    struct names pending; /* no leader yet when we stopped waiting */
};
