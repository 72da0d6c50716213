/* The command line, the environment and --config, parsed once into values that carry their unit. */
#pragma once
#include "model/connection.h"
#include "model/moment.h"
#include "model/only.h"
#include "ops/task/task.h"
#include "planner/planner.h"

enum option_id {
    OPT_ZOOKEEPER,
    OPT_SNAPSHOT,
    OPT_TIMEOUT,
    OPT_CONFIG,
    OPT_CLUSTER_ID,
    OPT_ASK_BROKERS,
    OPT_COMMAND_CONFIG,
    OPT_LISTENER,
    OPT_JSON,
    OPT_QUIET,
    OPT_DRY_RUN,
    OPT_YES,
    OPT_STATE_DIR,
    OPT_TOPICS,
    OPT_TOPICS_REGEX,
    OPT_TOPICS_FILE,
    OPT_EXCLUDE,
    OPT_PARTITIONS,
    OPT_BROKER,
    OPT_UNHEALTHY,
    OPT_BY,
    OPT_RACK,
    OPT_BROKERS,
    OPT_DRAIN,
    OPT_REPLACE,
    OPT_REPAIR,
    OPT_DEMOTE,
    OPT_RELEASE,
    OPT_RF,
    OPT_LEADERS_ONLY,
    OPT_EVEN_TOPICS,
    OPT_MAX_COPIES,
    OPT_IGNORE_RACKS,
    OPT_COPY_WITHIN_RACKS,
    OPT_SPARE,
    OPT_BALANCE,
    OPT_TOLERANCE,
    OPT_MAX_BYTES,
    OPT_DISKS,
    OPT_DISKS_OF,
    OPT_SIZES,
    OPT_TRAFFIC,
    OPT_HISTORY,
    OPT_OVER,
    OPT_CAPACITY,
    OPT_MIN_ISR,
    OPT_THROTTLE,
    OPT_BATCH,
    OPT_PER_BROKER,
    OPT_PAUSE,
    OPT_PHASE,
    OPT_WINDOW,
    OPT_MAX_WAIT,
    OPT_REASON,
    OPT_EXPECT,
    OPT_RETENTION,
    OPT_UNCLEAN,
    OPT_CONTROLLER,
    OPT_ALLOW_DATA_LOSS,
    OPT_ALLOW_DOWNTIME,
    OPT_ALLOW_DOWNTIME_FOR,
    OPT_START_OVER,
    OPT_NO_CONFIGS,
    OPT_MARKDOWN,
    OPT_OUTPUT,
    OPT_DIR,
    OPT_KEEP,
    OPT_ALL,
    OPT_DATA_DIR,
    OPT_AT,
    OPT_CHROOT,
    OPT_ORIGINAL,
    OPT_RUN,
    OPT_OVERWRITE,
    OPT_MISSING_ONLY,
    OPT_STALE_BROKERS,
    OPT_INVENTORY,
    OPT_END_HOLD,
    OPT_ONLY,
    OPT_AUDIT,
    OPT_KRAFT,
    OPT_BASELINE,
    OPT_SKIP,
    OPT_PROMETHEUS,
    OPT_REPLICA_SKEW,
    OPT_LEADER_SKEW,
    OPT_NON_PREFERRED,
    OPT_STUCK_AFTER,
    OPT_HELP,
    OPT_VERSION,
    OPTION_COUNT,
};

typedef unsigned __int128 option_set;
_Static_assert(OPTION_COUNT <= 8 * sizeof(option_set), "each option needs a bit");
#define OPTION(name) ((option_set)1 << OPT_##name)

enum {
    DEFAULT_TIMEOUT_SECONDS = 10,
    DEFAULT_HISTORY_HOURS = 24,
    DEFAULT_OVER_SECONDS = 5,
    DEFAULT_REPLICA_SKEW = 10,
    DEFAULT_LEADER_SKEW = 10,
    DEFAULT_NON_PREFERRED = 10,
    DEFAULT_STUCK_AFTER_MINUTES = 60,
};

enum describe_by { BY_BROKER, BY_TOPIC, BY_GROUP };

/* What was not given is NULL, empty, false or 0, unless a default is named. Files are paths, not yet read. */
struct options {
    option_set given;      /* on the command line */
    option_set configured; /* by --config or the environment, and not on the command line */

    const char *command_line; /* for the record of a run */

    const char *zookeeper;                                       /* as the user wrote it */
    const char *jaas_file, *zk_tls_config_file, *tls_check_host; /* only a config file sets these */
    struct connection connection;                                /* `hosts` is NULL if no address was given */
    const char *snapshot, *config, *cluster_id, *state_dir;
    bool json, quiet, dry_run, yes;

    enum ask_brokers ask_brokers; /* the default depends on the command: ask option_is_set */
    const char *command_config, *listener;
    int64_t history_ms, over_ms; /* with the defaults above; no history if --over is given */

    struct names topics;
    const char *topics_regex, *topics_file, *exclude;
    struct plan partitions; /* sorted; chosen beside the whole topics above */

    broker_id broker; /* 0 is a broker too: ask option_given */
    bool unhealthy, markdown, audit, kraft, repair, unclean, controller;
    enum describe_by by;
    const char *rack;
    const char *reason, *expect;
    struct names restart_command; /* the words after -- */
    bool start_over;

    struct goal goal; /* but for `topics` and `sizes`, which need the cluster and a file */
    const char *sizes, *traffic;
    struct guards guards;

    struct pacing pacing; /* with the defaults of model/run.h; `time_zone` is set with the window */
    int64_t max_wait_ms;  /* 0 is a value too: ask option_is_set */
    bool no_configs;

    const char *output, *dir;
    int32_t keep;
    bool all;

    struct names data_dirs;
    struct past_moment at;
    const char *chroot; /* "" is the root */

    const char *original, *run;
    bool overwrite, missing_only;
    struct broker_list stale_brokers;
    struct names inventories;
    bool end_hold;
    unsigned only; /* of enum only_part */

    const char *baseline;
    struct names skip; /* sorted; `check` judges the ids */
    bool prometheus;
    int32_t replica_skew, leader_skew, non_preferred; /* percent, with the defaults above */
    int64_t stuck_after_ms;                           /* likewise */
};

/* Typed on this command line: what `resume` may change about a run. */
static inline bool option_given(const struct options *options, enum option_id id)
{
    return options->given >> id & 1;
}

/* Typed, or taken from --config or the environment. */
static inline bool option_is_set(const struct options *options, enum option_id id)
{
    return (options->given | options->configured) >> id & 1;
}
