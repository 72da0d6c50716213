/* The disks of one broker, as its log directories show them. Pure. */
#pragma once
#include "model/replica_dirs.h"
#include "model/view.h"

enum { MOST_FILL_PERCENT = 95 };        /* the rest is for what producers write meanwhile */
#define ROOM_UNKNOWN (INT64_C(1) << 60) /* more than anything needs */

const struct broker_view *view_disks(const struct cluster_view *view, broker_id id); /* NULL unless it told them */
const char *untold_dirs_text(struct arena *arena, const struct cluster_view *view, broker_id id); /* why it is NULL */
const struct log_dir *dir_find(const struct broker_view *broker, const char *path);               /* or NULL */
const char *replica_path(const struct broker_view *broker, const struct replica_view *replica);   /* NULL for NULL */
struct disk_moves view_disk_moves(struct arena *arena,
                                  const struct cluster_view *view); /* sorted; `view` may be NULL */
bool dirs_share_file_system(const struct log_dir *a, const struct log_dir *b);
/* What may still be written there, with a hundredth of the disk kept free; ROOM_UNKNOWN before Kafka 3.3. */
int64_t dir_room(const struct log_dir *dir);
int64_t dir_room_to_choose(const struct log_dir *dir); /* up to MOST_FILL_PERCENT: for a choice of our own */
/* Why a replica cannot be put in that directory, as a clause; or NULL. `exists` if the broker holds it already. */
const char *dir_obstacle(struct arena *arena, const struct broker_view *broker, const char *path, bool exists);

/* Where a new replica goes: `preferred` if that is sound and has room, else the sound directory with most room.
 * NULL if all have failed. The view must not be narrowed. `preferred` may be NULL, and `bytes` SIZE_UNKNOWN. */
struct log_dir *dir_for_new_replica(const struct broker_view *broker, const char *preferred, int64_t bytes);
/* Counts a replica that is yet to be copied there, in a view of the caller's own. */
void dir_book(const struct broker_view *broker, struct log_dir *dir, int64_t bytes);
