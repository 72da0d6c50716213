/* AlterReplicaLogDirs: the only request of ours that changes anything. */
#include "kafka/pool.h"
#include "kafka/requests.h"

/* A task's data. */
struct errand {
    VEC(struct dir_move) moves; /* sorted */
    bool too_old;
    struct partition_results results; /* sorted */
};

static bool send_moves(struct session *session, struct broker_task *task)
{
    struct link *link = &session->link;
    struct errand *errand = task->data;
    errand->too_old = link->versions.newest[API_ALTER_REPLICA_LOG_DIRS] < 0;
    /* After a slow login the caller may have gone on, and may want something else by now. */
    if (errand->too_old || task->round->abandoned)
        return true;
    struct wire_reader reader;
    if (!exchange(link, request_dir_moves(task->arena, errand->moves.items, errand->moves.count), &reader))
        return false;
    if (!decode_dir_moves(&reader, &errand->results))
        return exchange_invalid(link, &reader);
    VEC_SORT(&errand->results, move_compare);
    return true;
}

static void conclude(struct dir_move *move, enum dir_move_result result, enum answer_status status, const char *cause,
                     const char *hint)
{
    move->result = result;
    move->answer = (struct answer){status, cause, hint};
}

static void judge_error(struct arena *arena, struct dir_move *move, int16_t error)
{
    if (!error || error == KAFKA_REPLICA_NOT_AVAILABLE)
        conclude(move, error ? DIR_MOVE_NOTED : DIR_MOVE_ACCEPTED, ANSWER_OK, NULL, NULL);
    else if (error == KAFKA_LOG_DIR_NOT_FOUND)
        conclude(move, DIR_MOVE_NO_SUCH_DIR, ANSWER_INVALID, "the broker has no such log directory",
                 "write the path as the broker does, with no slash at its end");
    else if (error == KAFKA_STORAGE_ERROR)
        conclude(move, DIR_MOVE_DIR_FAILED, ANSWER_INVALID, "that log directory, or the replica's own, has failed",
                 "choose another directory or broker");
    else if (error == KAFKA_UNKNOWN_TOPIC)
        conclude(move, DIR_MOVE_REFUSED, ANSWER_INVALID, "the broker knows no such partition",
                 "check that the topic still exists");
    else if (error == KAFKA_CLUSTER_DENIED)
        conclude(move, DIR_MOVE_REFUSED, ANSWER_DENIED, "denied: this user lacks the ACL Alter on the cluster",
                 "give this user that ACL");
    else
        conclude(move, DIR_MOVE_REFUSED, ANSWER_INVALID,
                 arena_printf(arena, "AlterReplicaLogDirs failed with Kafka's error %d", error),
                 "look for the cause in the broker's log");
}

static void judge(struct arena *arena, struct dir_move *move, const struct broker_task *task)
{
    if (task->outcome.status != ANSWER_OK) {
        move->result = DIR_MOVE_UNKNOWN;
        move->answer = answer_copy(arena, task->outcome);
        return;
    }
    const struct errand *errand = task->data;
    const struct partition_result *result = VEC_SEARCH(&errand->results, move, move_compare);
    if (errand->too_old)
        conclude(move, DIR_MOVE_REFUSED, ANSWER_TOO_OLD, "Kafka before 1.0 cannot be told a log directory",
                 "upgrade the brokers, or let them choose the directory");
    else if (result)
        judge_error(arena, move, result->error);
    else
        conclude(move, DIR_MOVE_UNKNOWN, ANSWER_INVALID, "the answer to AlterReplicaLogDirs leaves out this partition",
                 "look for the cause in the broker's log");
}

static bool has_move(const struct dir_move *moves, size_t count, broker_id broker)
{
    for (size_t i = 0; i < count; i++)
        if (moves[i].broker == broker)
            return true;
    return false;
}

static struct errand *errand_for(struct arena *arena, const struct dir_move *moves, size_t count, broker_id broker)
{
    struct errand *errand = ARENA_NEW(arena, struct errand, 1);
    for (const struct dir_move *move = moves; move < moves + count; move++)
        if (move->broker == broker)
            VEC_PUSH(arena, &errand->moves,
                     (struct dir_move){arena_strdup(arena, move->topic), move->partition,
                                       .path = arena_strdup(arena, move->path)});
    VEC_SORT(&errand->moves, move_compare);
    return errand;
}

bool kafka_move_to_dirs(struct arena *arena, struct kafka *kafka, const struct endpoints *brokers,
                        struct dir_move *moves, size_t count, int64_t timeout_ms)
{
    struct endpoints concerned = {0};
    VEC_EACH (broker, brokers)
        if (has_move(moves, count, broker->id))
            VEC_PUSH(arena, &concerned, *broker);
    struct round *round = round_new(&concerned);
    round->work = send_moves;
    for (struct broker_task *task = round->tasks; task < round->tasks + round->count; task++)
        task->data = errand_for(task->arena, moves, count, task->broker);
    pool_run(kafka, round, &concerned, timeout_ms, true);

    bool all_taken = true;
    for (size_t i = 0; i < count; i++) {
        conclude(&moves[i], DIR_MOVE_REFUSED, ANSWER_UNREACHABLE, "the broker is not registered", "start the broker");
        for (const struct broker_task *task = round->tasks; task < round->tasks + round->count; task++)
            if (task->broker == moves[i].broker)
                judge(arena, &moves[i], task);
        all_taken &= moves[i].answer.status == ANSWER_OK;
    }
    round_leave(kafka, round);
    return all_taken;
}
