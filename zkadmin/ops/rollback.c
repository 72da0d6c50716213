#include "ops/rollback.h"

#include "model/paths.h"
#include "ops/cancel.h"
#include "ops/repair.h"
#include "ops/run/history.h"
#include "ops/task/brokers.h"
#include "ops/task/topics.h"
#include "safety/edit_harm.h"
#include "store/run_load.h"

static const struct run_head *run_undone_by(struct task *task, const struct run *latest,
                                            const struct run_head *rollback)
{
    if (rollback->undoes)
        return find_recorded_run(task, latest, rollback->undoes);
    error_fill(task->err, ERR_BUSY, "the last run, %s, is a rollback that has not ended", rollback->id);
    error_fill_hint(task->err, "finish it with `%s`, or undo it with `%s`", task_suggest(task, "resume"),
                    task_suggest(task, "rollback --run %s", rollback->id));
    return NULL;
}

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
    /* Who repeats a rollback that has not ended wants it finished, not undone. */
    if (last->kind == RUN_ROLLBACK && (run_is_open(latest) || last->state == RUN_FAILED) &&
        !(head = run_undone_by(task, latest, last)))
        return NULL;
    task_say(task, "the last run is %s (%s by %s)%s", head->id, run_kind_names[head->kind], head->started_by,
             head == last ? ""
                          : arena_printf(task->arena, ", which the %s %s %s", run_kind_names[last->kind], last->id,
                                         last->kind == RUN_CANCEL ? "ended" : "has begun to undo"));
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
    back->restores_maintenance = !topics;
    *saved = saved_from_run(task->arena, present, head, body,
                            (struct undo_scope){topics, .only_partitions = &task->only_partitions});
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
    const struct access_changes *access = &back->repaired->repair.access;
    struct names left_out = {0};
    if (!all_topics)
        VEC_PUSH(task->arena, &left_out, "other topics");
    if (back->no_placement)
        VEC_PUSH(task->arena, &left_out, "placement");
    if (back->no_configs || !all_topics)
        VEC_PUSH(task->arena, &left_out, back->no_configs ? "configs" : "the brokers' configs");
    if (!all_topics)
        VEC_PUSH(task->arena, &left_out, "quotas and users");
    VEC_EACH (path, &access->denied)
        VEC_PUSH(task->arena, &left_out, *path);
    struct text text = {0};
    if (left_out.count > 0)
        text_printf(task->arena, &text, "not compared: %s; ", names_text(task->arena, &left_out, left_out.count));
    text_printf(task->arena, &text, "ACLs, quotas and users stay as they are");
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
    struct undo_scope scope = {topics, &task->only_partitions, .no_placement = back->no_placement};
    if (earlier->snapshot) {
        scope.repaired_topics = back->repaired->repair.topics;
        scope.repaired_configs = back->repaired->repair.entities;
    }
    *saved = earlier->snapshot ? saved_from_snapshot(task->arena, present, &earlier->then, &earlier->moving, scope)
                               : saved_from_plan(task->arena, present, &earlier->plan, scope);
    if (!earlier->snapshot) {
        back->idle =
            arena_printf(task->arena, "nothing to roll back: the %spartitions of the file are where it has them",
                         topics ? "chosen " : "");
        return true;
    }
    back->restores_maintenance = !topics && !back->no_placement;
    back->not_compared = not_compared_text(back, present->cluster, !topics);
    back->idle =
        arena_printf(task->arena, "nothing %sto roll back in %s; %s", back->repaired->done.count > 0 ? "else " : "",
                     back->no_placement ? "configs"
                     : back->no_configs ? "placement and leaders"
                                        : "placement, leaders and configs",
                     back->not_compared);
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

static bool check_only(struct task *task, const struct rollback_order *order)
{
    if (order->no_configs && order->only & ONLY_CONFIGS)
        return error_set(task->err, ERR_INPUT, "--no-configs contradicts --only configs");
    if (!order->only || (order->earlier && order->earlier->snapshot) ||
        (order->only & ONLY_PLACEMENT && !(order->only & ~(unsigned)(ONLY_PLACEMENT | ONLY_CONFIGS))))
        return true;
    error_set(task->err, ERR_INPUT, "this --only needs a snapshot");
    return error_hint(task->err, "a run or a plan is rolled back whole, or with --only placement");
}

static void name_other_differences(struct task *task, const struct earlier *earlier,
                                   const struct access_changes *access)
{
    static const enum change_subject subjects[] = {SUBJECT_ACL, SUBJECT_QUOTA, SUBJECT_USER};
    static const char *const nouns[] = {"ACLs", "quotas", "users"};
    for (size_t i = 0; i < COUNT_OF(subjects); i++) {
        struct names names = {0};
        VEC_EACH (change, access)
            if (change->subject == subjects[i])
                VEC_PUSH(task->arena, &names, change->name);
        if (names.count > 0)
            task_warn(task, "these %s differ from the snapshot: %s; `%s` brings them back", nouns[i],
                      names_text(task->arena, &names, 5),
                      task_suggest(task, "rollback %s --only %s", text_shell_word(task->arena, earlier->snapshot->file),
                                   access_word(subjects[i])));
    }
}

/* Puts the repair in front of what the run, if there was one, has left in `outcome`. */
static enum error_kind add_repair(struct task *task, const struct repaired *repaired, struct run_outcome *outcome,
                                  enum error_kind code)
{
    struct arena *arena = task->arena;
    struct names conflicts = remarks_as_sentences(arena, &repaired->repair.conflicts), lines = {0};
    VEC_EACH (conflict, &outcome->report.conflicts)
        VEC_PUSH(arena, &conflicts, *conflict);
    outcome->report.conflicts = conflicts;
    if (repaired->done.count > 0 && task->order.dry_run) {
        struct dry_run *all = ARENA_NEW(arena, struct dry_run, 1), run = outcome->dry_run ? *outcome->dry_run : *all;
        *all = run;
        all->count = all->capacity = 0;
        all->items = NULL;
        VEC_EACH (write, &repaired->dry_run)
            VEC_PUSH(arena, all, *write);
        VEC_EACH (write, &run)
            VEC_PUSH(arena, all, *write);
        outcome->dry_run = all;
    } else if (repaired->done.count > 0) {
        outcome->report.put_back = repaired->done;
        VEC_PUSH(arena, &lines, "the znodes of the preview are written");
        VEC_EACH (line, &outcome->lines)
            VEC_PUSH(arena, &lines, *line);
        outcome->lines = lines;
    }
    if (code != ERR_NONE || repaired->repair.conflicts.count == 0)
        return code;
    error_fill(task->err, ERR_REFUSED, "not everything %s be undone: %s", task->order.dry_run ? "would" : "could",
               remarks_text(arena, &repaired->repair.conflicts, 1));
    return task_failure(task);
}

static enum error_kind roll_back_to_snapshot(struct takeover *back, unsigned only)
{
    struct task *task = back->driver.task;
    struct run_outcome *outcome = back->driver.outcome;
    struct repaired repaired = {0};
    if (!repair_from_snapshot(task, back->earlier, only, &repaired))
        return task_failure(task);
    back->repaired = &repaired;
    name_other_differences(task, back->earlier, &repaired.repair.access);
    enum error_kind code = ERR_REFUSED;
    if (back->no_placement && back->no_configs) {
        bool is_idle = repaired.done.count == 0 && repaired.repair.conflicts.count == 0;
        code = end_with_nothing_to_do(&back->driver,
                                      is_idle ? "nothing to roll back in what --only names" : "no run was needed");
        outcome->lines.count = is_idle ? outcome->lines.count : 0;
    } else if (repaired.config_is_lost) {
        error_fill(task->err, ERR_REFUSED, "ZooKeeper has lost " PATH_CONFIG_CHANGES ", which a run needs");
        error_fill_hint(task->err, "leave out --only, or add configs to it");
    } else {
        code = cancel_if_disk_fills(&back->driver, take_over(back));
    }
    back->repaired = NULL;
    return add_repair(task, &repaired, outcome, code);
}

enum error_kind roll_back(struct task *task, const struct rollback_order *order, struct run_outcome *outcome)
{
    struct takeover back = {{task, .outcome = outcome},
                            RUN_ROLLBACK,
                            order->earlier,
                            order->run_name,
                            .no_configs = order->no_configs || (order->only && !(order->only & ONLY_CONFIGS)),
                            .no_placement = order->only && !(order->only & ONLY_PLACEMENT),
                            .find_way = find_way};
    if (!check_only(task, order) || !task_start_job(task) || !task_meet_brokers(task))
        return task_failure(task);
    if (order->earlier && order->earlier->snapshot)
        return roll_back_to_snapshot(&back, order->only);
    return cancel_if_disk_fills(&back.driver, take_over(&back));
}
