/* Inside check/: the table of rules behind preflight and the health check, and the rules of each file. */
#pragma once
#include "check/inspection.h"
#include "cost/plan_cost.h"
#include "model/paths.h"

struct suspects;

extern const struct rule rules[];
extern const size_t rule_total;

struct broker_list awaited_brokers(const struct inspection *in, const struct move *move); /* to be in sync */
bool request_is_ignored(const struct cluster *cluster);
bool may_be_changing(const struct inspection *in, const char *topic, const struct partition *partition);
/* As partition_is_offline, and notes the brokers that it waits for. */
bool note_if_offline(struct inspection *in, const struct topic *topic, const struct partition *partition,
                     struct suspects *last_in_sync);

/* lost_data.c: what the next controller does with a partition that has no state znode */
struct first_leader {
    enum first_election {
        FIRST_ELECTION_NONE,
        FIRST_ELECTION_SAFE,
        FIRST_ELECTION_LOSES,
        FIRST_ELECTION_UNKNOWN
    } outcome;
    broker_id fullest; /* with FIRST_ELECTION_LOSES, the replica that should lead */
};
struct first_leader first_election_of(const struct inspection *in, const struct topic *topic,
                                      const struct partition *partition);

/* file_rules.c: faults of a plan that no cluster could put right */
void find_empty_replicas(struct inspection *in);
void find_repeated_brokers(struct inspection *in);
void find_repeated_partitions(struct inspection *in);

/* log_dir_rules.c */
void find_unasked_log_dirs(struct inspection *in);
void find_untold_log_dirs(struct inspection *in);
void find_unusable_log_dirs(struct inspection *in);

/* plan_rules.c: a plan against the cluster */
void find_unknown_topics(struct inspection *in);
void find_unknown_partitions(struct inspection *in);
void find_dead_targets(struct inspection *in);
void find_topics_being_deleted(struct inspection *in);
void find_repeats_in_sources(struct inspection *in);
void find_leaderless_moves(struct inspection *in);
void find_silent_targets(struct inspection *in);
void find_overdue_targets(struct inspection *in);
void find_constrained_topics(struct inspection *in);
void find_piles(struct inspection *in);
void find_copies_in_leader_phase(struct inspection *in);
void find_changed_factors(struct inspection *in);
void find_worse_rack_spread(struct inspection *in);
void find_moves_out_of_sync(struct inspection *in);

/* downtime_rules.c: a plan against the minimum ISR */
void find_targets_below_min_isr(struct inspection *in);
void find_moves_that_need_min_isr(struct inspection *in);
void find_copies_that_stop_writes(struct inspection *in);

/* disk_rules.c: a plan against disks and traffic */
void find_hanging_targets(struct inspection *in);
void find_damaged_targets(struct inspection *in);
void find_throttle_below_traffic(struct inspection *in);

/* disk_space_rules.c: a plan against the room on the disks */
void find_overfilled_brokers(struct inspection *in);
void find_overfilled_log_dirs(struct inspection *in);
void find_high_peaks(struct inspection *in);
void find_unsized_partitions(struct inspection *in);
void find_unchecked_space(struct inspection *in);

/* controller_rules.c: a change of controller, or of a coordinator */
void find_controller_traps(struct inspection *in);
void find_losses_before_election(struct inspection *in);
void find_deadly_requests(struct inspection *in);
void find_ids_to_be_replaced(struct inspection *in);
void find_lossy_first_elections(struct inspection *in);
void find_blind_first_elections(struct inspection *in);
void find_slow_coordinators(struct inspection *in);

/* metadata_rules.c: what clients are told. A note may be NULL */
const char *note_on_late_metadata(const struct inspection *in);
const char *note_on_compared_topics(const struct inspection *in);
void find_stale_metadata(struct inspection *in);
void find_shared_addresses(struct inspection *in);

/* zookeeper_rules.c: its servers, and folders of notices */
void find_silent_servers(struct inspection *in);
void find_separate_ensembles(struct inspection *in);
void find_piled_notices(struct inspection *in);

/* log_rules.c: logs that are not cleaned, and Kafka's own topics */
void find_huge_coordinator_logs(struct inspection *in);
void find_oversized_replicas(struct inspection *in);
void find_unreplicated_coordinator_logs(struct inspection *in);

/* broker_rules.c: what the brokers tell of their health */
void find_silent_brokers(struct inspection *in);
void find_missing_answers(struct inspection *in);
void find_failed_log_dirs(struct inspection *in);
void find_full_disks(struct inspection *in);
void find_stray_replicas(struct inspection *in);
void find_moves_onto_last_copies(struct inspection *in);
void find_returned_targets(struct inspection *in);
void find_config_mismatches(struct inspection *in);

/* control_rules.c: the controller, and whoever else is moving partitions */
void find_unwritable_znodes(struct inspection *in);
void find_missing_controller(struct inspection *in);
void find_no_broker_to_elect(struct inspection *in);
void find_kraft_controller(struct inspection *in);
void find_garbled_request(struct inspection *in);
void find_ignored_request(struct inspection *in);
void find_other_moves(struct inspection *in);
void find_other_run(struct inspection *in);
void find_held_lock(struct inspection *in);

/* replica_rules.c: partitions that are short of replicas */
const char *unjudged_min_isr_note(const struct inspection *in); /* or NULL */
void find_offline_partitions(struct inspection *in);
void find_under_min_isr(struct inspection *in);
void find_too_few_replicas(struct inspection *in);
void find_under_replicated(struct inspection *in);

/* assignment_rules.c: replica lists that are wrong */
void find_missing_brokers(struct inspection *in);
void find_repeated_replicas(struct inspection *in);
void find_strangers_in_sync(struct inspection *in);
void find_mixed_factors(struct inspection *in);

/* znode_rules.c: what could not be read */
void find_dangerous_znodes(struct inspection *in);
void find_unreadable_znodes(struct inspection *in);
void find_malformed_in_plan(struct inspection *in);
void find_denied_in_plan(struct inspection *in);

/* balance_rules.c: racks, skew and leaders */
void find_missing_racks(struct inspection *in);
void find_rack_violations(struct inspection *in);
void find_replica_skew(struct inspection *in);
void find_leader_skew(struct inspection *in);
void find_non_preferred_leaders(struct inspection *in);

/* load_rules.c: skew, where the balance is by load */
void find_unknown_load(struct inspection *in);
void find_load_skew(struct inspection *in);
void find_count_skew_by_load(struct inspection *in, enum measure m, int32_t percent);

/* leftover_rules.c: what should have ended */
void find_stuck_reassignments(struct inspection *in);
void find_stuck_election(struct inspection *in);
void find_stuck_deletions(struct inspection *in);
void find_interrupted_run(struct inspection *in);
void find_held_topics(struct inspection *in);
void find_leftover_throttles(struct inspection *in);
void find_leftover_retention(struct inspection *in);

/* maintenance_rules.c: drained and demoted brokers, and a roll */
struct names maintenance_notes(const struct inspection *in);
void find_drained_in_use(struct inspection *in);
void find_demoted_leaders(struct inspection *in);
void find_interrupted_roll(struct inspection *in);
void find_moves_against_maintenance(struct inspection *in); /* of preflight */

/* lost_rules.c: znodes that are gone under running brokers */
void find_lost_znodes(struct inspection *in);
void find_deaf_brokers(struct inspection *in);

/* drift_rules.c: the cluster against a plan or a baseline */
void find_plan_drift(struct inspection *in);
void find_placement_drift(struct inspection *in);
void find_config_drift(struct inspection *in);
void find_access_drift(struct inspection *in);
void find_topic_drift(struct inspection *in);
void find_lost_topic_ids(struct inspection *in);
void find_broker_drift(struct inspection *in);
