#include "cost/hand_over.h"

#include "cost/batch_cost.h"
#include "cost/copy_source.h"
#include "model/disks.h"

#include <limits.h>
#include <math.h>

#define LEAST_GAIN 0.1          /* of the copying time: less is not worth leaders that move early */
#define USUAL_EXTRA_CHANGES 0.1 /* of the plan's leader changes; each is a hiccup for the clients of a partition */
/* Of the busiest target's time. Sources that have some to spare let each batch keep that target busy. */
#define SOURCE_SHARE 0.9
/* Of the limit. Where there are several batches, some wait for a source that is left with more. */
#define IDLE_SHARE 0.5
/* Sizes and times that differ by less count as the same, so that a run chooses as its preview did a minute before. */
#define ALIKE 0.02
enum {
    LEAST_GAIN_MS = 2000, /* a run is not timed more finely than that */
    BISECTIONS = 10,      /* find the limit to a thousandth of the time without hand-overs */
};

/* A partition that its leader has to send. */
struct offer {
    size_t move;
    struct broker_list replicas, target;
    broker_id leader;
    broker_id last_leader;    /* as the plan has it */
    struct broker_list heirs; /* the other replicas that stay, and could lead now */
    double size, bytes;       /* of one copy, and of all */
    long size_class;          /* the same for most that are alike in `bytes` */
    bool moves_once;          /* groups and transactions wait while a new leader reads Kafka's own topics */
};

/* The arrays have an entry for each registered broker. */
struct sending {
    const struct cluster *cluster;
    VEC(struct offer) offers; /* the largest first */
    double *sent, *received;  /* if no leader moves */
    int32_t *offered;         /* partitions */
    bool *drained;
    bool *leads;           /* any partition of the plan, in the end. A broker that does not may be demoted */
    size_t leader_changes; /* of the plan */
};

static size_t position(const struct cluster *cluster, broker_id registered)
{
    return (size_t)(cluster_broker(cluster, registered) - cluster->brokers.items);
}

static double largest(const double *bytes, const struct cluster *cluster)
{
    double most = 0;
    for (size_t i = 0; i < cluster->brokers.count; i++)
        most = fmax(most, bytes[i]);
    return most;
}

static bool seems_in_sync(const struct cluster *cluster, const struct partition *partition, broker_id id)
{
    return partition->state ? replica_is_in_sync(cluster, partition, id) : broker_is_alive(cluster, id);
}

static struct broker_list heirs_of(struct arena *arena, const struct sending *sending, const struct move *move,
                                   const struct partition *partition, broker_id leader)
{
    const struct cluster *cluster = sending->cluster;
    bool reorders_at_once = topic_reorders_at_once(cluster, cluster_topic(cluster, move->topic));
    VEC(broker_id) heirs = {0};
    VEC_EACH (id, &partition->replicas) {
        bool in_sync = seems_in_sync(cluster, partition, *id);
        if (!in_sync && !reorders_at_once)
            return (struct broker_list){0};
        if (in_sync && *id != leader && brokers_contain(move->target, *id) && sending->leads[position(cluster, *id)])
            VEC_PUSH(arena, &heirs, *id);
    }
    return (struct broker_list){heirs.items, heirs.count};
}

static void add_move(struct arena *arena, struct sending *sending, const struct move *move, size_t index, double size)
{
    const struct cluster *cluster = sending->cluster;
    const struct partition *partition = cluster_partition(cluster, move->topic, move->partition);
    if (!partition || partition_is_moving(cluster, move->topic, partition))
        return;
    broker_id leader = partition->state ? partition->state->leader : brokers_first(partition->replicas);
    if (!cluster_broker(cluster, leader))
        return;
    double bytes = 0;
    VEC_EACH (id, &move->target) {
        if (brokers_contain(partition->replicas, *id) || !cluster_broker(cluster, *id))
            continue;
        sending->received[position(cluster, *id)] += size;
        bytes += size;
    }
    sending->sent[position(cluster, leader)] += bytes;
    sending->offered[position(cluster, leader)] += bytes > 0;
    sending->leader_changes += leader != brokers_first(move->target);
    if (bytes > 0)
        VEC_PUSH(arena, &sending->offers,
                 (struct offer){index, partition->replicas, move->target, leader, brokers_first(move->target),
                                heirs_of(arena, sending, move, partition, leader), size, bytes,
                                lround(log(bytes) / ALIKE), topic_is_kafkas_own(move->topic)});
}

static int compare_offers(const void *left, const void *right)
{
    const struct offer *a = left, *b = right;
    return a->size_class != b->size_class ? COMPARE(b->size_class, a->size_class) : COMPARE(a->move, b->move);
}

/* Without sizes, each partition counts as one byte. */
static struct sending sending_of(struct arena *arena, const struct cluster *cluster, const struct plan *plan,
                                 const struct sizes *sizes)
{
    size_t brokers = cluster->brokers.count;
    struct sending sending = {cluster,
                              .sent = ARENA_NEW(arena, double, brokers),
                              .received = ARENA_NEW(arena, double, brokers),
                              .offered = ARENA_NEW(arena, int32_t, brokers),
                              .drained = ARENA_NEW(arena, bool, brokers),
                              .leads = ARENA_NEW(arena, bool, brokers)};
    struct broker_list staying = plan_brokers(arena, plan);
    for (size_t i = 0; i < brokers; i++)
        sending.drained[i] = !brokers_contain(staying, cluster->brokers.items[i].id);
    VEC_EACH (move, plan)
        if (cluster_broker(cluster, brokers_first(move->target)))
            sending.leads[position(cluster, brokers_first(move->target))] = true;
    VEC_EACH (move, plan)
        add_move(arena, &sending, move, (size_t)(move - plan->items),
                 sizes ? fmax((double)sizes_find(sizes, move->topic, move->partition), 0) : 1);
    VEC_SORT(&sending.offers, compare_offers);
    return sending;
}

static int copies_across_racks(const struct cluster *cluster, struct broker_list replicas, struct broker_list target,
                               broker_id source)
{
    int copies = 0;
    VEC_EACH (id, &target)
        copies += !brokers_contain(replicas, *id) &&
                  copy_crossing(cluster_broker(cluster, source), cluster_broker(cluster, *id)) == CROSSES_RACKS;
    return copies;
}

/* How many more copies cross racks if the heir sends them; negative for fewer. */
static int added_crossings(const struct sending *sending, const struct offer *offer, broker_id heir)
{
    return copies_across_racks(sending->cluster, offer->replicas, offer->target, heir) -
           copies_across_racks(sending->cluster, offer->replicas, offer->target, offer->leader);
}

/* One try at bringing what each broker sends down to a limit. */
struct attempt {
    const struct sending *sending;
    double limit;
    size_t extra_changes, changes_left; /* of leaders, beyond those of the plan */
    double *sent;
    broker_id *sources; /* one for each offer */
};

static struct attempt new_attempt(struct arena *arena, const struct sending *sending, size_t extra_changes)
{
    return (struct attempt){sending, .extra_changes = extra_changes,
                            .sent = ARENA_NEW(arena, double, sending->cluster->brokers.count),
                            .sources = ARENA_NEW(arena, broker_id, sending->offers.count)};
}

static void start_attempt(struct attempt *attempt, double limit)
{
    const struct sending *sending = attempt->sending;
    attempt->limit = limit;
    attempt->changes_left = attempt->extra_changes;
    memcpy(attempt->sent, sending->sent, sending->cluster->brokers.count * sizeof *attempt->sent);
    for (size_t i = 0; i < sending->offers.count; i++)
        attempt->sources[i] = NO_BROKER;
}

static broker_id *source_of(const struct attempt *attempt, const struct offer *offer)
{
    return &attempt->sources[offer - attempt->sending->offers.items];
}

static double *sent_by(const struct attempt *attempt, broker_id id)
{
    return &attempt->sent[position(attempt->sending->cluster, id)];
}

static void hand_over_if_it_fits(struct attempt *attempt, const struct offer *offer, broker_id heir)
{
    size_t changes = heir == offer->last_leader ? 0 : offer->leader == offer->last_leader ? 2 : 1;
    if (*sent_by(attempt, heir) + offer->bytes > attempt->limit || changes > attempt->changes_left)
        return;
    attempt->changes_left -= changes;
    *sent_by(attempt, heir) += offer->bytes;
    *sent_by(attempt, offer->leader) -= offer->bytes;
    *source_of(attempt, offer) = heir;
}

static broker_id least_busy(const struct attempt *attempt, struct broker_list heirs)
{
    broker_id best = brokers_first(heirs);
    VEC_EACH (id, &heirs)
        best = *sent_by(attempt, *id) < *sent_by(attempt, best) ? *id : best;
    return best;
}

/* Of the heirs that have room, one from which least crosses racks: the last leader, else the least busy. NO_BROKER if
 * there is none. */
static broker_id nearest_heir(const struct attempt *attempt, const struct offer *offer)
{
    broker_id best = NO_BROKER;
    int fewest = INT_MAX;
    VEC_EACH (id, &offer->heirs) {
        bool is_last = *id == offer->last_leader;
        if ((offer->moves_once && !is_last) || *sent_by(attempt, *id) + offer->bytes > attempt->limit)
            continue;
        int added = added_crossings(attempt->sending, offer, *id);
        if (added < fewest || (added == fewest && best != offer->last_leader &&
                               (is_last || *sent_by(attempt, *id) < *sent_by(attempt, best)))) {
            best = *id;
            fewest = added;
        }
    }
    return best;
}

/* That is no leader change more. */
static bool last_leader_may_relieve(const struct attempt *attempt, const struct offer *offer)
{
    const struct sending *sending = attempt->sending;
    return sending->sent[position(sending->cluster, offer->leader)] > attempt->limit &&
           brokers_contain(offer->heirs, offer->last_leader);
}

static bool still_burdens_leader(const struct attempt *attempt, const struct offer *offer)
{
    return *source_of(attempt, offer) == NO_BROKER && *sent_by(attempt, offer->leader) > attempt->limit;
}

/* First go the leaderships whose last leader can take them now. All of those go, so that batches have a choice of
 * sources. Then go others, as long as that is needed: the largest first, so that they are few. True if that is enough.
 */
static bool try_limit(struct attempt *attempt, double limit)
{
    const struct sending *sending = attempt->sending;
    start_attempt(attempt, limit);
    VEC_EACH (offer, &sending->offers)
        if (last_leader_may_relieve(attempt, offer))
            hand_over_if_it_fits(attempt, offer, offer->last_leader);
    VEC_EACH (offer, &sending->offers)
        if (still_burdens_leader(attempt, offer) && offer->heirs.count > 0 && !offer->moves_once)
            hand_over_if_it_fits(attempt, offer, least_busy(attempt, offer->heirs));
    return largest(attempt->sent, sending->cluster) <= limit;
}

/* The same two steps. In each, those go first with which less crosses racks, and those with which more does go last,
 * and in the first step only until the leader is down to `enough`. */
static bool try_limit_by_racks(struct attempt *attempt, double limit, double enough)
{
    const struct sending *sending = attempt->sending;
    start_attempt(attempt, limit);
    for (int sign = -1; sign <= 1; sign++)
        VEC_EACH (offer, &sending->offers)
            if (last_leader_may_relieve(attempt, offer) && (sign < 1 || *sent_by(attempt, offer->leader) > enough) &&
                COMPARE(added_crossings(sending, offer, offer->last_leader), 0) == sign)
                hand_over_if_it_fits(attempt, offer, offer->last_leader);
    for (int sign = -1; sign <= 1; sign++) {
        VEC_EACH (offer, &sending->offers) {
            broker_id heir = still_burdens_leader(attempt, offer) ? nearest_heir(attempt, offer) : NO_BROKER;
            if (heir != NO_BROKER && COMPARE(added_crossings(sending, offer, heir), 0) <= sign)
                hand_over_if_it_fits(attempt, offer, heir);
        }
    }
    return largest(attempt->sent, sending->cluster) <= limit;
}

static struct attempt best_attempt(struct arena *arena, const struct sending *sending, double low, size_t extra_changes)
{
    struct attempt attempt = new_attempt(arena, sending, extra_changes);
    if (try_limit(&attempt, low))
        return attempt;
    double high = largest(sending->sent, sending->cluster);
    for (int i = 0; i < BISECTIONS; i++) {
        double middle = (low + high) / 2;
        *(try_limit(&attempt, middle) ? &high : &low) = middle;
    }
    try_limit(&attempt, high);
    return attempt;
}

static double added_bytes_across_racks(const struct attempt *attempt)
{
    double bytes = 0;
    VEC_EACH (offer, &attempt->sending->offers)
        if (*source_of(attempt, offer) != NO_BROKER)
            bytes += offer->size * added_crossings(attempt->sending, offer, *source_of(attempt, offer));
    return bytes;
}

static double longest_side(const struct sending *sending, const double *sent)
{
    return fmax(largest(sent, sending->cluster), largest(sending->received, sending->cluster));
}

static bool is_one_batch(const struct sending *sending, const struct pacing *pacing)
{
    for (size_t i = 0; i < sending->cluster->brokers.count; i++)
        if (sending->offered[i] > pacing->per_broker)
            return false;
    return sending->offers.count <= (size_t)pacing->batch;
}

/* One that is about as quick, if less crosses racks with it. A single batch needs no sources with time to spare. */
static struct attempt cross_less(struct arena *arena, const struct attempt *quickest, const struct pacing *pacing)
{
    const struct sending *sending = quickest->sending;
    bool at_once = is_one_batch(sending, pacing);
    double limit = (1 + ALIKE) * (at_once ? longest_side(sending, quickest->sent) : quickest->limit);
    struct attempt other = new_attempt(arena, sending, quickest->extra_changes);
    bool is_quick = try_limit_by_racks(&other, limit, at_once ? limit : IDLE_SHARE * limit);
    return is_quick && added_bytes_across_racks(&other) < added_bytes_across_racks(quickest) ? other : *quickest;
}

static bool is_gain(double before, double after)
{
    return after <= (1 - LEAST_GAIN) * before;
}

/* A plan of ours mostly gives a drained broker's leaderships to replicas that stay. One that gives them to the new
 * replicas needs more changes than the usual few. */
static struct attempt choose_attempt(struct arena *arena, const struct sending *sending)
{
    double by_targets = largest(sending->received, sending->cluster);
    struct attempt thrifty = best_attempt(arena, sending, SOURCE_SHARE * by_targets,
                                          (size_t)(USUAL_EXTRA_CHANGES * (double)sending->leader_changes));
    struct attempt lavish = best_attempt(arena, sending, by_targets, SIZE_MAX);
    return is_gain(longest_side(sending, thrifty.sent), longest_side(sending, lavish.sent)) ? lavish : thrifty;
}

static double most_sent_by_drained(const struct sending *sending)
{
    double most = 0;
    for (size_t i = 0; i < sending->cluster->brokers.count; i++)
        most = sending->drained[i] ? fmax(most, sending->sent[i]) : most;
    return most;
}

/* Copies of unknown size are taken to be large, as the batches take them; so it is worth it if it saves a batch. */
static bool is_worth_it(double saved, const struct hand_overs *hand_overs, bool has_sizes, const struct pacing *pacing)
{
    if (!has_sizes)
        return saved >= pacing->per_broker;
    double rate = pacing->throttle == THROTTLE_OFF ? UNTHROTTLED_RATE : (double)pacing->throttle;
    struct batch_work work =
        leader_phase_work(pacing, (double)hand_overs->extra, (double)hand_overs->count, 1, BATCH_GAP_MS);
    return saved * SECOND_MS / rate >= LEAST_GAIN_MS + batches_ms(work, pacing, USUAL_PARTITION_MS);
}

static struct hand_overs list_hand_overs(struct arena *arena, const struct attempt *attempt, const struct plan *plan)
{
    struct hand_overs found = {.sources = ARENA_NEW(arena, broker_id, plan->count)};
    for (size_t i = 0; i < plan->count; i++)
        found.sources[i] = NO_BROKER;
    VEC_EACH (offer, &attempt->sending->offers) {
        broker_id source = found.sources[offer->move] = *source_of(attempt, offer);
        found.count += source != NO_BROKER;
        found.extra += source != NO_BROKER && source != offer->last_leader;
    }
    return found.count > 0 ? found : (struct hand_overs){0};
}

struct hand_overs hand_overs_of(struct arena *arena, const struct cluster *cluster, const struct plan *plan,
                                const struct sizes *sizes, const struct pacing *pacing)
{
    struct sending sending = sending_of(arena, cluster, plan, sizes);
    double before = longest_side(&sending, sending.sent);
    if (before == 0 || most_sent_by_drained(&sending) < (1 - ALIKE) * before)
        return (struct hand_overs){0};
    struct attempt quickest = choose_attempt(arena, &sending), attempt = cross_less(arena, &quickest, pacing);
    struct hand_overs found = list_hand_overs(arena, &attempt, plan);
    double after = longest_side(&sending, attempt.sent);
    bool pays = is_gain(before, after) && is_worth_it(before - after, &found, sizes != NULL, pacing);
    return pays ? found : (struct hand_overs){0};
}

struct hand_overs hand_overs_within_racks(struct arena *arena, const struct cluster *cluster, const struct plan *plan,
                                          const struct sizes *sizes)
{
    struct sending sending = sending_of(arena, cluster, plan, sizes);
    if (most_sent_by_drained(&sending) == 0)
        return (struct hand_overs){0};
    struct attempt attempt = new_attempt(arena, &sending, SIZE_MAX);
    start_attempt(&attempt, INFINITY);
    VEC_EACH (offer, &sending.offers) {
        broker_id heir = nearest_heir(&attempt, offer);
        if (heir != NO_BROKER && added_crossings(&sending, offer, heir) < 0)
            hand_over_if_it_fits(&attempt, offer, heir);
    }
    return list_hand_overs(arena, &attempt, plan);
}

void record_hand_overs(struct arena *arena, struct run_body *body, const struct cluster *cluster,
                       const struct sizes *sizes, const struct pacing *pacing, const struct guards *guards)
{
    if (guards->phases != PHASES_BOTH)
        return;
    struct hand_overs found = guards->copy_within_racks ? hand_overs_within_racks(arena, cluster, &body->plan, sizes)
                                                        : hand_overs_of(arena, cluster, &body->plan, sizes, pacing);
    for (size_t i = 0; found.count > 0 && i < body->plan.count; i++) {
        struct move_record *record = &body->records[i];
        struct broker_list target = body->plan.items[i].target;
        record->source = found.sources[i];
        record->crosses_less = record->source != NO_BROKER &&
                               copies_across_racks(cluster, record->original, target, record->source) <
                                   copies_across_racks(cluster, record->original, target, record->original_leader);
    }
}
