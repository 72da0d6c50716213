#include "steps/disk_steps.h"

#include "base/units.h"
#include "cost/disk_relief.h"
#include "model/throttles.h"
#include "progress/batch_status.h"

enum {
    MOST_DISK_MOVES = 100,   /* at a time; each is in the run's head */
    ROUND_SECONDS = 30,      /* a broker is given what it can copy in this time, or one replica */
    SILENCE_MS = 10 * 1000,  /* after which nobody but the run that wants the move waits for a broker */
    STALL_MS = 60 * 1000,    /* a throttle holds a copy back for about 11 s at most */
    DELETION_MS = 90 * 1000, /* Kafka deletes the files of a replica a minute after it has left */
};

static const char *name_of(struct arena *arena, const struct disk_move *move)
{
    return arena_printf(arena, "%s-%d on broker %d", move->topic, move->partition, move->broker);
}

/* Why `bytes` do not fit the directory that the replica is to go to, or NULL. */
static const char *lack_of_room(struct arena *arena, const struct situation *s, const struct disk_move *move,
                                int64_t bytes)
{
    struct room room = room_of(s->disks->view, &s->run->head.guards.capacities, move->broker);
    struct verdict verdict =
        room_judge(arena, &room, &(struct arrival){move->topic, move->partition, bytes, move->to, true});
    return verdict.kind == VERDICT_HARMFUL ? verdict.why : NULL;
}

/* NULL unless it was read for this turn. */
static const struct partition_state *state_of(const struct situation *s, const struct disk_move *move)
{
    bool is_read = s->moves_read.whole && plan_find(&s->run->body->plan, move->topic, move->partition);
    const struct partition *partition = is_read ? cluster_partition(s->cluster, move->topic, move->partition) : NULL;
    return partition ? partition->state : NULL;
}

static struct disk_move with_epoch(const struct situation *s, struct disk_move move)
{
    const struct partition_state *state = state_of(s, &move);
    move.has_epoch = state != NULL;
    move.leader_epoch = state ? state->leader_epoch : 0;
    return move;
}

/* KAFKA-16709: a broker pauses the cleaning of a log for the move, and again for each new leader epoch, but resumes it
 * only once. */
static bool stops_retention(const struct situation *s, const struct disk_move *move)
{
    struct replica_state seen = replica_state_of(s, move);
    const struct partition_state *state = state_of(s, move);
    return seen.broker && seen.broker->release >= RELEASE(2, 5) && seen.broker->release <= RELEASE(3, 7) &&
           text_equal(seen.path, move->to) && move->has_epoch && state && state->leader_epoch > move->leader_epoch;
}

/* Of this broker, unless it has restarted since. */
static const struct uncleaned_log *uncleaned_log_on(const struct situation *s, const struct run_head *head,
                                                    broker_id id)
{
    const struct broker *broker = cluster_broker(s->cluster, id);
    VEC_EACH (log, &head->uncleaned)
        if (broker && log->broker == id && log->registered_zxid == broker->registered_zxid)
            return log;
    return NULL;
}

/* One restart cures all logs of a broker, so the head keeps only the first. */
static void note_uncleaned(struct arena *arena, const struct situation *s, const struct disk_move *move,
                           struct run_head *head)
{
    const struct broker *broker = cluster_broker(s->cluster, move->broker);
    if (!broker || uncleaned_log_on(s, head, move->broker))
        return;
    struct uncleaned_logs logs = {0};
    VEC_EACH (log, &head->uncleaned)
        if (log->broker != move->broker)
            VEC_PUSH(arena, &logs, *log);
    VEC_PUSH(arena, &logs, (struct uncleaned_log){move->topic, move->partition, move->broker, broker->registered_zxid});
    head->uncleaned = logs;
}

/* Why a move is not begun, or not begun again. */
static const char *reason_not_to_begin(struct arena *arena, const struct situation *s, const struct disk_move *move,
                                       const struct replica_state *seen)
{
    if (seen->attempt.failure)
        return seen->attempt.failure;
    const char *why = dir_obstacle(arena, seen->broker, move->to, true);
    if (!why && seen->attempt.starts >= MOST_ATTEMPTS)
        why = arena_printf(arena, "broker %d was asked %d times to move it to %s, and did not; that takes Kafka 1.1",
                           move->broker, seen->attempt.starts, move->to);
    if (!why && s->run->head.pacing.throttle != THROTTLE_OFF &&
        (why = config_obstacle(arena, s->cluster, broker_entity(arena, move->broker))))
        why = arena_printf(arena, "the copy cannot be throttled, because %s; fix it, or use --throttle off", why);
    return why;
}

/* The state of the moves in the run's head. */
struct review {
    struct disk_moves kept;
    struct disk_moves uncleaned; /* have ended, and left retention off */
    struct disk_requests requests;
    struct names lost;    /* their brokers have been silent for too long */
    size_t unheard;       /* of `kept`, on brokers that have been silent for long */
    const char *obstacle; /* for the operator */
};

static bool fills_its_disk(const struct replica_state *seen)
{
    return seen->alarm.why && (!seen->alarm.path || text_equal(seen->alarm.path, seen->future_path)) &&
           seen->future->bytes < seen->replica->bytes;
}

/* A stalled move keeps retention off just as a stopped one does, and a full disk fails with all of its replicas. */
static const char *reason_to_stop(struct arena *arena, const struct situation *s, const struct disk_move *move,
                                  const struct replica_state *seen)
{
    if (fills_its_disk(seen))
        return seen->alarm.why;
    struct disk_move actual = *move;
    actual.to = seen->future_path;
    enum run_kind kind = s->run->head.kind;
    if (seen->still_ms >= STALL_MS &&
        (kind == RUN_CANCEL || (kind == RUN_ROLLBACK && !disk_move_is_wanted(s->run, &actual))))
        return arena_printf(arena, "its copy has not grown for %s", duration_text(arena, seen->still_ms));
    return NULL;
}

/* Each gives whether the move stays in the head. */
static bool follow_copy(struct arena *arena, const struct situation *s, const struct disk_move *move,
                        const struct replica_state *seen, struct review *review)
{
    if (seen->attempt.stops >= MOST_ATTEMPTS || !seen->replica)
        return false;
    const char *why = reason_to_stop(arena, s, move, seen);
    if (why)
        VEC_PUSH(arena, &review->requests,
                 (struct disk_request){move->topic, move->partition, move->broker, seen->path, .stops_because = why});
    else if (seen->still_ms >= STALL_MS)
        review->obstacle = arena_printf(arena,
                                        "%s is stuck: its copy in %s has not grown for %s; restart that broker, or "
                                        "give the move up with `zkadmin cancel`",
                                        name_of(arena, move), seen->future_path,
                                        duration_text(arena, seen->still_ms / STALL_MS * STALL_MS));
    else if (seen->losing_ms >= STALL_MS && seen->still_ms < STALL_MS / 2)
        review->obstacle = arena_printf(
            arena, "%s is not catching up: producers write faster than its copy in %s grows%s", name_of(arena, move),
            seen->future_path,
            s->run->head.pacing.throttle == THROTTLE_OFF ? "" : "; raise the rate with `zkadmin throttle`");
    return true;
}

static bool follow_silent(struct arena *arena, const struct situation *s, const struct disk_move *move,
                          const struct replica_state *seen, struct review *review)
{
    const struct run *run = s->run;
    bool for_long = seen->silent_ms >= SILENCE_MS;
    /* A cancel ends in such a case, and leaves the move and its throttle for a later one, unless it has more to do. */
    bool stays = run->head.kind == RUN_CANCEL ? run->body->others.count + run->body->edits.count == 0
                                              : disk_move_is_wanted(run, move);
    const char *silence = untold_dirs_text(arena, s->disks->view, move->broker);
    if (for_long && !stays) {
        VEC_PUSH(arena, &review->lost, arena_printf(arena, "%s (%s)", name_of(arena, move), silence));
        return false;
    }
    review->unheard += for_long;
    review->obstacle = arena_printf(arena, "the move of %s cannot be followed: %s", name_of(arena, move), silence);
    return true;
}

static bool follow(struct arena *arena, const struct situation *s, const struct disk_move *move, struct review *review)
{
    struct replica_state seen = replica_state_of(s, move);
    if (!seen.broker)
        return follow_silent(arena, s, move, &seen, review);
    if (seen.future)
        return follow_copy(arena, s, move, &seen, review);
    if (!seen.replica || text_equal(seen.path, move->to) || !disk_move_is_wanted(s->run, move) ||
        reason_not_to_begin(arena, s, move, &seen) || lack_of_room(arena, s, move, seen.replica->bytes) ||
        s->run->head.guards.phases == PHASE_LEADERS)
        return false;
    VEC_PUSH(arena, &review->requests,
             (struct disk_request){move->topic, move->partition, move->broker, move->to, NULL});
    return true;
}

/* What the directories that the plan requires still need. */
struct needs {
    struct disk_moves ready;
    struct disk_moves copying; /* by someone else's request, or by one of ours that came late */
    struct actions blocked, impossible;
};

static void add_action(struct arena *arena, struct actions *actions, size_t move, const char *why)
{
    VEC_PUSH(arena, actions, (struct action){.move = move, .readiness = ACTION_UNSAFE, .why = why});
}

static void judge_replica(struct arena *arena, const struct situation *s, size_t index, struct disk_move move,
                          struct needs *needs)
{
    struct replica_state seen = replica_state_of(s, &move);
    bool cancels = s->run->head.kind == RUN_CANCEL;
    if (!seen.broker) {
        add_action(arena, cancels && seen.silent_ms >= SILENCE_MS ? &needs->impossible : &needs->blocked, index,
                   untold_dirs_text(arena, s->disks->view, move.broker));
        return;
    }
    if (!seen.replica) {
        bool hopeless = view_failed_dir(seen.broker) || s->since_write_ms >= SILENCE_MS;
        add_action(arena, hopeless ? &needs->impossible : &needs->blocked, index,
                   arena_printf(arena, "it is in no working log directory of broker %d", move.broker));
        return;
    }
    move.from = seen.path;
    move.bytes = seen.replica->bytes;
    if (seen.future && seen.attempt.stops < MOST_ATTEMPTS) {
        move.to = seen.future_path;
        VEC_PUSH(arena, &needs->copying, with_epoch(s, move));
        return;
    }
    if (!seen.future && text_equal(seen.path, move.to) && !seen.attempt.was_stopped) {
        const struct uncleaned_log *log = uncleaned_log_on(s, &s->run->head, move.broker);
        if (log && move_compare(log, &move) == 0)
            add_action(
                arena, &needs->impossible, index,
                arena_printf(arena,
                             "it is on its disk, but Kafka deletes no old messages of it until you restart broker %d",
                             move.broker));
        return;
    }
    const char *why = reason_not_to_begin(arena, s, &move, &seen);
    if (why)
        add_action(arena, &needs->impossible, index, why);
    else if ((why = lack_of_room(arena, s, &move, move.bytes)))
        add_action(arena, s->since_write_ms >= DELETION_MS ? &needs->impossible : &needs->blocked, index,
                   arena_printf(arena, "there is no room for it, since %s", why));
    else
        VEC_PUSH(arena, &needs->ready, move);
}

/* A partition that did not get its brokers, or whose topic is gone, is reported for that. */
static struct needs find_needs(struct arena *arena, const struct situation *s, const struct disk_moves *followed)
{
    struct needs needs = {0};
    const struct plan *plan = &s->run->body->plan;
    for (size_t i = 0; i < plan->count; i++) {
        const struct move *move = &plan->items[i];
        const struct partition *partition = dirs_are_required(move->dirs) ? run_partition(s->run, s->cluster, i) : NULL;
        if (!partition || cluster_topic(s->cluster, move->topic)->deleting)
            continue;
        VEC_EACH (dir, move->dirs) {
            struct disk_move wanted = {move->topic, move->partition, dir->broker, .to = dir->path};
            if (brokers_contain(partition->replicas, dir->broker) && !VEC_SEARCH(followed, &wanted, disk_move_compare))
                judge_replica(arena, s, i, wanted, &needs);
        }
    }
    return needs;
}

static bool may_relieve_first(const struct run *run)
{
    return run->head.kind == RUN_EXECUTE && run->head.guards.phases != PHASE_LEADERS;
}

/* The moves that go before the copies between brokers. One that has to wait, or cannot be made, is left to the end. */
static struct needs find_relief(struct arena *arena, const struct situation *s, const struct disk_moves *followed)
{
    if (!may_relieve_first(s->run) || !s->moves_read.whole || !s->disks->view)
        return (struct needs){0};
    struct disk_moves ready = find_needs(arena, s, followed).ready;
    VEC_KEEP_IF(
        move, &ready,
        move_relieves_disk(&s->run->head.guards.capacities, view_disks(s->disks->view, move->broker), move) &&
            !partition_is_moving(s->cluster, move->topic, cluster_partition(s->cluster, move->topic, move->partition)));
    return (struct needs){.ready = ready};
}

bool relief_is_pending(struct arena *arena, const struct situation *s)
{
    return s->disks && may_relieve_first(s->run) &&
           (s->run->head.disk_moves.count > 0 || find_relief(arena, s, &s->run->head.disk_moves).ready.count > 0);
}

const char *pretend_relief(struct arena *arena, const struct run *run, const struct cluster_view *view)
{
    if (!may_relieve_first(run))
        return NULL;
    struct disk_moves moves = relieving_moves(arena, &run->head.guards.capacities, view, &run->body->plan);
    VEC_EACH (move, &moves) {
        const struct broker_view *broker = view_disks(view, move->broker);
        struct replica_view *replica = (struct replica_view *)view_replica(broker, move->topic, move->partition);
        struct log_dir *to = (struct log_dir *)dir_find(broker, move->to);
        dir_add_bytes(broker, &broker->dirs.items[replica->dir], -move->bytes);
        dir_book(broker, to, move->bytes);
        replica->dir = (int32_t)(to - broker->dirs.items);
    }
    return moves.count ? arena_printf(arena, "first, to relieve a full disk, brokers are asked to move %s",
                                      disk_moves_text(arena, &moves))
                       : NULL;
}

static bool fits_disk_beside(struct arena *arena, const struct situation *s, const struct disk_moves *begun,
                             const struct disk_move *move)
{
    int64_t bytes = move->bytes;
    VEC_EACH (other, begun)
        if (other->broker == move->broker && text_equal(other->to, move->to))
            bytes = bytes_sum(bytes, other->bytes);
    return !lack_of_room(arena, s, move, bytes);
}

static bool fits_round(struct arena *arena, const struct situation *s, const struct disk_moves *begun,
                       const struct disk_move *move)
{
    const struct pacing *pacing = &s->run->head.pacing;
    int64_t weight = 0;
    double bytes = (double)move->bytes;
    VEC_EACH (other, begun) {
        weight += other->broker == move->broker ? weight_of_copy(pacing, other->bytes) : 0;
        bytes += other->broker == move->broker ? (double)other->bytes : 0;
    }
    double rate = pacing->throttle == THROTTLE_OFF ? UNTHROTTLED_RATE : (double)pacing->throttle;
    return weight == 0 || (weight + weight_of_copy(pacing, move->bytes) <= (int64_t)pacing->per_broker * FULL_WEIGHT &&
                           bytes <= rate * ROUND_SECONDS && !lack_of_room(arena, s, move, (int64_t)bytes));
}

/* Each broker gets its next round as soon as it has ended the last. */
static struct disk_moves choose_moves(struct arena *arena, const struct situation *s, const struct disk_moves *busy,
                                      const struct disk_moves *ready)
{
    size_t batch = (size_t)s->run->head.pacing.batch, most = batch < MOST_DISK_MOVES ? batch : MOST_DISK_MOVES;
    struct disk_moves begun = {0};
    for (size_t i = 0; i < ready->count && busy->count + begun.count < most; i++)
        if (!disk_moves_use_broker(busy, ready->items[i].broker) && fits_round(arena, s, &begun, &ready->items[i]) &&
            fits_disk_beside(arena, s, &begun, &ready->items[i]))
            VEC_PUSH(arena, &begun, ready->items[i]);
    return begun;
}

/* Why no move may begin now, or NULL. */
static const char *closed_gate(struct arena *arena, const struct situation *s)
{
    const struct run_head *head = &s->run->head;
    if (!window_contains(head->pacing.window, s->minute_of_day))
        return arena_printf(arena, "waiting for the window %s", window_text(arena, &head->pacing));
    if (s->out_of_sync)
        return arena_printf(arena, "holding the next batch: %s fell out of sync since this command began",
                            s->out_of_sync);
    if (head->pacing.pause_ms > 0 && (head->disk_moves.count > 0 || s->since_batch_ms < head->pacing.pause_ms))
        return arena_printf(arena, "resting for %s between batches", duration_text(arena, head->pacing.pause_ms));
    return NULL;
}

static struct step note_moves(struct arena *arena, const struct situation *s, struct review *review,
                              const struct disk_moves *begun)
{
    struct text reason = {0};
    if (review->uncleaned.count > 0)
        text_printf(arena, &reason,
                    "a leader epoch rose during the move of %s, which stops retention there until that broker restarts "
                    "(KAFKA-16709)%s",
                    disk_moves_text(arena, &review->uncleaned), review->lost.count + begun->count > 0 ? "; " : "");
    if (review->lost.count > 0)
        text_printf(arena, &reason, "no longer following, or throttling, the move between disks of %s%s",
                    names_text(arena, &review->lost, 3), begun->count > 0 ? "; " : "");
    if (begun->count > 0)
        text_printf(arena, &reason, "moving %zu replica%s between disks: %s", begun->count, text_plural(begun->count),
                    disk_moves_text(arena, begun));
    VEC_EACH (move, begun)
        VEC_PUSH(arena, &review->kept, *move);
    VEC_SORT(&review->kept, disk_move_compare);
    struct step step = step_of(s, STEP_NOTE, reason.items);
    step.head.disk_moves = review->kept;
    VEC_EACH (move, &review->uncleaned)
        note_uncleaned(arena, s, move, &step.head);
    return step;
}

bool disk_facts_are_needed(const struct situation *s)
{
    const struct run *run = s->run;
    return !s->stop && (run->head.disk_moves.count > 0 || (run_is_between_batches(&run->head) && s->moves_read.whole &&
                                                           plan_requires_dirs(&run->body->plan)));
}

static struct step end_leader_phase(struct arena *arena, const struct situation *s, const struct actions *abandoned)
{
    const char *note = abandoned->count == 0
                           ? DISKS_ARE_LEFT
                           : arena_printf(arena, "the leader phase left out %s; the moves between disks are left too",
                                          actions_text(arena, s->run, abandoned));
    struct step step = end(s, RUN_PAUSED, ERR_REFUSED, note);
    step.head.guards.phases = PHASES_BOTH;
    return step;
}

/* The head notes the leader epoch under which each move begins. */
static struct step ask_brokers(struct arena *arena, const struct situation *s, const struct disk_requests *requests)
{
    struct step step = step_of(s, STEP_NOTE, NULL);
    struct disk_moves *moves = &step.head.disk_moves;
    moves->items = arena_copy(arena, moves->items, moves->count, sizeof *moves->items);
    moves->capacity = moves->count;
    VEC_EACH (request, requests) {
        struct disk_move *move = VEC_SEARCH(moves, request, disk_move_compare);
        if (move && request->stops_because)
            note_uncleaned(arena, s, move, &step.head);
        else if (move)
            *move = with_epoch(s, *move);
    }
    step.disk_requests = *requests;
    return step;
}

bool disk_rescue_step(struct arena *arena, const struct situation *s, struct step *step)
{
    struct disk_requests stops = {0};
    for (size_t i = 0; s->disks && i < s->run->head.disk_moves.count; i++) {
        const struct disk_move *move = &s->run->head.disk_moves.items[i];
        struct replica_state seen = replica_state_of(s, move);
        bool may_ask =
            seen.attempt.stops == 0 || (seen.attempt.stops < MOST_ATTEMPTS && s->since_write_ms >= THROTTLE_GRACE_MS);
        if (seen.future && seen.replica && may_ask && fills_its_disk(&seen))
            VEC_PUSH(arena, &stops,
                     (struct disk_request){move->topic, move->partition, move->broker, seen.path, seen.alarm.why});
    }
    if (stops.count > 0)
        *step = ask_brokers(arena, s, &stops);
    return stops.count > 0;
}

/* Like a batch, a move is noted in the head, then throttled, then asked for, and then followed. */
static bool decide(struct arena *arena, const struct situation *s, struct review *review, const struct needs *needs,
                   const struct actions *abandoned, struct step *step)
{
    const struct run_head *head = &s->run->head;
    const char *gate = needs->ready.count > 0 ? closed_gate(arena, s) : NULL;
    bool changed = review->kept.count < head->disk_moves.count;
    for (size_t i = 0; i < needs->copying.count && review->kept.count < MOST_DISK_MOVES; i++, changed = true)
        VEC_PUSH(arena, &review->kept, needs->copying.items[i]);
    bool only_leaders = head->guards.phases == PHASE_LEADERS;
    struct disk_moves begun =
        gate || only_leaders ? (struct disk_moves){0} : choose_moves(arena, s, &review->kept, &needs->ready);
    if (changed || begun.count > 0)
        *step = note_moves(arena, s, review, &begun);
    else if (head->kind == RUN_CANCEL && review->kept.count > 0 && review->unheard == review->kept.count)
        *step = end(s, RUN_FAILED, ERR_REFUSED, review->obstacle);
    else if (review->kept.count > 0)
        *step = wait_for(s, 0, review->obstacle);
    else if (only_leaders && needs->ready.count + needs->blocked.count > 0)
        *step = end_leader_phase(arena, s, abandoned);
    else if (gate)
        *step = wait_for(s, s->since_batch_ms < head->pacing.pause_ms ? head->pacing.pause_ms - s->since_batch_ms : 0,
                         gate);
    else if (needs->blocked.count > 0)
        *step = wait_for(s, 0, arena_printf(arena, "waiting for %s", actions_text(arena, s->run, &needs->blocked)));
    else
        return false;
    return true;
}

bool disk_step(struct arena *arena, const struct situation *s, bool others_done, struct actions *abandoned,
               struct step *step)
{
    const struct run_head *head = &s->run->head;
    /* A cancel sees to the moves between brokers first, whatever the disks do. */
    if (!s->disks || (!others_done && head->kind == RUN_CANCEL))
        return false;
    if (!others_done && head->disk_moves.count == 0 && !relief_is_pending(arena, s))
        return false;
    if (!s->disks->view && head->kind != RUN_CANCEL && plan_requires_dirs(&s->run->body->plan)) {
        *step = end(s, RUN_PAUSED, ERR_UNREACHABLE,
                    "the plan names log directories, and --ask-brokers no forbids to ask the brokers for them");
        return true;
    }
    /* Brokers get a moment to apply the throttle, and the request of a process that we took over from to arrive. */
    int64_t grace_ms = s->notice_delay_ms > THROTTLE_GRACE_MS ? s->notice_delay_ms : THROTTLE_GRACE_MS;
    struct review review = {0};
    VEC_EACH (move, &head->disk_moves)
        if (follow(arena, s, move, &review))
            VEC_PUSH(arena, &review.kept, *move);
        else if (stops_retention(s, move))
            VEC_PUSH(arena, &review.uncleaned, *move);
    if (review.requests.count == 0)
        grace_ms = head->disk_moves.count > 0 ? THROTTLE_GRACE_MS : 0;
    if (s->since_write_ms < grace_ms) {
        *step = wait_for(s, grace_ms - s->since_write_ms, NULL);
        return true;
    }
    if (review.requests.count > 0) {
        *step = ask_brokers(arena, s, &review.requests);
        return true;
    }
    struct needs needs = others_done ? find_needs(arena, s, &review.kept) : find_relief(arena, s, &review.kept);
    if (decide(arena, s, &review, &needs, abandoned, step))
        return true;
    VEC_EACH (action, &needs.impossible)
        VEC_PUSH(arena, abandoned, *action);
    return false;
}
