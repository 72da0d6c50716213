#include "format/znodes/run_record_disks.h"

static void put_dirs(struct json_writer *out, const char *key, const struct replica_dirs *dirs)
{
    if (!dirs)
        return;
    json_begin_object(out, key);
    VEC_EACH (dir, dirs) {
        char broker[sizeof "-2147483648"];
        snprintf(broker, sizeof broker, "%d", dir->broker);
        json_put_string(out, broker, dir->path);
    }
    json_end_object(out);
}

static struct replica_dirs *get_dirs(struct json object, struct broker_list replicas)
{
    struct replica_dirs *dirs = NULL;
    JSON_EACH_MEMBER (member, object) {
        broker_id broker = json_key_as_index(member);
        if (!brokers_contain(replicas, broker) || dirs_path(dirs, broker))
            json_fail(member, "the directory on broker %d is listed twice, or is for no replica", broker);
        dirs_add(object.document->arena, &dirs, broker, json_as_string(member));
    }
    return dirs;
}

void put_move_dirs(struct json_writer *out, const struct move *move, const struct move_record *record)
{
    put_dirs(out, dirs_are_required(move->dirs) ? "dirs" : "preferred_dirs", move->dirs);
    put_dirs(out, "original_dirs", record->original_dirs);
    if (record->relieves)
        json_put_bool(out, "relieves", true);
}

void get_move_dirs(struct json row, struct move *move, struct move_record *record)
{
    record->original_dirs = get_dirs(json_find(row, "original_dirs"), record->original);
    record->relieves = json_as_bool(json_find(row, "relieves"));
    move->dirs = get_dirs(json_find(row, "dirs"), move->target);
    if (!move->dirs && (move->dirs = get_dirs(json_find(row, "preferred_dirs"), move->target)))
        move->dirs->optional = true;
}

void put_disk_moves(struct json_writer *out, const struct disk_moves *moves)
{
    if (moves->count == 0)
        return;
    json_begin_array(out, "disk_moves");
    VEC_EACH (move, moves) {
        json_begin_object(out, NULL);
        json_put_string(out, "topic", move->topic);
        json_put_int(out, "partition", move->partition);
        json_put_int(out, "broker", move->broker);
        json_put_string(out, "from", move->from);
        json_put_string(out, "to", move->to);
        if (move->has_epoch)
            json_put_int(out, "leader_epoch", move->leader_epoch);
        json_end_object(out);
    }
    json_end_array(out);
}

struct disk_moves get_disk_moves(struct json head)
{
    struct disk_moves moves = {0};
    JSON_EACH (row, json_find(head, "disk_moves")) {
        struct disk_move move = {.topic = json_as_string(json_get(row, "topic"))};
        move.partition = json_as_int32(json_get(row, "partition"), 0);
        move.broker = json_as_int32(json_get(row, "broker"), 0);
        move.from = json_as_string(json_get(row, "from"));
        move.to = json_as_string(json_get(row, "to"));
        struct json epoch = json_find(row, "leader_epoch");
        move.has_epoch = epoch.at != NULL;
        move.leader_epoch = move.has_epoch ? json_as_int32(epoch, 0) : 0;
        VEC_PUSH(head.document->arena, &moves, move);
    }
    VEC_SORT(&moves, disk_move_compare);
    VEC_UNIQUE(&moves, disk_move_compare);
    return moves;
}

void put_emptied_dirs(struct json_writer *out, const struct replica_dirs *dirs)
{
    if (dirs->count == 0)
        return;
    json_begin_array(out, "emptied_dirs");
    VEC_EACH (dir, dirs) {
        json_begin_object(out, NULL);
        json_put_int(out, "broker", dir->broker);
        json_put_string(out, "path", dir->path);
        json_end_object(out);
    }
    json_end_array(out);
}

struct replica_dirs get_emptied_dirs(struct json goal)
{
    struct replica_dirs dirs = {0};
    JSON_EACH (row, json_find(goal, "emptied_dirs")) {
        struct replica_dir dir = {.broker = json_as_int32(json_get(row, "broker"), 0)};
        dir.path = json_as_string(json_get(row, "path"));
        VEC_PUSH(goal.document->arena, &dirs, dir);
    }
    return dirs;
}

void put_uncleaned_logs(struct json_writer *out, const struct uncleaned_logs *logs)
{
    if (logs->count == 0)
        return;
    json_begin_array(out, "uncleaned_logs");
    VEC_EACH (log, logs) {
        json_begin_object(out, NULL);
        json_put_string(out, "topic", log->topic);
        json_put_int(out, "partition", log->partition);
        json_put_int(out, "broker", log->broker);
        json_put_int(out, "registered_zxid", log->registered_zxid);
        json_end_object(out);
    }
    json_end_array(out);
}

struct uncleaned_logs get_uncleaned_logs(struct json head)
{
    struct uncleaned_logs logs = {0};
    JSON_EACH (row, json_find(head, "uncleaned_logs")) {
        struct uncleaned_log log = {.topic = json_as_string(json_get(row, "topic"))};
        log.partition = json_as_int32(json_get(row, "partition"), 0);
        log.broker = json_as_int32(json_get(row, "broker"), 0);
        log.registered_zxid = json_as_int64(json_get(row, "registered_zxid"), 0, INT64_MAX);
        VEC_PUSH(head.document->arena, &logs, log);
    }
    return logs;
}
