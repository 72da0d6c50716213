#include "cli/options/option_table.h"

#include "format/values/values.h"

#include <stddef.h>
#include <string.h>

/* Gives a parser of format/values/values.h the shape of a value_parser. */
#define PARSER(name, call)                                                                                             \
    static bool name(struct arena *arena, const char *text, void *field, struct error *err)                            \
    {                                                                                                                  \
        return (void)arena, (call);                                                                                    \
    }

PARSER(as_positive, parse_count(text, 1, INT32_MAX, field, err))
PARSER(as_broker, parse_count(text, 0, INT32_MAX, field, err))
PARSER(as_seconds, parse_seconds(text, field, err))
PARSER(as_duration, parse_duration(text, field, err))
PARSER(as_bytes, parse_bytes(text, field, err))
PARSER(as_throttle, parse_throttle(arena, text, field, err))
PARSER(as_capacities, parse_capacities(arena, text, field, err))
PARSER(as_window, parse_window(text, field, err))
PARSER(as_moment, parse_moment(text, field, err))
PARSER(as_chroot, parse_chroot(arena, text, field, err))
PARSER(as_brokers, parse_broker_list(arena, text, field, err))
PARSER(as_topics, parse_topic_list(arena, text, field, err))
PARSER(as_partitions, parse_partition_list(arena, text, field, err))

static bool as_flag(struct arena *arena, const char *text, void *field, struct error *err)
{
    (void)arena;
    /* Only a config file gives a flag a value. */
    *(bool *)field = !*text || text_equal(text, "yes") || text_equal(text, "true");
    if (*(bool *)field || text_equal(text, "no") || text_equal(text, "false"))
        return true;
    error_set(err, ERR_INPUT, "\"%s\" is not one of its values", text);
    return error_hint(err, "give yes or no");
}

static bool as_text(struct arena *arena, const char *text, void *field, struct error *err)
{
    (void)arena, (void)err;
    *(const char **)field = text;
    return true;
}

/* Every transaction of a run writes it. */
static bool as_reason(struct arena *arena, const char *text, void *field, struct error *err)
{
    enum { MOST_BYTES = 500 };
    if (strlen(text) <= MOST_BYTES)
        return as_text(arena, text, field, err);
    error_set(err, ERR_INPUT, "it is %zu bytes long, and the limit is %d", strlen(text), MOST_BYTES);
    return error_hint(err, "give one sentence, or the number of a ticket");
}

static bool as_address(struct arena *arena, const char *text, void *field, struct error *err)
{
    struct options *options = field;
    options->zookeeper = text;
    return parse_connect(arena, text, &options->connection, err);
}

static bool as_percent(struct arena *arena, const char *text, void *field, struct error *err)
{
    size_t length = strlen(text);
    return parse_count(arena_strndup(arena, text, length - (length > 1 && text[length - 1] == '%')), 0, 100, field,
                       err);
}

static bool as_copy_limit(struct arena *arena, const char *text, void *field, struct error *err)
{
    (void)arena;
    struct goal *goal = field;
    int32_t most = 0;
    goal->limits_copies = parse_count(text, 0, INT32_MAX, &most, err);
    goal->max_copies = (size_t)most;
    return goal->limits_copies;
}

static bool as_retention(struct arena *arena, const char *text, void *field, struct error *err)
{
    if (!as_duration(arena, text, field, err))
        return false;
    if (*(int64_t *)field > 0)
        return true;
    error_set(err, ERR_INPUT, "a retention of zero would delete every message");
    return error_hint(err, "give how much to keep, such as 6h");
}

/* `words` are in the order of the enum at `field`, from `first` on, and end with NULL. */
static bool as_one_of(const char *const *words, int first, const char *text, void *field, struct error *err)
{
    for (int i = 0; words[i]; i++)
        if (text_equal(text, words[i])) {
            *(int *)field = first + i;
            return true;
        }
    return error_set(err, ERR_INPUT, "\"%s\" is not one of its values", text);
}

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})
PARSER(as_phase, as_one_of(WORDS("data", "leaders"), PHASE_DATA, text, field, err) ||
                     error_hint(err, "give data or leaders, or leave the option out for both"))
PARSER(as_asking,
       as_one_of(WORDS("auto", "yes", "no"), ASK_AUTO, text, field, err) || error_hint(err, "give auto, yes or no"))
PARSER(as_balance,
       as_one_of(WORDS("counts", "load"), BALANCE_COUNTS, text, field, err) || error_hint(err, "give counts or load"))

PARSER(as_listing, as_one_of(WORDS("topic", "group"), BY_TOPIC, text, field, err) ||
                       error_hint(err, "give topic or group, or leave the option out for the brokers"))

static bool as_drained(struct arena *arena, const char *text, void *field, struct error *err)
{
    struct goal *goal = field;
    return parse_brokers_and_dirs(arena, text, &goal->drain, &goal->drain_dirs, err);
}

static bool as_replacements(struct arena *arena, const char *text, void *field, struct error *err)
{
    struct goal *goal = field;
    struct broker_list old, replacing;
    if (!parse_replacements(arena, text, &old, &replacing, err))
        return false;
    for (size_t i = 0; i < old.count; i++)
        VEC_PUSH(arena, &goal->replacements, (struct replacement){old.items[i], replacing.items[i]});
    return true;
}

static bool as_words(struct arena *arena, const char *text, void *field, struct error *err)
{
    (void)err;
    struct names *words = field;
    char *rest = NULL;
    for (char *word = strtok_r(arena_strdup(arena, text), ", \t", &rest); word; word = strtok_r(NULL, ", \t", &rest))
        VEC_PUSH(arena, words, word);
    names_sort_unique(words);
    return true;
}

static bool as_only(struct arena *arena, const char *text, void *field, struct error *err)
{
    struct names words = {0};
    as_words(arena, text, &words, err);
    VEC_EACH (word, &words) {
        int bit = 0;
        if (!as_one_of(WORDS("placement", "configs", "topics", "acls", "quotas", "users"), 0, *word, &bit, err))
            break;
        *(unsigned *)field |= 1U << bit;
    }
    if (words.count == 0)
        error_fill(err, ERR_INPUT, "the list is empty");
    return err->kind == ERR_NONE || error_hint(err, "give any of placement, configs, topics, acls, quotas and users");
}

/* Repeats come one to a line, since a path may hold a comma. */
static bool as_paths(struct arena *arena, const char *text, void *field, struct error *err)
{
    struct names *paths = field;
    for (char *rest = arena_strdup(arena, text); rest;) {
        const char *path = strsep(&rest, "\n");
        if (!*path) {
            error_set(err, ERR_INPUT, "one of its values is empty");
            return error_hint(err, "is a shell variable empty?");
        }
        VEC_PUSH(arena, paths, path);
    }
    return true;
}

#define AT(field) offsetof(struct options, field)

/* clang-format off */
const struct option_row option_table[OPTION_COUNT] = {
    [OPT_ZOOKEEPER] = {"zookeeper", "CONNECT", as_address, 0, CONFIGURABLE,
        .help = "host:port,host:port/chroot (default: $ZKADMIN_ZOOKEEPER)"},
    [OPT_SNAPSHOT] = {"snapshot", "FILE", as_text, AT(snapshot), READS_FILE,
        .help = "work offline, on a snapshot in place of ZooKeeper"},
    [OPT_TIMEOUT] = {"timeout", "SECONDS", as_seconds, AT(connection.timeout_ms), CONFIGURABLE, .letter = 't',
        .help = "the longest wait for an answer from ZooKeeper (default 10)"},
    [OPT_CONFIG] = {"config", "FILE", as_text, AT(config), READS_FILE,
        .help = "credentials, and defaults for options (default: $ZKADMIN_CONFIG)"},
    [OPT_CLUSTER_ID] = {"cluster-id", "ID", as_text, AT(cluster_id), CONFIGURABLE,
        .help = "refuse any other cluster"},
    [OPT_ASK_BROKERS] = {"ask-brokers", "auto|yes|no", as_asking, AT(ask_brokers), CONFIGURABLE,
        .help = "ask the brokers for sizes, disks and lag; auto goes on without them"},
    [OPT_COMMAND_CONFIG] = {"command-config", "FILE", as_text, AT(command_config),
        CONFIGURABLE | READS_FILE | NAMES_PATH,
        .help = "Kafka's client properties, to log in to the brokers"},
    [OPT_LISTENER] = {"listener", "NAME", as_text, AT(listener), CONFIGURABLE,
        .help = "which of the brokers' listeners to use (default: the first that fits)"},
    [OPT_JSON] = {"json", NULL, as_flag, AT(json),
        .help = "print one JSON document on standard output"},
    [OPT_QUIET] = {"quiet", NULL, as_flag, AT(quiet), .letter = 'q',
        .help = "say nothing when all is well"},
    [OPT_DRY_RUN] = {"dry-run", NULL, as_flag, AT(dry_run),
        .help = "show the writes and make none"},
    [OPT_YES] = {"yes", NULL, as_flag, AT(yes), .letter = 'y',
        .help = "do not ask; needed when there is no terminal"},
    [OPT_STATE_DIR] = {"state-dir", "DIR", as_text, AT(state_dir), CONFIGURABLE | NAMES_PATH,
        .help = "where automatic snapshots go (default: ~/.local/state/zkadmin)"},
    [OPT_TOPICS] = {"topics", "LIST", as_topics, AT(topics),
        .help = "these topics, such as orders,clicks (default: all)"},
    [OPT_TOPICS_REGEX] = {"topics-regex", "RE", as_text, AT(topics_regex),
        .help = "the topics whose whole name matches"},
    [OPT_TOPICS_FILE] = {"topics-file", "FILE", as_text, AT(topics_file), READS_FILE,
        .help = "the topics in Kafka's topics-to-move JSON"},
    [OPT_EXCLUDE] = {"exclude", "RE", as_text, AT(exclude),
        .help = "leave out the topics whose whole name matches"},
    [OPT_PARTITIONS] = {"partitions", "LIST", as_partitions, AT(partitions),
        .help = "these single partitions, such as orders-0,orders-3"},
    [OPT_BROKER] = {"broker", "ID", as_broker, AT(broker),
        .help = "list the partitions that have a replica on this broker"},
    [OPT_UNHEALTHY] = {"unhealthy", NULL, as_flag, AT(unhealthy),
        .help = "list the partitions that lack a leader or an in-sync replica"},
    [OPT_BY] = {"by", "topic|group", as_listing, AT(by),
        .help = "list all topics, largest first, or all consumer groups"},
    [OPT_RACK] = {"rack", "NAME", as_text, AT(rack),
        .help = "the brokers of this rack, in place of a list"},
    [OPT_BROKERS] = {"brokers", "LIST", as_brokers, AT(goal.brokers),
        .help = "spread over these brokers, such as 1,2,5-8 (default: all live)"},
    [OPT_DRAIN] = {"drain", "LIST", as_drained, AT(goal),
        .help = "empty these brokers, or log directories such as 2:/disk-1"},
    [OPT_REPLACE] = {"replace", "OLD:NEW", as_replacements, AT(goal), REPEATABLE,
        .help = "move the replicas of broker OLD to broker NEW; may be repeated"},
    [OPT_REPAIR] = {"repair", NULL, as_flag, AT(repair),
        .help = "move only the replicas that are on a dead broker or a failed disk"},
    [OPT_DEMOTE] = {"demote", "LIST", as_brokers, AT(goal.demote),
        .help = "take these brokers' leaders away, and copy nothing"},
    [OPT_RELEASE] = {"release", "LIST", as_brokers, AT(goal.release),
        .help = "use these drained or demoted brokers again"},
    [OPT_RF] = {"rf", "N", as_positive, AT(goal.replication_factor),
        .help = "change the replication factor to N"},
    [OPT_LEADERS_ONLY] = {"leaders-only", NULL, as_flag, AT(goal.leaders_only),
        .help = "spread the leaders evenly, and copy nothing"},
    [OPT_EVEN_TOPICS] = {"even-topics", NULL, as_flag, AT(goal.even_topics),
        .help = "spread each topic evenly, even if that takes more copies"},
    [OPT_MAX_COPIES] = {"max-copies", "N", as_copy_limit, AT(goal),
        .help = "the best balance that N copied replicas can give"},
    [OPT_IGNORE_RACKS] = {"ignore-racks", NULL, as_flag, AT(goal.ignore_racks),
        .help = "plan as if no broker had a rack"},
    [OPT_COPY_WITHIN_RACKS] = {"copy-within-racks", NULL, as_flag, AT(guards.copy_within_racks), CONFIGURABLE,
        .help = "copy little between racks, even if more leaders change"},
    [OPT_SPARE] = {"spare", "LIST", as_brokers, AT(goal.spare), CONFIGURABLE,
        .help = "brokers that are meant to be empty, and get no new replica"},
    [OPT_BALANCE] = {"balance", "counts|load", as_balance, AT(goal.balance), CONFIGURABLE,
        .help = "what to make even (default: counts, or load with --sizes)"},
    [OPT_TOLERANCE] = {"tolerance", "PERCENT", as_percent, AT(goal.tolerance), CONFIGURABLE,
        .help = "accept a load this far from even, and so copy less"},
    [OPT_MAX_BYTES] = {"max-bytes", "SIZE", as_bytes, AT(goal.max_bytes),
        .help = "the best balance that copying this much can give, such as 500G"},
    [OPT_DISKS] = {"disks", NULL, as_flag, AT(goal.disks),
        .help = "also move replicas between the disks of a broker"},
    [OPT_DISKS_OF] = {"disks-of", "LIST", as_brokers, AT(goal.disks_of),
        .help = "even the disks of these brokers; copy nothing between brokers"},
    [OPT_SIZES] = {"sizes", "FILE", as_text, AT(sizes), READS_FILE,
        .help = "partition sizes, from `zkadmin sizes` or kafka-log-dirs.sh --describe"},
    [OPT_TRAFFIC] = {"traffic", "FILE", as_text, AT(traffic), READS_FILE,
        .help = "bytes read per second: the JSON of a Prometheus instant query"},
    [OPT_HISTORY] = {"history", "DURATION", as_duration, AT(history_ms), CONFIGURABLE,
        .help = "take produce rates from this much of each log (default 24h)"},
    [OPT_OVER] = {"over", "DURATION", as_duration, AT(over_ms),
        .help = "measure produce rates live, over this time, such as 5s"},
    [OPT_CAPACITY] = {"capacity", "SIZE", as_capacities, AT(guards.capacities), CONFIGURABLE,
        .help = "disk space of each broker: 2T, 1-6:2T,7-9:4T, or unlimited"},
    [OPT_MIN_ISR] = {"min-isr", "N", as_positive, AT(guards.min_isr), CONFIGURABLE,
        .help = "the brokers' default min.insync.replicas"},
    [OPT_THROTTLE] = {"throttle", "RATE", as_throttle, AT(pacing), CONFIGURABLE,
        .help = "bytes per second for each broker: 50M (default), 20M-200M or off"},
    [OPT_BATCH] = {"batch", "N", as_positive, AT(pacing.batch), CONFIGURABLE,
        .help = "the most partitions in a batch (default 50; up to 500 small ones)"},
    [OPT_PER_BROKER] = {"per-broker", "N", as_positive, AT(pacing.per_broker), CONFIGURABLE,
        .help = "the most moves to or from one broker in a batch (default 10; 200 small)"},
    [OPT_PAUSE] = {"pause", "DURATION", as_duration, AT(pacing.pause_ms), CONFIGURABLE,
        .help = "wait this long between batches, such as 30s"},
    [OPT_PHASE] = {"phase", "data|leaders", as_phase, AT(guards.phases),
        .help = "only copy replicas, or only change leaders"},
    [OPT_WINDOW] = {"window", "HH:MM-HH:MM", as_window, AT(pacing.window), CONFIGURABLE,
        .help = "start batches only between these local times; or off"},
    [OPT_MAX_WAIT] = {"max-wait", "DURATION", as_duration, AT(max_wait_ms), CONFIGURABLE,
        .help = "stop waiting after this time, and exit 4"},
    [OPT_REASON] = {"reason", "TEXT", as_reason, AT(reason),
        .help = "why, such as a ticket's number; `zkadmin runs` shows it"},
    [OPT_EXPECT] = {"expect", "SNAPSHOT", as_text, AT(expect), READS_FILE,
        .help = "refuse if a partition of the plan has moved since this snapshot"},
    [OPT_RETENTION] = {"retention", "DURATION", as_retention, AT(pacing.retention_ms),
        .help = "keep only this much of the named topics while they move"},
    [OPT_UNCLEAN] = {"unclean", NULL, as_flag, AT(unclean),
        .help = "give leaderless partitions a leader that was not in sync"},
    [OPT_CONTROLLER] = {"controller", NULL, as_flag, AT(controller),
        .help = "make the brokers elect a new controller"},
    [OPT_ALLOW_DATA_LOSS] = {"allow-data-loss", NULL, as_flag, AT(guards.allow_data_loss),
        .help = "accept that messages are lost for good"},
    [OPT_ALLOW_DOWNTIME] = {"allow-downtime", NULL, as_flag, AT(guards.allow_downtime),
        .help = "accept that partitions fall below their minimum ISR"},
    [OPT_ALLOW_DOWNTIME_FOR] = {"allow-downtime-for", "LIST", as_topics, AT(guards.downtime_topics), CONFIGURABLE,
        .help = "allow downtime for these topics only"},
    [OPT_START_OVER] = {"start-over", NULL, as_flag, AT(start_over),
        .help = "forget an unfinished roll, and restart its brokers again"},
    [OPT_NO_CONFIGS] = {"no-configs", NULL, as_flag, AT(no_configs),
        .help = "bring back only replicas and leaders, and leave configs alone"},
    [OPT_MARKDOWN] = {"markdown", NULL, as_flag, AT(markdown),
        .help = "print the whole cost of a plan, for a change ticket"},
    [OPT_OUTPUT] = {"output", "FILE", as_text, AT(output), .letter = 'o',
        .help = "write to FILE, atomically (default: standard output)"},
    [OPT_DIR] = {"dir", "DIR", as_text, AT(dir),
        .help = "write to a new, dated file in DIR"},
    [OPT_KEEP] = {"keep", "N", as_positive, AT(keep),
        .help = "afterwards delete all but the newest N in --dir"},
    [OPT_ALL] = {"all", NULL, as_flag, AT(all),
        .help = "also save credentials: SCRAM users and delegation tokens"},
    [OPT_DATA_DIR] = {"data-dir", "DIR", as_paths, AT(data_dirs), REPEATABLE | NAMES_PATH,
        .help = "read ZooKeeper's own files, with no server; repeat for a dataLogDir"},
    [OPT_AT] = {"at", "WHEN", as_moment, AT(at),
        .help = "as it was at this zxid, or at a time such as 2027-01-02T08:15:00Z"},
    [OPT_CHROOT] = {"chroot", "PATH", as_chroot, AT(chroot),
        .help = "which Kafka cluster, if ZooKeeper's files hold several"},
    [OPT_ORIGINAL] = {"original", "FILE", as_text, AT(original), READS_FILE,
        .help = "where the partitions were: a snapshot, or what Kafka's tool printed"},
    [OPT_RUN] = {"run", "ID", as_text, AT(run),
        .help = "undo this run, as `zkadmin runs` lists it; last is the latest"},
    [OPT_OVERWRITE] = {"overwrite", NULL, as_flag, AT(overwrite),
        .help = "also replace znodes that differ from the snapshot"},
    [OPT_MISSING_ONLY] = {"missing-only", NULL, as_flag, AT(missing_only),
        .help = "write only what is missing, and leave znodes that differ"},
    [OPT_STALE_BROKERS] = {"stale-brokers", "LIST", as_brokers, AT(stale_brokers),
        .help = "take these brokers, which fell behind, out of every ISR"},
    [OPT_INVENTORY] = {"inventory", "PATH", as_paths, AT(inventories), REPEATABLE | READS_FILE | NAMES_PATH,
        .help = "a file from `zkadmin inventory`, or a folder of them; may be repeated"},
    [OPT_END_HOLD] = {"end-hold", NULL, as_flag, AT(end_hold),
        .help = "let retention work again on the topics that a restore has held"},
    [OPT_ONLY] = {"only", "LIST", as_only, AT(only), REPEATABLE,
        .help = "any of placement, configs, topics, acls, quotas and users"},
    [OPT_AUDIT] = {"audit", NULL, as_flag, AT(audit),
        .help = "also report the risks that are not faults now"},
    [OPT_KRAFT] = {"kraft", NULL, as_flag, AT(kraft),
        .help = "report what stands in the way of a migration to KRaft"},
    [OPT_BASELINE] = {"baseline", "SNAPSHOT", as_text, AT(baseline), CONFIGURABLE | READS_FILE | NAMES_PATH,
        .help = "report drift from this snapshot"},
    [OPT_SKIP] = {"skip", "ID", as_words, AT(skip), CONFIGURABLE | REPEATABLE,
        .help = "leave out this finding; may be a list, or repeated"},
    [OPT_PROMETHEUS] = {"prometheus", NULL, as_flag, AT(prometheus),
        .help = "print metrics in Prometheus's text format"},
    [OPT_REPLICA_SKEW] = {"replica-skew", "PERCENT", as_percent, AT(replica_skew), CONFIGURABLE,
        .help = "warn when replicas are more uneven than this (default 10)"},
    [OPT_LEADER_SKEW] = {"leader-skew", "PERCENT", as_percent, AT(leader_skew), CONFIGURABLE,
        .help = "warn when leaders are more uneven than this (default 10)"},
    [OPT_NON_PREFERRED] = {"non-preferred", "PERCENT", as_percent, AT(non_preferred), CONFIGURABLE,
        .help = "warn when more leaders are not the preferred ones (default 10)"},
    [OPT_STUCK_AFTER] = {"stuck-after", "DURATION", as_duration, AT(stuck_after_ms), CONFIGURABLE,
        .help = "a move or deletion this old counts as stuck (default 1h)"},
    [OPT_HELP] = {"help", .letter = 'h', .help = "show this help"},
    [OPT_VERSION] = {"version", .letter = 'V', .help = "show the version, and whether SASL and TLS are built in"},
};
/* clang-format on */

enum option_id option_named(const char *name)
{
    enum option_id id = 0;
    while (id < OPTION_COUNT && !text_equal(option_table[id].name, name))
        id++;
    return id;
}

bool option_parse(struct arena *arena, enum option_id id, const char *text, struct options *options, struct error *err)
{
    const struct option_row *row = &option_table[id];
    /* An unset shell variable must not turn a choice into "all" or "the default". */
    if (row->value && text[strspn(text, " \t")] == '\0') {
        error_set(err, ERR_INPUT, "the value is empty");
        return error_hint(err, "give it %s, or leave it out", row->value);
    }
    return !row->parse || row->parse(arena, text, (char *)options + row->offset, err);
}
