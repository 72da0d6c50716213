#include "cost/hand_over.h"

#include "cost/batch_cost.h"
#include "model/disks.h"

#include <math.h>

#define LEAST_GAIN 0.1          /* of the copying time: less is not worth leaders that move early */
#define USUAL_EXTRA_CHANGES 0.1 /* of the plan's leader changes; each is a hiccup for the clients of a partition */
/* Of the busiest target's time. Sources that have some to spare let each batch keep that target busy. */
#define SOURCE_SHARE 0.9
enum {
    LEAST_GAIN_MS = 2000, /* a run is not timed more finely than that */
    BISECTIONS = 10,      /* find the limit to a thousandth of the time without hand-overs */
};

/* A partition that its leader has to send. */
struct offer {
    size_t move;
    broker_id leader;
    broker_id last_leader;    /* as the plan has it */
    struct broker_list heirs; /* the other replicas that stay, and could lead now */
    double bytes;             /* of all its copies */
    bool moves_once;          /* groups and transactions wait while a new leader reads Kafka's own topics */
};

/* The arrays have an entry for each registered broker. */
struct sending {
    const struct cluster *cluster;
    VEC(struct offer) offers; /* the largest first */
    double *sent, *received;  /* if no leader moves */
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
    sending->leader_changes += leader != brokers_first(move->target);
    if (bytes > 0)
        VEC_PUSH(arena, &sending->offers,
                 (struct offer){index, leader, brokers_first(move->target),
                                heirs_of(arena, sending, move, partition, leader), bytes,
                                topic_is_kafkas_own(move->topic)});
}

static int compare_offers(const void *left, const void *right)
{
    const struct offer *a = left, *b = right;
    return a->bytes != b->bytes ? COMPARE(b->bytes, a->bytes) : COMPARE(a->move, b->move);
}

/* Without sizes, each partition counts as one byte. */
static struct sending sending_of(struct arena *arena, const struct cluster *cluster, const struct plan *plan,
                                 const struct sizes *sizes)
{
    size_t brokers = cluster->brokers.count;
    struct sending sending = {cluster, .sent = ARENA_NEW(arena, double, brokers),
                              .received = ARENA_NEW(arena, double, brokers), .drained = ARENA_NEW(arena, bool, brokers),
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

/* One try at bringing what each broker sends down to a limit. */
struct attempt {
    const struct sending *sending;
    double limit;
    size_t changes_left; /* of leaders, beyond those of the plan */
    double *sent;
    broker_id *sources; /* one for each offer */
};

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
    attempt->sources[offer - attempt->sending->offers.items] = heir;
}

static broker_id least_busy(const struct attempt *attempt, struct broker_list heirs)
{
    broker_id best = brokers_first(heirs);
    VEC_EACH (id, &heirs)
        best = *sent_by(attempt, *id) < *sent_by(attempt, best) ? *id : best;
    return best;
}

/* First go the leaderships whose last leader can take them now, since that is no change more. All of those go, so that
 * batches have a choice of sources. Then go others, as long as that is needed: the largest first, so that they are few.
 * True if that is enough. */
static bool try_limit(struct attempt *attempt, double limit, size_t extra_changes)
{
    const struct sending *sending = attempt->sending;
    const struct cluster *cluster = sending->cluster;
    attempt->limit = limit;
    attempt->changes_left = extra_changes;
    memcpy(attempt->sent, sending->sent, cluster->brokers.count * sizeof *attempt->sent);
    VEC_EACH (offer, &sending->offers) {
        attempt->sources[offer - sending->offers.items] = NO_BROKER;
        if (sending->sent[position(cluster, offer->leader)] > limit &&
            brokers_contain(offer->heirs, offer->last_leader))
            hand_over_if_it_fits(attempt, offer, offer->last_leader);
    }
    VEC_EACH (offer, &sending->offers)
        if (attempt->sources[offer - sending->offers.items] == NO_BROKER && offer->heirs.count > 0 &&
            !offer->moves_once && *sent_by(attempt, offer->leader) > limit)
            hand_over_if_it_fits(attempt, offer, least_busy(attempt, offer->heirs));
    return largest(attempt->sent, cluster) <= limit;
}

static struct attempt best_attempt(struct arena *arena, const struct sending *sending, double low, size_t extra_changes)
{
    struct attempt attempt = {sending, .sent = ARENA_NEW(arena, double, sending->cluster->brokers.count),
                              .sources = ARENA_NEW(arena, broker_id, sending->offers.count)};
    if (try_limit(&attempt, low, extra_changes))
        return attempt;
    double high = largest(sending->sent, sending->cluster);
    for (int i = 0; i < BISECTIONS; i++) {
        double middle = (low + high) / 2;
        *(try_limit(&attempt, middle, extra_changes) ? &high : &low) = middle;
    }
    try_limit(&attempt, high, extra_changes);
    return attempt;
}

static double longest_side(const struct sending *sending, const double *sent)
{
    return fmax(largest(sent, sending->cluster), largest(sending->received, sending->cluster));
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

static bool waits_for_drained_broker(const struct sending *sending)
{
    for (size_t i = 0; i < sending->cluster->brokers.count; i++)
        if (sending->drained[i] && sending->sent[i] > 0 && sending->sent[i] == longest_side(sending, sending->sent))
            return true;
    return false;
}

/* Copies of unknown size are taken to be large, as the batches take them; so it is worth it if it saves a batch. */
static bool is_worth_it(double saved, const struct hand_overs *hand_overs, bool has_sizes, const struct pacing *pacing)
{
    if (!has_sizes)
        return saved >= pacing->per_broker;
    double rate = pacing->throttle == THROTTLE_OFF ? UNTHROTTLED_RATE : (double)pacing->throttle;
    struct batch_work work = leader_phase_work(pacing, (double)hand_overs->extra, (double)hand_overs->count, 1);
    return saved * SECOND_MS / rate >= LEAST_GAIN_MS + batches_ms(work, pacing, USUAL_PARTITION_MS);
}

struct hand_overs hand_overs_of(struct arena *arena, const struct cluster *cluster, const struct plan *plan,
                                const struct sizes *sizes, const struct pacing *pacing)
{
    struct sending sending = sending_of(arena, cluster, plan, sizes);
    if (!waits_for_drained_broker(&sending))
        return (struct hand_overs){0};
    struct attempt attempt = choose_attempt(arena, &sending);
    struct hand_overs found = {.sources = ARENA_NEW(arena, broker_id, plan->count)};
    for (size_t i = 0; i < plan->count; i++)
        found.sources[i] = NO_BROKER;
    VEC_EACH (offer, &sending.offers) {
        broker_id source = found.sources[offer->move] = attempt.sources[offer - sending.offers.items];
        found.count += source != NO_BROKER;
        found.extra += source != NO_BROKER && source != offer->last_leader;
    }
    double before = longest_side(&sending, sending.sent), after = longest_side(&sending, attempt.sent);
    bool pays = is_gain(before, after) && is_worth_it(before - after, &found, sizes != NULL, pacing);
    return pays ? found : (struct hand_overs){0};
}

void record_hand_overs(struct arena *arena, struct run_body *body, const struct cluster *cluster,
                       const struct sizes *sizes, const struct pacing *pacing, const struct guards *guards)
{
    if (!guards_allow_hand_over(guards))
        return;
    struct hand_overs found = hand_overs_of(arena, cluster, &body->plan, sizes, pacing);
    for (size_t i = 0; found.count > 0 && i < body->plan.count; i++)
        body->records[i].source = found.sources[i];
}
