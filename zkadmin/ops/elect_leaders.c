#include "ops/elect_leaders.h"

#include "base/clock.h"
#include "check/preflight/preflight.h"
#include "model/maintenance.h"
#include "ops/elect.h"
#include "ops/elect_unclean.h"
#include "ops/task/brokers.h"
#include "ops/task/coordinators.h"
#include "ops/task/topics.h"
#include "report/fields.h"
#include "report/restarts/unclean.h"

enum { MOST_NAMED = 5 };

static struct cluster *load_chosen(struct task *task)
{
    const struct names *topics;
    if (!task_start_job(task) || !task_choose_topics(task, &topics))
        return NULL;
    struct cluster *cluster = task_load(task, (struct load){.parts = LOAD_STATES | LOAD_MAINTENANCE, .topics = topics});
    bool ok = cluster && task_keep_chosen_partitions(task, cluster) &&
              require_rules(&(struct preflight){.scope = IN_ELECT, .cluster = cluster}, task->err) &&
              task_open_brokers(task, cluster);
    return ok ? cluster : NULL;
}

static size_t count_skipped(const struct candidates *candidates)
{
    return candidates->moving.count + candidates->behind.count + candidates->unreadable.count;
}

static void warn_of_skipped(const struct task *task, const struct names *partitions, const char *why)
{
    if (partitions->count > 0)
        task_warn(task, "skipping %s %s: %s", counted(task->arena, (int64_t)partitions->count, "partition"), why,
                  names_text(task->arena, partitions, MOST_NAMED));
}

/* Gives all that are silent. */
static struct broker_list warn_of_silent(const struct task *task, const struct cluster *cluster,
                                         struct broker_list told)
{
    struct broker_list silent =
        brokers_silent(task->arena, cluster, cluster_broker_ids(task->arena, cluster), LIFE_SILENT);
    VEC_EACH (id, &silent)
        if (!brokers_contain(told, *id))
            task_warn(task, "%s; " OVERDUE_HINT, broker_absence_text(task->arena, cluster, *id));
    return silent;
}

/* Exit 0 says that every chosen partition has its preferred leader. */
static void explain_skipped(struct task *task, const struct candidates *candidates)
{
    if (candidates->unreadable.count > 0) {
        error_fill(task->err, ERR_REFUSED, "left out %s: a znode is unreadable, so the leader is unknown",
                   names_text(task->arena, &candidates->unreadable, MOST_NAMED));
        error_fill_hint(task->err, "`%s` lists such znodes and says how to fix them", task_suggest(task, "check"));
    } else if (count_skipped(candidates) > 0) {
        error_fill(task->err, ERR_BUSY, "the preferred replica cannot lead %s yet",
                   counted(task->arena, (int64_t)count_skipped(candidates), "partition"));
        error_fill_hint(task->err, "run this again later; `%s` tells what they wait for",
                        task_suggest(task, candidates->behind.count > 0 ? "check" : "watch"));
    }
}

static void explain_failed(struct task *task, const struct election_result *result)
{
    if (result->stopped)
        error_fill(task->err, ERR_BUSY, "stopped before the end");
    else
        error_fill(task->err, ERR_REFUSED, "the preferred replica does not lead %s",
                   names_text(task->arena, &result->failed, MOST_NAMED));
    error_fill_hint(task->err, "it is safe to run this again; if the controller does not act, `%s` replaces it",
                    task_suggest(task, "elect --controller"));
}

/* Kafka can make a demoted broker the preferred leader of a new partition. */
static bool skip_demoted(const struct task *task, const struct cluster *cluster, struct plan *ready)
{
    struct plan rest = {0};
    struct names skipped = {0};
    VEC_EACH (move, ready) {
        broker_id preferred = brokers_first(cluster_partition(cluster, move->topic, move->partition)->replicas);
        if (maintenance_in_force(cluster->maintenance, preferred, BROKER_DEMOTED))
            VEC_PUSH(task->arena, &skipped, move_name(task->arena, move));
        else
            VEC_PUSH(task->arena, &rest, *move);
    }
    *ready = rest;
    warn_of_skipped(task, &skipped, "whose preferred leader is demoted");
    return skipped.count > 0;
}

bool elect_preferred_leaders(struct task *task, struct preferred_outcome *outcome)
{
    struct arena *arena = task->arena;
    const struct cluster *cluster = load_chosen(task);
    if (!cluster)
        return false;
    *outcome = (struct preferred_outcome){.candidates = find_candidates(arena, cluster)};
    struct candidates *candidates = &outcome->candidates;
    const struct plan *ready = &candidates->ready;
    struct plan chosen = {0};
    CLUSTER_EACH_PARTITION (topic, partition, cluster)
        plan_add(arena, &chosen, topic->name, partition->id);
    if (asker_probe(task->asker, cluster, preferred_leaders(arena, cluster, &chosen)))
        *candidates = find_candidates(arena, cluster);
    if (!task_note_reach(task))
        return false;
    struct broker_list silent = warn_of_silent(task, cluster, (struct broker_list){0});
    VEC_EACH (znode, &cluster->unreadable)
        if (znode->topic)
            VEC_PUSH(arena, &candidates->unreadable, znode->topic);
    outcome->skipped_demoted = skip_demoted(task, cluster, &candidates->ready);
    warn_of_skipped(task, &candidates->moving, "in mid-move");
    warn_of_skipped(task, &candidates->behind, "whose preferred leader is down or not in sync");
    struct plan changes = {0};
    VEC_EACH (move, ready)
        VEC_PUSH(arena, &changes,
                 (struct move){move->topic, move->partition,
                               .target = cluster_partition(cluster, move->topic, move->partition)->replicas});
    task_warn_of_slow_coordinators(task, cluster, &changes);

    if (ready->count > 0 && task->order.dry_run) {
        outcome->dry_run = dry_run_of_elections(arena, cluster, ready, &task->order.pacing);
    } else if (ready->count > 0) {
        if (!task_confirm(task, "Change the leader of %s (%s)?", counted(arena, (int64_t)ready->count, "partition"),
                          plan_text(arena, ready)))
            return false;
        task_start_clock(task);
        bool ok = hold_elections(arena, &task->job, ready, &task->order.pacing, &outcome->result, task->err);
        task_end_progress(task);
        warn_of_silent(task, cluster, silent);
        if (!ok)
            return false;
        VEC_EACH (name, &outcome->result.silent)
            VEC_PUSH(arena, &candidates->behind, *name);
    }
    if (outcome->result.stopped || outcome->result.failed.count > 0)
        explain_failed(task, &outcome->result);
    else
        explain_skipped(task, candidates);
    return true;
}

#define LONGEST_FAILOVER_MS (5 * MINUTE_MS) /* unless --max-wait says otherwise */

/* Partitions by name. */
struct leaderless_groups {
    struct names chosen, hopeless, untold;
    struct names blind, by_size, may_halt;
};

static struct leaderless_groups group(struct arena *arena, const struct cluster *cluster,
                                      const struct unclean_choices *choices)
{
    struct leaderless_groups groups = {0};
    VEC_EACH (znode, &cluster->unreadable)
        if (znode->topic)
            VEC_PUSH(arena, &groups.hopeless, znode->topic);
    VEC_EACH (choice, choices) {
        const char *name = arena_printf(arena, "%s-%d", choice->topic, choice->partition);
        if (choice->leader == NO_BROKER) {
            VEC_PUSH(arena, choice->untold ? &groups.untold : &groups.hopeless, name);
            continue;
        }
        bool blind = false;
        VEC_EACH (remnant, &choice->replicas)
            blind |= remnant->fate == REPLICA_SILENT && choice->basis != BY_BEING_ALONE;
        VEC_PUSH(arena, &groups.chosen, name);
        if (blind)
            VEC_PUSH(arena, &groups.blind, name);
        if (choice->basis == BY_SIZE)
            VEC_PUSH(arena, &groups.by_size, name);
        if (choice->may_halt)
            VEC_PUSH(arena, &groups.may_halt, name);
    }
    return groups;
}

static void warn_of_doubts(const struct task *task, const struct leaderless_groups *groups)
{
    if (groups->blind.count > 0)
        task_warn(task, "the choice for %s is blind, and another replica may hold more: the brokers were not asked",
                  names_text(task->arena, &groups->blind, MOST_NAMED));
    if (groups->by_size.count > 0)
        task_warn(task, "the choice for %s is by size, which retention and compaction can make misleading",
                  names_text(task->arena, &groups->by_size, MOST_NAMED));
    if (groups->may_halt.count > 0)
        task_warn(task,
                  "before Kafka 2.0, a broker whose log is longer than the new leader's can exit with \"log "
                  "truncation is not allowed\". Before you start the broker that was last in sync, move its "
                  "directory of %s out of its log directory%s",
                  names_text(task->arena, &groups->may_halt, MOST_NAMED),
                  groups->blind.count + groups->by_size.count > 0
                      ? ". After a wrong choice, a broker that runs now can exit too, and needs the same cure"
                      : "");
}

static void explain_untold(struct task *task, const struct cluster *cluster, const struct unclean_choices *choices,
                           const struct leaderless_groups *groups)
{
    struct error cause = {0};
    if (view_is_complete(task->arena, cluster->view, VIEW_OFFSETS, &cause))
        error_fill(&cause, ERR_UNREACHABLE, "%s",
                   choices->epochs_missed ? choices->epochs_missed : "not every log was described");
    bool wants_login = false;
    VEC_EACH (broker, &cluster->view->brokers)
        wants_login |= view_wants_login(broker);
    error_fill(task->err, ERR_UNREACHABLE, "no election for %s, since the best log is not known: %s",
               names_text(task->arena, &groups->untold, MOST_NAMED), cause.message);
    error_fill_hint(
        task->err, "%s; --ask-brokers no elects the first running replica, and destroys what the others hold beyond it",
        wants_login ? "give a --command-config whose user may describe the cluster and these topics"
                    : "try again, with a longer --timeout or another --listener");
}

static void explain_leaderless(struct task *task, const struct cluster *cluster, const struct unclean_choices *choices,
                               const struct leaderless_groups *groups, const struct unclean_result *result)
{
    if (groups->chosen.count > 0 && !task->order.guards.allow_data_loss) {
        error_fill(task->err, ERR_REFUSED, "an unclean election of %s loses messages for good, so nothing was written",
                   names_text(task->arena, &groups->chosen, MOST_NAMED));
        error_fill_hint(task->err,
                        "bring back the broker or disk that was last in sync, with its data, which loses nothing; an "
                        "empty one would erase the other replicas. If its data is gone, add --allow-data-loss");
    } else if (result->pending.count > 0) {
        error_fill(task->err, ERR_BUSY, "stopped waiting, and %s still has no leader",
                   names_text(task->arena, &result->pending, MOST_NAMED));
        error_fill_hint(task->err, "it is safe to run this again; the controller's log tells why an election is slow");
    } else if (result->changed.count > 0) {
        error_fill(task->err, ERR_REFUSED, "the chosen replica does not lead %s, whose state or brokers have changed",
                   names_text(task->arena, &result->changed, MOST_NAMED));
        error_fill_hint(task->err, "run this again, to see what is left now");
    } else if (groups->untold.count > 0) {
        explain_untold(task, cluster, choices, groups);
    } else if (groups->hopeless.count > 0) {
        error_fill(task->err, ERR_REFUSED, "no leader can be elected for %s",
                   names_text(task->arena, &groups->hopeless, MOST_NAMED));
        error_fill_hint(task->err, "`%s` says which broker to start, or which znode to repair",
                        task_suggest(task, "check"));
    }
}

static bool confirm_and_elect(struct task *task, const struct cluster *cluster, const struct unclean_choices *choices,
                              const struct leaderless_groups *groups, struct unclean_result *result)
{
    if (!task_confirm(task, "Lose those messages of %s (%s), and force a controller election?",
                      counted(task->arena, (int64_t)groups->chosen.count, "partition"),
                      names_text(task->arena, &groups->chosen, MOST_NAMED)))
        return false;
    task->job.deadline_ms = clock_steady_ms() + LONGEST_FAILOVER_MS;
    task_start_clock(task);
    return hold_unclean_elections(task->arena, &task->job, cluster, choices, result, task->err);
}

bool elect_unclean_leaders(struct task *task, struct unclean_outcome *outcome)
{
    struct arena *arena = task->arena;
    struct cluster *cluster = load_chosen(task);
    if (!cluster)
        return false;
    /* Messages depend on the answers, so they are worth more than the short wait of `--ask-brokers auto`. */
    *outcome =
        (struct unclean_outcome){.choices = survey_leaderless(arena, task->asker, cluster, task->asking.timeout_ms)};
    if (!survey_readers(task, cluster, &outcome->choices))
        return false;
    const struct unclean_choices *choices = &outcome->choices;
    struct leaderless_groups groups = group(arena, cluster, choices);
    outcome->all_have_leaders = choices->count + groups.hopeless.count == 0;
    report_unclean_choices(task->dialog.preview, arena, choices); /* even if it is terse, since messages are at stake */
    warn_of_doubts(task, &groups);
    if (groups.chosen.count > 0 && !require_electable_controller(arena, task->source->zk, task->err))
        return false;
    if (groups.chosen.count > 0 && task->order.guards.allow_data_loss &&
        !(task->order.dry_run
              ? dry_run_of_unclean(arena, task->source->zk, cluster, choices, &outcome->dry_run, task->err)
              : confirm_and_elect(task, cluster, choices, &groups, &outcome->result)))
        return false;
    explain_leaderless(task, cluster, choices, &groups, &outcome->result);
    return true;
}
