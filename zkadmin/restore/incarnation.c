#include "restore/incarnation.h"

#include "base/clock.h"
#include "restore/placement.h"

enum {
    MOST_NAMED = 5,
    CREATION_MS = 2000, /* in which the brokers of a new topic write down its id */
};

struct incarnation {
    const char *id;
    struct names logs;
    struct broker_list brokers;
    int64_t first_id_ms, last_id_ms; /* when its brokers wrote the id down */
    int64_t last_message_ms;         /* or NOT_RECORDED */
    bool assigned;                   /* some broker may still have counted it among its replicas */
};

struct incarnations {
    VEC_FIELDS(struct incarnation);
};

static void add_log(struct arena *arena, struct incarnations *all, const struct replica_log *log)
{
    size_t place = 0;
    while (place < all->count && !text_equal(all->items[place].id, log->topic_id))
        place++;
    if (place == all->count)
        VEC_PUSH(arena, all,
                 (struct incarnation){.id = log->topic_id, .first_id_ms = INT64_MAX, .last_message_ms = NOT_RECORDED});
    struct incarnation *own = &all->items[place];
    VEC_PUSH(arena, &own->logs, log_name(arena, log));
    if (!brokers_contain(own->brokers, log->broker)) {
        broker_id *broker = ARENA_NEW(arena, broker_id, 1);
        *broker = log->broker;
        own->brokers = brokers_union(arena, own->brokers, (struct broker_list){broker, 1});
    }
    own->first_id_ms = log->topic_id_ms < own->first_id_ms ? log->topic_id_ms : own->first_id_ms;
    own->last_id_ms = log->topic_id_ms > own->last_id_ms ? log->topic_id_ms : own->last_id_ms;
    own->last_message_ms = log->last_ms > own->last_message_ms ? log->last_ms : own->last_message_ms;
    own->assigned |= !log->unassigned;
}

/* By what the brokers themselves recorded. */
static bool is_shown_later(const struct incarnation *a, const struct incarnation *b)
{
    return (a->assigned && !b->assigned) || a->first_id_ms - CREATION_MS > b->last_id_ms;
}

/* Producers choose timestamps, and many brokers can miss a deletion, so these only cast doubt. */
static bool looks_later(const struct incarnation *a, const struct incarnation *b)
{
    return a->brokers.count > b->brokers.count ||
           (b->last_message_ms != NOT_RECORDED && a->last_message_ms > b->last_message_ms);
}

static bool replaced(const struct restore_order *order, const struct topic *saved, const struct incarnation *a,
                     const struct incarnation *b)
{
    if (is_shown_later(b, a))
        return false;
    bool was_gone_when_saved =
        saved && text_equal(saved->id, a->id) && b->last_id_ms < order->saved->taken_ms - CREATION_MS;
    return was_gone_when_saved || (is_shown_later(a, b) && !looks_later(b, a));
}

static bool refuse(struct arena *arena, const char *topic, const struct incarnations *all, struct error *err)
{
    struct text text = {0};
    VEC_EACH (each, all)
        text_printf(arena, &text, "%s%s (written %s; last message %s) in %s", text.count ? "; " : "", each->id,
                    clock_text(arena, each->last_id_ms),
                    each->last_message_ms == NOT_RECORDED ? "unknown" : clock_text(arena, each->last_message_ms),
                    names_text(arena, &each->logs, MOST_NAMED));
    error_set(err, ERR_REFUSED, "the logs of topic %s have %zu topic ids, and it is not clear which is current: %s",
              topic, all->count, text.items);
    return error_hint(err, "find the id of the deleted topic; kafka-dump-log.sh shows the messages. Then move each "
                           "directory whose partition.metadata has that id out of its log directory, and take that "
                           "inventory again. --exclude restores the other topics meanwhile; start no broker before "
                           "this one is back");
}

bool find_current_id(struct arena *arena, const struct restore_order *order, struct logs logs, const char **id,
                     struct error *err)
{
    struct incarnations all = {0};
    VEC_EACH (log, &logs)
        if ((*log)->topic_id)
            add_log(arena, &all, *log);
    *id = NULL;
    if (all.count == 0)
        return true;
    const char *topic = logs.items[0]->topic;
    const struct topic *saved = cluster_topic(order->saved_cluster, topic);
    size_t winners = 0;
    VEC_EACH (each, &all) {
        bool wins = true;
        VEC_EACH (other, &all)
            wins &= other == each || replaced(order, saved, each, other);
        winners += wins;
        *id = wins ? each->id : *id;
    }
    return winners == 1 || refuse(arena, topic, &all, err);
}
