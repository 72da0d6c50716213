/* One schedule of the simulation: an operator runs real zkadmin commands against the world, while faults strike.
 *   test_simulation.c  the operator, and the tally
 *   sim_zkadmin.c      the only file that calls zkadmin, and what it gets in place of ZooKeeper, clock and files
 *   sim_faults.c       what goes wrong, and when
 *   sim_promises.c     what each write of ours must keep to, judged from the world's truth
 *   sim_settings.c     the same for the operator's configs
 *   sim_goals.c        what must hold when a run or a command says that it is done */
#pragma once
#include "world.h"

#define SHORT_RETENTION "60000"

/* What a run must bring about. */
struct goal_of_partition {
    struct replicas replicas; /* empty if it has no goal */
    int leader;               /* NOBODY if any may lead */
    int64_t topic_zxid;
};

struct placement {
    struct goal_of_partition of[WORLD_TOPICS][WORLD_PARTITIONS];
};

enum verb { DO_SNAPSHOT, DO_EXECUTE, DO_DRAIN, DO_RESUME, DO_CANCEL, DO_ROLL_BACK_RUN, DO_ROLL_BACK_SNAPSHOT };

/* One command of the operator's. */
struct order {
    enum verb verb;
    bool allows_downtime, allows_data_loss;
    int64_t given_zxid;
};

struct process {
    struct order order;
    int session, depth; /* a process that takes over runs while the one before it stands still */
    bool interrupted, killed, wrote;
    int64_t last_write_zxid, write_before_zxid; /* it has looked at the cluster between these two */
    int64_t topics_read[WORLD_TOPICS];          /* the creation zxid of each, as it last read it */
    const char *output;
};

/* The latest run, as its znodes tell it. */
struct recorded_run {
    const char *id, *state;
    struct order order;
    struct placement starts, targets, copies; /* where each was, is to go, and has no replica yet */
    struct placement copying;                 /* the leaders of the partitions in the latest batch of copies */
    int64_t copying_since_zxid;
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
    bool calm, goes_back, loses_answer;

    const char *plan_file, *snapshot_file, *first_run;
    int ambushes, drained, batch, per_broker;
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
void operator_go_back(struct trial *t);

/* sim_zkadmin.c: gives the exit code. */
int zkadmin_run(struct trial *t, struct process *process, const struct names *words);

/* sim_faults.c */
enum moment { WHILE_WAITING, WHILE_READING, BEFORE_WRITING, BEFORE_A_REQUEST };
void faults_pass_time(struct trial *t, int64_t ms, bool until_watch_fires);
void faults_interleave(struct trial *t, enum moment moment); /* the world may move in the midst of our work */
void faults_list(struct arena *arena, struct names *names);

/* sim_promises.c */
#define PROMISE(t, holds, text) ((holds) ? (void)0 : promise_broken((t), (text)))
void promise_broken(struct trial *t, const char *text);
/* Applies it if ZooKeeper would, and judges it. Gives the operation that was in the way, or NULL. */
const struct op *promises_commit(struct trial *t, const struct txn *txn);
void promises_after_tick(struct trial *t);

/* sim_goals.c */
void goals_judge_done(struct trial *t); /* the run has just been recorded as done */
void goals_judge_exit(struct trial *t, const struct process *process, int code);
void goals_judge_end(struct trial *t);

/* sim_settings.c */
void settings_choose(struct trial *t);
bool settings_edit_one(struct trial *t, bool of_retention);
bool settings_strip_throttles(struct trial *t);
void settings_forget_topic(struct trial *t, const struct world_topic *topic);
void settings_see_edits(struct trial *t, const char *edits); /* of a run that begins */
void settings_judge(struct trial *t);
bool settings_are_as_saved(struct trial *t, int64_t since_zxid);
