#include "ops/diff.h"

#include "balance/failover.h"
#include "base/clock.h"
#include "format/znodes/access.h"
#include "ops/plan/plan.h"
#include "ops/plan/solve.h"
#include "ops/task/disks.h"
#include "ops/task/sizes.h"
#include "ops/task/topics.h"
#include "store/access_load.h"

static const char *source_text(struct task *task, const struct source *source)
{
    const struct snapshot *snapshot = source->snapshot;
    return snapshot
               ? arena_printf(task->arena, "%s, taken %s", snapshot->file, clock_text(task->arena, snapshot->taken_ms))
               : "the cluster now";
}

/* States are needed only to tell old replicas from new ones in a move. */
static struct cluster *load_state(struct task *task, const struct source *source, const struct names *topics,
                                  bool with_configs, struct cluster_state *state)
{
    struct source quiet = *source; /* the warning below says it */
    quiet.on_unreadable = NULL;
    struct load load = {.parts = LOAD_MOVING_STATES | (with_configs ? LOAD_CONFIGS_IF_ALLOWED : 0),
                        .topics = topics,
                        .run = &state->run};
    struct cluster *cluster = cluster_load(task->arena, &quiet, load, task->err);
    if (!cluster || (source == task->source && !task_require_chosen_partitions(task, cluster)))
        return NULL;
    cluster_keep_chosen_partitions(cluster, &task->only_partitions);
    state->cluster = cluster;
    struct names left_out = {0};
    VEC_EACH (znode, &cluster->unreadable)
        VEC_PUSH(task->arena, &left_out, znode->path);
    if (left_out.count > 0)
        task_warn(task, "these znodes are not compared, because they are unreadable in %s: %s",
                  source_text(task, source), names_text(task->arena, &left_out, 5));
    return cluster;
}

static struct cluster *compare_with_snapshot(struct task *task, const struct snapshot *snapshot,
                                             const struct names *topics, struct cluster_state *before,
                                             struct diff_report *report)
{
    struct source source = {.snapshot = snapshot};
    struct cluster_state after;
    struct cluster *cluster = load_state(task, task->source, topics, true, before);
    if (!cluster || !load_state(task, &source, topics, true, &after))
        return NULL;
    if (before->cluster->id && after.cluster->id && !text_equal(before->cluster->id, after.cluster->id))
        task_warn(task, "these are different clusters: %s and %s", before->cluster->id, after.cluster->id);
    report->after = source_text(task, &source);
    report->before_heading = task->source->snapshot ? "in first file" : "now";
    report->after_heading = task->source->snapshot ? "in second file" : "in snapshot";
    report->diff = diff_between(task->arena, *before, after);
    const struct snapshot *access = load_access(task->arena, task->source, task->err);
    if (!access)
        return NULL;
    report->diff.access = access_differences(task->arena, access, snapshot, topics);
    if (report->diff.access.denied.count > 0)
        task_warn(task, "these znodes are not compared, because access is or was denied: %s",
                  names_text(task->arena, &report->diff.access.denied, 5));
    return cluster;
}

/* Leaves only the chosen moves in the plan. Like the above, it gives the cluster of `before`. */
static struct cluster *compare_with_plan(struct task *task, struct plan *plan, const struct names *topics,
                                         struct cluster_state *before, struct diff_report *report)
{
    struct cluster *cluster = load_state(task, task->source, topics, false, before);
    if (!cluster)
        return NULL;
    if (topics)
        VEC_KEEP_IF(move, plan,
                    names_contain(topics, move->topic) &&
                        partition_is_chosen(&task->only_partitions, move->topic, move->partition));
    report->after = plan->file;
    report->diff = diff_to_plan(task->arena, *before, plan, &report->unknown);
    return cluster;
}

/* A copy comes from the present leader. */
static bool load_sources(struct task *task, struct cluster *cluster, const struct diff *diff, bool for_ticket)
{
    struct plan copied = {0};
    VEC_EACH (change, &diff->placements)
        if (!brokers_contain_all(change->before, change->after))
            plan_add(task->arena, &copied, change->topic, change->partition);
    if (copied.count == 0 || (copied.count > MOST_STATES_FOR_LATER && !for_ticket))
        return true;
    return cluster_load_more(task->arena, task->source, cluster,
                             (struct load){.parts = LOAD_STATES, .partitions = &copied}, task->err);
}

bool compare_with_file(struct task *task, const struct snapshot *snapshot, struct plan *plan, bool for_ticket,
                       struct comparison *comparison)
{
    struct diff_report *report = &comparison->report;
    *report = (struct diff_report){
        .before = source_text(task, task->source), .before_heading = "before", .after_heading = "after"};
    const struct names *topics;
    struct cluster_state before;
    if (!task_choose_topics(task, &topics))
        return false;
    struct cluster *cluster = snapshot ? compare_with_snapshot(task, snapshot, topics, &before, report)
                                       : compare_with_plan(task, plan, topics, &before, report);
    if (!cluster || !load_sources(task, cluster, &report->diff, for_ticket))
        return false;
    const struct sizes *sizes;
    const struct cluster_view *told = NULL;
    if (!task_sizes(task, before.cluster, task->order.typed.over ? SIZES_AND_RATES : SIZES_ONLY, &sizes, &told))
        return false;
    comparison->changes = diff_as_plan(task->arena, &report->diff);
    comparison->costed = (struct plan_cost_input){.cluster = before.cluster,
                                                  .plan = &comparison->changes,
                                                  .run = before.run,
                                                  .sizes = sizes,
                                                  .topics = topics,
                                                  .pacing = &task->order.pacing,
                                                  .guards = snapshot ? NULL : &task->order.guards,
                                                  .capacities = &task->order.guards.capacities};
    report->plan_cost = plan_cost_of(task->arena, &comparison->costed);
    if (!topics)
        report->plan_cost.failover = failover_change_of(task->arena, before.cluster, sizes, &comparison->changes);
    report->plan_cost.disks = snapshot ? NULL : task_compare_disks(task, before.cluster, told, plan, sizes);
    return true;
}

bool comparison_fits_capacity(struct task *task, const struct comparison *comparison)
{
    struct plan_cost_input input = comparison->costed;
    /* A disk holds every topic, whichever were chosen. */
    if (input.topics && input.sizes && !(input.cluster = task_load(task, (struct load){.parts = LOAD_MOVING_STATES})))
        return false;
    return plan_fits_capacity(task, &input, false);
}
