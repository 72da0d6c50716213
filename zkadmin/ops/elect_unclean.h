/* An unclean election of a replica that we choose. Kafka's own would take the first in the list, and a topic config
 * that allows it would also allow it for partitions that nobody named.
 *
 * So one transaction makes the chosen replica the only member of the ISR, with no leader and a higher leader epoch,
 * and deletes /controller. The next controller, in every release, reads all states afresh and elects a leader from the
 * ISR wherever there is none. Since it writes that leader itself, ZooKeeper shows that it has acted, and there is no
 * half-way state that a crash could leave behind. It needs neither a run nor the lock. */
#pragma once
#include "executor/job.h"
#include "logs/survivors.h"
#include "model/txn.h"
#include "ops/task/task.h"

/* Asks the brokers about the leaderless partitions of `cluster`, for up to `timeout_ms` a question, and sets its view.
 */
struct unclean_choices survey_leaderless(struct arena *arena, const struct asker *asker, struct cluster *cluster,
                                         int64_t timeout_ms);
/* Adds the consumer groups that an election would harm. */
bool survey_readers(struct task *task, const struct cluster *cluster, struct unclean_choices *choices);
/* Refuses if no new controller could start. It reads the whole cluster. */
bool require_electable_controller(struct arena *arena, struct zk *zk, struct error *err);

bool dry_run_of_unclean(struct arena *arena, struct zk *zk, const struct cluster *cluster,
                        const struct unclean_choices *choices, struct dry_run *dry_run, struct error *err);
/* `shown` is the cluster from which the choices were made. */
bool hold_unclean_elections(struct arena *arena, const struct job *job, const struct cluster *shown,
                            const struct unclean_choices *choices, struct unclean_result *result, struct error *err);
