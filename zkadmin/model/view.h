/* What the brokers said at one moment. Every list is sorted, and every look-up is a binary search.
 * Causes, paths and names hold text from the brokers: make them printable when they are shown. */
#pragma once
#include "base/error.h"
#include "model/config.h"
#include "model/groups.h"
#include "model/served.h"
#include "model/sizes.h"

#define KEY_CLEANUP_POLICY "cleanup.policy"

enum { OFFSET_UNKNOWN = -1 };

/* What a question can ask for. */
enum view_part {
    VIEW_LOG_DIRS = 1,
    VIEW_OFFSETS = 2,          /* of the leaders; brings the log directories with it */
    VIEW_FOLLOWER_OFFSETS = 4, /* of every replica; brings VIEW_OFFSETS with it */
    VIEW_TOPIC_CONFIGS = 8,
    VIEW_BROKER_CONFIGS = 16,
    VIEW_OFFLINE_REPLICAS = 32,
    VIEW_SERVED_TOPICS = 64,
    VIEW_OLDEST_MESSAGES = 128, /* these two come with VIEW_OFFSETS */
    VIEW_LEADER_EPOCHS = 256,
    VIEW_HISTORY = 512, /* brings VIEW_OFFSETS with it */
    VIEW_GROUPS = 1024,
};

enum answer_status {
    ANSWER_NOT_ASKED,
    ANSWER_OK,
    ANSWER_NO_LISTENER,
    ANSWER_UNREACHABLE,
    ANSWER_TIMED_OUT,     /* frozen, slow, or behind a firewall that drops packets */
    ANSWER_DENIED,        /* TLS, the login or an ACL */
    ANSWER_TOO_OLD,       /* its release lacks the request */
    ANSWER_OTHER_CLUSTER, /* or another broker of this one */
    ANSWER_NOT_READY,     /* a coordinator that is loading its groups */
    ANSWER_INVALID,       /* truncated, huge, senseless, or an error that we do not expect */
};

struct answer {
    enum answer_status status;
    const char *cause, *hint; /* of a failure. They do not name the broker, so equal failures have equal text */
};

struct log_dir {
    const char *path;
    bool failed;
    int64_t total_bytes, usable_bytes; /* of its file system; SIZE_UNKNOWN before Kafka 3.3 */
    int64_t replica_bytes;             /* these two count the replicas in the view, future ones too */
    size_t replica_count;
    size_t shared_as; /* a number for the file system that it shares with others of its broker; 0 if it has its own */
    bool closed;      /* it is being emptied, and gets no new replica; set by whoever does that */
};

struct replica_view {
    const char *topic;
    int32_t partition;
    int32_t dir;                      /* an index into the broker's dirs; -1 if it did not tell them */
    bool future;                      /* the growing copy in a move between disks */
    bool leader;                      /* known only with offsets */
    int64_t bytes;                    /* SIZE_UNKNOWN if `dir` is -1 */
    int64_t start_offset, end_offset; /* or OFFSET_UNKNOWN. The end is the high watermark unless followers were asked */
    int64_t oldest_ms;                /* the timestamp of a leader's first message; 0 if it has none, or did not tell */
    int32_t leader_epoch; /* of the last election that it has taken; 0 if it did not tell, as before Kafka 2.2 */
};

/* A message of a leader's log, which was found by its timestamp. */
struct log_mark {
    int64_t offset; /* OFFSET_UNKNOWN if there is none */
    int64_t ms;     /* since 1970 */
};

/* When a leader's messages were written, by the clocks of their producers. */
struct log_history {
    const char *topic;
    int32_t partition;
    struct log_mark since;  /* the first in the period that was asked for */
    struct log_mark recent; /* the first near the end of that period; asked only if there is a `since` */
    struct log_mark ahead;  /* the first that claims to be from the future; likewise */
    struct log_mark oldest; /* the first that has a timestamp; asked only if there is no `since` */
};

struct configs {
    VEC_FIELDS(struct config);
};

struct broker_view {
    broker_id id;
    const char *address;  /* host:port, or NULL */
    struct answer answer; /* if this is a failure, each part that was asked has the same, and the lists are empty */
    struct answer log_dirs_answer, offsets_answer, topic_configs_answer, config_answer, groups_answer;
    /* It answered something just now, if only with a denial. Only after a probe does false mean that it is silent. */
    bool alive;
    bool other_protocol;          /* none of its listeners has our security.protocol */
    bool throttled;               /* it holds back its answers, because we have used up a request quota */
    bool picks_dirs;              /* it refuses to be told the directory of a new replica; set by whoever has tried */
    int32_t release;              /* 100 * major + minor, the lowest that fits its ApiVersions; 0 if not told */
    int64_t latency_ms;           /* of a cheap request, less what a quota added; -1 with no answer */
    int64_t sizes_ms, offsets_ms; /* when it told them, on the steady clock */
    VEC(struct log_dir) dirs;     /* by path */
    VEC(struct replica_view) replicas; /* by topic and partition, the future one last */
    struct configs topic_configs;      /* effective values, with this broker's defaults */
    struct config config;              /* its own effective values. Secret and unset keys are left out */
    struct served_topics served;       /* those that we may see */
    struct broker_list served_brokers; /* with `served`: those that it takes to be alive, sorted, */
    broker_id served_controller;       /* and its controller, or NO_BROKER */
    struct names
        unknown_topics; /* that were named, and that it says it lacks; sorted. Before Kafka 1.0, denied ones too */
    VEC(struct log_history) histories; /* of the logs that it leads, by topic and partition */
    struct consumer_groups groups;     /* that it coordinates; some may be there though `groups_answer` is a failure */
};

struct partition_view {
    const char *topic;
    int32_t partition;
    broker_id leader;                 /* NO_BROKER unless a leader told its offsets */
    int64_t bytes;                    /* the leader's, else the largest replica's, else SIZE_UNKNOWN */
    int64_t start_offset, end_offset; /* the leader's, or OFFSET_UNKNOWN */
};

struct offline_partition {
    const char *topic;
    int32_t partition;
    struct broker_list brokers; /* stopped ones, and those whose log directory has failed */
};

/* From one broker, since all hear it from the controller. */
struct offline_view {
    struct answer answer;
    VEC(struct offline_partition) partitions;
    struct names topics; /* those that it described */
};

struct cluster_view {
    unsigned parts;                        /* those that were asked */
    bool narrowed;                         /* to some partitions, so that sums of replicas are not the whole */
    VEC(struct broker_view) brokers;       /* each one that was asked, by id */
    VEC(struct partition_view) partitions; /* each one of which a broker told, strays too */
    struct offline_view offline;
};

/* These take a NULL view or broker, and give NULL if there is none. */
const struct broker_view *view_broker(const struct cluster_view *view, broker_id id);
const struct partition_view *view_partition(const struct cluster_view *view, const char *topic, int32_t partition);
const struct replica_view *view_replica(const struct broker_view *broker, const char *topic, int32_t partition);
const struct replica_view *view_future_replica(const struct broker_view *broker, const char *topic, int32_t partition);
const struct log_history *view_history(const struct cluster_view *view, const struct partition_view *log);
const struct log_dir *view_failed_dir(const struct broker_view *broker);                     /* the first */
const struct config *view_topic_config(const struct broker_view *broker, const char *topic); /* for config_get */
struct broker_list view_offline_replicas(const struct cluster_view *view, const char *topic, int32_t partition);

struct broker_list view_brokers_that_answered(struct arena *arena, const struct cluster_view *view);
struct sizes view_sizes(struct arena *arena, const struct cluster_view *view);            /* borrows the names */
struct consumer_groups view_groups(struct arena *arena, const struct cluster_view *view); /* borrows too */
/* Whether every broker answered, and gave just these parts (view->parts for all).
 * If not, an ERR_UNREACHABLE names each cause once. */
bool view_is_complete(struct arena *arena, const struct cluster_view *view, unsigned parts, struct error *err);
/* It would tell more with a --command-config, or with a better one. The broker may be NULL. */
bool view_wants_login(const struct broker_view *broker);
struct answer answer_copy(struct arena *arena, struct answer answer);

/* For whoever builds a view. The first sorts one broker's replicas and configs and adds up its directories; the second
 * then sorts the brokers and fills `partitions`. */
void broker_view_settle(struct broker_view *broker);
void view_settle(struct arena *arena, struct cluster_view *view);
