#include "ops/run/expectation.h"

#include "cost/starting_point.h"
#include "format/files/snapshot_file.h"
#include "report/fields.h"

enum { MOST_NAMED = 3 };

struct expectation {
    const char *path;
    const struct snapshot *snapshot;
    const struct cluster *cluster;
};

const struct expectation *expectation_read(struct task *task, const char *path, const struct plan *plan)
{
    struct expectation *expected = ARENA_NEW(task->arena, struct expectation, 1);
    expected->path = path;
    if (!(expected->snapshot = read_snapshot(task->arena, path, task->err)))
        return NULL;
    struct source source = {.snapshot = expected->snapshot, .tolerant = true};
    expected->cluster = cluster_load(task->arena, &source, (struct load){.partitions = plan}, task->err);
    return expected->cluster ? expected : NULL;
}

static bool require_same_cluster(struct task *task, const struct snapshot *snapshot, const struct cluster *cluster)
{
    if (text_equal(snapshot->cluster_id, cluster->id))
        return true;
    error_set(task->err, ERR_REFUSED,
              "--expect %s: this is a snapshot of another cluster: its id is %s, and this cluster's is %s",
              snapshot->file, snapshot->cluster_id ? snapshot->cluster_id : "not set",
              cluster->id ? cluster->id : "not set");
    return error_hint(task->err, "check the file and --zookeeper");
}

static bool require_no_changes(struct task *task, const struct snapshot *snapshot, const struct names *changes)
{
    return changes->count == 0 ||
           error_set(task->err, ERR_REFUSED,
                     "--expect %s: the starting point of %s has changed, and nothing was written: %s", snapshot->file,
                     counted(task->arena, (int64_t)changes->count, "partition"),
                     names_text(task->arena, changes, MOST_NAMED));
}

bool expectation_holds(struct task *task, const struct expectation *expected, const struct cluster *cluster,
                       const struct plan *plan)
{
    if (!expected)
        return true;
    if (!require_same_cluster(task, expected->snapshot, cluster))
        return false;
    struct names changes = changes_since(task->arena, expected->cluster, cluster, plan);
    return require_no_changes(task, expected->snapshot, &changes) ||
           error_hint(task->err, "`%s` shows what changed; then take a new snapshot, and review the plan again",
                      task_suggest(task, "diff %s", text_shell_word(task->arena, expected->path)));
}

bool expectation_held(struct task *task, const struct expectation *expected, const struct run *run)
{
    if (!expected)
        return true;
    const struct cluster *cluster = task_load(task, (struct load){.topics = &(struct names){0}});
    if (!cluster || !require_same_cluster(task, expected->snapshot, cluster))
        return false;
    struct names changes = changes_before_run(task->arena, expected->cluster, run->body);
    return require_no_changes(task, expected->snapshot, &changes) ||
           error_hint(task->err, "this plan has begun already: `%s` shows the run, and `%s` continues it",
                      task_suggest(task, "runs %s", run->head.id), task_suggest(task, "resume"));
}
