#include "model/reorder.h"

/* A topic keeps its old znode until its first move, so after an upgrade only the brokers show their release. */
bool topic_reorders_at_once(const struct cluster *cluster, const struct topic *topic)
{
    enum { REGISTRATION_OF_2_7 = 5 };
    size_t recent = 0;
    VEC_EACH (broker, &cluster->brokers)
        recent += broker->format >= REGISTRATION_OF_2_7;
    return topic->marks_moves || (recent > 0 && recent == cluster->brokers.count);
}
