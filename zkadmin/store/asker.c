#include "store/asker.h"

#include "format/endpoints.h"

struct endpoints asker_endpoints(struct arena *arena, const struct asker *asker, const struct cluster *cluster)
{
    struct endpoints endpoints = {0};
    VEC_EACH (broker, &cluster->brokers) {
        struct znode node = {.data = broker->stored, .length = broker->stored ? strlen(broker->stored) : 0};
        VEC_PUSH(arena, &endpoints, choose_endpoint(arena, broker->id, &node, asker->listener, asker->protocol));
    }
    return endpoints;
}

struct cluster_view *asker_ask(struct arena *arena, const struct asker *asker, const struct cluster *cluster,
                               struct question question)
{
    if (!asker)
        return NULL;
    struct endpoints endpoints = asker_endpoints(arena, asker, cluster);
    question.timeout_ms = question.timeout_ms ? question.timeout_ms : asker->timeout_ms;
    return kafka_ask(arena, asker->kafka, &endpoints, &question);
}
