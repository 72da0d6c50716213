/* What only the brokers can tell of their health: disks, strays and settings. */
#include "base/units.h"
#include "check/advice.h"
#include "check/compared_settings.h"
#include "check/kafka_scripts.h"
#include "logs/offline.h"
#include "model/disks.h"
#include "model/static_settings.h"
#include "safety/stray.h"

void add_missing_answers(struct inspection *in)
{
    struct cluster_view *view = arena_copy(in->arena, in->cluster->view, 1, sizeof *view);
    view->brokers.items = arena_copy(in->arena, view->brokers.items, view->brokers.count, sizeof *view->brokers.items);
    VEC_KEEP_IF(broker, &view->brokers, !broker_is_restarting(in, broker->id));
    struct error cause = {0};
    if (view_is_complete(in->arena, view, view->parts, &cause))
        return;
    size_t silent = 0;
    VEC_EACH (broker, &view->brokers)
        silent += broker->log_dirs_answer.status != ANSWER_OK || broker->config_answer.status != ANSWER_OK;
    add_finding(in, silent, *cause.hint ? arena_strdup(in->arena, cause.hint) : NULL,
                "disks and settings are not known for %s", cause.message);
}

void find_missing_answers(struct inspection *in)
{
    if (in->checkup->needs_answers)
        add_missing_answers(in);
}

void find_silent_brokers(struct inspection *in)
{
    const struct cluster *cluster = in->cluster;
    struct broker_list silent = brokers_silent(in->arena, cluster, cluster_broker_ids(in->arena, cluster), LIFE_SILENT);
    struct examples causes = {0};
    VEC_EACH (id, &silent)
        if (!broker_is_restarting(in, *id))
            ADD_EXAMPLE(in, &causes, "%d (%s)", *id, broker_fact(cluster->facts, *id)->silence);
    add_examples(in, &causes, "broker", "registered but not answering, while others do",
                 "read the server log there. A broker that has crashed stays registered until its session ends: check "
                 "again after that, before it gets an empty disk. And " OVERDUE_HINT);
}

static size_t count_offline_on(const struct inspection *in, const struct broker_view *broker)
{
    size_t offline = 0;
    CLUSTER_EACH_PARTITION (topic, partition, in->cluster)
        offline += !topic->deleting && brokers_contain(partition->replicas, broker->id) &&
                   replica_is_on_failed_disk(in->cluster, in->cluster->view, topic->name, partition, broker->id);
    return offline;
}

void find_failed_log_dirs(struct inspection *in)
{
    if (!in->cluster->view)
        return;
    VEC_EACH (broker, &in->cluster->view->brokers) {
        struct examples failed = {0};
        VEC_EACH (dir, &broker->dirs)
            if (dir->failed)
                ADD_EXAMPLE(in, &failed, "%s", dir->path);
        if (failed.count == 0)
            continue;
        size_t offline = count_offline_on(in, broker);
        const char *remedy = advice_for_failed_disk(in, broker->id);
        if (offline > 0 && !in->checkup->kraft)
            remedy = arena_printf(in->arena, "%s. To copy its replicas to other brokers meanwhile, %s", remedy,
                                  run_when_possible(in, suggest_rebalance(in, " --repair")));
        add_finding(in, failed.count, remedy, "broker %d has lost the log director%s %s, and %zu replica%s offline",
                    broker->id, failed.count == 1 ? "y" : "ies", examples_text(in, &failed), offline,
                    offline == 1 ? " is" : "s are");
    }
}

static bool is_assigned_anything(const struct cluster *cluster, broker_id id)
{
    CLUSTER_EACH_PARTITION (topic, partition, cluster)
        if (brokers_contain(partition->replicas, id))
            return true;
    return false;
}

static const char *advice_for_strays(const struct inspection *in, broker_id id, size_t count,
                                     const struct examples *last_copies)
{
    const char *stop =
        arena_printf(in->arena, "stop broker %d once `%s` agrees", id, suggest(in, "safe-to-stop %d", id));
    const char *rest = count > MOST_EXAMPLES ? "; the JSON of check lists all" : "";
    if (last_copies->count == 0)
        return arena_printf(in->arena, "Kafka leaves them there: %s, delete these directories, and start it%s", stop,
                            rest);
    return arena_printf(
        in->arena,
        "no leader is known to hold as much as %s, which may be the last cop%s, and a move to this broker "
        "can erase a stray. So %s, move these directories to a safe place, and start it%s",
        examples_text(in, last_copies), last_copies->count == 1 ? "y" : "ies", stop, rest);
}

static void add_strays(struct inspection *in, const struct strays *strays)
{
    for (size_t next = 0; next < strays->count;) {
        broker_id id = strays->items[next].broker;
        struct examples directories = {0}, last_copies = {0};
        int64_t bytes = 0;
        for (; next < strays->count && strays->items[next].broker == id; next++) {
            const struct stray *stray = &strays->items[next];
            ADD_EXAMPLE(in, &directories, "%s/%s-%d (%s)", stray->log_dir, stray->topic, stray->partition,
                        bytes_text(in->arena, stray->bytes));
            if (stray_may_be_last_copy(in->cluster, in->cluster->view, stray->topic, stray->partition, stray->broker))
                ADD_EXAMPLE(in, &last_copies, "%s-%d", stray->topic, stray->partition);
            bytes = bytes_sum(bytes, stray->bytes);
        }
        add_finding(in, directories.count, advice_for_strays(in, id, directories.count, &last_copies),
                    "broker %d %s %zu replica%s (%s) that no topic assigns to it: %s", id,
                    is_assigned_anything(in->cluster, id) ? "holds" : "looks empty in ZooKeeper, but still holds",
                    directories.count, text_plural(directories.count), bytes_text(in->arena, bytes),
                    examples_text(in, &directories));
    }
}

void find_stray_replicas(struct inspection *in)
{
    add_strays(in, &in->checkup->strays);
}

/* One look is enough for a broker that is assigned nothing, since no replica of its own is on the way out. */
void find_returned_targets(struct inspection *in)
{
    const struct cluster_view *view = in->cluster->view;
    struct strays strays = strays_of(in->arena, in->cluster, view, view);
    broker_id judged = NO_BROKER;
    bool is_filled = false;
    struct strays on_targets = {0};
    VEC_EACH (stray, &strays) {
        if (stray->broker != judged) {
            judged = stray->broker;
            is_filled = false;
            VEC_EACH (move, in->preflight->plan)
                is_filled |= brokers_contain(move->target, judged);
            is_filled = is_filled && !is_assigned_anything(in->cluster, judged);
        }
        if (is_filled)
            VEC_PUSH(in->arena, &on_targets, *stray);
    }
    add_strays(in, &on_targets);
}

static const char *advice_for_mismatch(struct inspection *in, const char *key, const struct setting_groups *groups)
{
    struct suspects overridden = {0}, others = {0};
    VEC_EACH (broker, &in->cluster->view->brokers)
        if (config_get(cluster_config(in->cluster, broker_entity(in->arena, broker->id)), key))
            VEC_PUSH(in->arena, &overridden, broker->id);
    struct text advice = {0};
    if (text_equal(key, KEY_BROKER_CLEANUP_POLICY))
        text_printf(in->arena, &advice,
                    "first give each topic its own cleanup.policy, since another default deletes messages. Then ");
    if (overridden.count > 0)
        text_printf(in->arena, &advice,
                    "a dynamic config sets it on %s: ", brokers_named(in, suspects_distinct(in, &overridden)));
    const struct setting_group *safest = safest_setting_group(key, groups);
    VEC_EACH (group, groups)
        if (group != safest)
            suspect_each(in, &others, suspects_distinct(in, &group->brokers));
    if (safest)
        text_printf(in->arena, &advice, "set %s=%s, the safest of these values, on %s", key,
                    text_shortened(in->arena, safest->value), brokers_named(in, suspects_distinct(in, &others)));
    else
        text_printf(in->arena, &advice, overridden.count > 0 ? "remove it there" : "give it one value");
    if (overridden.count == 0)
        text_printf(in->arena, &advice,
                    " in server.properties, and restart the brokers that changed, which zkadmin roll does safely");
    else
        text_printf(in->arena, &advice, " with %s",
                    suggest_config_of_brokers(in, suspects_distinct(in, safest ? &others : &overridden),
                                              safest ? arena_printf(in->arena, "%s=%s", key, safest->value) : key));
    return text_string(&advice);
}

void find_config_mismatches(struct inspection *in)
{
    for (const char *const *key = compared_setting_keys; *key; key++) {
        struct setting_groups groups = setting_groups_of(in->arena, in->cluster->view, *key);
        if (groups.count > 1)
            add_finding(in, 1, advice_for_mismatch(in, *key, &groups), "the brokers disagree on %s: %s", *key,
                        setting_groups_text(in, &groups));
    }
}
