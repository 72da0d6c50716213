#include "model/topic_identity.h"

struct topic_identity topic_identity_in(const struct cluster *then, const struct topic *topic,
                                        const struct cluster *now)
{
    bool same_zookeeper = text_equal(then->id, now->id) && then->id_zxid == now->id_zxid;
    return (struct topic_identity){topic->id, same_zookeeper ? topic->created_zxid : 0};
}

bool topic_was_recreated(struct topic_identity then, const struct topic *now)
{
    if (then.id && now->id)
        return !text_equal(then.id, now->id);
    return then.created_zxid != 0 && then.created_zxid != now->created_zxid;
}

bool topic_lost_its_id(const struct cluster *then, const struct topic *old, const struct cluster *now,
                       const struct topic *topic)
{
    int64_t created_zxid = topic_identity_in(then, old, now).created_zxid;
    bool same_znode = old->created_zxid == topic->created_zxid;
    return topic->id ? created_zxid && same_znode && topic->changed_zxid > old->changed_zxid
                     : same_znode || !created_zxid;
}
