#include "progress/copy_meter.h"

#include "model/bounds.h"
#include "model/capacity.h"
#include "model/disks.h"

#include <math.h>

enum {
    RATE_MEMORY_MS = 30 * 1000, /* about three of Kafka's bursts */
    SPEED_MEMORY_MS =
        60 * 1000, /* of the rate that estimates rest on: under bursts, half of this doubles their misses */
    SHORTEST_MEASURE_MS = 1500, /* more than the time between two samples */
    STALE_MS = 8 * 1000,        /* longer than the sampler ever rests */
    JITTER_MS = 2000,           /* two samples: what a side that keeps to its throttle may seem ahead or behind */
    ONE_FETCH_BYTES = 1 << 20,  /* Kafka's replica.fetch.max.bytes: a smaller copy comes at once, and shows no speed */
    SHORT_BATCH_MS = 5000,      /* in a longer one the controller's time is lost in the error of the speed */
    LONGEST_GAP_MS = 15 * 1000, /* between two batches; a longer one is a wait that will not come again */
};
#define BATCH_MEMORY 0.9    /* what is kept of the earlier batches' times when another is timed: about ten count */
#define AT_ITS_THROTTLE 0.8 /* a side that reaches this share of it is limited by nothing else */

struct copy_meter copy_meter_new(struct arena *arena)
{
    return (struct copy_meter){.arena = arena_child(arena),
                               .spare = arena_child(arena),
                               .timed_copies = DEFAULT_PER_BROKER,
                               .timed_ms = DEFAULT_PER_BROKER * USUAL_PARTITION_MS};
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
    bool fits =
        ahead_ms <= THROTTLE_WINDOW_MS && -ahead_ms <= halt_ms + fmin(JITTER_MS, (1 - AT_ITS_THROTTLE) * flow.ms);
    /* Else the bytes are ahead just after a burst and behind just before one, and true in the middle of a halt. */
    flow.ms = fmax(flow.ms + halt_ms / 2 - (double)meter->halt_ms, SHORTEST_MEASURE_MS);
    return fits ? (double)meter->throttle : flow_rate(flow);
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

static bool is_at_its_throttle(const struct copy_meter *meter, double speed)
{
    return meter->throttle != THROTTLE_OFF && speed >= AT_ITS_THROTTLE * (double)meter->throttle;
}

/* A side that ran at its old throttle is expected to run at the new one, until it shows otherwise. */
static void change_throttle(struct copy_meter *meter, int64_t throttle)
{
    double speed = side_speed(meter);
    bool was_limited = is_at_its_throttle(meter, speed);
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
                     copy->bytes > ONE_FETCH_BYTES && (copy->received.ms > 0 || copy->last_received > 0) &&
                     (side->sends ? copy->from : copy->to) == side->broker;
    }
    if (!under_way || interval_ms <= 0)
        return;
    meter->measured_ms = meter->view_ms;
    flow_add(&meter->all, received, interval_ms, RATE_MEMORY_MS);
    flow_add(&meter->busiest, side->last_received + side->upkeep * interval_ms / SECOND_MS, interval_ms,
             SPEED_MEMORY_MS);
    meter->halt_ms = least(meter->view_ms - side->grew_ms, THROTTLE_WINDOW_MS);
    meter->longest_halt_ms = most(meter->longest_halt_ms, meter->halt_ms);
    meter->even_ms = 2 * meter->halt_ms >= meter->longest_halt_ms ? 0 : meter->even_ms + interval_ms;
}

/* A throttle remembers one window. So a side that has flowed evenly for two no longer moves in bursts. */
static int64_t coming_halt_ms(const struct copy_meter *meter)
{
    return meter->even_ms > 2 * THROTTLE_WINDOW_MS ? 0 : meter->longest_halt_ms;
}

static int compare_largest_first(const void *left, const void *right)
{
    return COMPARE(*(const int64_t *)right, *(const int64_t *)left);
}

static double partition_ms(const struct copy_meter *meter)
{
    return meter->timed_ms / meter->timed_copies;
}

/* For each partition that waits, the bytes of its copies; the largest first. */
struct waiting_copies {
    VEC_FIELDS(int64_t);
    double copies, in_batches; /* the second is in the weights of cost/batch_cost.h */
    double *on_side;           /* likewise, by the position of the side */
};

static void add_weight(const struct copy_meter *meter, double *on_side, broker_id broker, bool sends, int32_t weight)
{
    const struct broker_side *side = sides_find(&meter->sides, broker, sends);
    if (side)
        on_side[side - meter->sides.items] += weight;
}

static struct waiting_copies list_waiting(const struct copy_meter *meter, const struct pacing *pacing)
{
    struct waiting_copies waiting = {.on_side = ARENA_NEW(meter->spare, double, meter->sides.count)};
    const struct copy *last = NULL;
    VEC_EACH (copy, &meter->copies) {
        if (copy->stage != COPY_WAITING)
            continue;
        int32_t weight = weight_of_copy(pacing, copy->bytes);
        if (!last || move_compare(last, copy) != 0) {
            VEC_PUSH(meter->spare, &waiting, 0);
            waiting.in_batches += weight_in_batch(weight);
        }
        waiting.items[waiting.count - 1] = bytes_sum(waiting.items[waiting.count - 1], copy->left);
        waiting.copies++;
        add_weight(meter, waiting.on_side, copy->from, true, weight);
        add_weight(meter, waiting.on_side, copy->to, false, weight);
        last = copy;
    }
    VEC_SORT(&waiting, compare_largest_first);
    return waiting;
}

/* Batches are cut so that the busiest side is always at work, so they need not be foreseen one by one. But each lasts
 * at least as long as its largest partition. */
static double waiting_ms(const struct copy_meter *meter, const struct pacing *pacing, double speed, double after_ms)
{
    struct waiting_copies waiting = list_waiting(meter, pacing);
    double batches = batches_needed(pacing, waiting.in_batches, 0), ms = 0;
    for (size_t i = 0; i < waiting.count;) {
        int64_t largest = waiting.items[i];
        ms += (double)largest * SECOND_MS / speed;
        for (int64_t room = most(pacing->batch, 1) * FULL_WEIGHT; i < waiting.count && room > 0; i++)
            room -= weight_in_batch(weight_beside(pacing, waiting.items[i], largest));
    }
    VEC_EACH (side, &meter->sides) {
        if (side->waiting == 0)
            continue;
        double own_batches = batches_needed(pacing, 0, waiting.on_side[side - meter->sides.items]);
        bool keeps_own_rate = pacing->throttle_is_default && side->throttle != THROTTLE_OFF;
        double gain =
            (keeps_own_rate ? fmin(speed, (double)side->throttle) : speed) - side->waiting_produced / own_batches;
        if (gain <= 0)
            return INFINITY;
        double mean_wait_ms = after_ms + side->waiting_bytes * SECOND_MS / gain * (own_batches - 1) / (2 * own_batches);
        ms = fmax(ms, (side->waiting_bytes * SECOND_MS + side->waiting_growth * mean_wait_ms) / gain);
        batches = fmax(batches, own_batches);
    }
    double rested_ms = batches > 0 ? (double)least(meter->now_ms - meter->batch.ended_ms, pacing->pause_ms) : 0;
    struct batch_work work = copy_phase_work(pacing, batches, waiting.copies);
    /* A throttle is a mean over seconds, so it makes up for a short gap. The gaps that were timed show that. */
    if (meter->timed_batches > 0)
        work.gap_ms += meter->timed_delay_ms / meter->timed_batches;
    else if (is_at_its_throttle(meter, speed))
        ms -= fmin(ms, batches * work.gap_ms);
    return fmax(ms + batches_ms(work, pacing, partition_ms(meter)) - rested_ms, 0);
}

/* As the next begins. If a speed has been measured meanwhile, the one that was assumed was wrong. */
static void time_last_batch(struct copy_meter *meter, const struct pacing *pacing)
{
    bool tells = meter->batch.speed_was_assumed ? side_speed(meter) <= 0 : meter->batch.bytes_ms < SHORT_BATCH_MS;
    if (!meter->batch.began_ms || !tells)
        return;
    double delay_ms =
        (double)(meter->now_ms - meter->batch.ended_ms) - batches_ms(copy_phase_work(pacing, 1, 0), pacing, 0);
    double flight_ms = (double)(meter->batch.ended_ms - meter->batch.began_ms) - meter->batch.bytes_ms;
    meter->timed_delay_ms = BATCH_MEMORY * meter->timed_delay_ms + fmin(delay_ms + fmin(flight_ms, 0), LONGEST_GAP_MS);
    meter->timed_batches = BATCH_MEMORY * meter->timed_batches + 1;
    meter->timed_ms = BATCH_MEMORY * meter->timed_ms + fmax(flight_ms, 0);
    meter->timed_copies = BATCH_MEMORY * meter->timed_copies + meter->batch.copies;
}

/* The halt between two bursts is time that passes, though no byte moves. The last burst comes after a whole halt,
 * however little is left for it: on average that adds half of one. */
static int64_t counted_from_ms(const struct copy_meter *meter)
{
    const struct broker_side *side = busiest_side(&meter->sides);
    int64_t from_ms = side ? most(side->grew_ms, meter->view_ms - coming_halt_ms(meter)) : meter->now_ms;
    return from_ms + coming_halt_ms(meter) / 2;
}

/* Until a speed is measured, the throttle is assumed. That holds once a batch has ended too soon to show one. */
static void estimate(struct copy_meter *meter, const struct meter_reading *reading, size_t running, bool batch_begins)
{
    const struct pacing *pacing = reading->pacing;
    bool assumed = side_speed(meter) <= 0;
    if (assumed && !pacing) {
        meter->ends_ms = 0;
        return;
    }
    double speed = !assumed                           ? side_speed(meter)
                   : pacing->throttle == THROTTLE_OFF ? UNTHROTTLED_RATE
                                                      : (double)pacing->throttle;
    double ms = 0;
    VEC_EACH (side, &meter->sides)
        ms = fmax(ms, running_ms(meter, side, speed));
    if (batch_begins && pacing) {
        time_last_batch(meter, pacing);
        meter->batch.began_ms = meter->batch.ended_ms = meter->now_ms;
        meter->batch.copies = (double)running;
        meter->batch.bytes_ms = ms;
        meter->batch.speed_was_assumed = assumed;
    }
    /* Copies that have ended beside a long one show at least that the controller is no slower than that. */
    double ended = meter->batch.copies - (double)running;
    if (meter->timed_batches == 0 && ended > 0)
        meter->timed_ms =
            fmin(meter->timed_ms, meter->timed_copies * (double)(meter->now_ms - meter->batch.began_ms) / ended);
    if (running > 0)
        ms = fmax(ms, meter->batch.copies * partition_ms(meter) - (double)(meter->now_ms - meter->batch.began_ms));
    bool blind = assumed && meter->timed_batches == 0;
    VEC_EACH (copy, &meter->copies)
        blind |=
            copy->stage == COPY_RUNNING && !copy_is_measured(meter, copy) && meter->now_ms - copy->began_ms > STALE_MS;
    if (pacing && !isinf(ms))
        ms += waiting_ms(meter, pacing, speed, ms) + batches_ms(reading->leaders, pacing, partition_ms(meter));
    meter->ends_ms = !blind && ms < LONGEST_ESTIMATE_MS ? counted_from_ms(meter) + (int64_t)ms : 0;
}

/* A copy that has ended is not measured again, yet in a burst its last bytes are much of what its side carried. */
static void count_last_bytes(struct copy_meter *meter, const struct copies *now)
{
    const struct broker_side *side = busiest_side(&meter->sides);
    if (!side || meter->measured_ms != meter->view_ms)
        return;
    VEC_EACH (old, &meter->copies) {
        const struct copy *copy = old->stage == COPY_RUNNING && old->held_ms ? copies_find(now, old) : NULL;
        if (!copy || copy->stage != COPY_DONE)
            continue;
        meter->all.bytes += (double)old->left;
        meter->busiest.bytes += (side->sends ? old->from : old->to) == side->broker ? (double)old->left : 0;
    }
}

void copy_meter_read(struct copy_meter *meter, const struct meter_reading *reading)
{
    count_last_bytes(meter, &reading->copies);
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
    if (copies_count(&meter->copies, COPY_RUNNING) > 0)
        meter->batch.ended_ms = meter->now_ms;
    meter->spare = meter->arena;
    meter->arena = arena;
    meter->copies = copies;
    meter->sides = sides_of(arena, reading->cluster, &copies);
    if (fresh)
        learn_speed(meter, interval_ms);
    estimate(meter, reading, running, running > 0 && still_running == 0);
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

struct copied_bytes copy_meter_bytes(const struct copy_meter *meter)
{
    struct copied_bytes bytes = {.known = meter->brokers_tell};
    VEC_EACH (copy, &meter->copies) {
        bytes.known &=
            meter->has_sizes && copy->bytes != SIZE_UNKNOWN && (copy->stage != COPY_RUNNING || copy->held_ms);
        if (copy->bytes == SIZE_UNKNOWN)
            continue;
        bytes.total = bytes_sum(bytes.total, copy->bytes);
        bytes.copied = bytes_sum(bytes.copied, copy->bytes - copy->left);
    }
    return bytes;
}

int64_t copy_meter_rate(const struct copy_meter *meter)
{
    return meter->all.ms >= SHORTEST_MEASURE_MS ? (int64_t)fmin(flow_rate(meter->all), (double)RATE_LIMIT) : -1;
}

int64_t copy_meter_left_ms(const struct copy_meter *meter, int64_t now_ms)
{
    int64_t left_ms = meter->ends_ms - now_ms;
    return left_ms >= SHORTEST_ESTIMATE_MS + coming_halt_ms(meter) ? left_ms : -1;
}
