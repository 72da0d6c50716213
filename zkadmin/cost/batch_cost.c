#include "cost/batch_cost.h"

#include <math.h>

/* A broker's part of a batch may grow until it takes this long at the throttle: ten times what a batch costs. */
enum { WORTHWHILE_BATCH_MS = 10 * THROTTLE_GRACE_MS };
/* A new order or a new leader is one change of a partition's state, and a new replica is two. */
#define LEADER_STEP_SHARE 0.5

int32_t weight_of_copy(const struct pacing *pacing, int64_t bytes)
{
    if (!pacing->limits_are_default || bytes == SIZE_UNKNOWN)
        return FULL_WEIGHT;
    int64_t rate = pacing->throttle_low ? pacing->throttle_low : pacing->throttle;
    double ms = (double)bytes * SECOND_MS / (double)(rate == THROTTLE_OFF ? DEFAULT_THROTTLE : rate);
    return (int32_t)fmax(fmin(ceil(FULL_WEIGHT * ms * pacing->per_broker / WORTHWHILE_BATCH_MS), FULL_WEIGHT), 1);
}

int32_t weight_beside(const struct pacing *pacing, int64_t bytes, int64_t larger_bytes)
{
    int32_t alone = weight_of_copy(pacing, bytes);
    if (!pacing->limits_are_default || bytes == SIZE_UNKNOWN || larger_bytes <= bytes)
        return alone;
    return (int32_t)fmin(ceil(FULL_WEIGHT * (double)bytes / (double)larger_bytes), alone);
}

int32_t weight_of_leader_change(const struct pacing *pacing)
{
    return pacing->limits_are_default ? LEADER_CHANGE_WEIGHT : FULL_WEIGHT;
}

int32_t weight_in_batch(int32_t weight)
{
    return weight > LEAST_WEIGHT_IN_BATCH ? weight : LEAST_WEIGHT_IN_BATCH;
}

double batches_needed(const struct pacing *pacing, double in_batches, double on_busiest)
{
    return ceil(fmax(in_batches / fmax(pacing->batch, 1), on_busiest / fmax(pacing->per_broker, 1)) / FULL_WEIGHT);
}

struct batch_work copy_phase_work(const struct pacing *pacing, double batches, double partitions)
{
    return (struct batch_work){
        batches, BATCH_WORK_MS + (pacing->throttle == THROTTLE_OFF ? BATCH_GAP_MS : THROTTLE_GRACE_MS), partitions};
}

int32_t batch_gap_ms(const struct cluster *cluster, const struct topic *topic)
{
    if (!topic && cluster->topics.count > 0)
        topic = cluster->topics.items;
    return topic_reorders_at_once(cluster, topic) ? 0 : BATCH_GAP_MS;
}

/* Each batch of new orders is followed at once by its elections, so the two share a pause. */
struct batch_work leader_phase_work(const struct pacing *pacing, double reorders, double elections, double brokers,
                                    int32_t gap_ms)
{
    int32_t weight = weight_of_leader_change(pacing);
    double changes = fmax(reorders, elections), steps = reorders + elections;
    return (struct batch_work){
        batches_needed(pacing, changes * weight_in_batch(weight), changes * weight / fmax(brokers, 1)),
        (BATCH_WORK_MS + gap_ms) * steps / fmax(changes, 1), LEADER_STEP_SHARE * steps};
}

/* A copy keeps the old leader first. One that is dropped hands over without an election. */
struct batch_work leader_phase_of(struct arena *arena, const struct cluster *cluster, const struct run *run)
{
    if (run->head.guards.phases == PHASE_DATA)
        return (struct batch_work){0};
    VEC(broker_id) old = {0}, new = {0};
    double reorders = 0, elections = 0;
    for (size_t i = 0; i < run->body->plan.count; i++) {
        const struct move_record *record = &run->body->records[i];
        struct broker_list target = run->body->plan.items[i].target;
        bool copies = !brokers_contain_all(record->original, target);
        broker_id source = move_source(record, &run->head.guards);
        reorders += copies ? brokers_first(target) != source : !brokers_equal(record->original, target);
        if (record->leader == NO_BROKER || record->leader == source)
            continue;
        elections += brokers_contain(target, source);
        VEC_PUSH(arena, &old, source);
        VEC_PUSH(arena, &new, record->leader);
    }
    size_t from = brokers_sorted_unique(arena, (struct broker_list){old.items, old.count}).count;
    size_t to = brokers_sorted_unique(arena, (struct broker_list){new.items, new.count}).count;
    return leader_phase_work(&run->head.pacing, reorders, elections, from ? fmin((double)from, (double)to) : INFINITY,
                             batch_gap_ms(cluster, NULL));
}

double batches_ms(struct batch_work work, const struct pacing *pacing, double partition_ms)
{
    return fmin(work.batches * (work.gap_ms + (double)pacing->pause_ms) + work.partitions * partition_ms,
                LONGEST_ESTIMATE_MS);
}
