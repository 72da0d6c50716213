#include "ops/restore.h"

#include "base/clock.h"
#include "model/paths.h"
#include "ops/run/snapshots.h"
#include "ops/task/brokers.h"
#include "ops/task/topics.h"
#include "restore/guards.h"
#include "restore/restore.h"
#include "restore/wanted.h"
#include "store/capture.h"
#include "store/commit.h"
#include "store/load.h"
#include "store/run_load.h"

static struct names restorable_topics(struct arena *arena, const struct restore_order *order)
{
    struct znode topics = {.path = PATH_TOPICS};
    if (order->saved)
        snapshot_answer(arena, order->saved, &topics, READ_CHILDREN);
    VEC_EACH (inventory, &order->inventories)
        VEC_EACH (dir, &inventory->dirs)
            VEC_EACH (log, &dir->logs)
                VEC_PUSH(arena, &topics.children, log->topic);
    names_sort_unique(&topics.children);
    return topics.children;
}

static bool load_saved(struct arena *arena, struct restore_order *order, struct error *err)
{
    order->disks_alone = !order->saved;
    if (order->disks_alone)
        order->saved = snapshot_of_no_topics(arena, &order->inventories);
    struct source source = {.snapshot = order->saved, .tolerant = true};
    struct error cause;
    if (!(order->saved_run = run_load(arena, &source, &cause)))
        order->unreadable_run = arena_strdup(arena, cause.message);
    order->saved_cluster = cluster_load(arena, &source, (struct load){.parts = LOAD_STATES}, err);
    return order->saved_cluster != NULL;
}

/* A broker that ran through the loss serves on without being registered. */
static void find_running_brokers(struct arena *arena, const struct asker *asker, struct restore_order *order)
{
    const struct cluster_view *view = asker_ask(arena, asker, order->saved_cluster, (struct question){.probe = true});
    for (size_t i = 0; view && i < view->brokers.count; i++) {
        const struct broker_view *broker = &view->brokers.items[i];
        if (broker->alive && broker->answer.status != ANSWER_OTHER_CLUSTER)
            VEC_PUSH(arena, &order->answering, arena_printf(arena, "%d (%s)", broker->id, broker->address));
    }
}

/* Reads all that ZooKeeper holds into `order`, and works out the writes. A snapshot lacks /zkadmin itself. */
static struct restoration *prepare(struct arena *arena, struct zk *zk, struct restore_order *order, struct error *err)
{
    struct snapshot *present = snapshot_capture(arena, zk, CAPTURE_EXHAUSTIVE, err);
    struct znode folder = {.path = PATH_ZKADMIN};
    if (!present || !zk_read(zk, arena, &(struct read){.nodes = &folder, .count = 1}, err))
        return NULL;
    if (folder.status == ZNODE_FOUND && !snapshot_find(present, PATH_ZKADMIN))
        VEC_PUSH(arena, &present->znodes, folder);
    snapshot_sort(present);
    order->present = present;
    struct source source = {.snapshot = present, .tolerant = true};
    order->present_cluster = cluster_load(arena, &source, (struct load){.parts = LOAD_CONFIGS | LOAD_STATES}, err);
    return order->present_cluster ? restore_plan(arena, order, err) : NULL;
}

/* Also what is missing above it; open to all if `acl` is NULL. */
static bool create_chroot(struct arena *arena, struct zk *zk, const char *chroot, const struct acl *acl,
                          struct error *err)
{
    bool ok = true;
    zk_change_root(zk, "");
    for (size_t end = 1, length = strlen(chroot); ok && end <= length; end++) {
        if (end < length && chroot[end] != '/')
            continue;
        struct znode node = {.path = arena_strndup(arena, chroot, end)};
        struct txn txn = {0};
        txn_add(arena, &txn, (struct op){.kind = OP_CREATE, .path = node.path, .acl = acl});
        ok = zk_read(zk, arena, &(struct read){.nodes = &node, .count = 1}, err) &&
             (node.status != ZNODE_MISSING || zk_commit(zk, &txn, err) == COMMIT_APPLIED);
    }
    zk_change_root(zk, chroot);
    return ok;
}

/* Brokers that ran on through the loss register again once ZooKeeper's zxid passes the one that they last saw. */
static enum commit commit_if_unregistered(struct arena *arena, struct zk *zk, struct txn *txn, struct error *err)
{
    struct znode brokers;
    bool unregistered =
        source_read_one(arena, &(struct source){.zk = zk}, PATH_BROKERS, READ_CHILDREN, &brokers, err) &&
        restore_check_unregistered(arena, &brokers.children, err);
    return unregistered ? store_commit(arena, zk, txn, err) : COMMIT_FAILED;
}

/* After a setback it reads again, into a copy of the order, so that the report stays the one that was shown. */
static bool write_all(struct task *task, struct restore_order order, struct restoration *restoration)
{
    struct arena *scratch = arena_child(task->arena);
    struct zk *zk = task->source->zk;
    bool begun = restoration->unfinished;
    for (int setbacks = 0; restoration && restore_is_allowed(scratch, &order, restoration, task->err);
         restoration = prepare(scratch, zk, &order, task->err)) {
        enum commit result = COMMIT_APPLIED;
        for (size_t i = 0; result == COMMIT_APPLIED && i < restoration->txns.count; i++) {
            result = commit_if_unregistered(scratch, zk, &restoration->txns.items[i], task->err);
            begun |= result == COMMIT_APPLIED || result == COMMIT_UNKNOWN;
        }
        if (result == COMMIT_APPLIED)
            return true;
        if (!commit_again(&setbacks, result, task->err))
            break;
        arena_reset(scratch);
    }
    if (begun)
        task_warn(task, "the restore is unfinished; run this command again, because no broker can start until it has "
                        "finished");
    return false;
}

static bool complete_order(struct task *task, struct restore_order *order)
{
    struct names known = restorable_topics(task->arena, order);
    order->guards = &task->order.guards;
    order->now_ms = clock_wall_ms();
    if (!task_choose_topics_among(task, &known, &order->topics) || !load_saved(task->arena, order, task->err) ||
        !task_open_brokers(task, &(struct cluster){.id = order->saved->cluster_id}))
        return false;
    find_running_brokers(task->arena, task->asker, order);
    const char *state_dir = state_dir_of(task);
    if (state_dir && (order->saved->cluster_id || !order->disks_alone))
        order->newer_snapshot = snapshot_newer_in(task->arena, state_dir, order->saved);
    return true;
}

static void preview(const struct task *task, const struct restore_report *report)
{
    FILE *stream = task_preview_stream(task);
    if (stream) {
        report_restore_text(task->arena, stream, report);
        fflush(stream);
    }
    task_warn_of_each(task, report->risks.warnings);
    task_warn_grouped(task, &report->restoration->warnings);
    task_warn_grouped(task, &report->restoration->not_restored);
}

static bool carry_out(struct task *task, const struct restore_report *report, struct restoration *restoration)
{
    const struct restore_order *order = report->order;
    if (restoration->txns.count == 0) {
        if (restoration->not_restored.count == 0)
            task_say(task, "nothing to restore");
        return true;
    }
    if (!task_confirm(task, "Brokers can be running without being registered. Is every broker process stopped?") ||
        (report->creates_chroot && !create_chroot(task->arena, task->source->zk, order->chroot,
                                                  restore_acl(task->arena, order->saved, "/"), task->err)) ||
        !write_all(task, *order, restoration))
        return false;
    if (restoration->not_restored.count == 0)
        task_say(task, "restored; start the brokers, run `%s`, and take a new snapshot", task_suggest(task, "check"));
    return true;
}

enum error_kind restore_cluster(struct task *task, struct restore_order *order, struct restore_report *report)
{
    *report = (struct restore_report){.order = order, .dry_run = task->order.dry_run};
    struct restoration *restoration =
        complete_order(task, order) ? prepare(task->arena, task->source->zk, order, task->err) : NULL;
    if (!restoration)
        return task_failure(task);
    report->restoration = restoration;
    report->risks = restore_risks(task->arena, order, restoration);
    report->creates_chroot = !snapshot_find(order->present, "/");
    preview(task, report);
    if (!restore_is_allowed(task->arena, order, restoration, task->err))
        return task_failure(task);
    if (!report->dry_run && !carry_out(task, report, restoration)) {
        report->restoration = NULL;
        return task_failure(task);
    }
    report->restored = !report->dry_run;
    if (restoration->not_restored.count > 0)
        error_fill(task->err, ERR_REFUSED, "not everything %s restored: %s", report->dry_run ? "would be" : "was",
                   remarks_text(task->arena, &restoration->not_restored, 1));
    return task_failure(task);
}
