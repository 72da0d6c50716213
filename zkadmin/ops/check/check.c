#include "ops/check/check.h"

#include "base/clock.h"
#include "format/files/snapshot_file.h"
#include "format/znodes/access.h"
#include "model/bounds.h"
#include "model/paths.h"
#include "ops/check/audit.h"
#include "ops/check/balance.h"
#include "ops/check/brokers.h"
#include "ops/task/metadata.h"
#include "store/access_load.h"
#include "store/holds.h"
#include "store/kraft_load.h"
#include "store/notice_store.h"
#include "store/run_load.h"
#include "zk/servers.h"

/* It is spent beside the rest of the check, and outlasts an election within the ensemble. */
enum { SERVER_PATIENCE_MS = 3000 };

enum { ELECTION_PATIENCE_MS = 2000, LOOK_EVERY_MS = 100 }; /* to take office is one write, and needs no reading */

/* Without these, every broker would look dead, the controller absent, or the cluster empty and well. */
static bool essentials_are_readable(struct task *task, const struct cluster *cluster)
{
    VEC_EACH (znode, &cluster->unreadable) {
        if (znode->denied && (text_equal(znode->path, PATH_BROKERS) || text_equal(znode->path, PATH_TOPICS) ||
                              text_equal(znode->path, PATH_CONTROLLER)))
            return source_denied(task->source, znode->path, task->err);
    }
    return true;
}

/* A run record that cannot be understood must not hide an outage. */
static struct cluster *load_state(struct task *task, struct source source, unsigned parts, const struct run **run)
{
    struct error run_err = {0};
    *run = run_load_whole(task->arena, &source, &run_err);
    if (!*run && run_err.kind == ERR_UNREACHABLE) {
        *task->err = run_err;
        return NULL;
    }
    source.tolerant = true;
    struct cluster *cluster =
        cluster_load(task->arena, &source, (struct load){.parts = LOAD_CONFIGS | parts}, task->err);
    if (!cluster || !essentials_are_readable(task, cluster))
        return NULL;
    if (!*run)
        VEC_PUSH(task->arena, &cluster->unreadable,
                 (struct unreadable){.path = PATH_RUN, .cause = arena_strdup(task->arena, run_err.message)});
    cluster_sort(cluster);
    return cluster;
}

static bool is_electing(const struct cluster *cluster)
{
    return cluster->controller.id == NO_BROKER && !cluster->controller.kraft && cluster->brokers.count > 0 &&
           !cluster_unreadable(cluster, PATH_CONTROLLER);
}

/* When the controller's broker stops, there is none for a moment. */
static struct cluster *load_past_election(struct task *task, struct checkup *checkup)
{
    const unsigned parts = LOAD_STATES | LOAD_MAINTENANCE | LOAD_ACTIVITY;
    struct cluster *cluster = load_state(task, *task->source, parts, &checkup->run);
    if (!cluster || !task->source->zk || !is_electing(cluster))
        return cluster;
    for (int64_t until_ms = clock_steady_ms() + ELECTION_PATIENCE_MS; clock_steady_ms() < until_ms;) {
        int64_t elected_ms;
        if (!task_read_election_time(task, &elected_ms))
            return NULL;
        if (elected_ms > 0)
            return load_state(task, *task->source, parts, &checkup->run);
        clock_sleep(LOOK_EVERY_MS);
    }
    return cluster;
}

bool check_read_baseline(struct task *task, struct checkup *checkup)
{
    struct source source = {.snapshot = read_snapshot(task->arena, checkup->baseline_file, task->err)};
    return (checkup->baseline_snapshot = source.snapshot) &&
           (checkup->baseline.cluster = load_state(task, source, LOAD_MOVING_STATES, &checkup->baseline.run));
}

/* The history only sharpens a remedy, so a record that cannot be read is passed over. */
static void read_runs_cut_short(struct task *task, struct checkup *checkup)
{
    struct run_history history;
    struct error ignored;
    if (!checkup->run || !checkup_has_mixed_factors(checkup) ||
        !run_load_history(task->arena, task->source, checkup->run, &history, &ignored))
        return;
    VEC_EACH (head, &history) {
        if (head->kind == RUN_CANCEL || (head->state != RUN_CANCELLED && head->state != RUN_FAILED))
            continue;
        struct run run = {.head = *head, .body = run_load_body(task->arena, task->source, head, &ignored)};
        if (run.body)
            VEC_PUSH(task->arena, &checkup->cut_short, run);
    }
}

static bool require_same_cluster(struct task *task, const struct checkup *checkup)
{
    const struct cluster *baseline = checkup->baseline.cluster, *cluster = checkup->cluster;
    if (!baseline || !baseline->id || !cluster->id || text_equal(baseline->id, cluster->id))
        return true;
    error_fill(task->err, ERR_REFUSED, "the baseline %s is of cluster %s, but this is cluster %s",
               checkup->baseline_file, baseline->id, cluster->id);
    return error_hint(task->err, "check the address, or take a new baseline with `zkadmin snapshot`");
}

static bool compare_access(struct task *task, struct checkup *checkup)
{
    const struct snapshot *now = load_access(task->arena, task->source, task->err);
    if (now)
        checkup->access_drift = access_differences(task->arena, checkup->baseline_snapshot, now, NULL);
    return now != NULL;
}

static void greet_servers(struct task *task, const struct check_order *order)
{
    const struct names *skip = &order->checkup.skip;
    if (task->source->zk && !order->kraft &&
        !(names_contain(skip, "zookeeper-down") && names_contain(skip, "zookeeper-split")))
        zk_greet_servers(task->source->zk);
}

static struct zookeeper_servers ask_servers(struct task *task)
{
    return zk_ask_servers(task->source->zk, task->arena,
                          task->asking.timeout_is_set ? task->asking.timeout_ms : SERVER_PATIENCE_MS);
}

static bool ask_zookeeper(struct task *task, struct checkup *checkup)
{
    if (!task->source->zk)
        return true;
    checkup->servers = ask_servers(task);
    return notice_folders_load(task->arena, task->source->zk, &checkup->notices, task->err);
}

bool check_servers_alone(struct task *task, struct check_order *order, struct health_report *report)
{
    if (!task->source->zk)
        return false;
    greet_servers(task, order);
    order->checkup.servers = ask_servers(task);
    *report = (struct health_report){.health = health_of_servers(task->arena, &order->checkup)};
    return report->health.findings.count > 0;
}

bool check_health(struct task *task, struct check_order *order, struct health_report *report)
{
    struct checkup *checkup = &order->checkup;
    if (order->kraft && (checkup->plan || checkup->baseline_file)) {
        error_set(task->err, ERR_INPUT, "--kraft compares with no plan and no --baseline");
        return error_hint(task->err, "run these as two checks");
    }
    greet_servers(task, order);
    const struct cluster_view *view = NULL;
    if (!check_ask_before(task, checkup, &view))
        return false;
    struct cluster *cluster = load_past_election(task, checkup);
    if (!cluster)
        return false;
    cluster->view = view;
    checkup->cluster = cluster;
    checkup->settled_ms = cluster->seen_at_ms - least(time_to_spread_ms(cluster), checkup->thresholds.stuck_after_ms);
    if (!require_same_cluster(task, checkup) || (checkup->baseline_snapshot && !compare_access(task, checkup)) ||
        (!order->kraft && !task_find_lost_znodes(task, cluster)))
        return false;
    read_runs_cut_short(task, checkup);
    struct source tolerant = *task->source;
    tolerant.tolerant = true;
    if (!holds_load(task->arena, &tolerant, &checkup->holds, task->err))
        return false;
    if (order->kraft ? !(checkup->kraft = kraft_znodes_load(task->arena, task->source, cluster, task->err))
                     : !check_ask_after(task, checkup) || !ask_zookeeper(task, checkup))
        return false;
    if (order->audit && !check_gather_audit(task, order->goal.spare, checkup))
        return false;
    if (!check_balance(task, &order->goal, checkup))
        return false;

    struct overview overview = overview_of(task->arena, cluster, checkup->run, NULL);
    *report = (struct health_report){.overview = arena_copy(task->arena, &overview, 1, sizeof overview),
                                     .health = health_of(task->arena, checkup),
                                     .skew_measured = checkup->balancing_plan != NULL,
                                     .load = checkup->load ? &checkup->load->now : NULL};
    return true;
}
