#include "check/rules.h"

#define REFUSES(kind) SEVERITY_CRITICAL, kind
#define WARNS SEVERITY_WARNING, ERR_NONE
#define ALARMS SEVERITY_CRITICAL, ERR_NONE
#define IN_NEW_RUN (IN_EXECUTE | IN_TAKEOVER)
#define IN_CHOSEN_MOVES (IN_EXECUTE | IN_ROLLBACK) /* what only slows or fills a broker never stops a cancel */

/* A finding that blocks planning comes before those whose remedy is a plan. */
const struct rule rules[] = {
    {"empty-replicas", REFUSES(ERR_INPUT), IN_NEW_RUN | IN_FILE, find_empty_replicas},
    {"repeated-broker", REFUSES(ERR_INPUT), IN_NEW_RUN | IN_FILE, find_repeated_brokers},
    {"repeated-partition", REFUSES(ERR_INPUT), IN_NEW_RUN | IN_FILE, find_repeated_partitions},
    {"log-dirs", REFUSES(ERR_INPUT), IN_EXECUTE, find_unasked_log_dirs},
    {"log-dirs", REFUSES(ERR_UNREACHABLE), IN_EXECUTE, find_untold_log_dirs},
    {"log-dirs", REFUSES(ERR_REFUSED), IN_EXECUTE, find_unusable_log_dirs},
    {"log-dirs", REFUSES(ERR_REFUSED), IN_EXECUTE, find_overfilled_log_dirs},
    {"no-write-access", REFUSES(ERR_UNREACHABLE), IN_NEW_RUN, find_unwritable_znodes},
    {"no-read-access", REFUSES(ERR_UNREACHABLE), IN_NEW_RUN, find_denied_in_plan},
    {"unreadable-znode", ALARMS, IN_CHECK, find_dangerous_znodes},
    {"no-controller", REFUSES(ERR_REFUSED), IN_EXECUTE | IN_ELECT | IN_CHECK, find_missing_controller},
    {"no-controller", REFUSES(ERR_REFUSED), IN_TAKEOVER, find_no_broker_to_elect},
    {"kraft-controller", SEVERITY_WARNING, ERR_REFUSED, IN_NEW_RUN | IN_RESUME | IN_ELECT | IN_EACH_WRITE | IN_CHECK,
     find_kraft_controller},
    {"unreadable-topic", REFUSES(ERR_REFUSED), IN_NEW_RUN, find_malformed_in_plan},
    {"unknown-topic", REFUSES(ERR_REFUSED), IN_NEW_RUN, find_unknown_topics},
    {"unknown-partition", REFUSES(ERR_REFUSED), IN_NEW_RUN, find_unknown_partitions},
    {"dead-target", REFUSES(ERR_REFUSED), IN_NEW_RUN, find_dead_targets},
    {"topic-being-deleted", REFUSES(ERR_REFUSED), IN_NEW_RUN, find_topics_being_deleted},
    {"source-repeats-broker", REFUSES(ERR_REFUSED), IN_NEW_RUN, find_repeats_in_sources},
    {"no-leader", REFUSES(ERR_REFUSED), IN_NEW_RUN, find_leaderless_moves},
    {"target-below-min-isr", REFUSES(ERR_REFUSED), IN_EXECUTE, find_targets_below_min_isr},
    {"min-isr-unknown", REFUSES(ERR_UNREACHABLE), IN_EXECUTE, find_moves_that_need_min_isr},
    {"copy-stops-writes", REFUSES(ERR_REFUSED), IN_ONE_REQUEST, find_copies_that_stop_writes},
    {"silent-target", REFUSES(ERR_UNREACHABLE), IN_EXECUTE, find_overdue_targets},
    {"silent-target", REFUSES(ERR_BUSY), IN_EXECUTE, find_silent_targets},
    {"leader-phase-copies", REFUSES(ERR_REFUSED), IN_NEW_RUN | IN_RESUME, find_copies_in_leader_phase},
    {"target-disk-failed", REFUSES(ERR_REFUSED), IN_CHOSEN_MOVES, find_hanging_targets},
    {"over-capacity", REFUSES(ERR_REFUSED), IN_CHOSEN_MOVES | IN_CAPACITY, find_overfilled_brokers},
    {"space-unknown", REFUSES(ERR_UNREACHABLE), IN_EXECUTE, find_unchecked_space},
    {"garbled-request", SEVERITY_WARNING, ERR_BUSY, IN_EXECUTE | IN_CHECK, find_garbled_request},
    {"ignored-request", SEVERITY_WARNING, ERR_BUSY, IN_EXECUTE | IN_CHECK, find_ignored_request},
    {"move-in-flight", REFUSES(ERR_BUSY), IN_EXECUTE, find_other_moves},
    {"run-open", REFUSES(ERR_BUSY), IN_EXECUTE | IN_PLANNING, find_other_run},
    {"lock-held", REFUSES(ERR_BUSY), IN_EXECUTE, find_held_lock},
    {"copy-stops-writes", WARNS, IN_BATCHES, find_copies_that_stop_writes},
    {"placement-constraints", WARNS, IN_NEW_RUN, find_constrained_topics},
    {"replication-factor-changes", WARNS, IN_EXECUTE, find_changed_factors},
    {"rack-spread-worsens", WARNS, IN_EXECUTE, find_worse_rack_spread},
    {"skew-worsens", WARNS, IN_EXECUTE, find_piles},
    {"already-out-of-sync", WARNS, IN_EXECUTE, find_moves_out_of_sync},
    {"target-disk-failed", WARNS, IN_CHOSEN_MOVES, find_damaged_targets},
    {"peak-over-capacity", WARNS, IN_CHOSEN_MOVES | IN_CAPACITY, find_high_peaks},
    {"throttle-below-traffic", WARNS, IN_CHOSEN_MOVES, find_throttle_below_traffic},
    {"stray-replica", WARNS, IN_EXECUTE, find_returned_targets},
    {"size-unknown", WARNS, IN_EXECUTE, find_unsized_partitions},

    {"unreadable-znode", SEVERITY_UNKNOWN, ERR_NONE, IN_CHECK, find_unreadable_znodes},
    {"no-answer", SEVERITY_UNKNOWN, ERR_NONE, IN_CHECK_ANSWERS, find_missing_answers},
    {"offline-partition", ALARMS, IN_CHECK, find_offline_partitions},
    {"missing-rack", WARNS, IN_CHECK, find_missing_racks},
    {"missing-broker", ALARMS, IN_CHECK, find_missing_brokers},
    {"silent-broker", ALARMS, IN_CHECK_ANSWERS, find_silent_brokers},
    {"under-min-isr", ALARMS, IN_CHECK, find_under_min_isr},
    {"failed-log-dir", ALARMS, IN_CHECK_BROKERS, find_failed_log_dirs},
    {"disk-full", ALARMS, IN_CHECK_DISKS, find_full_disks},
    {"topic-id-lost", ALARMS, IN_CHECK, find_lost_topic_ids},
    {"retention-left", ALARMS, IN_CHECK, find_leftover_retention},
    {"under-replicated", WARNS, IN_CHECK, find_under_replicated},
    {"too-few-replicas", WARNS, IN_CHECK, find_too_few_replicas},
    {"repeated-replica", WARNS, IN_CHECK, find_repeated_replicas},
    {"isr-not-replica", WARNS, IN_CHECK, find_strangers_in_sync},
    {"mixed-replication-factor", WARNS, IN_CHECK, find_mixed_factors},
    {"stuck-reassignment", WARNS, IN_CHECK, find_stuck_reassignments},
    {"stuck-election", WARNS, IN_CHECK, find_stuck_election},
    {"stuck-deletion", WARNS, IN_CHECK, find_stuck_deletions},
    {"interrupted-run", WARNS, IN_CHECK, find_interrupted_run},
    {"throttle-left", WARNS, IN_CHECK, find_leftover_throttles},
    {"disk-full", WARNS, IN_CHECK_DISKS, find_full_disks},
    {"stray-replica", WARNS, IN_CHECK_BROKERS, find_stray_replicas},
    {"config-mismatch", WARNS, IN_CHECK_BROKERS, find_config_mismatches},
    {"rack-violation", WARNS, IN_CHECK, find_rack_violations},
    {"load-unknown", SEVERITY_UNKNOWN, ERR_NONE, IN_CHECK_LOAD, find_unknown_load},
    {"load-skew", WARNS, IN_CHECK_LOAD, find_load_skew},
    {"replica-skew", WARNS, IN_CHECK, find_replica_skew},
    {"leader-skew", WARNS, IN_CHECK, find_leader_skew},
    {"non-preferred-leader", WARNS, IN_CHECK, find_non_preferred_leaders},
    {"plan-drift", WARNS, IN_CHECK, find_plan_drift},
    {"placement-drift", WARNS, IN_CHECK, find_placement_drift},
    {"config-drift", WARNS, IN_CHECK, find_config_drift},
    {"topic-drift", WARNS, IN_CHECK, find_topic_drift},
    {"broker-drift", WARNS, IN_CHECK, find_broker_drift},
};

const size_t rule_total = COUNT_OF(rules);

void inspect_with(struct inspection *in, const struct rule *rule)
{
    in->rule = rule;
    rule->find(in);
}

void add_finding(struct inspection *in, size_t count, const char *remedy, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *message = arena_vprintf(in->arena, format, arguments);
    va_end(arguments);
    const struct rule *rule = in->rule;
    VEC_PUSH(in->arena, &in->findings,
             (struct finding){rule->id, rule->severity, rule->refusal, message, remedy, count});
}

const char *examples_text(const struct inspection *in, const struct examples *examples)
{
    const char *shown = names_text(in->arena, &examples->first, MOST_EXAMPLES);
    size_t rest = examples->count - examples->first.count;
    return rest ? arena_printf(in->arena, "%s and %zu more", shown, rest) : shown;
}

void add_examples(struct inspection *in, const struct examples *examples, const char *noun, const char *condition,
                  const char *remedy)
{
    if (examples->count > 0)
        add_finding(in, examples->count, remedy, "%zu %s%s %s: %s", examples->count, noun, text_plural(examples->count),
                    condition, examples_text(in, examples));
}

bool finding_blocks_planning(const struct finding *finding)
{
    static const char *const ids[] = {"no-controller", "garbled-request", "missing-rack", "missing-broker",
                                      "silent-broker"};
    for (size_t i = 0; i < COUNT_OF(ids); i++)
        if (text_equal(finding->id, ids[i]))
            return true;
    return false;
}
