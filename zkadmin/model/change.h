/* What ZooKeeper's logs record of a Kafka cluster: deletions and changes that an operator may want to take back. */
#pragma once
#include "base/clock.h"
#include "base/text.h"
#include "model/moment.h"

/* Writes of one session with no longer pause between them count as one job, such as a deleteall or a script. */
#define SAME_JOB_MS MINUTE_MS

enum change_subject { SUBJECT_TOPIC, SUBJECT_CONFIG, SUBJECT_ACL, SUBJECT_QUOTA, SUBJECT_USER, SUBJECT_TREE };

enum change_action {
    ACTION_DELETED,
    ACTION_PARTLY_DELETED, /* znodes below a topic, but not its own */
    ACTION_MARKED,         /* for deletion, which has not begun */
    ACTION_CHANGED,
    ACTION_MOVED,
    ACTION_THROTTLED, /* only keys of replication throttles changed */
};

/* A value is NULL where there was none. Secrets are hidden already. */
struct change_detail {
    const char *key, *before, *after;
};

struct change_details {
    VEC_FIELDS(struct change_detail);
};

struct change {
    enum change_subject subject;
    enum change_action action;
    const char *name; /* foo, topics/foo, Topic:foo, users/ana, or the path of a tree below the chroot */
    struct stamp began;
    bool has_before; /* whether the files can give the moment before it began */
    int64_t session;
    struct names topics; /* that it concerns; sorted */
    struct change_details details;
};

struct changes {
    VEC(struct change) list;  /* oldest first */
    struct stamp first, last; /* transactions that were read; zero if there was none */
    const char *cluster_id;   /* the latest, or NULL */
    struct names chroots;     /* every place that has held a Kafka cluster; sorted. "" is the root */
    struct names topics;      /* all that the files know of; sorted */
};

static inline int64_t change_zxid_before(const struct change *change)
{
    return change->began.zxid - 1;
}

static inline bool change_is_deletion(const struct change *change)
{
    return change->action == ACTION_DELETED || change->action == ACTION_PARTLY_DELETED ||
           change->action == ACTION_MARKED;
}
