#include "steps/limits.h"

#include "model/txn.h"

#include <string.h>

/* The rest of a transaction is for the head of the run. */
enum { BATCH_BYTE_LIMIT = TXN_BYTE_LIMIT * 3 / 4 };

struct limits limits_new(struct arena *arena, const struct cluster *cluster, const struct pacing *pacing)
{
    return (struct limits){
        .cluster = cluster,
        .weight_left = (size_t)pacing->batch * FULL_WEIGHT,
        .bytes_left = BATCH_BYTE_LIMIT,
        .per_broker = (size_t)pacing->per_broker * FULL_WEIGHT,
        .into = ARENA_NEW(arena, size_t, cluster->brokers.count),
        .out_of = ARENA_NEW(arena, size_t, cluster->brokers.count),
    };
}

/* Its entry in the request and in the run's head, and the checks of its topic, config and state. */
static size_t bytes_in_transaction(const char *topic, const struct partition *partition, struct broker_list to)
{
    return 400 + 4 * strlen(topic) + 12 * (partition->replicas.count + 2 * to.count);
}

static size_t position(const struct limits *limits, broker_id live)
{
    return (size_t)(cluster_broker(limits->cluster, live) - limits->cluster->brokers.items);
}

/* Whether a live broker is sent a copy by the leader, or is handed its leadership. Kafka's own balancing may elect a
 * replica as soon as it is first, so a new order counts as that election. */
static bool receives(const struct cluster *cluster, enum batch_kind kind, const struct partition *partition,
                     struct broker_list to, broker_id id)
{
    if (!cluster_broker(cluster, id))
        return false;
    if (kind == BATCH_DATA)
        return !brokers_contain(partition->replicas, id);
    return id == brokers_first(to) && id != partition_leader(cluster, partition);
}

static bool admit_on_brokers(struct limits *limits, enum batch_kind kind, const struct partition *partition,
                             struct broker_list to, size_t weight)
{
    size_t sent = 0;
    VEC_EACH (id, &to) {
        if (!receives(limits->cluster, kind, partition, to, *id))
            continue;
        if (limits->into[position(limits, *id)] + weight > limits->per_broker)
            return false;
        sent += weight;
    }
    if (sent == 0 || partition_leader(limits->cluster, partition) == NO_BROKER)
        return true;
    /* A partition cannot be split, so an idle leader takes one even if that alone is over the limit. */
    size_t *out = &limits->out_of[position(limits, partition->state->leader)];
    if (*out > 0 && *out + sent > limits->per_broker)
        return false;
    *out += sent;
    VEC_EACH (id, &to)
        if (receives(limits->cluster, kind, partition, to, *id))
            limits->into[position(limits, *id)] += weight;
    return true;
}

bool limits_admit_weights(struct limits *limits, enum batch_kind kind, const char *topic,
                          const struct partition *partition, struct broker_list to, struct weights weights)
{
    size_t bytes = bytes_in_transaction(topic, partition, to);
    if (bytes > limits->bytes_left && limits->bytes_left < BATCH_BYTE_LIMIT)
        return false;
    /* Turning moves back copies nothing and is urgent, so only the size of a znode limits it. */
    if (kind != BATCH_REVERT) {
        size_t in_batch = (size_t)weight_in_batch(weights.in_batch);
        if (in_batch > limits->weight_left || !admit_on_brokers(limits, kind, partition, to, (size_t)weights.on_broker))
            return false;
        limits->weight_left -= in_batch;
    }
    limits->bytes_left -= bytes < limits->bytes_left ? bytes : limits->bytes_left;
    return true;
}

bool limits_admit(struct limits *limits, enum batch_kind kind, const char *topic, const struct partition *partition,
                  struct broker_list to, int32_t weight)
{
    return limits_admit_weights(limits, kind, topic, partition, to, (struct weights){weight, weight});
}

bool limits_are_reached(const struct limits *limits)
{
    return limits->weight_left < LEAST_WEIGHT_IN_BATCH;
}
