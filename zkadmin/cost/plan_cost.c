#include "cost/plan_cost.h"

#include "base/clock.h"
#include "cost/copy_source.h"
#include "cost/hand_over.h"
#include "model/bounds.h"
#include "model/disks.h"
#include "model/replica_sizes.h"
#include "model/throttles.h"

#include <math.h>

struct broker_change *plan_cost_broker(const struct plan_cost *plan_cost, broker_id id)
{
    return VEC_FIND_ID(&plan_cost->brokers, id);
}

struct id_vector {
    VEC_FIELDS(broker_id);
};

static void add_unregistered(struct arena *arena, const struct cluster *cluster, struct broker_list list,
                             struct id_vector *ids)
{
    VEC_EACH (id, &list)
        if (!VEC_FIND_ID(&cluster->brokers, *id))
            VEC_PUSH(arena, ids, *id);
}

static bool counts_topic(const struct plan_cost_input *input, const struct topic *topic)
{
    return !input->topics || names_contain(input->topics, topic->name);
}

static void list_brokers(struct arena *arena, const struct plan_cost_input *input, struct plan_cost *plan_cost)
{
    const struct cluster *cluster = input->cluster;
    struct id_vector ids = {0};
    VEC_EACH (broker, &cluster->brokers)
        VEC_PUSH(arena, &ids, broker->id);
    VEC_EACH (topic, &cluster->topics)
        if (counts_topic(input, topic))
            VEC_EACH (partition, &topic->partitions)
                add_unregistered(arena, cluster, partition->replicas, &ids);
    if (input->moves_ended)
        VEC_EACH (move, &cluster->reassignment.moves)
            add_unregistered(arena, cluster, move->target, &ids);
    VEC_EACH (move, input->plan)
        add_unregistered(arena, cluster, move->target, &ids);

    struct broker_list sorted = brokers_sorted_unique(arena, (struct broker_list){ids.items, ids.count});
    VEC_EACH (id, &sorted)
        VEC_PUSH(arena, &plan_cost->brokers, (struct broker_change){.id = *id, .broker = cluster_broker(cluster, *id)});
}

static void add_replica(struct usage *usage, bool leads, int64_t bytes)
{
    usage->replicas++;
    usage->leaders += leads;
    add_bytes(&usage->bytes, bytes);
}

struct partition_change {
    struct broker_list held, before, after; /* `held` is on disk now, which in mid-move is more than `before` */
    broker_id source;
    int64_t bytes; /* of a copy */
    const char *topic;
    const struct partition *partition;
    const struct sizes *uneven_sizes; /* NULL unless its replicas differ in size */
    bool is_planned;
    int32_t weight;
    struct log_growth growth;
};

static void count_on_broker(struct plan_cost *plan_cost, const struct partition_change *change, broker_id id)
{
    struct broker_change *broker = plan_cost_broker(plan_cost, id);
    bool had = brokers_contain(change->before, id), has = brokers_contain(change->after, id);
    bool led = brokers_first(change->before) == id, leads = brokers_first(change->after) == id;
    int64_t bytes = change->uneven_sizes && brokers_contain(change->held, id)
                        ? replica_bytes_on(change->uneven_sizes, change->topic, change->partition, id)
                        : change->bytes;
    add_replica(&broker->peak, led || leads, bytes);
    broker->growth.lasting += change->growth.lasting;
    broker->growth.until_trimmed += change->growth.until_trimmed;
    if (had)
        add_replica(&broker->before, led, bytes);
    if (has)
        add_replica(&broker->after, leads, bytes);
    broker->is_in_plan |= has && change->is_planned;
    plan_cost->drops += had && !has;
    if (had || !has)
        return;
    plan_cost->copies++;
    plan_cost->busiest_copy = fmax(plan_cost->busiest_copy, change->growth.lasting + change->growth.until_trimmed);
    broker->copies_in++;
    add_bytes(&plan_cost->bytes_copied, change->bytes);
    add_bytes(&broker->bytes_in, change->bytes);
    struct broker_change *source = plan_cost_broker(plan_cost, change->source);
    enum crossing crossing = copy_crossing(source ? source->broker : NULL, broker->broker);
    plan_cost->knows_racks &= crossing != CROSSING_UNKNOWN;
    plan_cost->copies_across_racks += crossing == CROSSES_RACKS;
    add_bytes(&plan_cost->bytes_across_racks, crossing == CROSSES_RACKS ? change->bytes : 0);
    broker->weight_in += change->weight;
    if (source) {
        add_bytes(&source->bytes_out, change->bytes);
        source->weight_out += change->weight;
    }
}

/* What count_on_broker comes to for most partitions of a large cluster, in half the time. */
static void count_untouched(struct plan_cost *plan_cost, const struct partition_change *change)
{
    VEC_EACH (id, &change->held) {
        struct broker_change *broker = plan_cost_broker(plan_cost, *id);
        bool leads = *id == change->held.items[0];
        add_replica(&broker->before, leads, change->bytes);
        add_replica(&broker->peak, leads, change->bytes);
        add_replica(&broker->after, leads, change->bytes);
        broker->growth.lasting += change->growth.lasting;
        broker->growth.until_trimmed += change->growth.until_trimmed;
    }
}

/* A copy keeps the old leader first. One that is dropped hands over without an election. */
static void count_steps(const struct plan_cost_input *input, struct plan_cost *plan_cost,
                        struct partition_change *change)
{
    bool copies = !brokers_contain_all(change->before, change->after);
    bool keeps_leader = brokers_first(change->after) == change->source;
    change->weight = weight_of_copy(input->pacing, input->sizes ? change->bytes : SIZE_UNKNOWN);
    plan_cost->weight_in_batches += copies ? weight_in_batch(change->weight) : 0;
    plan_cost->reorders += copies ? !keeps_leader : !brokers_equal(change->before, change->after);
    plan_cost->elections += !keeps_leader && brokers_contain(change->after, change->source);
}

static void count_partition(struct arena *arena, const struct plan_cost_input *input, struct plan_cost *plan_cost,
                            const char *topic, const struct partition *partition, const struct move *move,
                            broker_id handed_to)
{
    const struct partition_size *size = sizes_entry(input->sizes, topic, partition->id);
    struct partition_change change = {
        .held = partition->replicas,
        .before = settled_replicas(arena, input->cluster, input->run, topic, partition),
        .bytes = input->sizes ? new_replica_bytes(input->sizes, topic, partition) : 0,
        .is_planned = move != NULL,
        .topic = topic,
        .partition = partition,
        .uneven_sizes = size && size->replicas_differ ? input->sizes : NULL,
        .growth = log_growth_of(input->rates, input->sizes, topic, partition->id),
    };
    bool moving = partition_is_moving(input->cluster, topic, partition);
    if (moving && input->moves_ended)
        change.held = change.before = transit_target(arena, input->cluster, topic, partition);
    change.after = move ? move->target : change.before;
    if (move)
        change.source = handed_to != NO_BROKER ? handed_to : copy_source(input->cluster, partition, change.before);
    if (move && handed_to != NO_BROKER && change.uneven_sizes)
        change.bytes = replica_bytes_on(input->sizes, topic, partition, handed_to);
    if (move && partition->state_unread && !brokers_contain_all(change.before, change.after))
        plan_cost->guesses_sources = true;
    if (move && input->pacing)
        count_steps(input, plan_cost, &change);
    if (change.bytes == SIZE_UNKNOWN) {
        plan_add(arena, &plan_cost->unsized, topic, partition->id);
        change.bytes = 0;
    }
    plan_cost->partitions++;
    plan_cost->in_flight += moving;
    if (!move && !moving && !change.uneven_sizes) {
        count_untouched(plan_cost, &change);
        return;
    }
    plan_cost->changed += !brokers_equal(change.before, change.after);
    plan_cost->leader_changes += brokers_first(change.before) != brokers_first(change.after);
    VEC_EACH (id, &change.held)
        count_on_broker(plan_cost, &change, *id);
    VEC_EACH (id, &change.after)
        if (!brokers_contain(change.held, *id))
            count_on_broker(plan_cost, &change, *id);
}

/* The plan and the cluster are sorted alike, so one pass pairs them. */
static void count_partitions(struct arena *arena, const struct plan_cost_input *input, const broker_id *sources,
                             struct plan_cost *plan_cost)
{
    const struct plan *plan = input->plan;
    size_t next = 0;
    VEC_EACH (topic, &input->cluster->topics) {
        if (!counts_topic(input, topic))
            continue;
        VEC_EACH (partition, &topic->partitions) {
            struct move key = {.topic = topic->name, .partition = partition->id};
            int order = 1;
            while (next < plan->count && (order = move_compare(&plan->items[next], &key)) < 0)
                next++;
            count_partition(arena, input, plan_cost, topic->name, partition, order == 0 ? &plan->items[next] : NULL,
                            order == 0 && sources ? sources[next] : NO_BROKER);
        }
    }
}

static void widen_range(int64_t *least, int64_t *most, int64_t value, bool first)
{
    *least = first || value < *least ? value : *least;
    *most = first || value > *most ? value : *most;
}

static void widen_spread(struct spread *spread, struct usage usage, bool first)
{
    widen_range(&spread->least.replicas, &spread->most.replicas, usage.replicas, first);
    widen_range(&spread->least.leaders, &spread->most.leaders, usage.leaders, first);
    widen_range(&spread->least.bytes, &spread->most.bytes, usage.bytes, first);
}

static void measure_spread(struct plan_cost *plan_cost, struct broker_list chosen)
{
    size_t before = 0, after = 0;
    VEC_EACH (broker, &plan_cost->brokers) {
        bool stays = chosen.count ? brokers_contain(chosen, broker->id)
                                  : broker->after.replicas > 0 || broker->before.replicas == 0;
        if (stays || broker->before.replicas > 0)
            widen_spread(&plan_cost->before, broker->before, before++ == 0);
        if (stays)
            widen_spread(&plan_cost->after, broker->after, after++ == 0);
    }
}

/* A disk holds every topic. If only some are counted, just the broker's own list tells what else is on it. */
static struct disk_fill peak_fill(const struct plan_cost_input *input, const struct broker_change *change,
                                  int64_t growth_ms)
{
    int64_t held = change->peak.bytes - change->bytes_in;
    const struct broker_view *told = view_broker(input->sizes->view, change->id);
    if (input->topics) {
        if (!input->sizes->from_brokers || !told || told->dirs.count == 0)
            return (struct disk_fill){0};
        held = 0;
        VEC_EACH (dir, &told->dirs)
            add_bytes(&held, dir->replica_bytes);
    }
    struct disk_fill fill = broker_fill(input->capacities, input->sizes->view, change->id, held);
    add_bytes(&fill.used, change->bytes_in);
    if (change->copies_in > 0)
        add_bytes(&fill.used, growth_bytes(change->growth, growth_ms));
    return fill;
}

/* THROTTLE_OFF if there is none. The default gives way to a lower rate that the broker has. */
static int64_t rate_on(struct arena *arena, const struct plan_cost_input *input, broker_id id, const char *key)
{
    const struct pacing *pacing = input->pacing;
    if (!pacing || !pacing->throttle_is_default || input->cluster->configs_unread)
        return pacing ? pacing->throttle : input->throttle;
    const char *own = config_get(cluster_config(input->cluster, broker_entity(arena, id)), key);
    return most(throttle_within_limit(input->cluster, key, own, pacing->throttle), 1);
}

/* A throttle holds for each broker and direction, so the slowest of those sets the time. Gives its bytes. */
static int64_t find_slowest(struct arena *arena, const struct plan_cost_input *input, int64_t *throttle,
                            const struct plan_cost *plan_cost)
{
    int64_t slowest_bytes = 0;
    *throttle = input->pacing ? input->pacing->throttle : input->throttle;
    VEC_EACH (broker, &plan_cost->brokers) {
        for (int sends = 0; sends < 2; sends++) {
            int64_t bytes = sends ? broker->bytes_out : broker->bytes_in;
            int64_t rate = bytes ? rate_on(arena, input, broker->id, sends ? KEY_LEADER_RATE : KEY_FOLLOWER_RATE) : 0;
            if ((double)bytes / (double)most(rate, 1) > (double)slowest_bytes / (double)most(*throttle, 1)) {
                slowest_bytes = bytes;
                *throttle = rate;
            }
        }
    }
    return slowest_bytes;
}

static int64_t time_at_rate_ms(int64_t bytes, double rate)
{
    double ms = (double)bytes * (double)SECOND_MS / rate;
    return ms < (double)INT64_MAX ? (int64_t)ms : INT64_MAX;
}

static void estimate_run(const struct cluster *cluster, const struct pacing *pacing, struct plan_cost *plan_cost)
{
    int64_t on_busiest = 0, gaining = 0, losing = 0;
    VEC_EACH (broker, &plan_cost->brokers) {
        on_busiest = most(on_busiest, most(broker->weight_in, broker->weight_out));
        gaining += broker->peak.leaders > broker->before.leaders;
        losing += broker->peak.leaders > broker->after.leaders;
    }
    struct batch_work copying =
        copy_phase_work(pacing, batches_needed(pacing, (double)plan_cost->weight_in_batches, (double)on_busiest),
                        (double)plan_cost->copies);
    struct batch_work leaders =
        leader_phase_work(pacing, (double)plan_cost->reorders, (double)plan_cost->elections,
                          gaining ? (double)least(gaining, losing) : INFINITY, batch_gap_ms(cluster, NULL));
    plan_cost->batches = (int64_t)(copying.batches + leaders.batches);
    double ms = batches_ms(copying, pacing, USUAL_PARTITION_MS) + batches_ms(leaders, pacing, USUAL_PARTITION_MS);
    if (plan_cost->batches > 0 && (plan_cost->copies == 0 || plan_cost->copy_ms >= 0))
        plan_cost->run_ms = bytes_sum(most(plan_cost->copy_ms, 0), (int64_t)fmax(ms - (double)pacing->pause_ms, 0));
}

/* A copy gains only what producers leave of its rate. If they leave nothing, which has a warning of its own, it is
 * taken to end when they slow down. A run also needs room for the time that it takes to turn a copy back. */
static int64_t growth_time_ms(const struct plan_cost *plan_cost, int64_t slowest_bytes)
{
    enum { LONGEST_DELAY_FACTOR = 10 };
    double rate = plan_cost->throttle > 0 ? (double)plan_cost->throttle : UNTHROTTLED_RATE;
    double gain = fmax(rate - plan_cost->busiest_copy, rate / LONGEST_DELAY_FACTOR);
    return bytes_sum(time_at_rate_ms(slowest_bytes, gain), TURN_BACK_MS);
}

static bool has_several_racks(const struct cluster *cluster)
{
    VEC_EACH (broker, &cluster->brokers)
        if (!text_equal(broker->rack, cluster->brokers.items[0].rack))
            return true;
    return false;
}

static struct plan_cost cost_with(struct arena *arena, const struct plan_cost_input *input,
                                  struct hand_overs hand_overs)
{
    struct plan_cost plan_cost = {.has_sizes = input->sizes != NULL,
                                  .sizes_from_brokers = input->sizes && input->sizes->from_brokers,
                                  .has_all_topics = !input->topics,
                                  .moves_ended = input->moves_ended,
                                  .knows_racks = has_several_racks(input->cluster),
                                  .hand_overs = hand_overs.count,
                                  .extra_hand_overs = hand_overs.extra,
                                  .reorders = (int64_t)hand_overs.count,
                                  .elections = (int64_t)hand_overs.count,
                                  .run_ms = -1};
    list_brokers(arena, input, &plan_cost);
    count_partitions(arena, input, hand_overs.sources, &plan_cost);
    measure_spread(&plan_cost, input->brokers);
    int64_t slowest_bytes = find_slowest(arena, input, &plan_cost.throttle, &plan_cost);
    plan_cost.growth_ms = growth_time_ms(&plan_cost, slowest_bytes);
    for (size_t i = 0; input->sizes && i < plan_cost.brokers.count; i++) {
        struct broker_change *change = &plan_cost.brokers.items[i];
        change->peak_fill = peak_fill(input, change, plan_cost.growth_ms);
        change->has_capacity = capacity_of(input->capacities, input->sizes->view, change->id) > 0 ||
                               capacity_of(NULL, input->cluster->view, change->id) > 0;
    }
    plan_cost.copy_ms =
        input->sizes && plan_cost.throttle > 0 ? time_at_rate_ms(slowest_bytes, (double)plan_cost.throttle) : -1;
    if (input->pacing)
        estimate_run(input->cluster, input->pacing, &plan_cost);
    return plan_cost;
}

static bool copies_from_drained_broker(const struct plan_cost *plan_cost)
{
    VEC_EACH (change, &plan_cost->brokers)
        if (change->weight_out > 0 && !change->is_in_plan)
            return true;
    return false;
}

struct plan_cost plan_cost_of(struct arena *arena, const struct plan_cost_input *input)
{
    struct plan_cost plain = cost_with(arena, input, (struct hand_overs){0});
    if (!input->guards || input->guards->phases != PHASES_BOTH || !copies_from_drained_broker(&plain))
        return plain;
    struct arena *scratch = arena_new();
    struct hand_overs for_time = hand_overs_of(scratch, input->cluster, input->plan, input->sizes, input->pacing);
    struct hand_overs for_racks = hand_overs_within_racks(scratch, input->cluster, input->plan, input->sizes);
    struct plan_cost faster = for_time.count > 0 ? cost_with(arena, input, for_time) : plain;
    struct plan_cost nearer = for_racks.count > 0 ? cost_with(arena, input, for_racks) : plain;
    arena_free(scratch);
    if (for_time.count + for_racks.count == 0)
        return plain;
    nearer.copies_within_racks = true;
    struct plan_cost chosen = input->guards->copy_within_racks ? nearer : faster;
    chosen.other_choice = arena_copy(arena, chosen.copies_within_racks ? &faster : &nearer, 1, sizeof plain);
    return chosen;
}

int64_t least_across_racks(const struct plan_cost_input *input)
{
    struct arena *scratch = arena_new();
    struct hand_overs hand_overs = input->guards->phases == PHASES_BOTH
                                       ? hand_overs_within_racks(scratch, input->cluster, input->plan, input->sizes)
                                       : (struct hand_overs){0};
    struct plan_cost cost = cost_with(scratch, input, hand_overs);
    arena_free(scratch);
    return input->sizes ? cost.bytes_across_racks : cost.copies_across_racks;
}

bool plan_cost_batches_matter(const struct plan_cost *plan_cost)
{
    enum { NOTICEABLE_MS = 10 * 1000, NOTICEABLE_PART = 10 };
    int64_t added_ms = plan_cost->run_ms - most(plan_cost->copy_ms, 0);
    return plan_cost->batches > 1 && added_ms >= most(NOTICEABLE_MS, plan_cost->run_ms / NOTICEABLE_PART);
}
