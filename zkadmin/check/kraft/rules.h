/* Inside check/: the rules of `check --kraft`. A critical finding is a blocker. */
#pragma once
#include "check/compared_settings.h"
#include "model/kraft.h"

extern const struct rule kraft_rules[];
extern const size_t kraft_rule_total;

/* The phase, and what the controllers must be given. */
struct names kraft_notes(struct arena *arena, const struct checkup *checkup);

/* kraft_broker_rules.c: the brokers' releases and settings */
void find_unasked_brokers(struct inspection *in);
void find_old_protocols(struct inspection *in);
void find_dated_protocols(struct inspection *in);
void find_mixed_protocols(struct inspection *in);
void find_generated_ids(struct inspection *in);
void find_taken_controller_ids(struct inspection *in);
void find_missing_listeners(struct inspection *in);
void find_brokers_not_migrating(struct inspection *in);
void find_control_plane_listeners(struct inspection *in);
void find_zookeeper_authorizers(struct inspection *in);
void find_controller_settings(struct inspection *in);
void find_policies(struct inspection *in);
void find_dynamic_listeners(struct inspection *in);
struct names leader_balancing_settings(struct arena *arena, const struct cluster *cluster); /* KEY=VALUE */
int lowest_protocol(const struct inspection *in); /* 0 unless every broker told its own */

/* kraft_znode_rules.c: what the controllers will load */
void find_denied_kraft_znodes(struct inspection *in);
void find_missing_cluster_id(struct inspection *in);
void find_abandoned_migration(struct inspection *in);
void find_topics_without_id(struct inspection *in);
void find_bad_quotas(struct inspection *in);
void find_bad_broker_config_names(struct inspection *in);
void find_encrypted_passwords(struct inspection *in);
void find_pending_deletions(struct inspection *in);
void find_unfinished_moves(struct inspection *in);
void find_stateless_partitions(struct inspection *in);
void find_single_replicas(struct inspection *in);
void find_fragile_quota_names(struct inspection *in);
void find_locked_znodes(struct inspection *in);
void find_zookeeper_consumers(struct inspection *in);
