/* One schedule of the simulation: an operator runs real zkadmin commands against the world, while faults strike.
 *   test_simulation.c  the schedules, and the tally
 *   sim_operator.c     which commands are given, and with which options
 *   sim_zkadmin.c      the only file that calls zkadmin, and what it gets in place of ZooKeeper, clock and files
 *   sim_brokers.c      what it gets in place of the Kafka client
 *   sim_faults.c       what goes wrong, and when
 *   sim_promises.c     what each write of ours must keep to, judged from the world's truth
 *   sim_settings.c     the same for the operator's configs
 *   sim_restarts.c     the same for restarts and elections, and the restart command
 *   sim_disks.c        the same for disk space
 *   sim_goals.c        what must hold when a run or a command says that it is done */
#pragma once
#include "world.h"

#define SHORT_RETENTION "60000"

/* What a run must bring about. */
struct goal_of_partition {
    struct replicas replicas; /* empty if it has no goal */
    int leader;               /* NOBODY if any may lead */
    int64_t topic_zxid;
    broker_set on_disk[WORLD_DISKS]; /* the replicas whose disk is named */
};

struct placement {
    struct goal_of_partition of[WORLD_TOPICS][WORLD_PARTITIONS];
};

enum verb {
    DO_SNAPSHOT,
    DO_SAFE_TO_STOP,
    DO_ROLL,
    DO_ELECT,
    DO_ELECT_UNCLEAN,
    DO_EXECUTE, /* those from here on drive a run */
    DO_DRAIN,
    DO_RESUME,
    DO_CANCEL, /* and these take over */
    DO_ROLL_BACK_RUN,
    DO_ROLL_BACK_SNAPSHOT
};

enum phase { BOTH_PHASES, DATA, LEADERS };
enum capacity { NOT_STATED, STATED, UNLIMITED };

/* One command of the operator's. */
struct order {
    enum verb verb;
    bool allows_downtime, allows_data_loss, states_min_isr, dry_run, copies_within_racks;
    enum phase phase;
    enum capacity capacity;
    broker_set brokers; /* that are to stop */
    int max_wait_s;
    int64_t given_zxid;
};

/* What the operator does alike in all commands. */
struct habits {
    bool logs_in, never_asks, states_min_isr, throttles_by_range;
    int batch, per_broker;
};

struct process {
    struct order order;
    int session, depth; /* a process that takes over runs while the one before it stands still */
    bool interrupted, killed, wrote;
    bool keeps_leaders; /* it began with the copies of a --phase data still to be made */
    int64_t began_ms;
    int64_t last_write_zxid, write_before_zxid; /* it has looked at the cluster between these two */
    int64_t awake_zxid;                         /* when its last wait ended: it could have asked about all before */
    int64_t topics_read[WORLD_TOPICS];          /* the creation zxid of each, as it last read it */
    int64_t asked_zxid[WORLD_BROKERS + 1];
    broker_set heard, late; /* have answered it; missed a deadline, and are not waited for */
    const char *output;
};

enum fate { RESTARTS, RETURNS_AT_ONCE, KILLS, FAILS_AT_ONCE, FAILS_MIDWAY, DOES_NOTHING, BREAKS_LISTENER };

/* The latest restart command for one broker. */
struct restart_command {
    enum fate fate;
    int64_t acts_ms, ends_ms; /* the first is 0 unless the broker is still to be stopped */
    int64_t begun_zxid, failure_told_zxid;
};

/* Whether the copies onto one disk will fit. */
struct outlook {
    int64_t copy_began_ms, too_small_ms; /* the second is 0 while they do */
    bool has_our_copy, overbooked;       /* they did not fit when the last of them began */
};

enum room { ROOMY, TIGHT, SHRINKS };

/* The latest run, as its znodes tell it. */
struct recorded_run {
    const char *id, *state;
    struct order order;
    struct placement targets, copies; /* where each is to go, and has no replica yet */
    struct placement copying;         /* the leaders of the partitions in the latest batch of copies */
    int64_t copying_since_zxid;
    struct placement sources; /* the leaders that are to send the copies, where they are handed over */
    bool copies_are_made;
};

/* A setting of the operator's, which must be there again in the end. */
struct setting {
    struct node *config, *record;
    const char *key, *value;
    const char *saved;   /* in the snapshot */
    const char *earlier; /* comes back if an edit was stripped before we could see it */
    bool may_be_gone;    /* another tool stripped it */
    bool taken_for_foreign;
    int64_t edited_zxid;
};

struct count {
    const char *name;
    size_t hits;
};

struct tally {
    VEC_FIELDS(struct count);
    struct arena *arena;
};

struct trial {
    struct arena *arena;
    struct tally *tally;
    bool tracing;
    struct world world;
    struct process *process; /* the one at work, or NULL */
    int sessions, holder_session, reads_at_once;
    int64_t outage_ends_ms, last_read_ms, traced_zxid;
    int64_t next_tick_ms, calm_ms, end_ms; /* at `calm_ms` all faults heal, and no more come */
    int64_t last_fault_ms, last_fault_zxid, loses_answer_zxid;
    uint64_t random_numbers; /* that were drawn */
    uint32_t ticks_per_two_faults;
    bool calm, goes_back, loses_answer;
    bool intrudes; /* another tool makes a request as soon as ours is deleted */
    bool cut_off;  /* from all brokers */
    int64_t reconnected_zxid;

    enum room room;
    int64_t shrunk_ms, filled_ms;
    struct outlook outlooks[WORLD_BROKERS + 1][WORLD_DISKS];
    broker_set rolled;
    int64_t roll_began_zxid;
    struct restart_command commands[WORLD_BROKERS + 1];

    struct habits habits;
    const char *plan_file, *snapshot_file, *first_run;
    int ambushes, drained;
    bool is_patient; /* gives no --max-wait */
    struct placement planned, saved, originals;
    struct recorded_run run;
    VEC(struct setting) settings;
    bool raced[WORLD_TOPICS]; /* it was created again between our read and our write */
    const char *broken;       /* the first promise that did not hold */
};

#define GOAL_OF(t, placement, partition) (&(placement)->of[(partition)->topic - (t)->world.topics][(partition)->id])

/* test_simulation.c */
void trial_count(struct trial *t, const char *name);
void trial_trace(const struct trial *t, const char *format, ...) PRINTF_LIKE(2, 3);

/* sim_operator.c */
void operator_run_schedule(struct trial *t, uint64_t seed);
void operator_go_back(struct trial *t);

/* sim_zkadmin.c: gives the exit code. */
int zkadmin_run(struct trial *t, struct process *process, const struct names *words);

/* sim_brokers.c */
bool brokers_can_be_asked(const struct trial *t);
bool brokers_could_be_probed(const struct trial *t); /* by the process at work, ever since its last wait */
/* Those that a probe would have found silent. One that fell silent after the last chance to ask is a race. */
broker_set brokers_evidently_silent(const struct trial *t);
broker_set brokers_seemingly_in_sync(const struct trial *t, const struct world_partition *partition);

/* sim_restarts.c */
void restarts_list(struct arena *arena, struct names *names);
void restarts_tick(struct trial *t);
void restarts_judge_stop(struct trial *t, broker_set stopped, const char *promise);
void restarts_judge_roll(struct trial *t, const struct process *process, int code);
void restarts_judge_election(struct trial *t, struct world_partition *partition);
void restarts_judge_unclean(struct trial *t, struct world_partition *partition); /* its state was just written */

/* sim_disks.c */
extern const char *const disk_paths[WORLD_DISKS];
void disks_set_up(struct trial *t);
void disks_grow_log(struct world_partition *partition, int64_t size);
const char *disks_capacity_option(struct trial *t);
void disks_make_room(struct trial *t);
void disks_see_copy(struct trial *t, int broker);   /* that we have just asked for */
void disks_judge_move(struct trial *t, int broker); /* the same, between its disks */
void disks_after_tick(struct trial *t);

/* sim_faults.c */
enum moment { WHILE_WAITING, WHILE_READING, BEFORE_WRITING, BEFORE_A_REQUEST };
void faults_pass_time(struct trial *t, int64_t ms, bool until_watch_fires);
void faults_interleave(struct trial *t, enum moment moment); /* the world may move in the midst of our work */
void faults_note(struct trial *t, const char *name);         /* one has struck */
void faults_list(struct arena *arena, struct names *names);

/* sim_promises.c */
#define PROMISE(t, holds, text) ((holds) ? (void)0 : promise_broken((t), (text)))
void promise_broken(struct trial *t, const char *text);
/* Applies it if ZooKeeper would, and judges it. Gives the operation that was in the way, or NULL. */
const struct op *promises_commit(struct trial *t, const struct txn *txn);
void promises_after_tick(struct trial *t);

/* sim_goals.c */
void goals_judge_done(struct trial *t);           /* the run has just been recorded as done */
void goals_judge_exit(struct trial *t, int code); /* of the process at work */
bool goals_lack_copies(struct trial *t);          /* of the latest run */
void goals_judge_end(struct trial *t);

/* sim_settings.c */
void settings_choose(struct trial *t);
bool settings_edit_one(struct trial *t, bool of_retention);
bool settings_strip_throttles(struct trial *t);
void settings_forget_topic(struct trial *t, const struct world_topic *topic);
void settings_see_edits(struct trial *t, const char *edits); /* of a run that begins */
void settings_judge(struct trial *t);
bool settings_are_as_saved(struct trial *t, int64_t since_zxid);
