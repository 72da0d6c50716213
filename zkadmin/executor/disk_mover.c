#include "executor/disk_mover.h"

#include "base/clock.h"
#include "cost/disk_cost.h"
#include "model/capacity.h"

enum { TIMEOUT_MS = 5000 };

struct broker_ids {
    VEC_FIELDS(broker_id);
};

static struct broker_list each_once(struct arena *arena, const struct broker_ids *ids)
{
    return brokers_sorted_unique(arena, (struct broker_list){ids->items, ids->count});
}

static struct cluster_view *ask(const struct disk_mover *mover, struct arena *arena, const struct cluster *cluster,
                                struct broker_list brokers, struct question question)
{
    struct endpoints endpoints = asker_endpoints(arena, mover->job->asker, cluster);
    VEC_KEEP_IF(endpoint, &endpoints, brokers_contain(brokers, endpoint->id));
    question.parts = VIEW_LOG_DIRS;
    return kafka_ask(arena, mover->job->asker->kafka, &endpoints, &question);
}

static void send_moves(const struct disk_mover *mover, struct arena *arena, const struct cluster *cluster,
                       struct dir_move *moves, size_t count)
{
    struct endpoints endpoints = asker_endpoints(arena, mover->job->asker, cluster);
    kafka_move_to_dirs(arena, mover->job->asker->kafka, &endpoints, moves, count, TIMEOUT_MS);
}

/* A broker copies one replica at a time, so it is stuck only if none of its copies grows. 0 if it has none. */
static uint64_t fingerprint_of_copies(const struct broker_view *broker)
{
    uint64_t fingerprint = 0;
    VEC_EACH (replica, &broker->replicas)
        if (replica->future)
            fingerprint = fingerprint * 31 + (uint64_t)replica->bytes + 1;
    return fingerprint;
}

static void note_gain(struct broker_watch *watch, const struct broker_view *broker, int64_t now)
{
    int64_t left = 0;
    size_t count = 0;
    for (size_t i = 0; broker && i < broker->replicas.count; i++) {
        const struct replica_view *copy = &broker->replicas.items[i];
        const struct replica_view *replica = copy->future ? view_replica(broker, copy->topic, copy->partition) : NULL;
        count += replica != NULL;
        left = replica && replica->bytes > copy->bytes ? bytes_sum(left, replica->bytes - copy->bytes) : left;
    }
    if (count == 0 || count != watch->count || left < watch->least_left) {
        watch->gained_ms = now;
        watch->least_left = left;
    }
    watch->count = count;
}

static struct disk_alarm judge_room(struct disk_mover *mover, struct arena *scratch, const struct situation *s,
                                    broker_id id)
{
    struct room room = room_of(mover->facts.view, &s->run->head.guards.capacities, id);
    struct arrival_list copies = {0};
    for (size_t i = 0; room.disks && i < room.disks->replicas.count; i++) {
        const struct replica_view *copy = &room.disks->replicas.items[i];
        const struct replica_view *replica =
            copy->future ? view_replica(room.disks, copy->topic, copy->partition) : NULL;
        if (replica)
            VEC_PUSH(
                scratch, &copies,
                (struct arrival){copy->topic, copy->partition, replica->bytes, replica_path(room.disks, copy), true});
    }
    return disk_trends_judge(scratch, mover->trends, &room, &copies, clock_steady_ms());
}

static struct broker_pulse feel_pulse(struct disk_mover *mover, broker_id id)
{
    int64_t now = clock_steady_ms();
    struct broker_watch *watch;
    while (!(watch = VEC_FIND_ID(&mover->watches, id))) {
        VEC_PUSH(mover->arena, &mover->watches, (struct broker_watch){id, now, now, .gained_ms = now});
        VEC_SORT(&mover->watches, compare_by_id);
    }
    const struct broker_view *broker = view_disks(mover->facts.view, id);
    uint64_t copies = broker ? fingerprint_of_copies(broker) : 0;
    if (copies == 0 || copies != watch->copies)
        watch->grew_ms = now;
    watch->copies = copies;
    note_gain(watch, broker, now);
    watch->heard_ms = broker ? now : watch->heard_ms;
    return (struct broker_pulse){id, now - watch->heard_ms, now - watch->grew_ms, .losing_ms = now - watch->gained_ms};
}

void disk_mover_look(struct disk_mover *mover, struct arena *scratch, struct situation *s)
{
    for (size_t i = 0; s->cluster->view && i < s->cluster->view->brokers.count; i++) {
        struct broker_view *broker = &s->cluster->view->brokers.items[i];
        broker->picks_dirs = brokers_contain(mover->refusing, broker->id);
    }
    if (!disk_facts_are_needed(s))
        return;
    s->disks = &mover->facts;
    if (!mover->job->asker)
        return;
    struct partition_refs partitions = partitions_requiring_dirs(scratch, &s->run->body->plan);
    struct broker_ids ids = {0};
    VEC_EACH (move, &s->run->head.disk_moves) {
        VEC_PUSH(scratch, &partitions, (struct partition_ref){move->topic, move->partition});
        VEC_PUSH(scratch, &ids, move->broker);
    }
    VEC_EACH (move, &s->run->body->plan)
        for (size_t i = 0; dirs_are_required(move->dirs) && i < move->dirs->count; i++)
            VEC_PUSH(scratch, &ids, move->dirs->items[i].broker);
    struct broker_list brokers = each_once(scratch, &ids);
    bool needs_all = capacities_name_a_size(&s->run->head.guards.capacities);
    mover->facts.view = ask(mover, scratch, s->cluster, brokers,
                            (struct question){.timeout_ms = TIMEOUT_MS, .partitions = needs_all ? NULL : &partitions});
    mover->facts.pulses.count = 0;
    VEC_EACH (id, &brokers) {
        struct broker_pulse pulse = feel_pulse(mover, *id);
        pulse.alarm = judge_room(mover, scratch, s, *id);
        VEC_PUSH(mover->arena, &mover->facts.pulses, pulse);
    }
}

/* To a broker that has the replica already, as a stray, the request would be an order to move it, unthrottled. */
static struct log_dir *choose_dir(const struct broker_view *broker, const struct move *move, int64_t bytes)
{
    if (!broker || broker->dirs.count < 2 || view_replica(broker, move->topic, move->partition))
        return NULL;
    return dir_for_new_replica(broker, dirs_path(move->dirs, broker->id), bytes);
}

/* True if one is new. */
static bool note_refusals(struct disk_mover *mover, struct arena *scratch, const struct dir_move *moves, size_t count)
{
    size_t known = mover->refusing.count;
    for (const struct dir_move *move = moves; move < moves + count; move++) {
        if (move->answer.status == ANSWER_OK)
            continue;
        if (move->answer.status == ANSWER_DENIED && !brokers_contain(mover->refusing, move->broker))
            mover->refusing = brokers_union(mover->arena, mover->refusing, (struct broker_list){&move->broker, 1});
        if (!mover->told_of_refusal)
            job_say(mover->job, arena_printf(scratch, "broker %d chooses the disks for its new replicas itself (%s)",
                                             move->broker, move->answer.cause));
        mover->told_of_refusal = true;
    }
    return mover->refusing.count > known;
}

bool disk_mover_place(struct disk_mover *mover, struct arena *scratch, const struct situation *s,
                      const struct step *step)
{
    const struct batch *batch = &step->head.batch;
    if (!mover->job->asker || step->kind != STEP_REASSIGN || batch->kind != BATCH_DATA)
        return true;
    struct broker_ids ids = {0};
    VEC_EACH (entry, batch)
        VEC_EACH (id, &entry->to)
            if (!brokers_contain(entry->from, *id))
                VEC_PUSH(scratch, &ids, *id);
    VEC_EACH (id, &ids)
        disk_trends_forget(mover->trends, *id);
    /* A broker that is slow must not be left to pick a disk. */
    bool any_slow = false;
    const struct asker *asker = mover->job->asker;
    struct broker_list targets = each_once(scratch, &ids);
    const struct cluster_view *view =
        ask(mover, scratch, s->cluster, targets, (struct question){.timeout_ms = asker->timeout_ms});
    VEC_EACH (id, &targets)
        any_slow |= view_disks(s->cluster->view, *id) && !view_disks(view, *id);
    if (any_slow)
        view = ask(mover, scratch, s->cluster, targets,
                   (struct question){.timeout_ms = asker->patience_ms, .wait_for_all = true});
    VEC(struct dir_move) moves = {0};
    VEC_EACH (entry, batch) {
        const struct move *move = &s->run->body->plan.items[entry->move];
        int64_t bytes = s->run->body->records[entry->move].bytes;
        VEC_EACH (id, &entry->to) {
            const struct broker_view *broker = brokers_contain(entry->from, *id) ? NULL : view_disks(view, *id);
            struct log_dir *dir = choose_dir(broker, move, bytes);
            if (!dir)
                continue;
            dir_book(broker, dir, bytes);
            VEC_PUSH(scratch, &moves, (struct dir_move){move->topic, move->partition, *id, .path = dir->path});
        }
    }
    if (moves.count > 0)
        send_moves(mover, scratch, s->cluster, moves.items, moves.count);
    return moves.count == 0 || !note_refusals(mover, scratch, moves.items, moves.count);
}

static struct disk_attempt *attempt_at(struct disk_mover *mover, const struct disk_move *move)
{
    struct disk_facts *facts = &mover->facts;
    struct disk_attempt *found = VEC_SEARCH(&facts->attempts, move, disk_move_compare);
    if (found)
        return found;
    struct disk_attempt attempt = {arena_strdup(mover->arena, move->topic), move->partition, .broker = move->broker};
    VEC_PUSH(mover->arena, &facts->attempts, attempt);
    size_t at = facts->attempts.count - 1;
    for (; at > 0 && disk_move_compare(&facts->attempts.items[at - 1], &attempt) > 0; at--)
        facts->attempts.items[at] = facts->attempts.items[at - 1];
    facts->attempts.items[at] = attempt;
    return &facts->attempts.items[at];
}

static void learn(struct disk_mover *mover, const struct disk_request *request, const struct dir_move *sent)
{
    struct disk_attempt *attempt =
        attempt_at(mover, &(struct disk_move){request->topic, request->partition, .broker = request->broker});
    disk_trends_forget(mover->trends, request->broker);
    *(request->stops_because ? &attempt->stops : &attempt->starts) += 1;
    if (sent->answer.status != ANSWER_OK && sent->result != DIR_MOVE_UNKNOWN) {
        attempt->failure = arena_printf(mover->arena, "broker %d refuses to move it between disks (%s); %s",
                                        request->broker, sent->answer.cause, sent->answer.hint);
    } else if (request->stops_because) {
        attempt->failure = arena_printf(mover->arena,
                                        "its move between disks was stopped, because %s; Kafka deletes no old messages "
                                        "of that replica until you restart broker %d",
                                        request->stops_because, request->broker);
        attempt->was_stopped = true;
        job_say(mover->job,
                arena_printf(mover->arena, "%s-%d: %s", request->topic, request->partition, attempt->failure));
    }
}

void disk_mover_send(struct disk_mover *mover, struct arena *scratch, const struct situation *s,
                     const struct step *step)
{
    const struct disk_requests *requests = &step->disk_requests;
    if (requests->count == 0)
        return;
    struct dir_move *moves = ARENA_NEW(scratch, struct dir_move, requests->count);
    VEC_EACH (request, requests)
        moves[request - requests->items] =
            (struct dir_move){request->topic, request->partition, request->broker, .path = request->path};
    send_moves(mover, scratch, s->cluster, moves, requests->count);
    VEC_EACH (request, requests)
        learn(mover, request, &moves[request - requests->items]);
}
