/* What the rules are given. */
#pragma once
#include "balance/balance.h"
#include "check/finding.h"
#include "cost/diff.h"
#include "logs/produce_rates.h"
#include "logs/strays.h"
#include "model/access.h"
#include "model/capacity.h"
#include "model/holds.h"
#include "model/notice_folders.h"
#include "model/zookeeper_servers.h"
#include "progress/copy_trouble.h"
#include "safety/stale_metadata.h"

/* Where a rule applies. Each scope fills only those inputs that its rules read. */
enum rule_scope {
    IN_EXECUTE = 1,
    IN_TAKEOVER = 2, /* cancel and rollback, which deal with whatever is moving, and guard each partition themselves */
    IN_RESUME = 4,
    IN_ELECT = 8,
    IN_EACH_WRITE = 16,
    IN_PLANNING = 32,
    IN_CHECK = 64,
    IN_FILE = 128,            /* a plan that is only read */
    IN_CAPACITY = 256,        /* a plan that is only made or compared */
    IN_ROLLBACK = 512,        /* beside IN_TAKEOVER: what may stop a rollback, but never a cancel */
    IN_CHECK_BROKERS = 1024,  /* the health check, if a broker told its disks or settings */
    IN_CHECK_DISKS = 2048,    /* the same, or with a sizes file */
    IN_KRAFT = 4096,          /* `check --kraft` */
    IN_MIGRATION = 8192,      /* the same, once the metadata has been copied */
    IN_CHECK_LOAD = 16384,    /* `check` with a balance by load */
    IN_CHECK_ANSWERS = 32768, /* `check`, if a broker answered at all, or all must */
    IN_ONE_REQUEST = 65536,   /* beside IN_EXECUTE: the drop-in, which cannot leave out or hold a copy */
    IN_BATCHES = 131072,      /* beside IN_EXECUTE: a run, which can */
    IN_ROLL = 1 << 18,
    IN_NEW_CONTROLLER = 1 << 19, /* `elect --controller` */
    IN_CHECK_METADATA = 1 << 20, /* `check`, if a broker told its metadata */
    IN_CHECK_LIVE = 1 << 21,     /* `check`, unless it reads a snapshot */
    IN_CHECK_SERVERS = 1 << 22,  /* `check`, if several ZooKeeper servers are named */
    IN_AUDIT = 1 << 23,          /* `check --audit` */
    IN_AUDIT_BROKERS = 1 << 24,  /* the same, if a broker told its disks or settings */
};

struct preflight {
    unsigned scope;                /* of enum rule_scope */
    const struct cluster *cluster; /* all topics; the states and configs of the plan's */
    const struct plan *plan;
    const struct run *run;   /* the latest, or NULL */
    bool continues_run;      /* the plan is what is left of that run */
    bool is_by_load;         /* the plan was just made so: a copy that does not fit is one that its goal forces */
    struct names unwritable; /* znodes that we need and may not write */
    struct guards guards;
    const struct sizes *sizes;         /* or NULL */
    const struct produce_rates *rates; /* of the partitions to copy, or NULL */
    int64_t throttle;                  /* the highest that the run may use; 0 if there is none */
    const char *connection_words;      /* the end of each suggested command, or NULL */
};

struct thresholds {
    int32_t replica_skew, leader_skew, non_preferred; /* percent */
    int64_t stuck_after_ms;
};

struct audit;
struct kraft_znodes;
struct snapshot;

/* Both are judged by the bands of `check`, and have the same brokers. */
struct load_skew {
    struct balance_report now, evened;
};

struct metadata_checkup {
    size_t brokers, topics;     /* that were compared */
    struct stale_brokers stale; /* for so long that it will not pass */
    struct stale_brokers late;  /* it may */
};

/* What Kafka's scripts need in order to get in as we did. */
struct script_logins {
    const char *command_config, *jaas_file; /* or NULL */
    bool zookeeper_wants_one, zookeeper_has_tls;
};

struct checkup {
    const struct cluster *cluster;     /* with states and configs; its view has log directories and settings */
    const struct run *run;             /* with its body if it is open; or NULL */
    VEC(struct run) cut_short;         /* cancelled or failed, newest first, with bodies; only beside mixed factors */
    const struct plan *balancing_plan; /* the planner's way to an even cluster, or NULL if there is none right now */
    const char *plan_refusal;          /* why the planner refused, or NULL */
    const struct plan *plan;           /* that shall hold, or NULL */
    struct cluster_state baseline;     /* its cluster is NULL if there is none */
    const char *baseline_file;
    const struct snapshot *baseline_snapshot;
    struct access_changes access_drift; /* from the baseline to the cluster */
    bool needs_answers;                 /* --ask-brokers yes */
    struct strays strays;
    struct holds holds;
    struct metadata_checkup metadata;
    struct notice_folders notices;
    struct zookeeper_servers servers;
    int64_t settled_ms;           /* a working cluster has come to terms with all that happened up to then */
    bool copies_gain;             /* the brokers show that the overdue moves come closer to their end */
    struct copy_trouble trouble;  /* or why they do not */
    const struct sizes *sizes;    /* of --sizes, or NULL */
    const struct guards *guards;  /* for the minimum ISR and the capacities that the operator stated */
    bool by_load, lacks_load;     /* the balance is by load; and the brokers did not tell it */
    const struct load_skew *load; /* with `by_load` and `balancing_plan`; else NULL */
    struct broker_list spare;
    const char *balance_name;         /* the value of --balance if it was typed, or NULL */
    const char *balance_words;        /* the other options that a suggested `rebalance` must repeat, or NULL */
    const struct kraft_znodes *kraft; /* with --kraft, which has rules of its own; else NULL */
    const struct audit *audit;        /* with --audit; else NULL */
    struct script_logins logins;
    struct thresholds thresholds;
    struct names skip;            /* ids, sorted */
    const char *connection_words; /* the end of each suggested command */
    const char *zookeeper;        /* its address; NULL for a snapshot */
};
