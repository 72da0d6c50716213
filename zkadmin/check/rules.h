/* Inside check/: the table of rules behind preflight and the health check, and what the rules share.
 * A rule adds findings and never stops the others, so the operator sees every problem at once. */
#pragma once
#include "check/health.h"
#include "check/preflight.h"
#include "model/comparison.h"

/* The last two are the parts of preflight that commands which carry nothing out also need. */
enum rule_scope { IN_PREFLIGHT = 1, IN_CHECK = 2, IN_FILE = 4, IN_CAPACITY = 8 };

struct inspection;

struct rule {
    const char *id;
    enum severity severity;
    enum error_kind refusal;
    unsigned scopes;
    void (*find)(struct inspection *in);
};

struct inspection {
    struct arena *arena;
    const struct cluster *cluster;
    const struct run *run;             /* or NULL */
    const struct preflight *preflight; /* for the rules of preflight */
    const struct checkup *checkup;     /* for those of the health check */
    struct difference *drift;          /* from the baseline, once a rule has asked for it */
    struct names unreadable;           /* paths, sorted */
    const struct rule *rule;           /* the one at work */
    struct findings findings;
};

extern const struct rule rules[];
extern const size_t rule_total;

void inspect_with(struct inspection *in, const struct rule *rule);
void add_finding(struct inspection *in, size_t count, const char *remedy, const char *format, ...) PRINTF_LIKE(4, 5);

enum { MOST_EXAMPLES = 5 };

/* Counts cases and keeps the words for the first few, so that a million of them cost no text. */
struct examples {
    size_t count;
    struct names first;
};

#define ADD_EXAMPLE(in, examples, ...)                                                                                 \
    do {                                                                                                               \
        if ((examples)->count++ < MOST_EXAMPLES)                                                                       \
            VEC_PUSH((in)->arena, &(examples)->first, arena_printf((in)->arena, __VA_ARGS__));                         \
    } while (0)

const char *examples_text(struct inspection *in, const struct examples *examples); /* a, b and 7 more */
/* Adds "3 NOUNs CONDITION: a, b, c", if there are any. */
void add_examples(struct inspection *in, const struct examples *examples, const char *noun, const char *condition,
                  const char *remedy);

/* "zkadmin WORDS", ready to be pasted. */
const char *suggest(const struct inspection *in, const char *format, ...) PRINTF_LIKE(2, 3);
typedef bool partition_test(struct inspection *in, const char *topic, const struct partition *partition);
struct examples partitions_where(struct inspection *in, partition_test *test); /* but for topics being deleted */

/* file_rules.c: faults of a plan that no cluster could put right */
void find_empty_replicas(struct inspection *in);
void find_repeated_brokers(struct inspection *in);
void find_repeated_partitions(struct inspection *in);
void find_log_dir_moves(struct inspection *in);

/* plan_rules.c: a plan against the cluster */
void find_unknown_topics(struct inspection *in);
void find_unknown_partitions(struct inspection *in);
void find_dead_targets(struct inspection *in);
void find_topics_being_deleted(struct inspection *in);
void find_leaderless_moves(struct inspection *in);
void find_targets_below_min_isr(struct inspection *in);
void find_copies_in_leader_phase(struct inspection *in);
void find_overfilled_brokers(struct inspection *in);
void find_unsized_partitions(struct inspection *in);
void find_changed_factors(struct inspection *in);
void find_worse_rack_spread(struct inspection *in);
void find_moves_out_of_sync(struct inspection *in);

/* control_rules.c: the controller, and whoever else is at work */
void find_unwritable_znodes(struct inspection *in);
void find_missing_controller(struct inspection *in);
void find_kraft_controller(struct inspection *in);
void find_garbled_request(struct inspection *in);
void find_other_moves(struct inspection *in);
void find_other_run(struct inspection *in);
void find_held_lock(struct inspection *in);

/* replica_rules.c: partitions that are short of replicas */
void find_offline_partitions(struct inspection *in);
void find_under_min_isr(struct inspection *in);
void find_under_replicated(struct inspection *in);
void find_missing_brokers(struct inspection *in);
void find_strangers_in_sync(struct inspection *in);
void find_mixed_factors(struct inspection *in);
void find_unreadable_znodes(struct inspection *in);

/* balance_rules.c: racks, skew and leaders */
void find_missing_racks(struct inspection *in);
void find_rack_violations(struct inspection *in);
void find_replica_skew(struct inspection *in);
void find_leader_skew(struct inspection *in);
void find_non_preferred_leaders(struct inspection *in);

/* leftover_rules.c: what should have ended */
void find_stuck_reassignments(struct inspection *in);
void find_stuck_election(struct inspection *in);
void find_stuck_deletions(struct inspection *in);
void find_interrupted_run(struct inspection *in);
void find_leftover_throttles(struct inspection *in);
void find_leftover_retention(struct inspection *in);

/* drift_rules.c: the cluster against a plan or a baseline */
void find_plan_drift(struct inspection *in);
void find_placement_drift(struct inspection *in);
void find_config_drift(struct inspection *in);
void find_topic_drift(struct inspection *in);
void find_broker_drift(struct inspection *in);
