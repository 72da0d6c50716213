#include "check/advice.h"
#include "model/lost.h"
#include "model/topic_identity.h"
#include "progress/progress.h"
#include "safety/edit_harm.h"

void find_plan_drift(struct inspection *in)
{
    const struct plan *plan = in->checkup->plan;
    if (!plan)
        return;
    struct examples astray = {0};
    VEC_EACH (move, plan)
        if (move_status_of(move, in->run, in->cluster) == MOVE_FAILED)
            ADD_EXAMPLE(in, &astray, "%s-%d", move->topic, move->partition);
    add_examples(
        in, &astray, "partition", "not where the plan has it",
        run_when_possible(in, suggest(in, "execute %s", text_shell_word(in->arena, plan->file ? plan->file : "PLAN"))));
}

static const struct diff *drift_of(struct inspection *in)
{
    if (!in->drift) {
        in->drift = ARENA_NEW(in->arena, struct diff, 1);
        if (in->checkup->baseline.cluster)
            *in->drift = diff_between(in->arena, in->checkup->baseline, (struct cluster_state){in->cluster, in->run});
    }
    return in->drift;
}

/* "VERB with `zkadmin WORDS BASELINE`" */
static const char *use_baseline(struct inspection *in, const char *verb, const char *words)
{
    return arena_printf(in->arena, "%s with `%s`", verb,
                        suggest(in, "%s %s", words, text_shell_word(in->arena, in->checkup->baseline_file)));
}

static void add_drift(struct inspection *in, const struct examples *examples, const char *noun, const char *first_step)
{
    add_examples(in, examples, noun, "changed since the baseline",
                 arena_printf(in->arena, "%s. If you want the change, %s", first_step,
                              use_baseline(in, "take a new baseline", "snapshot -o")));
}

void find_placement_drift(struct inspection *in)
{
    struct examples moved = {0};
    VEC_EACH (change, &drift_of(in)->placements)
        if (!is_in_transit(in->cluster, in->run, change->topic,
                           cluster_partition(in->cluster, change->topic, change->partition)))
            ADD_EXAMPLE(in, &moved, "%s-%d", change->topic, change->partition);
    if (moved.count > 0)
        add_drift(in, &moved, "placement", use_baseline(in, "move them back", "rollback --no-configs"));
}

/* A rollback is advised only if it would bring back every setting, and with no flag that allows harm. */
static const char *advice_for_configs(struct inspection *in, const struct config_edits *undo_plan)
{
    struct edit_guard guard = {.cluster = in->cluster, .run = in->run, .guards = in->checkup->guards};
    struct screened_edits screened = screen_edits(in->arena, &guard, undo_plan);
    const struct remarks *held = screened.refusals.count > 0 ? &screened.refusals : &screened.secrets;
    if (held->count == 0)
        return use_baseline(in, "go back to the baseline's settings and placement", "rollback");
    return arena_printf(in->arena, "%s. %s", use_baseline(in, "look at the changes", "diff"),
                        held == &screened.refusals
                            ? "Going back to some of the old values could delete messages or stop clients"
                            : "Only kafka-configs.sh can bring back a secret and the settings that depend on it");
}

static bool config_is_lost(const struct inspection *in, const char *entity)
{
    const struct lost_znodes *lost = in->cluster->lost;
    return entity_topic(entity) ? lost && names_contain(&lost->configs, entity_topic(entity))
                                : path_is_lost(lost, PATH_BROKER_CONFIGS);
}

/* Throttles come and go with moves, and one that stays has a finding of its own. */
void find_config_drift(struct inspection *in)
{
    struct examples edited = {0};
    struct config_edits undo_plan = {0};
    VEC_EACH (edit, &drift_of(in)->configs) {
        if (is_throttle_key(edit->key) || config_is_lost(in, edit->entity))
            continue;
        ADD_EXAMPLE(in, &edited, "%s of %s", edit->key, edit->entity);
        VEC_PUSH(in->arena, &undo_plan, (struct config_edit){edit->entity, edit->key, edit->after, edit->before});
    }
    if (edited.count > 0)
        add_drift(in, &edited, "setting", advice_for_configs(in, &undo_plan));
}

/* Nobody is advised to bring these back unseen: a login may have been revoked for a reason. */
void find_access_drift(struct inspection *in)
{
    static const struct {
        enum change_subject subject;
        const char *noun;
    } kinds[] = {{SUBJECT_ACL, "ACL"}, {SUBJECT_QUOTA, "quota"}, {SUBJECT_USER, "user"}};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        struct examples changed = {0};
        VEC_EACH (change, &in->checkup->access_drift)
            if (change->subject == kinds[i].subject && !path_is_lost(in->cluster->lost, change->path))
                ADD_EXAMPLE(in, &changed, "%s", change->name);
        if (changed.count == 0)
            continue;
        const char *only = arena_printf(in->arena, "rollback --only %s", access_word(kinds[i].subject));
        add_drift(in, &changed, kinds[i].noun,
                  arena_printf(in->arena, "%s. If they are a mistake, %s",
                               use_baseline(in, "look at the changes", "diff"), use_baseline(in, "undo them", only)));
    }
}

/* An older controller drops the id when it rewrites the znode, and so does a restore from before topic ids. A newer one
 * then invents another, which the brokers refuse. A topic that was created again has a new znode. */
static const char *lost_id(const struct inspection *in, const struct topic *topic)
{
    const struct cluster *baseline = in->checkup->baseline.cluster;
    const struct topic *then = baseline && topic && !topic->deleting ? cluster_topic(baseline, topic->name) : NULL;
    if (!then || !then->id || text_equal(then->id, topic->id))
        return NULL;
    return topic_lost_its_id(baseline, then, in->cluster, topic) ? then->id : NULL;
}

void find_lost_topic_ids(struct inspection *in)
{
    struct examples lost = {0};
    VEC_EACH (topic, &in->cluster->topics)
        if (lost_id(in, topic))
            ADD_EXAMPLE(in, &lost, "%s (was %s, is %s)", topic->name, lost_id(in, topic),
                        topic->id ? topic->id : "missing");
    add_examples(
        in, &lost, "topic", "whose znode has lost the baseline's topic id",
        arena_printf(
            in->arena,
            "brokers refuse a partition whose id differs from the one in its partition.metadata file. Write the old "
            "id back as topic_id in the topic's znode, and then run `%s`",
            suggest(in, "elect --controller")));
}

void find_topic_drift(struct inspection *in)
{
    struct examples changed = {0};
    VEC_EACH (change, &drift_of(in)->topics)
        if (!topic_is_lost(in->cluster->lost, change->topic) &&
            (change->kind != TOPIC_RECREATED || !lost_id(in, cluster_topic(in->cluster, change->topic))))
            ADD_EXAMPLE(in, &changed, "%s (%s)", change->topic, topic_change_names[change->kind]);
    if (changed.count > 0)
        add_drift(in, &changed, "topic", use_baseline(in, "look at the changes", "diff"));
}

void find_broker_drift(struct inspection *in)
{
    struct examples changed = {0};
    VEC_EACH (id, &drift_of(in)->gone)
        ADD_EXAMPLE(in, &changed, "%d (gone)", *id);
    VEC_EACH (id, &drift_of(in)->joined)
        ADD_EXAMPLE(in, &changed, "%d (new)", *id);
    if (changed.count > 0)
        add_drift(in, &changed, "broker", use_baseline(in, "look at the changes", "diff"));
}
