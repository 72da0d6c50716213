/* Moves between the disks of a broker. They are the last stage of a run: by then the old replicas have made room, and
 * no leader changes under them. Only those that relieve a full disk come first, and no batch begins until they have
 * ended. ZooKeeper does not show them, so they are judged from what the brokers tell. Pure.
 *
 * A move that a broker is told to stop leaves retention off for that replica until the broker restarts. So no move is
 * stopped while it advances: few are begun at a time, and a run that takes over lets them end before it goes on. */
#pragma once
#include "model/status.h"
#include "safety/disk_trend.h"
#include "steps/situation.h"

#define DISKS_ARE_LEFT "the leader phase is done; the moves between disks are left, since they copy data"

/* What this process has asked of one replica. Losing it costs only another try. */
struct disk_attempt {
    const char *topic;
    int32_t partition;
    broker_id broker;
    int starts, stops;
    bool was_stopped;
    const char *failure; /* why it is not to be tried again, or NULL */
};

/* How the copies between one broker's disks advance. Times are on the steady clock. */
struct broker_copying {
    broker_id id;
    int64_t heard_ms;        /* when it last told its directories */
    int64_t grew_ms;         /* when one of its copies last grew */
    int64_t gained_ms;       /* when those last came nearer to their ends than ever before */
    uint64_t fingerprint;    /* of their sizes */
    int64_t least_left;      /* that they have had to copy */
    size_t count;            /* of them */
    struct disk_alarm alarm; /* of this turn: a disk that they are about to fill */
};

struct disk_facts {
    const struct cluster_view *view;    /* of this turn, narrowed; NULL if the brokers are not asked */
    VEC(struct disk_attempt) attempts;  /* sorted */
    VEC(struct broker_copying) brokers; /* by id */
    int64_t told_ms;                    /* when `view` came */
};

/* For a batch that is to be submitted: the directory of each new replica on a broker that has several. */
struct disk_requests place_new_replicas(struct arena *arena, const struct situation *s, const struct batch *batch);
/* Whether the next step depends on `situation.disks`. */
bool disk_facts_are_needed(const struct situation *s);
/* Whether moves that come before the batches are under way or due. It needs all moves read. */
bool relief_is_pending(struct arena *arena, const struct situation *s);
/* For a dry run: makes those moves in `view`, which may be NULL. Gives a line that names them, or NULL. */
const char *pretend_relief(struct arena *arena, const struct run *run, const struct cluster_view *view);
/* Stops the moves that are about to fill a disk, whatever else the run is doing. False if there is none. */
bool disk_rescue_step(struct arena *arena, const struct situation *s, struct step *step);
/* False if the disks ask for nothing now. With `others_done`, the moves that cannot be made are then in `abandoned`. */
bool disk_step(struct arena *arena, const struct situation *s, bool others_done, struct actions *abandoned,
               struct step *step);
/* Replaces the figures of `status` while the disks are what the run works on. */
void disk_status(const struct situation *s, struct status *status);
