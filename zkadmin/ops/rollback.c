#include "ops/rollback.h"

#include "model/paths.h"
#include "ops/cancel.h"
#include "ops/run/history.h"
#include "ops/task/brokers.h"
#include "ops/task/topics.h"
#include "safety/edit_harm.h"
#include "store/run_load.h"

/* "last" is settled once: the way back is worked out again later, and must be that of the run that was shown. */
static const struct run_head *find_run(struct takeover *back, const struct run *latest)
{
    struct task *task = back->driver.task;
    const struct run_head *head = find_recorded_run(task, latest, back->run_name);
    if (!head || text_equal(head->id, back->run_name))
        return head;
    const struct run_head *last = head;
    if (last->kind == RUN_CANCEL && !(head = run_ended_by_cancel(task, latest, last)))
        return NULL;
    task_say(task, "the last run is %s (%s by %s)%s", head->id, run_kind_names[head->kind], head->started_by,
             head == last ? "" : arena_printf(task->arena, ", which the cancel %s ended", last->id));
    back->run_name = head->id;
    return head;
}

static bool find_saved_run(struct takeover *back, struct cluster *cluster, const struct present *present,
                           struct saved_state *saved)
{
    struct task *task = back->driver.task;
    const struct run_head *head = find_run(back, present->run);
    const struct run_body *body = head ? run_load_body(task->arena, task->source, head, task->err) : NULL;
    const struct names *topics;
    if (!body)
        return false;
    struct names known = plan_topics(task->arena, &body->plan);
    if (!task_choose_topics_among(task, &known, &topics) || !task_require_chosen_partitions_in_plan(task, &body->plan))
        return false;
    if (plan_requires_dirs(&body->plan) &&
        !task_ask(task, cluster, (struct question){.parts = VIEW_LOG_DIRS}, NONE_NEEDED, &cluster->view))
        return false;
    back->undoes = topics ? NULL : head->id;
    *saved = saved_from_run(task->arena, present, head, body, (struct undo_scope){topics, &task->only_partitions});
    back->idle =
        arena_printf(task->arena, "nothing to roll back: the %spartitions of run %s are as they were before it",
                     topics ? "chosen " : "", head->id);
    if (head->kind == RUN_CANCEL && head->undoes)
        remark_add(task->arena, &saved->remarks, arena_printf(task->arena, "run %s", head->id),
                   "it is a cancel; `%s` moves back the run that it ended",
                   task_suggest(task, "rollback --run %s", head->undoes));
    return true;
}

/* What a snapshot holds, or lacks, and a rollback does not look at. */
static const char *not_compared_text(const struct takeover *back, const struct cluster *now, bool all_topics)
{
    struct task *task = back->driver.task;
    const struct earlier *earlier = back->earlier;
    struct names newer = {0};
    VEC_EACH (topic, &now->topics)
        if (all_topics && !cluster_topic(earlier->then.cluster, topic->name) &&
            !cluster_unreadable(earlier->then.cluster, TOPIC_PATH, topic->name))
            VEC_PUSH(task->arena, &newer, topic->name);
    struct text text = {0};
    text_printf(task->arena, &text, "not compared: %s%sACLs, quotas and users", all_topics ? "" : "other topics, ",
                back->no_configs ? "configs, "
                : all_topics     ? ""
                                 : "the brokers' configs, ");
    if (newer.count > 0)
        text_printf(task->arena, &text, "; newer topics stay as they are: %s", names_text(task->arena, &newer, 5));
    return text.items;
}

static bool find_saved_file(struct takeover *back, const struct present *present, struct saved_state *saved)
{
    struct task *task = back->driver.task;
    const struct earlier *earlier = back->earlier;
    struct names known = plan_topics(task->arena, &earlier->plan);
    for (size_t i = 0; earlier->snapshot && i < earlier->then.cluster->topics.count; i++)
        VEC_PUSH(task->arena, &known, earlier->then.cluster->topics.items[i].name);
    const struct names *topics;
    if ((earlier->snapshot && !earlier_require_same_cluster(task, earlier, present->cluster)) ||
        !task_choose_topics_among(task, &known, &topics) ||
        !(earlier->snapshot ? task_require_chosen_partitions(task, earlier->then.cluster)
                            : task_require_chosen_partitions_in_plan(task, &earlier->plan)))
        return false;
    struct undo_scope scope = {topics, &task->only_partitions};
    *saved = earlier->snapshot ? saved_from_snapshot(task->arena, present, &earlier->then, &earlier->moving, scope)
                               : saved_from_plan(task->arena, present, &earlier->plan, scope);
    if (!earlier->snapshot) {
        back->idle =
            arena_printf(task->arena, "nothing to roll back: the %spartitions of the file are where it has them",
                         topics ? "chosen " : "");
        return true;
    }
    back->not_compared = not_compared_text(back, present->cluster, !topics);
    back->idle = arena_printf(task->arena, "nothing to roll back in placement%s; %s",
                              back->no_configs ? " and leaders" : ", leaders and configs", back->not_compared);
    return true;
}

static bool needs_all_states(const struct saved_state *saved)
{
    VEC_EACH (edit, &saved->edits)
        if (edit_needs_states(edit))
            return true;
    return false;
}

/* A config edit is judged by the settings of all. Else a frozen broker that nothing returns to must cost no time. */
static struct broker_list brokers_relied_on(struct arena *arena, const struct present *present,
                                            const struct saved_state *saved)
{
    const struct cluster *cluster = present->cluster;
    if (saved->edits.count > 0)
        return cluster_broker_ids(arena, cluster);
    struct broker_list brokers = brokers_to_go_back_to(arena, present, NULL);
    VEC_EACH (move, &saved->placement) {
        const struct partition *partition = cluster_partition(cluster, move->topic, move->partition);
        bool stays = brokers_equal(partition->replicas, move->target) &&
                     partition_leader(cluster, partition) == saved->leaders[move - saved->placement.items];
        if (!stays && !brokers_contain_all(brokers, move->target))
            brokers = brokers_union(arena, brokers, move->target);
    }
    return brokers;
}

static bool find_way(struct takeover *back, struct cluster *cluster, struct present *present, struct undo_plan *way)
{
    struct task *task = back->driver.task;
    struct saved_state saved;
    if (!task_load_more(task, cluster, (struct load){.parts = LOAD_CONFIGS}) ||
        !(back->earlier ? find_saved_file(back, present, &saved) : find_saved_run(back, cluster, present, &saved)))
        return false;
    struct plan in_flight = partitions_to_take_back(task->arena, present, NULL);
    if (!task_load_more(
            task, cluster,
            (struct load){.parts = LOAD_STATES, .partitions = needs_all_states(&saved) ? NULL : &saved.placement}) ||
        !task_load_more(task, cluster, (struct load){.parts = LOAD_STATES, .partitions = &in_flight}) ||
        !task_rely_on(task, cluster, brokers_relied_on(task->arena, present, &saved)))
        return false;
    *way = undo_plan_by_rollback(task->arena, present, &saved);
    return true;
}

enum error_kind roll_back(struct task *task, const struct rollback_order *order, struct run_outcome *outcome)
{
    struct takeover back = {{task, .outcome = outcome}, RUN_ROLLBACK,        order->earlier, order->run_name,
                            order->no_configs,          .find_way = find_way};
    if (!task_start_job(task) || !task_meet_brokers(task))
        return task_failure(task);
    return cancel_if_disk_fills(&back.driver, take_over(&back));
}
