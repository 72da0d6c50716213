#include "restore/losses.h"

#include "format/znodes/znodes.h"
#include "model/paths.h"
#include "model/secret.h"
#include "safety/edit_harm.h"

static struct config_edits edits_between(struct arena *arena, const struct config *now, const struct config *saved)
{
    struct config_edits edits = {0};
    const struct config *sides[] = {now, saved};
    for (size_t side = 0; side < COUNT_OF(sides); side++) {
        VEC_EACH (entry, &sides[side]->entries) {
            struct config_edit edit = {now->entity, entry->key, config_get(now, entry->key),
                                       config_get(saved, entry->key)};
            if (!text_equal(edit.before, edit.after))
                VEC_PUSH(arena, &edits, edit);
        }
    }
    config_edits_settle(&edits);
    return edits;
}

enum decision spare_config_keys(struct arena *arena, const struct restore_order *order, struct judged *znode,
                                struct restoration *result)
{
    struct config present = {.entity = znode->wanted.path + strlen(PATH_CONFIG "/")}, *now = &present, wanted = {0};
    struct error ignored;
    /* An empty config that a broker made after the loss is nobody's choice. */
    if (!cluster_loaded_config(order->present_cluster, now->entity) ||
        !decode_config(arena, &znode->now, now, &ignored) ||
        (now->entries.count == 0 && !znode_survived(&znode->wanted, &znode->now)))
        return DECISION_CONFLICT;
    if (!decode_config(arena, &znode->wanted, &wanted, &ignored)) {
        remark_add(arena, &result->warnings, now->entity,
                   "not changed, because this config is unreadable in the snapshot");
        return DECISION_KEEP;
    }

    /* Here a secret comes back together with its keys, as nothing passes through a run's record. */
    struct config_edits all = edits_between(arena, now, &wanted), plain = {0};
    VEC_EACH (edit, &all)
        if (!edit_stays_with_secret(&all, edit))
            VEC_PUSH(arena, &plain, *edit);
    if (plain.count < all.count)
        remark_add(arena, &result->warnings, NULL,
                   "%s gets back the secrets and key stores of the snapshot; check that they are still valid before "
                   "you start the broker",
                   now->entity);

    struct edit_guard guard = {.cluster = order->present_cluster, .guards = order->guards};
    struct screened_edits screened = screen_edits(arena, &guard, &plain);
    remarks_append(arena, &result->warnings, &screened.warnings);
    remarks_append(arena, &result->not_restored, &screened.refusals);
    if (screened.refusals.count == 0)
        return DECISION_CONFLICT;
    VEC_EACH (edit, &screened.edits)
        config_set(arena, &wanted, edit->key, edit->after);
    znode_set_text(&znode->wanted, encode_config(arena, &wanted));
    return screened.refusals.count == all.count ? DECISION_KEEP : DECISION_CONFLICT;
}

/* A broker deletes its log when a replica moves away. Put back as a replica, it can lead, and the others follow it. */
static bool logs_are_elsewhere(const struct topic *saved, const struct topic *now)
{
    VEC_EACH (partition, &now->partitions) {
        const struct partition *old = topic_partition(saved, partition->id);
        if (!old || !brokers_contain_all(partition->replicas, old->replicas))
            return true;
    }
    return false;
}

void warn_of_moved_logs(struct arena *arena, const struct restore_order *order, const char *name,
                        const struct judged *znode, struct restoration *result)
{
    const struct topic *saved = cluster_topic(order->saved_cluster, name),
                       *now = cluster_topic(order->present_cluster, name);
    if (saved && now && znode_survived(&znode->wanted, &znode->now) && logs_are_elsewhere(saved, now))
        remark_add(arena, &result->warnings, arena_printf(arena, "topic %s", name),
                   "partitions were moved or added since the snapshot, and the old assignment loses their messages");
}
