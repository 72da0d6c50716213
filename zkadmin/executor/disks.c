#include "executor/disks.h"

#include "base/clock.h"
#include "cost/disk_cost.h"
#include "model/capacity.h"
#include "progress/batch_status.h"

enum { TIMEOUT_MS = TURN_BACK_MS / 4 }; /* a slow answer must leave time to stop a copy that fills its disk */

struct broker_ids {
    VEC_FIELDS(broker_id);
};

static struct broker_list each_once(struct arena *arena, const struct broker_ids *ids)
{
    return brokers_sorted_unique(arena, (struct broker_list){ids->items, ids->count});
}

static struct dir_move *send_requests(const struct run_disks *disks, struct arena *arena, const struct cluster *cluster,
                                      const struct disk_requests *requests)
{
    struct dir_move *moves = ARENA_NEW(arena, struct dir_move, requests->count);
    VEC_EACH (request, requests) {
        moves[request - requests->items] =
            (struct dir_move){request->topic, request->partition, request->broker, .path = request->path};
    }
    struct endpoints endpoints = asker_endpoints(arena, disks->job->asker, cluster);
    kafka_move_to_dirs(arena, disks->job->asker->kafka, &endpoints, moves, requests->count, TIMEOUT_MS);
    return moves;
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

static void note_gain(struct broker_copying *copying, const struct broker_view *broker, int64_t now)
{
    int64_t left = 0;
    size_t count = 0;
    for (size_t i = 0; broker && i < broker->replicas.count; i++) {
        const struct replica_view *copy = &broker->replicas.items[i];
        const struct replica_view *replica = copy->future ? view_replica(broker, copy->topic, copy->partition) : NULL;
        count += replica != NULL;
        left = replica && replica->bytes > copy->bytes ? bytes_sum(left, replica->bytes - copy->bytes) : left;
    }
    if (count == 0 || count != copying->count || left < copying->least_left) {
        copying->gained_ms = now;
        copying->least_left = left;
    }
    copying->count = count;
}

static struct disk_alarm judge_room(struct run_disks *disks, struct arena *scratch, const struct situation *s,
                                    broker_id id)
{
    struct room room = room_of(disks->facts.view, &s->run->head.guards.capacities, id);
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
    return disk_trends_judge(scratch, &disks->trends, &room, &copies, clock_steady_ms());
}

static struct broker_copying *note_copies(struct run_disks *disks, broker_id id)
{
    int64_t now = disks->facts.told_ms;
    struct broker_copying *copying;
    while (!(copying = VEC_FIND_ID(&disks->facts.brokers, id))) {
        VEC_PUSH(disks->arena, &disks->facts.brokers, (struct broker_copying){id, now, now, .gained_ms = now});
        VEC_SORT(&disks->facts.brokers, compare_by_id);
    }
    const struct broker_view *broker = view_disks(disks->facts.view, id);
    uint64_t fingerprint = broker ? fingerprint_of_copies(broker) : 0;
    if (fingerprint == 0 || fingerprint != copying->fingerprint)
        copying->grew_ms = now;
    copying->fingerprint = fingerprint;
    note_gain(copying, broker, now);
    copying->heard_ms = broker ? now : copying->heard_ms;
    return copying;
}

bool disks_need_all_moves(const struct run_disks *disks, const struct run *run)
{
    return !disks->is_relieved && disks->job->asker && run->head.batch.count == 0 &&
           plan_requires_dirs(&run->body->plan);
}

void disks_look(struct run_disks *disks, struct arena *scratch, struct situation *s)
{
    for (size_t i = 0; s->survey && i < s->survey->brokers.count; i++) {
        struct broker_view *broker = &s->survey->brokers.items[i];
        broker->picks_dirs = brokers_contain(disks->refusing, broker->id);
        VEC_EACH (emptied, &s->run->head.goal.emptied_dirs)
            VEC_EACH (dir, &broker->dirs)
                dir->closed |= emptied->broker == broker->id && text_equal(emptied->path, dir->path);
    }
    if (!disk_facts_are_needed(s))
        return;
    s->disks = &disks->facts;
    if (!disks->job->asker)
        return;
    struct plan partitions = partitions_requiring_dirs(scratch, &s->run->body->plan);
    struct broker_ids ids = {0};
    VEC_EACH (move, &s->run->head.disk_moves) {
        plan_add(scratch, &partitions, move->topic, move->partition);
        VEC_PUSH(scratch, &ids, move->broker);
    }
    VEC_EACH (move, &s->run->body->plan)
        for (size_t i = 0; dirs_are_required(move->dirs) && i < move->dirs->count; i++)
            VEC_PUSH(scratch, &ids, move->dirs->items[i].broker);
    struct broker_list brokers = each_once(scratch, &ids);
    bool needs_all = capacities_name_a_size(&s->run->head.guards.capacities);
    struct question question = {VIEW_LOG_DIRS, TIMEOUT_MS, .partitions = needs_all ? NULL : &partitions};
    disks->facts.view = asker_ask_some(scratch, disks->job->asker, s->cluster, brokers, question);
    disks->facts.told_ms = clock_steady_ms();
    VEC_EACH (id, &brokers)
        note_copies(disks, *id)->alarm = judge_room(disks, scratch, s, *id);
    if (s->moves_read.whole)
        disks->is_relieved = !relief_is_pending(scratch, s);
}

/* True if one is new. */
static bool note_refusals(struct run_disks *disks, struct arena *scratch, const struct dir_move *moves, size_t count)
{
    size_t known = disks->refusing.count;
    for (const struct dir_move *move = moves; move < moves + count; move++) {
        if (move->answer.status == ANSWER_OK)
            continue;
        if (move->answer.status == ANSWER_DENIED && !brokers_contain(disks->refusing, move->broker))
            disks->refusing = brokers_union(disks->arena, disks->refusing, (struct broker_list){&move->broker, 1});
        if (!disks->told_of_refusal)
            job_say(disks->job, arena_printf(scratch, "broker %d chooses the disks for its new replicas itself (%s)",
                                             move->broker, move->answer.cause));
        disks->told_of_refusal = true;
    }
    return disks->refusing.count > known;
}

bool disks_place(struct run_disks *disks, struct arena *scratch, const struct situation *s, const struct step *step)
{
    if (step->kind == STEP_REASSIGN && step->head.batch.kind == BATCH_DATA)
        VEC_EACH (entry, &step->head.batch)
            VEC_EACH (id, &entry->to)
                if (!brokers_contain(entry->from, *id))
                    disk_trends_forget(&disks->trends, *id);
    size_t count = step->placements.count;
    return count == 0 ||
           !note_refusals(disks, scratch, send_requests(disks, scratch, s->cluster, &step->placements), count);
}

static struct disk_attempt *attempt_at(struct run_disks *disks, const struct disk_move *move)
{
    struct disk_facts *facts = &disks->facts;
    struct disk_attempt *found = VEC_SEARCH(&facts->attempts, move, disk_move_compare);
    if (found)
        return found;
    struct disk_attempt attempt = {arena_strdup(disks->arena, move->topic), move->partition, .broker = move->broker};
    VEC_PUSH(disks->arena, &facts->attempts, attempt);
    size_t at = facts->attempts.count - 1;
    for (; at > 0 && disk_move_compare(&facts->attempts.items[at - 1], &attempt) > 0; at--)
        facts->attempts.items[at] = facts->attempts.items[at - 1];
    facts->attempts.items[at] = attempt;
    return &facts->attempts.items[at];
}

static void learn(struct run_disks *disks, const struct disk_request *request, const struct dir_move *sent)
{
    struct disk_attempt *attempt =
        attempt_at(disks, &(struct disk_move){request->topic, request->partition, .broker = request->broker});
    disk_trends_forget(&disks->trends, request->broker);
    *(request->stops_because ? &attempt->stops : &attempt->starts) += 1;
    if (sent->answer.status != ANSWER_OK && sent->result != DIR_MOVE_UNKNOWN) {
        attempt->failure = arena_printf(disks->arena, "broker %d refuses to move it between disks (%s); %s",
                                        request->broker, sent->answer.cause, sent->answer.hint);
    } else if (request->stops_because) {
        attempt->failure = arena_printf(disks->arena,
                                        "its move between disks was stopped, because %s; Kafka deletes no old messages "
                                        "of that replica until you restart broker %d",
                                        request->stops_because, request->broker);
        attempt->was_stopped = true;
        job_say(disks->job,
                arena_printf(disks->arena, "%s-%d: %s", request->topic, request->partition, attempt->failure));
    }
}

void disks_send(struct run_disks *disks, struct arena *scratch, const struct situation *s, const struct step *step)
{
    const struct disk_requests *requests = &step->disk_requests;
    if (requests->count == 0)
        return;
    const struct dir_move *moves = send_requests(disks, scratch, s->cluster, requests);
    VEC_EACH (request, requests)
        learn(disks, request, &moves[request - requests->items]);
}

/* Only the leader's figure is sure to be the whole; the largest replica of a sample may be the copy itself. */
static struct arrival_list copies_to(struct arena *arena, const struct situation *s, const struct cluster_view *sample,
                                     broker_id id)
{
    struct arrival_list copies = {0};
    VEC_EACH (entry, &s->run->head.batch) {
        const struct partition *partition = run_partition(s->run, s->cluster, entry->move);
        if (!partition || !brokers_contain(entry->to, id) || brokers_contain(entry->from, id) ||
            entry_status(s->run, s->cluster, entry) != ENTRY_IN_PROGRESS)
            continue;
        const struct move *move = &s->run->body->plan.items[entry->move];
        struct arrival copy = arrival_of(s->cluster, move, id, s->run->body->records[entry->move].bytes);
        const struct replica_view *leader =
            view_replica(view_disks(sample, partition_leader(s->cluster, partition)), move->topic, move->partition);
        copy.bytes = leader && leader->bytes != SIZE_UNKNOWN ? leader->bytes : copy.bytes;
        VEC_PUSH(arena, &copies, copy);
    }
    return copies;
}

/* The sample does for most targets. It is too hasty for a slow one, and a --capacity needs all that the broker holds.
 */
static bool needs_own_question(const struct situation *s, const struct cluster_view *sample, broker_id id)
{
    const struct broker_view *sampled = view_broker(sample, id);
    if (view_disks(sample, id))
        return capacity_of(&s->run->head.guards.capacities, NULL, id) > 0;
    return sampled && sampled->log_dirs_answer.status == ANSWER_TIMED_OUT && broker_is_alive(s->cluster, id);
}

void disks_watch_batch(struct run_disks *disks, struct arena *scratch, const struct situation *s,
                       const struct cluster_view *sample)
{
    const struct run_head *head = &s->run->head;
    if (disks->alarm || head->kind == RUN_CANCEL || head->batch.kind != BATCH_DATA || !head->batch.submitted)
        return;
    struct broker_list targets = {0};
    VEC_EACH (entry, &head->batch)
        targets = brokers_union(scratch, targets, brokers_without(scratch, entry->to, entry->from));
    VEC(broker_id) asked = {0};
    VEC_EACH (id, &targets)
        if (needs_own_question(s, sample, *id))
            VEC_PUSH(scratch, &asked, *id);
    struct question question = {.parts = VIEW_LOG_DIRS, .timeout_ms = TIMEOUT_MS, .wait_for_all = true};
    const struct cluster_view *whole = asked.count == 0
                                           ? NULL
                                           : asker_ask_some(scratch, disks->job->asker, s->cluster,
                                                            (struct broker_list){asked.items, asked.count}, question);
    VEC_EACH (id, &targets) {
        struct room room = room_of(view_disks(whole, *id) ? whole : sample, &s->run->head.guards.capacities, *id);
        struct arrival_list copies = copies_to(scratch, s, sample, *id);
        const char *why = disk_trends_judge(scratch, &disks->trends, &room, &copies, clock_steady_ms()).why;
        if (why && !disks->alarm)
            disks->alarm = arena_strdup(disks->arena, why);
    }
}
