/* A run: one plan being carried out, with the way back. It lives in ZooKeeper, so any machine can take it up. */
#pragma once
#include "base/clock.h"
#include "model/cluster.h"
#include "model/guards.h"
#include "model/sizes.h"

enum run_kind { RUN_EXECUTE, RUN_CANCEL, RUN_ROLLBACK };
enum run_state { RUN_RUNNING, RUN_PAUSED, RUN_FAILED, RUN_DONE, RUN_CANCELLED, RUN_ROLLED_BACK };

enum { THROTTLE_OFF = 0, DEFAULT_THROTTLE = 50 * 1000 * 1000, DEFAULT_BATCH = 50, DEFAULT_PER_BROKER = 10 };

/* Minutes after midnight; the end may come before the start. Equal ends mean always. */
struct window {
    int32_t start, end;
};

struct pacing {
    int64_t throttle;                    /* bytes per second; in a range, the present rate */
    int64_t throttle_low, throttle_high; /* the range; 0 without one */
    int32_t batch, per_broker;
    int64_t pause_ms;
    struct window window;
    const char *time_zone;         /* of the window: a value for TZ */
    int64_t retention_ms;          /* 0 leaves retention alone */
    struct names retention_topics; /* sorted: the only topics whose retention may be shortened */
    bool throttle_is_default;      /* nobody chose it, so it gives way to a lower rate that a broker has */
    bool limits_are_default;       /* nobody chose `batch` or `per_broker`, so more of what is quick fits a batch */
};

/* Takes the operator's rate or range from `chosen`, and says whether that is a change. A range that is in force
 * already keeps its present rate. */
bool pacing_take_throttle(struct pacing *pacing, const struct pacing *chosen);
const char *throttle_text(struct arena *arena, const struct pacing *pacing); /* off, 50 MB/s, 20 MB/s to 200 MB/s */

/* What the operator wanted of the whole cluster, which topics that are created during the run can undo. */
struct run_goal {
    struct broker_list emptied, demoted;
    struct replica_dirs emptied_dirs;
    int32_t replication_factor; /* 0 if none was asked for */
    bool repairs;               /* no replica shall be offline */
    bool named_topics;          /* it holds only for the topics of the plan */
    bool named_partitions;      /* and only for its partitions */
    const char *exclude;        /* the regular expression of --exclude, or NULL */
    struct names more_topics;   /* with `named_topics`: chosen topics that the plan could not touch */
    bool planned;               /* we made the plan, so a topic that is deleted meanwhile is no failure */
};

/* A process that holds the lock, or did. */
struct holder {
    const char *token; /* unique to the process; NULL if nobody holds the run */
    const char *user, *host;
    int32_t pid;
    int64_t since_ms;
};

enum batch_kind { BATCH_NONE, BATCH_REVERT, BATCH_DATA, BATCH_ORDER, BATCH_ELECTION };

struct batch_entry {
    size_t move;             /* an index into the run's plan */
    struct broker_list from; /* the replicas before this batch */
    struct broker_list to;   /* what the controller is asked for */
    int32_t leader_epoch;    /* before this batch, or when brokers were last told of it */
};

struct batch {
    VEC_FIELDS(struct batch_entry);
    enum batch_kind kind;
    bool submitted; /* until then it is staged, and its throttles go on */
    int32_t attempts;
};

/* The controller does not notice an edited request. To take one away, it is deleted and the controller deposed. */
enum deposing { DEPOSING_NONE, DEPOSING_NEEDED, DEPOSING_SETTLING };

/* The part of a run that changes. */
struct run_head {
    const char *id; /* NULL if there has never been a run */
    enum run_kind kind;
    enum run_state state;
    const char *note;   /* why it paused or failed, or NULL */
    const char *undoes; /* the id of the run that this one takes back, or NULL */
    const char *started_by;
    const char *command_line, *reason; /* either may be NULL */
    int64_t started_ms, updated_ms;
    size_t partitions;
    size_t chunks; /* znodes that hold the body */
    struct pacing pacing;
    struct guards guards;
    struct run_goal goal;
    struct holder holder;
    struct batch batch;
    struct disk_moves disk_moves;    /* sorted: under way or about to be. The next run inherits them */
    struct uncleaned_logs uncleaned; /* one for each broker that has to be restarted */
    enum deposing deposing;
    int32_t deposed_epoch; /* of the deposed controller */
    bool handed_back;      /* the body's `others` are with the controller again */
    size_t edits_made;
};

/* What is recorded of a partition beside its target. */
struct move_record {
    struct broker_list original;        /* never a union of old and new replicas */
    struct replica_dirs *original_dirs; /* of the replicas that move, on brokers that have several; or NULL */
    broker_id original_leader;
    broker_id leader;   /* who shall lead in the end; NO_BROKER if any replica may */
    broker_id source;   /* is handed the leadership before the copy, if it can take it then; or NO_BROKER */
    int64_t topic_zxid; /* tells the topic from a later one of the same name */
    int64_t bytes;      /* or SIZE_UNKNOWN */
    bool crosses_less;  /* between racks, from `source` than from the original leader */
    bool relieves;      /* it takes a replica off a nearly full disk, and so goes before others */
    bool interrupted;   /* it was in flight when this run took over, and is turned back first */
};

/* For a move that sets out now, of a partition that exists and has its state loaded. `sizes` may be NULL. */
struct move_record move_record_of(const struct cluster *cluster, const struct move *move, const struct sizes *sizes);

/* Who is expected to lead while the move is copied. */
broker_id move_source(const struct move_record *record, const struct guards *guards);

/* What a move is judged against: its originals, unless someone else has given the partition other replicas since. */
struct broker_list move_origin(const struct move_record *record, struct broker_list target,
                               const struct partition *partition);

/* One config key going from one value to another. NULL is "not set". */
struct config_edit {
    const char *entity, *key, *before, *after;
};

struct config_edits {
    VEC_FIELDS(struct config_edit);
};

/* False if someone has edited the key since. A throttle that has vanished was only stripped by Kafka's --verify. */
bool config_edit_applies(const struct config_edit *edit, const char *present);
void config_edits_settle(struct config_edits *edits); /* sorts by entity, and keeps one edit of each key */

struct maintenance;

/* The part of a run that is written once, before the first change. */
struct run_body {
    struct plan plan;
    struct move_record *records; /* one for each move */
    struct config_edits edits;   /* lasting changes, made at the end; sorted by entity */
    struct plan others;   /* entries of a request that we delete and do not take back; obsolete ones have no target */
    int64_t others_zxid;  /* when that request was made, or 0 if unknown */
    bool left_leaderless; /* one of those was not taken back since it had no leader */
    struct names left;    /* what was asked for and is not part of this run, a sentence each; the exit code is then 1 */
    const struct maintenance *maintenance; /* to write as the run begins, or NULL. It is no part of the record */
};

/* For one of the body's `others`. NULL also if its topic is newer than the request, which then meant another topic. */
const struct partition *other_partition(const struct run_body *body, const struct cluster *cluster,
                                        const struct move *other);

/* The keys of one config that we replaced for a while: `before` is the operator's value, `after` is ours. */
struct override {
    const char *entity;
    int32_t version;    /* of the znode that records it */
    bool created_znode; /* there was no config before ours */
    struct config_edits keys;
    int64_t changed_zxid; /* of that znode: a config that is newer belongs to another topic of the same name */
};

/* The newest runs are kept, and beyond those the recent ones, so that routine does not push out last week's change. */
enum { LEAST_RUNS_KEPT = 20, MOST_RUNS_KEPT = 500 };
#define RUNS_KEPT_FOR_MS (30 * DAY_MS)

struct run {
    bool exists;     /* whether /zkadmin/run does */
    int32_t version; /* of that znode: the fence */
    struct run_head head;
    struct holder lock;             /* who holds the lock right now */
    const struct run_body *body;    /* NULL until it is loaded */
    VEC(struct override) overrides; /* sorted by entity */
};

bool run_is_open(const struct run *run); /* running or paused, and so in the way of other plans; `run` may be NULL */
bool run_is_interrupted(const struct run *run); /* running, yet nobody holds the lock */
void run_sort_overrides(struct run *run);
const struct override *run_override(const struct run *run, const char *entity);
const struct config_edit *override_key(const struct override *override, const char *key); /* `override` may be NULL */
/* Whether we set `key` and nobody has edited it since, or deleted its topic. Both pointers may be NULL. */
bool override_stands(const struct override *override, const struct config *config, const char *key);
/* The value that a key has once our overrides are gone. `run` and `config` may be NULL. */
const char *run_lasting_value(const struct run *run, const char *entity, const struct config *config, const char *key);

extern const char *const run_kind_names[RUN_ROLLBACK + 1];
extern const char *const run_state_names[RUN_ROLLED_BACK + 1];
const char *holder_text(struct arena *arena, const struct holder *holder); /* ana@host (pid 12, since ...) */
bool window_contains(struct window window, int32_t minute_of_day);
const char *window_text(struct arena *arena, const struct pacing *pacing); /* 22:00-06:00 (Europe/Oslo) */
const char *run_condition(const struct run *run);                          /* the name of its state, or "interrupted" */
