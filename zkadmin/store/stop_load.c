#include "store/stop_load.h"

#include "base/clock.h"
#include "format/znodes/endpoints.h"
#include "safety/serving.h"
#include "safety/stop_risk.h"

/* Longer than the short question to a broker that is known to be frozen, so a second round ends sooner. */
enum { STALE_AFTER_MS = 2000 };

bool load_for_stop(struct arena *arena, const struct source *source, struct cluster *cluster,
                   struct broker_list brokers, struct error *err)
{
    struct plan touching = partitions_touching(arena, cluster, brokers);
    struct load load = {.parts = LOAD_STATES | LOAD_CONFIGS_IF_ALLOWED,
                        .partitions = brokers_contain(brokers, cluster->controller.id) ? NULL : &touching};
    return cluster_load_more(arena, source, cluster, load, err);
}

void ask_what_is_served(struct arena *arena, const struct asker *asker, struct cluster *cluster,
                        struct broker_list asked, const struct plan *partitions)
{
    cluster->view = NULL;
    if (!asker || asker->facts->out_of_reach || asked.count == 0 || partitions->count == 0)
        return;
    struct endpoints endpoints = asker_endpoints(arena, asker, cluster);
    VEC_KEEP_IF(endpoint, &endpoints, brokers_contain(asked, endpoint->id));
    struct question question = {VIEW_FOLLOWER_OFFSETS | (asked.count == 1 ? VIEW_OFFLINE_REPLICAS : 0),
                                asker->patience_ms, .wait_for_all = true, .partitions = partitions};
    cluster->view = kafka_ask(arena, asker->kafka, &endpoints, &question);
}

/* Brokers that have restarted since an ISR which lists them was written. As a rule there are none. */
static struct broker_list unproven_brokers(struct arena *arena, const struct cluster *cluster,
                                           const struct plan *touching)
{
    VEC(broker_id) unproven = {0};
    VEC_EACH (move, touching) {
        const struct partition *partition = cluster_partition(cluster, move->topic, move->partition);
        for (size_t i = 0; partition->state && i < partition->state->isr.count; i++) {
            broker_id id = partition->state->isr.items[i];
            if (broker_is_alive(cluster, id) &&
                replica_service(cluster, move->topic, partition, cluster_broker(cluster, id)) == SERVICE_UNPROVEN)
                VEC_PUSH(arena, &unproven, id);
        }
    }
    return brokers_sorted_unique(arena, (struct broker_list){unproven.items, unproven.count});
}

bool ask_before_stop(struct arena *arena, const struct asker *asker, struct cluster *cluster,
                     struct broker_list brokers)
{
    if (!asker)
        return true;
    int64_t began_ms = clock_steady_ms();
    struct plan touching = partitions_touching(arena, cluster, brokers);
    VEC(broker_id) holders = {0};
    VEC_PUSH(arena, &holders, cluster->controller.id);
    VEC_EACH (move, &touching)
        VEC_EACH (id, &cluster_partition(cluster, move->topic, move->partition)->replicas)
            VEC_PUSH(arena, &holders, *id);
    struct broker_list relied_on = brokers_sorted_unique(arena, (struct broker_list){holders.items, holders.count});
    asker_probe(asker, cluster, relied_on);
    if (!asker->facts->out_of_reach)
        asker_learn_settings(arena, asker, cluster, relied_on);
    cluster->view = NULL;
    ask_what_is_served(arena, asker, cluster, unproven_brokers(arena, cluster, &touching), &touching);
    return clock_steady_ms() - began_ms < STALE_AFTER_MS;
}

static struct endpoints listeners_of(struct arena *arena, const struct broker *broker)
{
    struct znode node = {.data = broker->stored, .length = broker->stored ? strlen(broker->stored) : 0};
    return all_endpoints(arena, broker->id, &node);
}

struct names ask_listeners(struct arena *arena, const struct asker *asker, const struct broker *broker)
{
    struct names answering = {0};
    if (!asker)
        return answering;
    struct endpoints listeners = listeners_of(arena, broker);
    const struct broker_view *views = kafka_probe_listeners(arena, asker->kafka, &listeners, asker->timeout_ms);
    for (size_t i = 0; i < listeners.count; i++)
        if (views[i].alive)
            VEC_PUSH(arena, &answering, listeners.items[i].name);
    return answering;
}

const char *ask_for_lost_listener(struct arena *arena, const struct asker *asker, const struct broker *broker,
                                  const struct names *names)
{
    struct endpoints listeners = listeners_of(arena, broker);
    VEC_KEEP_IF(listener, &listeners, names_contain(names, listener->name));
    if (!asker || listeners.count == 0)
        return NULL;
    const struct broker_view *views = kafka_probe_listeners(arena, asker->kafka, &listeners, asker->patience_ms);
    for (size_t i = 0; i < listeners.count; i++)
        if (!views[i].alive)
            return arena_printf(arena, "%s (%s: %s)", listeners.items[i].name, views[i].address,
                                views[i].answer.cause ? views[i].answer.cause : "no answer");
    return NULL;
}
