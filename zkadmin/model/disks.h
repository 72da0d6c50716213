/* The disks of one broker, as its log directories show them. Pure. */
#pragma once
#include "model/replica_dirs.h"
#include "model/view.h"

enum {
    /* Beyond this a disk is full, for every command. The rest is for what producers write until someone acts. */
    MOST_FILL_PERCENT = 95,
    NEARLY_FULL_DISK_PERCENT = 85, /* leaves time to act before runs stop */
    RELIEVED_PERCENT = 80,         /* far enough below that for the alarm not to come back within the hour */
    /* From one look at a disk until its copy is turned back: up to 5 s to the next look, about 6 s for a controller
     * election, and nearly as much again for a slow cluster. */
    TURN_BACK_MS = 20 * 1000,
    UNTHROTTLED_RATE = 100 * 1000 * 1000, /* what a copy with no throttle is taken to reach: a gigabit link */
};
#define ROOM_UNKNOWN (INT64_C(1) << 60) /* more than anything needs */

const struct broker_view *view_disks(const struct cluster_view *view, broker_id id); /* NULL unless it told them */
const char *untold_dirs_text(struct arena *arena, const struct cluster_view *view, broker_id id); /* why it is NULL */
const struct log_dir *dir_find(const struct broker_view *broker, const char *path);               /* or NULL */
const char *replica_path(const struct broker_view *broker, const struct replica_view *replica);   /* NULL for NULL */
struct disk_moves view_disk_moves(struct arena *arena,
                                  const struct cluster_view *view);            /* sorted; `view` may be NULL */
bool dirs_share_file_system(const struct log_dir *a, const struct log_dir *b); /* see model/file_systems.h */
/* That assumption as a sentence, for these brokers or, with none, for all; NULL if it is not made. */
const char *shared_file_systems_text(struct arena *arena, const struct cluster_view *view, struct broker_list only);
bool broker_moves_between_disks(const struct broker_view *broker); /* not before Kafka 1.1, nor beside a failed disk */
int64_t fill_limit(int64_t total);                                 /* MOST_FILL_PERCENT of it */
int64_t room_below_limit(int64_t used, int64_t total);
int64_t dir_room(const struct log_dir *dir); /* until it is full; ROOM_UNKNOWN before Kafka 3.3 */
/* Why a replica cannot be put in that directory, as a clause; or NULL. `exists` if the broker holds it already. */
const char *dir_obstacle(struct arena *arena, const struct broker_view *broker, const char *path, bool exists);

/* Where a new replica goes: `preferred` if that is sound and has room, else the sound directory with most room.
 * NULL if all have failed or are closed. The view must not be narrowed. `preferred` may be NULL, and `bytes`
 * SIZE_UNKNOWN. */
struct log_dir *dir_for_new_replica(const struct broker_view *broker, const char *preferred, int64_t bytes);
struct cluster_view view_with_own_dirs(struct arena *arena, const struct cluster_view *view); /* to book in */
/* Counts a replica that is yet to be copied there, in a view of the caller's own. */
void dir_book(const struct broker_view *broker, struct log_dir *dir, int64_t bytes);
void dir_add_bytes(const struct broker_view *broker, struct log_dir *dir, int64_t bytes); /* negative ones too */
