#include "base/units.h"
#include "check/advice.h"
#include "check/health/health.h"
#include "model/activity.h"
#include "model/disks.h"

#include <inttypes.h>

static bool is_overdue(const struct inspection *in, int64_t since_ms)
{
    return since_ms < in->cluster->seen_at_ms - in->checkup->thresholds.stuck_after_ms;
}

static const char *overdue_text(const struct inspection *in)
{
    return arena_printf(in->arena, "for over %s", duration_text(in->arena, in->checkup->thresholds.stuck_after_ms));
}

static bool run_is_attended(const struct inspection *in)
{
    return in->run && in->run->lock.token && !activity_is_rolling(in->cluster->activity);
}

/* A move begun through the admin API has no request, and is at least as old as the last change of its topic. */
static int64_t in_flight_since(const struct inspection *in, const struct move *move)
{
    const struct request *request = &in->cluster->reassignment;
    return plan_find(&request->moves, move->topic, move->partition)
               ? request->created_ms
               : cluster_topic(in->cluster, move->topic)->changed_ms;
}

bool checkup_has_overdue_move(struct arena *arena, const struct checkup *checkup)
{
    const struct inspection in = {.arena = arena, .cluster = checkup->cluster, .checkup = checkup};
    struct plan in_flight = cluster_moves_in_flight(arena, checkup->cluster);
    VEC_EACH (move, &in_flight)
        if (is_overdue(&in, in_flight_since(&in, move)))
            return !names_contain(&checkup->skip, "stuck-reassignment");
    return false;
}

/* The brokers' verdict ends in advice of its own, whose commands lack the operator's options. */
static void add_troubled_copy(struct inspection *in, const struct examples *slow, const char *undo_plan)
{
    const struct copy_trouble *trouble = &in->checkup->trouble;
    const char *cure = "look for the cause in the logs of its brokers";
    if (trouble->kind == TROUBLE_FAILED_DISK)
        cure = "bring the disk back with its data, and restart that broker";
    else if (trouble->kind == TROUBLE_LOSING_GROUND && trouble->throttle != THROTTLE_OFF)
        cure = arena_printf(in->arena, "raise the throttle with `%s`",
                            suggest(in, "throttle %" PRId64, trouble->enough_throttle));
    add_finding(in, slow->count, arena_printf(in->arena, "%s, or %s", cure, undo_plan),
                "%zu partition%s moving %s, and %.*s", slow->count, text_plural(slow->count), overdue_text(in),
                (int)strcspn(trouble->text, ";"), trouble->text);
}

void find_stuck_reassignments(struct inspection *in)
{
    const struct cluster *cluster = in->cluster;
    if (request_is_ignored(cluster))
        return;
    struct plan in_flight = cluster_moves_in_flight(in->arena, cluster);
    struct examples blocked = {0}, slow = {0};
    struct suspects down = {0}, behind = {0};
    bool originals_known = true;
    VEC_EACH (move, &in_flight) {
        const struct topic *topic = cluster_topic(cluster, move->topic);
        const struct partition *partition = topic ? topic_partition(topic, move->partition) : NULL;
        broker_id dead = cluster_first_dead(cluster, move->target);
        if (dead != NO_BROKER) {
            ADD_EXAMPLE(in, &blocked, "%s-%d (broker %d)", move->topic, move->partition, dead);
            VEC_PUSH(in->arena, &down, dead);
        } else if (!in->checkup->copies_gain && is_overdue(in, in_flight_since(in, move))) {
            ADD_EXAMPLE(in, &slow, "%s-%d", move->topic, move->partition);
            if (partition)
                suspect_absent(in, &behind, partition, move->target);
        }
        originals_known &= !partition || topic->marks_moves ||
                           !brokers_contain_all(partition->replicas, move->target) ||
                           open_run_record(in->run, move->topic, move->partition);
    }
    const char *undo_plan = originals_known
                                ? arena_printf(in->arena, "take the move back with `%s`", suggest(in, "cancel"))
                                : "take the move back: give the current assignment that Kafka's tool printed "
                                  "to zkadmin cancel --original";
    struct broker_list awaited = suspects_distinct(in, &down);
    if (blocked.count > 0)
        add_examples(in, &blocked, "partition", "moving to a broker that is down",
                     arena_printf(in->arena, "start %s%s, or %s", brokers_named(in, awaited),
                                  only_with_data(in, awaited), undo_plan));
    if (slow.count > 0 && in->checkup->trouble.text)
        add_troubled_copy(in, &slow, undo_plan);
    else
        add_examples(in, &slow, "partition",
                     arena_printf(in->arena, "moving %s%s%s", overdue_text(in), behind.count ? ", waiting for " : "",
                                  behind.count ? brokers_named(in, suspects_distinct(in, &behind)) : ""),
                     arena_printf(in->arena, "see the likely cause with `%s`, or %s", suggest(in, "watch"), undo_plan));
}

void find_stuck_election(struct inspection *in)
{
    const struct request *election = &in->cluster->election;
    if (election->exists && is_overdue(in, election->created_ms))
        add_finding(in, 1, arena_printf(in->arena, "remove it with `%s`", suggest(in, "cancel")),
                    "a request for a preferred leader election has waited %s", overdue_text(in));
}

void find_stuck_deletions(struct inspection *in)
{
    struct examples stuck = {0}, ignored = {0};
    struct suspects down = {0}, perhaps_awaited = {0};
    struct text removals = {0};
    VEC_EACH (deletion, &in->cluster->deletions) {
        const struct topic *topic = cluster_topic(in->cluster, deletion->topic);
        if (!is_overdue(in, deletion->asked_ms))
            continue;
        bool begun = topic && topic->deleting;
        for (size_t i = 0; topic && i < topic->partitions.count; i++)
            VEC_EACH (id, &topic->partitions.items[i].replicas)
                if (!cluster_broker(in->cluster, *id))
                    VEC_PUSH(in->arena, begun ? &down : &perhaps_awaited, *id);
        if (begun) {
            ADD_EXAMPLE(in, &stuck, "%s", deletion->topic);
            continue;
        }
        ADD_EXAMPLE(in, &ignored, "%s", deletion->topic);
        if (ignored.count <= MOST_EXAMPLES)
            text_printf(in->arena, &removals, "%s%s", removals.count ? "; " : "",
                        suggest_deletion(in, arena_printf(in->arena, PATH_DELETIONS "/%s", deletion->topic)));
    }
    const char *remedy =
        arena_printf(in->arena,
                     "a deletion waits for every replica, also for one on a failed disk. If all are well, the "
                     "controller has lost track of it. Then replace the controller with `%s`",
                     suggest(in, "elect --controller"));
    struct broker_list awaited = suspects_distinct(in, &down);
    if (awaited.count > 0)
        remedy = arena_printf(in->arena, "start %s%s, for which the deletion waits. If %s gone for good, %s",
                              brokers_named(in, awaited), only_with_data(in, awaited),
                              awaited.count == 1 ? "it is" : "they are",
                              once_empty_is_safe(in, awaited, "start an empty broker with the same broker.id"));
    add_examples(in, &stuck, "topic", arena_printf(in->arena, "being deleted %s", overdue_text(in)), remedy);
    const char *other_cause = perhaps_awaited.count == 0
                                  ? ""
                                  : arena_printf(in->arena, ". If it is on, the deletion waits for %s",
                                                 brokers_named(in, suspects_distinct(in, &perhaps_awaited)));
    add_examples(in, &ignored, "topic",
                 arena_printf(in->arena, "marked for deletion %s, with no effect", overdue_text(in)),
                 arena_printf(in->arena, "if delete.topic.enable is off, withdraw the request with `%s`%s",
                              text_string(&removals), other_cause));
}

void find_interrupted_run(struct inspection *in)
{
    if (!run_is_interrupted(in->run))
        return;
    const struct run_head *head = &in->run->head;
    add_finding(in, 1,
                arena_printf(in->arena, "finish it with `%s`, or undo it with `%s`", suggest(in, "resume"),
                             suggest(in, "rollback --run %s", text_shell_word(in->arena, head->id))),
                "run %s, started by %s, was interrupted", head->id, head->started_by ? head->started_by : "someone");
}

/* Kafka's tool leaves "" in a list when nothing moves, which throttles nothing. */
static bool holds_throttle(const struct config *config, bool disks_are_copying)
{
    VEC_EACH (entry, &config->entries)
        if (is_throttle_key(entry->key) && entry->value && *entry->value &&
            !(disks_are_copying && text_equal(entry->key, KEY_LOG_DIR_RATE)))
            return true;
    return false;
}

void find_leftover_throttles(struct inspection *in)
{
    if (run_is_attended(in) || cluster_moves_in_flight(in->arena, in->cluster).count > 0)
        return;
    bool disks_are_copying = view_disk_moves(in->arena, in->cluster->view).count > 0;
    struct examples throttled = {0};
    VEC_EACH (config, &in->cluster->configs)
        if (holds_throttle(config, disks_are_copying))
            ADD_EXAMPLE(in, &throttled, "%s", config->entity);
    add_examples(in, &throttled, "config", "throttling replication while nothing moves",
                 arena_printf(in->arena, "run `%s`",
                              suggest(in, in->run && in->run->overrides.count > 0 ? "resume" : "throttle off")));
}

void find_leftover_retention(struct inspection *in)
{
    if (!in->run || run_is_attended(in))
        return;
    struct examples shortened = {0};
    VEC_EACH (override, &in->run->overrides) {
        const struct config_edit *ours = override_key(override, KEY_RETENTION);
        const char *topic = entity_topic(override->entity);
        const char *value = config_get(cluster_config(in->cluster, override->entity), KEY_RETENTION);
        if (ours && topic && value && text_equal(value, ours->after))
            ADD_EXAMPLE(in, &shortened, "%s (%s ms)", topic, value);
    }
    add_examples(in, &shortened, "topic",
                 "still deleting messages early, because a run with --retention was interrupted",
                 arena_printf(in->arena, "put the old retention back with `%s` or `%s`", suggest(in, "resume"),
                              suggest(in, "cancel")));
}
