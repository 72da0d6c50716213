/* What the planner is asked for, and what it answers. */
#pragma once
#include "balance/bands.h"
#include "base/error.h"
#include "model/cluster.h"
#include "model/guards.h"
#include "model/replica_dirs.h"

struct replacement {
    broker_id old_id, new_id;
};

enum balance { BALANCE_COUNTS, BALANCE_LOAD };

/* A zeroed goal evens all topics over all live brokers. */
struct goal {
    const struct names *topics;         /* sorted; NULL for all */
    const struct plan *only_partitions; /* see model/choice.h; or NULL. The others stay, and count as load */
    struct broker_list brokers;         /* empty for all that are live */
    struct broker_list drain, demote;
    struct replica_dirs drain_dirs; /* log directories to empty, as typed */
    struct broker_list release;     /* were drained or demoted, and shall be so no longer */
    struct broker_list spare;       /* meant to be empty: they get no new replica */
    /* Remembered from earlier runs, and not named now. The first are among `spare`, the others among `demote`. */
    struct broker_list still_drained, still_demoted;
    VEC(struct replacement) replacements;
    int32_t replication_factor; /* 0 keeps each partition's */
    bool repair;                /* move only the replicas that are offline */
    bool leaders_only, even_topics, ignore_racks;
    bool weighs_other_topics; /* their load is worth a copy, where the chosen topics stay as even */
    bool limits_copies;
    size_t max_copies;
    enum balance balance;
    const struct sizes *sizes;       /* BALANCE_LOAD needs them */
    const struct cluster_view *view; /* tells of failed disks; or NULL */
    struct guards guards;
    int32_t tolerance;                       /* percent: no band is narrower */
    int64_t max_bytes;                       /* to copy; 0 for no limit */
    bool disks;                              /* also move replicas between the disks of a broker */
    struct broker_list disks_of;             /* only even the disks of these */
    struct disk_moves off_disks;             /* what must leave a full or drained disk; see planner/off_disks.h */
    VEC(struct broker_capacity) copy_limits; /* by load: the most bytes to copy to these brokers; 0 for no copy */
};

/* Whether it names a broker to demote, beyond those that are demoted already. */
static inline bool goal_demotes(const struct goal *goal)
{
    return goal->demote.count > goal->still_demoted.count;
}

/* Whether the topic is planned: chosen, and not being deleted. */
bool goal_covers(const struct goal *goal, const struct topic *topic);
const struct replacement *goal_replacement(const struct goal *goal, broker_id old_id); /* or NULL */
struct broker_capacity *goal_copy_limit(const struct goal *goal, broker_id id);        /* or NULL */
bool goal_retires(const struct goal *goal, broker_id id);
/* Whether replicas stay where they are, but for those of the brokers that the goal names. */
bool goal_keeps_replicas(const struct goal *goal);
/* Whether the chosen topics must end on --brokers alone. */
bool goal_confines_replicas(const struct goal *goal);
/* Whether it moves nothing but leaders. */
bool goal_copies_nothing(const struct goal *goal);
/* How its result is judged. `brokers` are those of its plan, or empty for all that are live. */
struct balance_rules goal_balance_rules(const struct cluster *cluster, const struct goal *goal,
                                        struct broker_list brokers);

/* Why a partition is left as it is. */
enum obstacle {
    OBSTACLE_NONE,
    OBSTACLE_NOT_CHOSEN,       /* though its topic is; never in `left_out` */
    OBSTACLE_ILLEGAL_REPLICAS, /* none, or one broker twice */
    OBSTACLE_UNREADABLE,       /* its state, or the config of its topic */
    OBSTACLE_NO_LEADER,
    OBSTACLE_BROKER_DOWN, /* it would keep a replica there, and the move would wait for that */
    OBSTACLE_DISK_FAILED, /* likewise */
    OBSTACLE_TOO_FEW_BROKERS,
    OBSTACLE_MIN_ISR,
    OBSTACLE_COPY_STOPS_WRITES,
    OBSTACLE_NO_SUCCESSOR,  /* for a demoted leader: no other replica is in sync */
    OBSTACLE_REORDER_WAITS, /* before Kafka 2.4, for a replica that is not in sync */
    OBSTACLE_CONSTRAINTS,   /* Confluent's brokers place its topic */
    OBSTACLE_UNSETTLED,     /* for a move between disks: it is moving, or its preferred leader cannot lead */
    OBSTACLES
};

struct left_out {
    const char *topic;
    const struct partition *partition;
    enum obstacle obstacle;
    bool spoils_goal; /* so the goal will not hold after the plan */
};

/* What stopped the search for a balance by load. */
enum load_limit { LIMIT_NONE, LIMIT_BYTES, LIMIT_COPIES, LIMIT_CAPACITY };

struct failover_change;

struct planned {
    struct plan plan;              /* partitions that change, if only their leader; borrows names from the cluster */
    VEC(struct left_out) left_out; /* but for those of which the goal asks nothing */
    struct broker_list brokers;    /* those that the replicas were spread over */
    bool racks_force_skew;         /* racks are the reason that the result is still uneven */
    int64_t bytes_lower_bound;     /* with sizes: no even plan copies less */
    enum load_limit load_limit;
    size_t crowded_for_room; /* partitions that are spread over too few racks, since the others have no room */
    const struct failover_change *failover; /* see balance/failover.h; may be NULL */
    size_t only_followers;                  /* of the plan's partitions, those that only get a new order of followers */
    struct plan undemoted; /* partitions that a demoted broker still leads, as they have no other; no targets */
};
