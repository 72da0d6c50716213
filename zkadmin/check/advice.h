/* Inside check/: the parts of remedies that several rules share. A command in a remedy is ready to be pasted. */
#pragma once
#include "check/rules.h"

enum { MOST_TOPICS_IN_COMMAND = 100 };

const char *suggest(const struct inspection *in, const char *format, ...) PRINTF_LIKE(2, 3); /* zkadmin WORDS */
/* `zkadmin rebalance GOAL` with the settings for balance that `check` was given. A GOAL begins with a space. */
const char *suggest_rebalance(const struct inspection *in, const char *goal);
/* A command that saves a small plan and executes it. */
const char *suggest_plan(const struct inspection *in, const struct plan *plan);
/* A command of ZooKeeper's shell. It refuses a znode that has children. */
const char *suggest_deletion(const struct inspection *in, const char *path);
/* "run `COMMAND`" for a command that plans, after whatever would make it refuse. */
const char *run_when_possible(const struct inspection *in, const char *command);

/* Whether a running roll has this broker, and has not had it for too long. That it is away or behind then passes. */
bool broker_is_restarting(const struct inspection *in, broker_id id);

/* Topics that need `rebalance --rf`. */
struct new_factors {
    VEC(struct new_factor {
        size_t factor;
        struct names topics;
    }) groups;
};

void new_factors_add(struct inspection *in, struct new_factors *factors, const char *topic, size_t factor);
const char *suggest_factors(const struct inspection *in, const struct new_factors *factors);

/* A broker appears once for each partition that it holds up. */
struct suspects {
    VEC_FIELDS(broker_id);
};

void suspect_each(struct inspection *in, struct suspects *suspects, struct broker_list brokers);
/* Those of `replicas` that are not in sync. */
void suspect_absent(struct inspection *in, struct suspects *suspects, const struct partition *partition,
                    struct broker_list replicas);
struct broker_list suspects_distinct(const struct inspection *in, const struct suspects *suspects);
const char *brokers_named(const struct inspection *in, struct broker_list brokers); /* "broker 2", "brokers 2,3" */

/* A broker's log directories as it tells them now, or else as the sizes file has them; or NULL. */
const struct broker_view *disks_of(const struct inspection *in, broker_id id);
void add_missing_answers(struct inspection *in); /* those of the cluster's view, with the causes */

/* Each names the brokers, and the likely causes. */
const char *advice_for_lag(const struct inspection *in, const struct suspects *absent);
const char *advice_for_no_leader(const struct inspection *in, const struct suspects *last_in_sync);

/* lost_data.c. No remedy starts a broker or replaces a disk without one of these. */
const char *only_with_data(const struct inspection *in, struct broker_list brokers); /* after "start broker 2"; or "" */
/* What has to come before these brokers return with empty disks, and why; NULL if nothing does. */
const char *before_empty_start(const struct inspection *in, struct broker_list brokers);
const char *once_empty_is_safe(const struct inspection *in, struct broker_list brokers, const char *step);
const char *advice_for_failed_disk(const struct inspection *in, broker_id id);
const char *before_any_move(const struct inspection *in); /* ends in "Then "; or "" */
/* For the partitions that have no state znode. NULL if any of their replicas may lead with no loss. */
const char *advice_for_no_state(const struct inspection *in);
