/* The parts of a run's record that are about log directories. For format/znodes/run_record.c only. */
#pragma once
#include "format/json/read.h"
#include "format/json/write.h"
#include "model/run.h"

/* Each writes into the open object, and nothing if there is nothing to say. */
void put_move_dirs(struct json_writer *out, const struct move *move, const struct move_record *record);
void get_move_dirs(struct json row, struct move *move, struct move_record *record);
void put_disk_moves(struct json_writer *out, const struct disk_moves *moves);
struct disk_moves get_disk_moves(struct json head);
void put_emptied_dirs(struct json_writer *out, const struct replica_dirs *dirs);
struct replica_dirs get_emptied_dirs(struct json goal);
void put_uncleaned_logs(struct json_writer *out, const struct uncleaned_logs *logs);
struct uncleaned_logs get_uncleaned_logs(struct json head);
