#include "progress/copy_meter.h"

#include "base/clock.h"

#include <math.h>

enum {
    RATE_MEMORY_MS = 30 * 1000,
    SPEED_MEMORY_MS = 60 * 1000,
    SHORTEST_MEASURE_MS = 1500,
    STALE_MS = 8 * 1000, /* longer than from one sample to the next */
    JITTER_MS = 2000,    /* of a side that its throttle limits */
    BATCH_START_MS = 1000,
    USUAL_OVERHEAD_MS = 500, /* less, because a throttle lets a side make up for some of the gap */
    SHORT_BATCH_MS = 5000,
    LONGEST_OVERHEAD_MS = 15 * 1000,
    LEADER_BATCH_MS = 300,
    LEADER_CHANGE_MS = 15,
};
#define LONGEST_ESTIMATE_MS (1000.0 * DAY_MS)

int64_t leader_phase_ms(struct arena *arena, const struct run *run)
{
    const struct pacing *pacing = &run->head.pacing;
    VEC(broker_id) leaders = {0};
    for (size_t i = 0; i < run->body->plan.count; i++) {
        const struct move_record *record = &run->body->records[i];
        if (record->leader != NO_BROKER && record->leader != record->original_leader)
            VEC_PUSH(arena, &leaders, record->leader);
    }
    size_t brokers = brokers_sorted_unique(arena, (struct broker_list){leaders.items, leaders.count}).count;
    double changes = (double)leaders.count;
    double batches = ceil(changes / fmax(fmin(pacing->batch, (double)brokers * pacing->per_broker), 1));
    return (int64_t)fmin(batches * (LEADER_BATCH_MS + (double)pacing->pause_ms) + changes * LEADER_CHANGE_MS,
                         LONGEST_ESTIMATE_MS);
}

struct copy_meter copy_meter_new(struct arena *arena)
{
    return (struct copy_meter){.arena = arena_child(arena),
                               .spare = arena_child(arena),
                               .batch_expected_ms = -1,
                               .batch_overhead_ms = USUAL_OVERHEAD_MS};
}

static const struct replica_view *sized_replica(const struct cluster_view *view, broker_id id, const struct copy *copy)
{
    const struct replica_view *replica = view_replica(view_broker(view, id), copy->topic, copy->partition);
    return replica && replica->bytes != SIZE_UNKNOWN ? replica : NULL;
}

/* The largest replica stands in for the leader, unless that could be the unfinished copy itself. */
static int64_t size_in(const struct cluster_view *view, const struct copy *copy)
{
    const struct replica_view *leader = sized_replica(view, copy->from, copy);
    const struct partition_view *partition = view_partition(view, copy->topic, copy->partition);
    return leader ? leader->bytes : partition && copy->stage != COPY_RUNNING ? partition->bytes : SIZE_UNKNOWN;
}

static struct copy carried_over(const struct copy *now, const struct copy *old, int64_t now_ms)
{
    struct copy copy = old && old->stage == now->stage ? *old : *now;
    copy.from = now->from;
    copy.in_sync_followers = now->in_sync_followers;
    if (old) {
        copy.bytes = old->bytes;
        copy.produced = old->produced;
    }
    if (!copy.began_ms)
        copy.began_ms = copy.grew_ms = now_ms;
    /* One that we saw waiting has begun with nothing. */
    if (old && old->stage == COPY_WAITING && now->stage == COPY_RUNNING)
        copy.held = 0;
    else if (!copy.held_ms && !(old && old->stage == now->stage))
        copy.held = SIZE_UNKNOWN;
    return copy;
}

static void learn_size(struct copy_meter *meter, const struct meter_reading *reading, struct copy *copy)
{
    int64_t bytes = size_in(reading->view, copy);
    if (bytes == SIZE_UNKNOWN && (copy->stage != COPY_RUNNING || copy->bytes == SIZE_UNKNOWN))
        bytes = size_in(reading->survey, copy);
    meter->has_sizes |= bytes != SIZE_UNKNOWN;
    if (bytes != SIZE_UNKNOWN && (copy->stage != COPY_DONE || copy->bytes == SIZE_UNKNOWN))
        copy->bytes = bytes;
    if (copy->stage == COPY_DONE || copy->bytes == SIZE_UNKNOWN)
        copy->left = 0;
    else if (!copy->held_ms || copy->left > copy->bytes)
        copy->left = copy->bytes;
}

static void learn_produce_rate(const struct meter_reading *reading, struct copy *copy, double interval_ms)
{
    const struct produce_rate *rate = produce_rate_of(reading->rates, copy->topic, copy->partition);
    if (!rate)
        return;
    flow_add(&copy->produced, (double)rate->bytes_per_second * interval_ms / SECOND_MS, interval_ms, RATE_MEMORY_MS);
    copy->log_grows = rate->basis == RATE_FROM_GROWTH;
}

static void measure(const struct meter_reading *reading, struct copy *copy, double interval_ms)
{
    const struct broker_view *target = view_broker(reading->view, copy->to);
    const struct replica_view *leader = sized_replica(reading->view, copy->from, copy);
    if (!leader || !target || target->log_dirs_answer.status != ANSWER_OK)
        return;
    const struct replica_view *follower = sized_replica(reading->view, copy->to, copy);
    int64_t held = follower ? follower->bytes : 0;
    if (copy->held != SIZE_UNKNOWN) {
        double bytes = held > copy->held ? (double)(held - copy->held) : 0;
        double ms = (double)(reading->view_ms - (copy->held_ms ? copy->held_ms : copy->began_ms));
        flow_add(&copy->received, bytes, ms, RATE_MEMORY_MS);
        copy->last_received = ms > interval_ms ? bytes * interval_ms / ms : bytes; /* its brokers missed a sample */
    }
    if (held != copy->held)
        copy->grew_ms = reading->view_ms;
    copy->absent_ms = follower ? 0 : copy->absent_ms ? copy->absent_ms : reading->view_ms;
    copy->held = held;
    copy->held_ms = reading->view_ms;
    copy->left = bytes_lacking(view_broker(reading->view, copy->from), leader, follower);
}

static int64_t throttle_of(const struct broker_sides *sides, broker_id broker, bool sends)
{
    const struct broker_side *side = sides_find(sides, broker, sends);
    return side ? side->throttle : THROTTLE_OFF;
}

/* What a copy did under another throttle says nothing of it now. */
static void notice_throttles(struct copy_meter *meter, const struct broker_sides *sides, struct copy *copy)
{
    int64_t in = throttle_of(sides, copy->to, false), out = throttle_of(sides, copy->from, true);
    if (in != copy->throttle_in || out != copy->throttle_out) {
        copy->received = (struct flow){0};
        copy->grew_ms = meter->now_ms;
    }
    copy->throttle_in = in;
    copy->throttle_out = out;
}

/* What a side can carry, in bytes per second; 0 if that is not known. A throttled one moves in bursts, so as long as
 * the bytes fit its throttle but for one burst, the throttle is the better figure. */
static double side_speed(const struct copy_meter *meter)
{
    struct flow flow = meter->busiest;
    if (flow.ms < SHORTEST_MEASURE_MS)
        return 0;
    if (meter->throttle == THROTTLE_OFF)
        return flow_rate(flow);
    double halt_ms = (double)meter->longest_halt_ms;
    double ahead_ms = flow.bytes * SECOND_MS / (double)meter->throttle - flow.ms;
    double most_ahead_ms = flow.ms < THROTTLE_WINDOW_MS ? THROTTLE_WINDOW_MS : halt_ms + JITTER_MS;
    bool fits = ahead_ms <= most_ahead_ms && -ahead_ms <= halt_ms + fmin(JITTER_MS, flow.ms / 4);
    if (fits || ahead_ms > 0)
        return fits ? (double)meter->throttle : flow_rate(flow);
    /* A batch loses a moment as it begins, which the overhead of a batch counts already. */
    flow.ms -= fmin(BATCH_START_MS, flow.ms / 8);
    return flow_rate(flow);
}

/* A side with a throttle of its own may be slower than the one that was measured. */
static double running_ms(const struct copy_meter *meter, const struct broker_side *side, double speed)
{
    if (side->throttle != THROTTLE_OFF && side->throttle != meter->throttle)
        speed = fmin(speed, (double)side->throttle);
    if (side->left == 0)
        return 0;
    return speed > side_load(side) ? side->left * SECOND_MS / (speed - side_load(side)) : INFINITY;
}

static const struct broker_side *busiest_side(const struct broker_sides *sides)
{
    const struct broker_side *busiest = NULL;
    VEC_EACH (side, sides) {
        bool comparable = busiest && side->throttle != THROTTLE_OFF && busiest->throttle != THROTTLE_OFF;
        double handicap = comparable ? (double)busiest->throttle / (double)side->throttle : 1;
        if (side->left > 0 && (!busiest || side->left * handicap > busiest->left))
            busiest = side;
    }
    return busiest;
}

/* A side that ran at its old throttle is expected to run at the new one, until it shows otherwise. */
static void change_throttle(struct copy_meter *meter, int64_t throttle)
{
    double speed = side_speed(meter);
    bool was_limited = meter->throttle != THROTTLE_OFF && speed >= 0.8 * (double)meter->throttle;
    if (throttle != THROTTLE_OFF && speed > 0)
        speed = was_limited ? (double)throttle : fmin(speed, (double)throttle);
    else if (was_limited)
        speed = 0;
    meter->busiest = speed > 0 ? (struct flow){speed * JITTER_MS / SECOND_MS, JITTER_MS} : (struct flow){0};
    meter->all = (struct flow){0};
    meter->throttle = throttle;
}

static void learn_speed(struct copy_meter *meter, double interval_ms)
{
    const struct broker_side *side = busiest_side(&meter->sides);
    if (!side)
        return;
    if (side->throttle != meter->throttle)
        change_throttle(meter, side->throttle);
    double received = 0;
    bool under_way = false;
    VEC_EACH (copy, &meter->copies) {
        received += copy->last_received;
        under_way |= copy->stage == COPY_RUNNING && copy->held_ms == meter->view_ms && copy->held > 0 &&
                     (copy->received.ms > 0 || copy->last_received > 0) &&
                     (side->sends ? copy->from : copy->to) == side->broker;
    }
    if (!under_way || interval_ms <= 0)
        return;
    flow_add(&meter->all, received, interval_ms, RATE_MEMORY_MS);
    flow_add(&meter->busiest, side->last_received + side->upkeep * interval_ms / SECOND_MS, interval_ms,
             SPEED_MEMORY_MS);
    int64_t halt_ms = meter->view_ms - side->grew_ms;
    halt_ms = halt_ms < THROTTLE_WINDOW_MS ? halt_ms : THROTTLE_WINDOW_MS;
    if (halt_ms > meter->longest_halt_ms)
        meter->longest_halt_ms = halt_ms;
    if (halt_ms >= meter->recent_halt_ms || meter->view_ms - meter->halted_ms > 2 * (int64_t)THROTTLE_WINDOW_MS) {
        meter->recent_halt_ms = halt_ms;
        meter->halted_ms = meter->view_ms;
    }
}

static int compare_largest_first(const void *left, const void *right)
{
    return COMPARE(*(const int64_t *)right, *(const int64_t *)left);
}

/* The largest partitions go first, and a batch lasts at least as long as its largest one. */
static double bytes_of_largest_in_each_batch(struct arena *arena, const struct copies *copies, size_t batch,
                                             double *batches)
{
    VEC(int64_t) sizes = {0};
    const struct copy *last = NULL;
    VEC_EACH (copy, copies) {
        if (copy->stage != COPY_WAITING)
            continue;
        if (!last || move_compare(last, copy) != 0)
            VEC_PUSH(arena, &sizes, 0);
        int64_t *size = &sizes.items[sizes.count - 1];
        *size = copy->left > INT64_MAX - *size ? INT64_MAX : *size + copy->left;
        last = copy;
    }
    VEC_SORT(&sizes, compare_largest_first);
    double bytes = 0;
    for (size_t i = 0; i < sizes.count; i += batch, ++*batches)
        bytes += (double)sizes.items[i];
    return bytes;
}

/* Batches are cut so that the busiest side is always at work, so they need not be foreseen one by one. */
static double waiting_ms(const struct copy_meter *meter, const struct pacing *pacing, double speed, double after_ms)
{
    if (!pacing || pacing->batch < 1 || pacing->per_broker < 1)
        return 0;
    double batches = 0;
    double bytes = bytes_of_largest_in_each_batch(meter->spare, &meter->copies, (size_t)pacing->batch, &batches);
    double ms = bytes * SECOND_MS / speed;
    VEC_EACH (side, &meter->sides) {
        if (side->waiting == 0)
            continue;
        double own_batches = ceil((double)side->waiting / pacing->per_broker);
        double gain = speed - side->waiting_produced / own_batches;
        if (gain <= 0)
            return INFINITY;
        double mean_wait_ms = after_ms + side->waiting_bytes * SECOND_MS / gain * (own_batches - 1) / (2 * own_batches);
        ms = fmax(ms, (side->waiting_bytes * SECOND_MS + side->waiting_growth * mean_wait_ms) / gain);
        batches = fmax(batches, own_batches);
    }
    double rested_ms =
        batches > 0 ? fmin((double)(meter->now_ms - meter->last_running_ms), (double)pacing->pause_ms) : 0;
    return ms + batches * (meter->batch_overhead_ms + (double)pacing->pause_ms) - rested_ms;
}

/* Only a short batch tells the overhead: in a long one it is lost in the error of the speed. */
static void begin_batch(struct copy_meter *meter, const struct pacing *pacing, double expected_ms)
{
    if (meter->batch_expected_ms >= 0 && meter->batch_expected_ms < SHORT_BATCH_MS) {
        double took_ms = (double)(meter->now_ms - meter->batch_began_ms - (pacing ? pacing->pause_ms : 0));
        double overhead_ms = fmin(took_ms - meter->batch_expected_ms, LONGEST_OVERHEAD_MS);
        meter->batch_overhead_ms = fmax(0.75 * meter->batch_overhead_ms + 0.25 * overhead_ms, 0);
    }
    meter->batches++;
    meter->batch_began_ms = meter->now_ms;
    meter->batch_expected_ms = expected_ms;
}

/* The halt between two bursts is time that passes, though no byte moves. The last burst comes after a whole halt,
 * however little is left for it: on average that adds half of one. */
static int64_t counted_from_ms(const struct copy_meter *meter)
{
    const struct broker_side *side = busiest_side(&meter->sides);
    int64_t earliest_ms = meter->view_ms - meter->recent_halt_ms;
    int64_t from_ms = !side ? meter->view_ms : side->grew_ms > earliest_ms ? side->grew_ms : earliest_ms;
    return from_ms + meter->recent_halt_ms / 2;
}

static void estimate(struct copy_meter *meter, const struct meter_reading *reading, bool batch_begins)
{
    const struct pacing *pacing = reading->pacing;
    double speed = side_speed(meter), batch_ms = 0;
    VEC_EACH (side, &meter->sides)
        batch_ms = fmax(batch_ms, running_ms(meter, side, speed));
    if (batch_begins)
        begin_batch(meter, pacing, speed > 0 ? batch_ms : -1);
    bool blind = speed <= 0;
    VEC_EACH (copy, &meter->copies)
        blind |=
            copy->stage == COPY_RUNNING && !copy_is_measured(meter, copy) && meter->now_ms - copy->began_ms > STALE_MS;
    double ms = blind || isinf(batch_ms) ? INFINITY : batch_ms + waiting_ms(meter, pacing, speed, batch_ms);
    meter->ends_ms = ms < LONGEST_ESTIMATE_MS ? counted_from_ms(meter) + (int64_t)ms + reading->leaders_ms : 0;
}

void copy_meter_read(struct copy_meter *meter, const struct meter_reading *reading)
{
    bool fresh = reading->view && reading->view_ms != meter->view_ms;
    double interval_ms = fresh && meter->view_ms ? (double)(reading->view_ms - meter->view_ms) : 0;
    meter->brokers_tell |= tells_sizes(reading->view);
    meter->view_ms = reading->view_ms;
    meter->now_ms = reading->now_ms;

    struct arena *arena = meter->spare;
    arena_reset(arena);
    struct broker_sides throttles = sides_of(arena, reading->cluster, &(struct copies){0});
    struct copies copies = {ARENA_NEW(arena, struct copy, reading->copies.count), 0, reading->copies.count};
    size_t running = 0, still_running = 0;
    VEC_EACH (now, &reading->copies) {
        const struct copy *old = copies_find(&meter->copies, now);
        struct copy copy = carried_over(now, old, fresh ? reading->view_ms : reading->now_ms);
        copy.last_received = 0;
        learn_size(meter, reading, &copy);
        if (interval_ms > 0)
            learn_produce_rate(reading, &copy, interval_ms);
        if (copy.stage == COPY_RUNNING) {
            running++;
            still_running += old && old->stage == COPY_RUNNING;
            notice_throttles(meter, &throttles, &copy);
            if (fresh)
                measure(reading, &copy, interval_ms);
        }
        VEC_PUSH(arena, &copies, copy);
    }
    meter->last_running_ms = running > 0 ? meter->now_ms : meter->last_running_ms;
    meter->spare = meter->arena;
    meter->arena = arena;
    meter->copies = copies;
    meter->sides = sides_of(arena, reading->cluster, &copies);
    if (fresh)
        learn_speed(meter, interval_ms);
    estimate(meter, reading, running > 0 && still_running == 0);
}

bool copy_is_measured(const struct copy_meter *meter, const struct copy *copy)
{
    return copy->held_ms && meter->now_ms - copy->held_ms <= STALE_MS;
}

bool copy_meter_sees_all(const struct copy_meter *meter)
{
    VEC_EACH (copy, &meter->copies)
        if (copy->stage == COPY_RUNNING && !copy_is_measured(meter, copy))
            return false;
    return copies_count(&meter->copies, COPY_RUNNING) > 0;
}

/* A broker can name any size, and a total must not wrap. */
static int64_t sum(int64_t total, int64_t bytes)
{
    return bytes > INT64_MAX - total ? INT64_MAX : total + bytes;
}

struct copied_bytes copy_meter_bytes(const struct copy_meter *meter)
{
    struct copied_bytes bytes = {.known = meter->brokers_tell};
    VEC_EACH (copy, &meter->copies) {
        bytes.known &=
            meter->has_sizes && copy->bytes != SIZE_UNKNOWN && (copy->stage != COPY_RUNNING || copy->held_ms);
        if (copy->bytes == SIZE_UNKNOWN)
            continue;
        bytes.total = sum(bytes.total, copy->bytes);
        bytes.copied = sum(bytes.copied, copy->bytes - copy->left);
    }
    return bytes;
}

int64_t copy_meter_rate(const struct copy_meter *meter)
{
    return meter->all.ms >= SHORTEST_MEASURE_MS ? (int64_t)fmin(flow_rate(meter->all), 1e18) : -1;
}

int64_t copy_meter_left_ms(const struct copy_meter *meter, int64_t now_ms)
{
    int64_t left_ms = meter->ends_ms - now_ms;
    return left_ms >= SHORTEST_ESTIMATE_MS + meter->longest_halt_ms ? left_ms : -1;
}
