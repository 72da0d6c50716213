#include "balance/failover.h"

#include "model/transit.h"

enum { NOBODY = -1, MOST_FAILING_BROKERS = 4000 }; /* as many as one plan can span */

struct failovers {
    struct failover_rules rules;
    struct plan in_flight;
    int brokers, racks; /* 0 racks unless there are several, and every broker has one */
    int *rack;
    bool *idle;
    int32_t *held;  /* replicas */
    double *sent;   /* while all brokers are up */
    double *change; /* of that, for each failure and broker */
};

static inline int find(const struct failovers *f, broker_id id)
{
    const struct broker *broker = VEC_FIND_ID(&f->rules.cluster->brokers, id);
    return broker ? (int)(broker - f->rules.cluster->brokers.items) : NOBODY;
}

static int number_racks(const struct failovers *f)
{
    const struct broker *brokers = f->rules.cluster->brokers.items;
    int racks = 0;
    for (int b = 0; b < f->brokers; b++) {
        if (!brokers[b].rack)
            return 0;
        int peer = 0;
        while (!text_equal(brokers[peer].rack, brokers[b].rack))
            peer++;
        f->rack[b] = peer < b ? f->rack[peer] : racks++;
    }
    return racks > 1 ? racks : 0;
}

static bool fails(const struct failovers *f, int failure, int broker)
{
    return failure < f->brokers ? broker == failure : f->rack[broker] == failure - f->brokers;
}

static double *change_of(const struct failovers *f, int failure, int broker)
{
    return &f->change[(size_t)failure * (size_t)f->brokers + (size_t)broker];
}

static struct succession no_succession(struct sending sending)
{
    return (struct succession){NOBODY, NOBODY, sending.to_consumers - sending.to_each_follower};
}

/* Takes the live replicas in their order, and gives whether this one survives the first. */
static inline bool add_replica(const struct failovers *f, struct succession *next, int broker, struct sending sending,
                               bool with_rack)
{
    if (next->failure == NOBODY)
        next->failure = with_rack ? f->brokers + f->rack[broker] : broker;
    if (fails(f, next->failure, broker))
        return false;
    next->amount += sending.to_each_follower;
    next->successor = next->successor == NOBODY ? broker : next->successor;
    return true;
}

struct succession failovers_succession(const struct failovers *f, struct broker_list replicas, size_t place,
                                       struct sending sending, bool with_rack)
{
    struct succession next = no_succession(sending);
    for (size_t i = 0; i < replicas.count; i++) {
        int broker = find(f, replicas.items[i]);
        if (broker != NOBODY && add_replica(f, &next, broker, sending, with_rack) && i == place)
            next.successor = broker;
    }
    return next;
}

static void add_succession(struct failovers *f, struct succession next, int sign)
{
    if (next.successor != NOBODY)
        *change_of(f, next.failure, next.successor) += sign * next.amount;
}

void failovers_add(struct failovers *f, struct broker_list replicas, struct sending sending, int sign)
{
    double to_follower = sign * sending.to_each_follower;
    struct succession alone = no_succession(sending), with_rack = alone;
    VEC_EACH (id, &replicas) {
        int broker = find(f, *id), leader = alone.failure;
        if (broker == NOBODY)
            continue;
        f->held[broker] += sign;
        add_replica(f, &alone, broker, sending, false);
        if (f->racks > 0)
            add_replica(f, &with_rack, broker, sending, true);
        if (leader == NOBODY) {
            f->sent[broker] += sign * sending.to_consumers;
        } else if (to_follower != 0) { /* which the leader is spared if that follower fails */
            f->sent[leader] += to_follower;
            *change_of(f, broker, leader) -= to_follower;
            if (f->racks > 0)
                *change_of(f, f->brokers + f->rack[broker], leader) -= to_follower;
        }
    }
    add_succession(f, alone, sign);
    add_succession(f, with_rack, sign);
}

struct sending failovers_weigh(const struct failovers *f, size_t *next_size, const char *topic, int32_t partition)
{
    const struct weighing *weighing = f->rules.weighing;
    if (!weighing)
        return (struct sending){.to_consumers = 1};
    const struct partition_size *entry = sizes_walk(weighing->sizes, next_size, topic, partition);
    double alone = weight_of(weighing, entry, 1).of[MEASURE_LED];
    return (struct sending){alone, weight_of(weighing, entry, 2).of[MEASURE_LED] - alone};
}

static bool counts_topic(const struct failovers *f, const struct topic *topic)
{
    return topic && !topic->deleting && (!f->rules.topics || names_contain(f->rules.topics, topic->name));
}

struct failovers *failovers_of(struct arena *arena, const struct failover_rules *rules)
{
    size_t brokers = rules->cluster->brokers.count, next_size = 0;
    if (brokers > MOST_FAILING_BROKERS)
        return NULL;
    struct failovers *f = ARENA_NEW(arena, struct failovers, 1);
    *f = (struct failovers){.rules = *rules,
                            .in_flight = cluster_moves_in_flight(arena, rules->cluster),
                            .brokers = (int)brokers,
                            .rack = ARENA_NEW(arena, int, brokers),
                            .idle = ARENA_NEW(arena, bool, brokers),
                            .held = ARENA_NEW(arena, int32_t, brokers),
                            .sent = ARENA_NEW(arena, double, brokers)};
    for (size_t b = 0; b < brokers; b++)
        f->idle[b] = brokers_contain(rules->idle, rules->cluster->brokers.items[b].id);
    f->racks = rules->ignore_racks ? 0 : number_racks(f);
    f->change = ARENA_NEW(arena, double, (brokers + (size_t)f->racks) * brokers);
    VEC_EACH (topic, &rules->cluster->topics)
        if (counts_topic(f, topic))
            VEC_EACH (partition, &topic->partitions)
                failovers_add(f, arrived_replicas(&f->in_flight, topic->name, partition),
                              failovers_weigh(f, &next_size, topic->name, partition->id), 1);
    return f;
}

bool failovers_may_lead(const struct failovers *f, broker_id id)
{
    int broker = find(f, id);
    return broker != NOBODY && !f->idle[broker];
}

double failovers_sent(const struct failovers *f, int failure, int survivor)
{
    return f->sent[survivor] + *change_of(f, failure, survivor);
}

/* 0 if there is nobody to compare a survivor with. */
double failovers_mean(const struct failovers *f, int failure)
{
    double total = 0;
    int sharing = 0;
    for (int b = 0; b < f->brokers; b++) {
        if (!fails(f, failure, b) && !f->idle[b] && f->held[b] > 0) {
            total += failovers_sent(f, failure, b);
            sharing++;
        }
    }
    return sharing > 1 ? total / sharing : 0;
}

static void raise_to_failure(const struct failovers *f, int failure, struct busiest_survivor *busiest)
{
    const struct broker *brokers = f->rules.cluster->brokers.items, *failed = NULL;
    for (int b = 0; b < f->brokers && !failed; b++)
        failed = fails(f, failure, b) && f->held[b] > 0 ? &brokers[b] : NULL;
    if (!failed)
        return;
    double mean = failovers_mean(f, failure);
    for (int b = 0; b < f->brokers; b++) {
        if (fails(f, failure, b))
            continue;
        double sent = failovers_sent(f, failure, b);
        if (sent > busiest->highest_amount)
            busiest->highest_amount = sent;
        if (mean > 0 && sent / mean > busiest->ratio)
            *busiest = (struct busiest_survivor){failed, brokers[b].id, sent, sent / mean, busiest->highest_amount};
    }
}

struct busiest_survivor failovers_busiest(const struct failovers *f)
{
    struct busiest_survivor busiest = {.id = NO_BROKER};
    for (int failure = f->racks > 0 ? f->brokers : 0; failure < f->brokers + f->racks; failure++)
        raise_to_failure(f, failure, &busiest);
    return busiest;
}

struct failover_change failovers_follow(struct failovers *f, const struct plan *plan)
{
    const struct weighing *weighing = f->rules.weighing;
    struct failover_change change = {.of_racks = f->racks > 0,
                                     .measure = !weighing                                       ? FAILOVER_LEADERS
                                                : measure_is_rate(MEASURE_LED, weighing->sizes) ? FAILOVER_TRAFFIC
                                                                                                : FAILOVER_BYTES_LED,
                                     .before = failovers_busiest(f)};
    size_t next_size = 0;
    VEC_EACH (move, plan) {
        const struct topic *topic = cluster_topic(f->rules.cluster, move->topic);
        const struct partition *partition = counts_topic(f, topic) ? topic_partition(topic, move->partition) : NULL;
        if (!partition)
            continue;
        struct sending sending = failovers_weigh(f, &next_size, move->topic, move->partition);
        failovers_add(f, arrived_replicas(&f->in_flight, topic->name, partition), sending, -1);
        failovers_add(f, move->target, sending, 1);
    }
    change.after = failovers_busiest(f);
    return change;
}

const struct failover_change *failover_change_of(struct arena *arena, const struct cluster *cluster,
                                                 const struct sizes *sizes, const struct plan *plan)
{
    struct weighing weighing = weighing_of(cluster, sizes);
    struct failover_rules rules = {cluster, .weighing = weighing.bytes_in || weighing.bytes_out ? &weighing : NULL};
    struct arena *scratch = arena_new();
    struct failovers *f = cluster->only_topics ? NULL : failovers_of(scratch, &rules);
    struct failover_change *change = f ? ARENA_NEW(arena, struct failover_change, 1) : NULL;
    if (change)
        *change = failovers_follow(f, plan);
    arena_free(scratch);
    return change;
}
