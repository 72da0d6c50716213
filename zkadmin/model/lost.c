#include "model/lost.h"

#include "model/paths.h"
#include "model/snapshot.h"

enum { MOST_NAMED = 5 };

bool anything_is_lost(const struct lost_znodes *lost)
{
    return lost &&
           (lost->folders.count > 0 || lost->topics.count > 0 || lost->configs.count > 0 || lost->repair_is_open);
}

bool topic_is_lost(const struct lost_znodes *lost, const char *topic)
{
    return lost && names_contain(&lost->topics, topic);
}

bool path_is_lost(const struct lost_znodes *lost, const char *path)
{
    for (size_t i = 0; lost && i < lost->folders.count; i++)
        if (path_within(path, lost->folders.items[i]))
            return true;
    return false;
}

bool broker_watches_notices_again(const struct cluster *cluster, broker_id id)
{
    int32_t release = broker_release(cluster, id);
    return release > 0 && release < RELEASE(1, 1);
}

static void add_topics(struct arena *arena, struct text *text, const char *what, const struct names *topics)
{
    if (topics->count > 0)
        text_printf(arena, text, "%s%s of topic%s %s", text->count ? ", and " : "", what, text_plural(topics->count),
                    names_text(arena, topics, MOST_NAMED));
}

const char *lost_text(struct arena *arena, const struct lost_znodes *lost)
{
    struct text text = {0};
    if (lost->folders.count > 0)
        text_printf(arena, &text, "%s", names_text(arena, &lost->folders, lost->folders.count));
    add_topics(arena, &text, "the znodes", &lost->topics);
    if (!path_is_lost(lost, PATH_TOPIC_CONFIGS))
        add_topics(arena, &text, "the config", &lost->configs);
    return text.count > 0 ? arena_printf(arena, "ZooKeeper has lost %s", text.items)
                          : "a rollback has put back lost topics, and did not finish";
}
