/* What a job learns from the brokers, as far as --ask-brokers lets it. */
#pragma once
#include "ops/task/task.h"

/* Of `--ask-brokers auto`. With the time to close the connections, this stays under 2 seconds. */
enum { AUTO_TIMEOUT_MS = 1500 };
#define NONE_NEEDED ((struct broker_list){0})

bool task_may_ask_brokers(const struct task *task);
/* Fills `task->asker` unless the brokers are not to be asked. It connects to nothing, and may be called again.
 * `cluster`, and each that is loaded afterwards, gets the facts that they tell. */
bool task_open_brokers(struct task *task, struct cluster *cluster);
/* The registered brokers with their dynamic configs, and no topics. It asks nobody. */
struct cluster *task_load_brokers(struct task *task);
/* Learns their settings, in place of guesses at the minimum ISR and the retention, and fills `task->brokers`. Call it
 * before the job's own load. */
bool task_meet_brokers(struct task *task);

/* `*view` is NULL if the brokers are not to be asked. Those that are `needed` get the whole --timeout. If some answer
 * is missing, that is an error with `--ask-brokers yes`, and else it is said once. */
bool task_ask(struct task *task, const struct cluster *cluster, struct question question, struct broker_list needed,
              const struct cluster_view **view);
/* The second half of that, for a view that was asked for in another way. */
bool task_accept_missing_answers(struct task *task, const struct cluster_view *view);
/* Before a verdict that rests on these brokers: probes them, and learns the settings that they have not told yet.
 * `cluster` needs the brokers' configs. */
bool task_rely_on(struct task *task, struct cluster *cluster, struct broker_list brokers);
/* After a probe. If none is in reach, that is an error with `--ask-brokers yes`, and else it is said once. */
bool task_note_reach(struct task *task);
/* A repair must know which disks have failed, unless the operator has ruled out asking: `view` is then NULL. */
bool task_require_failed_disks_known(struct task *task, const struct cluster_view *view);
/* Names each of `ids` that a probe finds silent. It is then not in sync. */
void task_probe_and_name(const struct task *task, struct cluster *cluster, struct broker_list ids, enum tone tone);
/* The same, for those that refused `cluster->view` or were not asked. */
void task_name_silent_brokers(const struct task *task, struct cluster *cluster, enum tone tone);
