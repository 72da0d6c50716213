/* Whether a replica fits a broker's disks: the one judge of that. A full disk takes its log directory offline, or ends
 * the broker. disk_forecast.h asks it for a whole plan, and disk_trend.h follows the copies in flight. Pure. */
#pragma once
#include "model/capacity.h"
#include "model/cluster.h"
#include "model/disks.h"
#include "safety/verdict.h"

/* Who chooses the log directory of a new replica. */
enum dir_choice {
    DIR_CHOSEN_BY_US,
    DIR_AS_PLANNED, /* Kafka, unless the plan names one */
    DIR_PICKED_BY_KAFKA,
};

/* The space of one broker. Its file systems and its --capacity each set a limit, where they are known. */
struct room {
    broker_id id;
    const struct broker_view *disks; /* NULL unless it told them */
    int64_t held, capacity;          /* the bytes of its replicas, and the operator's figure for those or 0 */
    bool waived;                     /* --capacity unlimited */
    enum dir_choice choice;
    bool in_any_order; /* it creates the replicas that are booked in an order of its own */
};

/* A replica that is to be copied to a broker, or to another of its disks. */
struct arrival {
    const char *topic;
    int32_t partition;
    int64_t bytes;
    const char *path; /* the log directory that the plan names, or NULL */
    bool between_disks;
};

/* Each pointer may be NULL. A view that is narrowed says nothing against a --capacity. */
struct room room_of(const struct cluster_view *view, const struct capacities *given, broker_id id);
bool room_is_known(const struct room *room);

struct log_dir *room_dir_for(const struct room *room, const struct arrival *arrival); /* NULL if that is not known */
int64_t room_needed(const struct room *room, const struct arrival *arrival);          /* less what lies there already */
bool room_lacks_space(const struct room *room, const struct arrival *arrival);
struct verdict room_judge(struct arena *arena, const struct room *room, const struct arrival *arrival);

/* The rest change the directories of the view that the room was made of, unless it is a copy. */
struct room room_copy(struct arena *arena, struct room room);
struct log_dir *room_book(struct room *room, const struct arrival *arrival); /* gives room_dir_for */
void room_add_bytes(struct room *room, struct log_dir *dir, int64_t bytes);  /* negative ones too; `dir` may be NULL */
void room_drop(struct room *room, const char *topic, int32_t partition);     /* a replica that the broker told of */

/* Whether a broker that is alive could tell its disks, as others do, and has not. Its disks are then not empty. */
bool disks_are_withheld(const struct cluster_view *view, broker_id id);

/* What a new replica copies, as `view` tells: the log of the leader, else the largest; or SIZE_UNKNOWN. */
int64_t told_copy_bytes(const struct cluster *cluster, const struct cluster_view *view, const struct move *move);
/* For a run, which puts its latest survey in `cluster->view`. */
struct arrival arrival_of(const struct cluster *cluster, const struct move *move, broker_id to, int64_t recorded_bytes);
/* Unknown only if a target withholds its disks: what the preflight has accepted as unchecked stays so. */
struct verdict judge_room_for_move(struct arena *arena, const struct cluster *cluster, const struct capacities *given,
                                   const struct move *move, const struct partition *partition, int64_t recorded_bytes);
/* The same as the reason why its copies have to wait, or NULL. */
const char *reason_to_hold_copy(struct arena *arena, const struct cluster *cluster, const struct capacities *given,
                                const struct move *move, const struct partition *partition, int64_t recorded_bytes);
