#include "safety/serving.h"

#include "model/view.h"

/* Only one broker is asked for metadata, so it is this one's if no other was asked. */
static bool lacks_topic(const struct cluster_view *view, const char *topic)
{
    return view->brokers.count == 1 && view->offline.answer.status == ANSWER_OK &&
           !names_contain(&view->offline.topics, topic);
}

enum service replica_service(const struct cluster *cluster, const char *topic, const struct partition *partition,
                             const struct broker *broker)
{
    const struct broker_view *told = view_broker(cluster->view, broker->id);
    if (told && lacks_topic(cluster->view, topic))
        return SERVICE_MISSING;
    if (told && told->offsets_answer.status == ANSWER_OK) {
        const struct replica_view *replica = view_replica(told, topic, partition->id);
        return replica && replica->end_offset != OFFSET_UNKNOWN ? SERVICE_PROVEN : SERVICE_MISSING;
    }
    bool acted_on = partition->state->changed_ms >= broker->registered_ms ||
                    (cluster->controller.id != NO_BROKER && cluster->controller.elected_zxid > broker->registered_zxid);
    return acted_on ? SERVICE_PROVEN : SERVICE_UNPROVEN;
}
