#include "restore/survey.h"

#include "model/paths.h"
#include "model/view.h"
#include "restore/incarnation.h"
#include "restore/placement.h"
#include "safety/best_log.h"

enum {
    MOST_NAMED = 10,
    MOST_PARTITIONS = 1000 * 1000, /* in a topic: its znode could not list a tenth of them */
};

struct surveyor {
    struct arena *arena;
    const struct restore_order *order;
    struct survey *survey;
};

static int compare_by_place(const void *left, const void *right)
{
    const struct replica_log *a = *(const struct replica_log *const *)left,
                             *b = *(const struct replica_log *const *)right;
    int order = move_compare(a, b);
    return order ? order : COMPARE(a->broker, b->broker);
}

static struct logs gather_logs(struct arena *arena, struct survey *survey)
{
    struct logs logs = {0};
    survey->highest_epoch = survey->highest_producer_id = NOT_RECORDED;
    VEC_EACH (inventory, &survey->coverage.inventories) {
        if (inventory->highest_producer_id > survey->highest_producer_id)
            survey->highest_producer_id = inventory->highest_producer_id;
        VEC_EACH (dir, &inventory->dirs)
            VEC_EACH (log, &dir->logs)
                VEC_PUSH(arena, &logs, log);
    }
    VEC_EACH (log, &logs)
        if ((*log)->highest_epoch > survey->highest_epoch)
            survey->highest_epoch = (*log)->highest_epoch;
    VEC_SORT(&logs, compare_by_place);
    return logs;
}

static void note_stray(struct surveyor *s, const struct replica_log *log)
{
    VEC_PUSH(s->arena, &s->survey->strays, log_name(s->arena, log));
}

/* A crash in a move between disks can leave one broker with two. Either may stay, so the lesser counts. */
static void add_log(struct surveyor *s, struct found_partition *partition, const struct replica_log *log)
{
    bool is_second = false;
    VEC_EACH (other, &partition->logs) {
        if ((*other)->broker == log->broker) {
            is_second = true;
            *other = compare_logs(log, *other) < 0 ? log : *other;
        }
    }
    if (is_second)
        VEC_PUSH(s->arena, &s->survey->unreadable,
                 arena_printf(s->arena, "%s (two disks hold it, and the broker starts only when one is moved away)",
                              log_name(s->arena, log)));
    else
        VEC_PUSH(s->arena, &partition->logs, log);
    if (log->unreadable)
        VEC_PUSH(s->arena, &s->survey->unreadable,
                 arena_printf(s->arena, "%s (%s)", log_name(s->arena, log), log->unreadable));
    if (log->highest_epoch > partition->leader_epoch)
        partition->leader_epoch = log->highest_epoch;
}

static void grow_to(struct arena *arena, struct found_topic *topic, size_t count)
{
    while (topic->partitions.count < count)
        VEC_PUSH(arena, &topic->partitions, (struct found_partition){.id = (int32_t)topic->partitions.count});
}

static void sort_into_partitions(struct surveyor *s, struct found_topic *topic, struct logs logs)
{
    VEC_EACH (each, &logs) {
        const struct replica_log *log = *each;
        if ((log->topic_id && !text_equal(log->topic_id, topic->id)) || log->partition >= MOST_PARTITIONS) {
            note_stray(s, log);
            continue;
        }
        grow_to(s->arena, topic, (size_t)log->partition + 1);
        add_log(s, &topic->partitions.items[log->partition], log);
    }
    VEC_EACH (partition, &topic->partitions)
        VEC_EACH (log, &partition->logs)
            if (!partition->best || compare_logs(*log, partition->best) > 0)
                partition->best = *log;
}

static bool has_only_strays(const struct found_partition *partition)
{
    VEC_EACH (log, &partition->logs)
        if (!(*log)->unassigned)
            return false;
    return true;
}

static void drop_last_partition(struct surveyor *s, struct found_topic *topic)
{
    struct logs logs = topic->partitions.items[--topic->partitions.count].logs;
    VEC_EACH (log, &logs)
        note_stray(s, *log);
}

/* Before topic ids: an earlier topic of this name had more partitions, and a broker still has the last of them. */
static bool ends_in_leftover(const struct surveyor *s, const struct found_topic *topic)
{
    const struct found_partition *last = &topic->partitions.items[topic->partitions.count - 1];
    if (!last->best)
        return true;
    bool stands_alone =
        last->id > 0 && !last[-1].best && coverage_is_complete(&s->survey->coverage) && s->order->drained.count == 0;
    if (last->best->topic_id || !(stands_alone || has_only_strays(last)))
        return false;
    bool has_successor = false;
    for (const struct found_partition *other = topic->partitions.items; other < last; other++) {
        if (!other->best || has_only_strays(other))
            continue;
        if (log_has_messages(other->best) && other->best->first_ms <= last->best->last_ms)
            return false;
        has_successor |= log_has_messages(other->best) || has_only_strays(last);
    }
    return has_successor;
}

static void choose_known(const struct surveyor *s, struct found_topic *topic)
{
    const struct topic *saved = cluster_topic(s->order->saved_cluster, topic->name),
                       *now = cluster_topic(s->order->present_cluster, topic->name);
    if (now && saved)
        topic->known_from_present = s->survey->coverage.present_is_ours && now->created_zxid == saved->created_zxid &&
                                    now->changed_zxid > saved->changed_zxid;
    else
        topic->known_from_present = now && s->survey->coverage.present_is_ours;
    topic->known = topic->known_from_present ? now : saved;
}

static bool is_older_than(const struct replica_log *log, int64_t ms)
{
    return (log->first_ms != NOT_RECORDED && log->first_ms < ms) ||
           (log->created_ms != NOT_RECORDED && log->created_ms < ms);
}

/* Without ids: a topic loses no partition and an epoch never falls, so either means that it began again. */
static bool was_recreated(const struct surveyor *s, struct found_topic *topic)
{
    const struct topic *known = topic->known;
    if (topic->id && known->id)
        return !text_equal(topic->id, known->id);
    int64_t known_ms = topic->known_from_present ? known->changed_ms : s->order->saved->taken_ms;
    bool epoch_fell = false;
    VEC_EACH (partition, &topic->partitions) {
        const struct replica_log *best = partition->best;
        const struct partition *then = topic_partition(known, partition->id);
        if (best && is_older_than(best, known_ms))
            return false;
        epoch_fell |= best && then && then->state && best->last_epoch != NOT_RECORDED &&
                      best->last_epoch < then->state->leader_epoch && !topic->known_from_present;
    }
    topic->may_be_recreated = true;
    return epoch_fell || (topic->partitions.count < known->partitions.count &&
                          coverage_is_complete(&s->survey->coverage) && s->order->drained.count == 0);
}

static bool was_on_drained_brokers(const struct surveyor *s, const struct topic *known)
{
    for (size_t i = 0; known && i < known->partitions.count; i++)
        if (brokers_contain_all(s->order->drained, known->partitions.items[i].replicas))
            return true;
    return false;
}

static bool was_being_deleted(const struct surveyor *s, const struct found_topic *topic)
{
    VEC_EACH (deletion, &s->order->saved_cluster->deletions)
        if (topic->known && text_equal(deletion->topic, topic->name))
            return true;
    return false;
}

/* Strays alone can be a whole topic that an earlier restore forgot. Not so if some partition is missing, or if the
 * snapshot is newer than they are and does not have it. A broker that is down keeps its part of a deleted topic. */
static bool was_deleted(const struct surveyor *s, const struct found_topic *topic)
{
    bool is_whole = topic->partitions.count >= (topic->known ? topic->known->partitions.count : 1),
         predates_snapshot = !topic->known, only_strays = true;
    VEC_EACH (partition, &topic->partitions) {
        only_strays &= has_only_strays(partition);
        is_whole &= partition->best != NULL;
        predates_snapshot &= !partition->best || partition->best->written_ms < s->order->saved->taken_ms;
    }
    if (only_strays && predates_snapshot)
        return true;
    return !is_whole && (only_strays || (was_being_deleted(s, topic) && !topic->may_be_recreated)) &&
           coverage_is_complete(&s->survey->coverage) && !was_on_drained_brokers(s, topic->known);
}

static void judge_fate(struct surveyor *s, struct found_topic *topic)
{
    choose_known(s, topic);
    bool was_unreadable = cluster_unreadable(s->order->saved_cluster, TOPIC_PATH, topic->name);
    topic->fate = topic->known || was_unreadable ? FATE_KNOWN : FATE_NEW;
    if (topic->known && topic->partitions.count > 0 && was_recreated(s, topic)) {
        topic->fate = FATE_RECREATED;
        topic->known = NULL;
        topic->known_from_present = false;
    }
    if (was_deleted(s, topic)) {
        topic->fate = FATE_DELETED;
        topic->known = NULL;
        while (topic->partitions.count > 0)
            drop_last_partition(s, topic);
    }
}

static void survey_topic_of(struct surveyor *s, const char *name, const char *id, struct logs logs)
{
    struct found_topic topic = {.name = name, .id = id};
    sort_into_partitions(s, &topic, logs);
    while (topic.partitions.count > 0 && ends_in_leftover(s, &topic))
        drop_last_partition(s, &topic);
    judge_fate(s, &topic);
    if (topic.known) {
        grow_to(s->arena, &topic, topic.known->partitions.count);
        topic.id = topic.id ? topic.id : topic.known->id;
    }
    const struct topic *saved = cluster_topic(s->order->saved_cluster, name);
    VEC_EACH (partition, &topic.partitions) {
        /* Clients that run on remember it, even of an earlier topic. */
        const struct partition *then = saved ? topic_partition(saved, partition->id) : NULL;
        if (then && then->state && then->state->leader_epoch > partition->leader_epoch)
            partition->leader_epoch = then->state->leader_epoch;
        partition->known = topic.known ? topic_partition(topic.known, partition->id) : NULL;
    }
    VEC_PUSH(s->arena, &s->survey->topics, topic);
}

static bool leaves_room_for_margin(const struct survey *survey, struct logs logs, struct error *err)
{
    VEC_EACH (log, &logs) {
        if ((*log)->highest_epoch > INT32_MAX - 2 * EPOCH_MARGIN && survey_topic(survey, (*log)->topic)) {
            error_set(err, ERR_REFUSED, "%s-%d on broker %d: its leader epoch is too high to be raised", (*log)->topic,
                      (*log)->partition, (*log)->broker);
            return error_hint(err, "that log is probably damaged: move it away, and take that inventory again");
        }
    }
    return true;
}

bool survey_disks(struct arena *arena, const struct restore_order *order, struct survey *survey, struct error *err)
{
    *survey = (struct survey){0};
    if (!find_coverage(arena, order, &survey->coverage, err))
        return false;
    struct logs logs = gather_logs(arena, survey);
    if (!order_touches_logs(order) || order->inventories.count + order->drained.count == 0)
        return true;
    struct names names = {0};
    VEC_EACH (topic, &order->saved_cluster->topics)
        VEC_PUSH(arena, &names, topic->name);
    VEC_EACH (log, &logs)
        VEC_PUSH(arena, &names, (*log)->topic);
    names_sort_unique(&names);

    struct surveyor surveyor = {arena, order, survey};
    size_t next = 0;
    VEC_EACH (name, &names) {
        struct logs own = {0};
        for (; next < logs.count && text_equal(logs.items[next]->topic, *name); next++)
            VEC_PUSH(arena, &own, logs.items[next]);
        if (!order_chooses(order, *name))
            continue;
        const char *id;
        if (!find_current_id(arena, order, own, &id, err))
            return false;
        survey_topic_of(&surveyor, *name, id, own);
    }
    place_replicas(arena, order, survey);
    return leaves_room_for_margin(survey, logs, err);
}

bool require_all_logs(struct arena *arena, const struct restore_order *order, const struct survey *survey,
                      struct error *err)
{
    if (!require_coverage(arena, order, &survey->coverage, err))
        return false;
    if (survey->unreadable.count > 0) {
        error_set(err, ERR_REFUSED, "it is not known what these logs hold: %s",
                  names_text(arena, &survey->unreadable, 3));
        return error_hint(err,
                          "put that right and take the inventory again, or accept the loss with --allow-data-loss");
    }
    if (survey->nowhere.count == 0)
        return true;
    error_set(err, ERR_REFUSED, "no inventory has the current log of %s",
              names_text(arena, &survey->nowhere, MOST_NAMED));
    return error_hint(err, "if the cluster has another broker, give its inventory too. Leave out a topic that was "
                           "deleted with --exclude, or accept the loss with --allow-data-loss");
}
