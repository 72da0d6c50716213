#include "cli/command_table.h"

#include "cli/commands/commands.h"

#define READING (COMMON_OPTIONS | OPTION(SNAPSHOT))
#define WRITING (COMMON_OPTIONS | OPTION(DRY_RUN) | OPTION(YES) | OPTION(STATE_DIR))
#define TOPICS (TOPIC_CHOICE | OPTION(EXCLUDE) | OPTION(PARTITIONS))
#define RATES (OPTION(TRAFFIC) | OPTION(HISTORY) | OPTION(OVER))
#define DISKS (OPTION(SIZES) | RATES | OPTION(CAPACITY))
#define BALANCING (OPTION(BALANCE) | OPTION(TOLERANCE) | OPTION(SPARE))
#define GOALS                                                                                                          \
    (OPTION(BROKERS) | OPTION(DRAIN) | OPTION(REPLACE) | OPTION(DEMOTE) | OPTION(RF) | OPTION(LEADERS_ONLY) |          \
     OPTION(EVEN_TOPICS) | OPTION(MAX_COPIES) | OPTION(IGNORE_RACKS) | BALANCING | OPTION(MAX_BYTES) | OPTION(DISKS) | \
     OPTION(REPAIR) | OPTION(RELEASE) | OPTION(COPY_WITHIN_RACKS) | OPTION(DISKS_OF))
#define BATCHES (OPTION(BATCH) | OPTION(PER_BROKER) | OPTION(PAUSE) | OPTION(MAX_WAIT))
#define DOWNTIME (OPTION(MIN_ISR) | OPTION(ALLOW_DOWNTIME) | OPTION(ALLOW_DOWNTIME_FOR))
#define RUNNING                                                                                                        \
    (WRITING | TOPICS | DISKS | BATCHES | DOWNTIME | OPTION(THROTTLE) | OPTION(PHASE) | OPTION(WINDOW) |               \
     OPTION(RETENTION) | OPTION(ALLOW_DATA_LOSS) | OPTION(REASON))
#define STOPPING (OPTION(RACK) | DOWNTIME | OPTION(ALLOW_DATA_LOSS))
#define FROM_FILES (OPTION(DATA_DIR) | OPTION(CHROOT))
#define CHECKING                                                                                                       \
    (OPTION(MIN_ISR) | OPTION(OUTPUT) | OPTION(BASELINE) | OPTION(SKIP) | OPTION(PROMETHEUS) | OPTION(REPLICA_SKEW) |  \
     OPTION(LEADER_SKEW) | OPTION(NON_PREFERRED) | OPTION(STUCK_AFTER) | DISKS | BALANCING | OPTION(AUDIT) |           \
     OPTION(KRAFT))

/* clang-format off */
const struct command command_table[] = {
    {"describe", "", 0, 0, READING | TOPICS | DISKS | OPTION(BROKER) | OPTION(UNHEALTHY) | OPTION(BY), cmd_describe,
     .summary = "show the brokers, topics or consumer groups, and moves in flight",
     .example = "describe --topics-regex 'foo.*'"},
    {"sizes", "", 0, 0, COMMON_OPTIONS | OPTION(OUTPUT) | RATES, cmd_sizes,
     .summary = "save what the brokers tell of sizes, disks and traffic to a file",
     .example = "sizes -o sizes.json",
     .asks = ASKS_ALWAYS},
    {"plan", "", 0, 0, READING | TOPICS | DISKS | GOALS | DOWNTIME | OPTION(THROTTLE) | OPTION(OUTPUT), cmd_plan,
     .summary = "print the least disturbing plan, as Kafka's reassignment JSON",
     .example = "plan --topics foo1,foo2 --brokers 5,6 > plan.json",
     .asks = ASKS_IF_NEEDED},
    {"diff", "FILE [FILE]", 1, 2, READING | TOPICS | DISKS | OPTION(THROTTLE) | OPTION(MARKDOWN) | OPTION(BATCH) |
     OPTION(PER_BROKER) | OPTION(PAUSE) | OPTION(WINDOW) | OPTION(PHASE) | OPTION(COPY_WITHIN_RACKS) | DOWNTIME,
     cmd_diff,
     .summary = "compare a plan or snapshot with the cluster, or two snapshots",
     .example = "diff plan.json --throttle 100M"},
    {"execute", "PLAN", 1, 1, RUNNING | OPTION(EXPECT) | OPTION(COPY_WITHIN_RACKS), cmd_execute,
     .summary = "carry out a plan in throttled batches, and wait for it",
     .example = "execute plan.json --throttle 100M --batch 20"},
    {"rebalance", "", 0, 0, RUNNING | GOALS, cmd_rebalance,
     .summary = "plan, show the cost, ask, and execute: the whole job",
     .example = "rebalance --throttle 100M"},
    {"watch", "[PLAN]", 0, 1, COMMON_OPTIONS | OPTION(MAX_WAIT), cmd_watch,
     .summary = "follow moves in flight until they end, whoever started them",
     .example = "watch --max-wait 2h"},
    {"verify", "PLAN", 1, 1, READING, cmd_verify,
     .summary = "say how far a plan has come",
     .example = "verify plan.json"},
    {"elect", "", 0, 0, WRITING | TOPICS | BATCHES | OPTION(UNCLEAN) | OPTION(CONTROLLER) | OPTION(ALLOW_DATA_LOSS),
     cmd_elect,
     .summary = "elect the preferred leaders, an unclean leader, or a new controller",
     .example = "elect --batch 20 --pause 10s"},
    {"safe-to-stop", "[LIST]", 0, 1, READING | STOPPING | OPTION(MAX_WAIT), cmd_safe_to_stop,
     .summary = "say whether these brokers can stop now, or give a safe order for all",
     .example = "safe-to-stop 3 --max-wait 30m"},
    {"roll", "[LIST]", 0, 1, WRITING | STOPPING | BATCHES | OPTION(WINDOW) | OPTION(START_OVER) | OPTION(REASON),
     cmd_roll,
     .summary = "restart brokers one at a time, with your own command for each",
     .example = "roll --pause 1m -- sh -c 'ssh \"$ZKADMIN_BROKER_HOST\" sudo systemctl restart kafka'",
     .trailer = "COMMAND [ARG...]"},
    {"throttle", "[RATE|off]", 0, 1, WRITING | OPTION(SNAPSHOT), cmd_throttle,
     .summary = "show, change or remove replication throttles, also during a run",
     .example = "throttle"},
    {"snapshot", "", 0, 0, COMMON_OPTIONS | OPTION(OUTPUT) | OPTION(DIR) | OPTION(KEEP) | OPTION(ALL) | FROM_FILES |
     OPTION(AT), cmd_snapshot,
     .summary = "save the cluster's znodes to a file",
     .example = "snapshot -o before.json",
     .asks = ASKS_IF_NEEDED},
    {"changes", "", 0, 0, COMMON_OPTIONS | FROM_FILES | TOPIC_CHOICE | OPTION(EXCLUDE), cmd_changes,
     .summary = "list what was deleted or changed, and when, from ZooKeeper's files",
     .example = "changes --data-dir zookeeper/data --topics foo1"},
    {"cancel", "", 0, 0, WRITING | OPTION(ORIGINAL) | OPTION(THROTTLE) | OPTION(MAX_WAIT) | DOWNTIME, cmd_cancel,
     .summary = "stop the moves in flight, and return those partitions to where they were",
     .example = "cancel --original before.json",
     .asks = ASKS_AT_MOST_AUTO},
    {"resume", "", 0, 0, RUNNING | OPTION(COPY_WITHIN_RACKS), cmd_resume,
     .summary = "continue a paused or interrupted run",
     .example = "resume --throttle 200M"},
    {"runs", "[ID]", 0, 1, READING, cmd_runs,
     .summary = "list the runs and rolls: who, when, why and their state; or show one",
     .example = "runs --json"},
    {"rollback", "[FILE]", 0, 1, RUNNING | OPTION(RUN) | OPTION(NO_CONFIGS) | OPTION(ONLY), cmd_rollback,
     .summary = "go back to a snapshot and repair lost znodes, or undo a --run",
     .example = "rollback before.json --topics foo1"},
    {"inventory", "PATH...", 1, SIZE_MAX, COMMON_OPTIONS | OPTION(OUTPUT), cmd_inventory,
     .summary = "on a broker's host: list what its log directories hold, for restore",
     .example = "inventory /etc/kafka/server.properties -o broker-1.json"},
    {"restore", "[SNAPSHOT]", 0, 1, WRITING | OPTION(OVERWRITE) | OPTION(MISSING_ONLY) | OPTION(STALE_BROKERS) |
     OPTION(ALLOW_DATA_LOSS) | OPTION(ALLOW_DOWNTIME) | OPTION(INVENTORY) | OPTION(END_HOLD) | OPTION(ONLY) |
     OPTION(BROKERS) | OPTION(DRAIN) | TOPIC_CHOICE | OPTION(EXCLUDE), cmd_restore,
     .summary = "rebuild lost znodes from a snapshot and the stopped brokers' disks",
     .example = "restore before.json --inventory inventories/ --dry-run"},
    {"check", "[PLAN]", 0, 1, READING | CHECKING, cmd_check,
     .summary = "check the cluster's health, for cron and monitoring",
     .example = "check --prometheus -o kafka.prom",
     .report_failure = cmd_check_failed},
};
/* clang-format on */

const size_t command_count = COUNT_OF(command_table);

const struct command *command_named(const char *name)
{
    for (size_t i = 0; i < command_count; i++)
        if (text_equal(command_table[i].name, name))
            return &command_table[i];
    return NULL;
}
