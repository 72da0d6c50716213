#include "check/rules.h"
#include "model/progress.h"

void find_plan_drift(struct inspection *in)
{
    const struct plan *plan = in->checkup->plan;
    if (!plan)
        return;
    struct examples astray = {0};
    VEC_EACH (move, plan)
        if (move_status_of(move, in->run, in->cluster) == MOVE_FAILED)
            ADD_EXAMPLE(in, &astray, "%s-%d", move->topic, move->partition);
    add_examples(in, &astray, "partition", "not where the plan has it",
                 suggest(in, "execute %s", text_shell_word(in->arena, plan->file ? plan->file : "PLAN")));
}

static const struct difference *drift_of(struct inspection *in)
{
    if (!in->drift) {
        in->drift = ARENA_NEW(in->arena, struct difference, 1);
        if (in->checkup->baseline.cluster)
            *in->drift =
                difference_between(in->arena, in->checkup->baseline, (struct cluster_state){in->cluster, in->run});
    }
    return in->drift;
}

static void add_drift(struct inspection *in, const struct examples *examples, const char *noun, const char *way_back)
{
    if (examples->count == 0)
        return;
    const char *file = text_shell_word(in->arena, in->checkup->baseline_file);
    add_examples(in, examples, noun, "changed since the baseline",
                 arena_printf(in->arena, "`%s`, or if the change is meant, `%s`", suggest(in, "%s %s", way_back, file),
                              suggest(in, "snapshot -o %s", file)));
}

void find_placement_drift(struct inspection *in)
{
    struct examples moved = {0};
    VEC_EACH (change, &drift_of(in)->placements)
        if (!is_in_transit(in->cluster, in->run, change->topic,
                           cluster_partition(in->cluster, change->topic, change->partition)))
            ADD_EXAMPLE(in, &moved, "%s-%d", change->topic, change->partition);
    add_drift(in, &moved, "placement", "rollback");
}

/* Throttles come and go with moves, and one that stays has a finding of its own. */
void find_config_drift(struct inspection *in)
{
    struct examples edited = {0};
    VEC_EACH (edit, &drift_of(in)->configs)
        if (!is_throttle_rate_key(edit->key) && !is_throttle_list_key(edit->key))
            ADD_EXAMPLE(in, &edited, "%s of %s", edit->key, edit->entity);
    add_drift(in, &edited, "setting", "rollback");
}

void find_topic_drift(struct inspection *in)
{
    struct examples changed = {0};
    VEC_EACH (change, &drift_of(in)->topics)
        ADD_EXAMPLE(in, &changed, "%s (%s)", change->topic, topic_change_names[change->kind]);
    add_drift(in, &changed, "topic", "diff");
}

void find_broker_drift(struct inspection *in)
{
    struct examples changed = {0};
    VEC_EACH (id, &drift_of(in)->gone)
        ADD_EXAMPLE(in, &changed, "%d (gone)", *id);
    VEC_EACH (id, &drift_of(in)->joined)
        ADD_EXAMPLE(in, &changed, "%d (new)", *id);
    add_drift(in, &changed, "broker", "diff");
}
